import numpy as np
import pandas as pd
import pytest
from scipy import signal

from monots import DataError, monotonicity_test

X = np.arange(1, 501) / 500
ARCH = np.sin(np.pi * X) + np.random.default_rng(0).normal(0, 0.3, 500)
both = pytest.mark.parametrize("method", ["l1", "hellinger"])


def autoregressive(phi, shape):
    return signal.lfilter([1], [1, -phi], np.random.default_rng(1).normal(size=shape))


@both
def test_a_fall_is_found_and_placed(method):
    result = monotonicity_test(X, ARCH, method)
    assert result.reject is True
    assert result.probability < 0.5
    assert result.distance > result.threshold
    assert result.p_value == (0.001 if method == "l1" else None)
    assert 0.3 < result.violation[0] < 0.6
    assert result.violation[1] == 1
    assert len(result.edges) == len(result.heights) + 1
    assert (np.diff(result.projected) >= 0).all()
    assert str(result).startswith("y is not increasing in x: it falls between 0.")


@both
def test_the_direction(method):
    rising, falling = (monotonicity_test(X[:200], ARCH[:200], method, flag) for flag in (True, False))
    assert not rising.reject
    assert rising.violation is None
    assert "consistent with" in repr(rising)
    assert "not decreasing in x: it rises" in str(falling)
    assert (np.diff(falling.projected) <= 0).all()


@both
def test_units_do_not_matter(method):
    y = autoregressive(0.3, 500) - 0.3 * X
    plain, moved = monotonicity_test(X, y, method), monotonicity_test(1e9 + 500 * X, 1e6 + 40 * y, method)
    assert (moved.probability, moved.p_value) == (plain.probability, plain.p_value)
    assert moved.threshold == pytest.approx(plain.threshold * (40 if method == "l1" else 1))


@pytest.mark.parametrize(("alpha", "gamma"), [(0.05, 0.5), (0.3, 0.2)])
def test_the_decision_agrees_with_every_figure(alpha, gamma):
    noise = autoregressive(0, 100)
    decisions = set()
    for fall in np.linspace(-1, 2, 13):
        result = monotonicity_test(X[:100], noise - 5 * fall * X[:100], alpha=alpha, gamma=gamma)
        assert result.reject == (result.p_value <= alpha) == (result.distance > result.threshold)
        decisions.add(result.reject)
    assert decisions == {True, False}


@both
def test_autocorrelated_errors_are_no_violation(method):
    series = autoregressive(0.8, (25, 500))
    results = [monotonicity_test(X, y, method) for y in series]
    assert sum(result.reject for result in results) <= 3
    assert np.mean([result.ar.sum() for result in results]) == pytest.approx(0.8, abs=0.03)
    assert np.median([result.sigma for result in results]) == pytest.approx(1 / (1 - 0.8), rel=0.2)
    assert sum(monotonicity_test(X, y, method, independent=True).reject for y in series[:10]) >= 6


def test_autocorrelation_costs_nothing_when_x_is_unrelated_to_time():
    y = autoregressive(0.8, 2000)
    assert monotonicity_test(np.random.default_rng(2).random(2000), y).sigma == pytest.approx(
        y.std(), rel=0.1
    )


@both
def test_counts_whose_variance_grows_are_no_violation(method):
    series = np.random.default_rng(0).poisson(np.where(X > 0.75, 200, 1), (20, 500))
    assert sum(monotonicity_test(X, y, method).reject for y in series) <= 2


@both
def test_a_lag_and_a_heavily_tied_covariate(method):
    rng, y = np.random.default_rng(0), np.ones(400)
    for t in range(1, 400):
        y[t] = rng.poisson(1 + 6 * y[t - 1] * np.exp(-y[t - 1] / 8))
    assert monotonicity_test(y[:-1], y[1:], method).reject
    dose = rng.integers(1, 4, 500) * (rng.random(500) < 0.1)
    assert monotonicity_test(dose, rng.poisson(np.array([2, 9, 14, 3])[dose]), method).violation == (2, 3)
    assert monotonicity_test(dose > 0, rng.poisson(5 - 3 * (dose > 0)), method).violation == (0, 1)
    assert not monotonicity_test(dose, rng.poisson(2 + dose), method).reject


@both
@pytest.mark.parametrize("n", [10, 300])
def test_data_without_noise(method, n):
    x = np.arange(n)
    for y in (np.full(n, 0.1), 0.1 * x, 0.3 + 0.7 * (x > n / 3)):
        assert not monotonicity_test(x, y, method).reject
    assert monotonicity_test(x, -0.1 * x, method).reject


@pytest.mark.parametrize(
    "x",
    [
        pd.date_range("2020-01-01", periods=500),
        pd.date_range("2020-01-01", periods=500, freq="h", tz="Europe/Berlin"),
        pd.period_range("1980-01", periods=500, freq="M"),
        pd.to_timedelta(np.arange(500), unit="s"),
        pd.array(np.arange(500), dtype="Int64"),
    ],
    ids=["dates", "zoned", "periods", "durations", "nullable"],
)
def test_answers_come_in_the_units_of_x(x):
    result = monotonicity_test(pd.Series(x, name="when"), pd.Series(ARCH, name="cases"))
    assert result.violation == tuple(x[place] for place in monotonicity_test(range(500), ARCH).violation)
    assert (result.edges[0], result.edges[-1]) == (x[0], x[-1])
    assert str(result).startswith("cases is not increasing in when")


def test_dates_set_the_time_order():
    dates, y = pd.date_range("2020-01-01", periods=500), autoregressive(0.8, 500)
    shuffle = np.random.default_rng(0).permutation(500)
    assert (
        monotonicity_test(list(dates.date[shuffle]), y[shuffle]).p_value
        == monotonicity_test(dates, y).p_value
    )


def test_the_papers_constants_can_be_given():
    result = monotonicity_test(X, ARCH, constant=2.0, n_steps=5)
    assert result.threshold == pytest.approx(2 * result.sigma / 500 ** (1 / 3))
    assert (result.p_value, len(result.heights)) == (None, 5)
    assert not monotonicity_test(X, ARCH, "hellinger", constant=10).reject


@pytest.mark.parametrize(
    ("x", "y", "options", "message"),
    [
        (pd.Series(ARCH).shift(), ARCH, {}, "x is missing .* 1 of 500 rows, first at position 0"),
        (X, np.append(ARCH[1:], np.inf), {}, "y is infinite at position 499"),
        (X[1:], ARCH, {}, "499 values"),
        (X[:3], ARCH[:3], {}, "at least 6"),
        (0 * X, ARCH, {}, "in every row"),
        (X.astype(str), ARCH, {}, "numbers or dates"),
        (np.ones((500, 2)), ARCH, {}, "one column"),
        (X, ARCH, {"method": "l2"}, "'l1', 'hellinger'"),
        (X, ARCH, {"alpha": 5}, "between 0 and 1"),
        (X, ARCH, {"alpha": 0.01, "method": "hellinger"}, "calibration"),
        (X, ARCH, {"increasing": "decreasing"}, "True or False"),
    ],
)
def test_bad_input_is_named(x, y, options, message):
    with pytest.raises(DataError, match=message):
        monotonicity_test(x, y, **options)


def test_a_steady_fall_that_the_bins_hide_is_unresolved():
    x, noise = np.arange(500), np.random.default_rng(0).normal(0, 0.3, 500)
    assert monotonicity_test(x, x + noise).unresolved is None
    assert monotonicity_test(x, noise).unresolved is None
    result = monotonicity_test(x, x - 3 * (x - 200).clip(0, 15) + noise)
    assert not result.reject and "no power" in repr(result)
    assert result.unresolved == pytest.approx((200, 215), abs=5)
