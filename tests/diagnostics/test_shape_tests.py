import numpy as np
import pandas as pd
import pytest

from monots import DataError
from monots.diagnostics import shape_tests
from monots.timeline import prepare

N = 420
DAYS = pd.date_range("2022-01-03", periods=N)
TIME = np.arange(N) / N


def daily(values, name="cases"):
    return pd.Series(values, DAYS, name=name)


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def test_each_feature_is_tested_in_the_direction_that_the_data_take(rng):
    price, searches = rng.uniform(1, 2, (2, N))
    y = daily(20 - 6 * price + 4 * np.roll(searches, 1) + 3 * TIME + rng.normal(0, 0.5, N))
    tests = shape_tests(prepare(y, known=daily(price, "price"), past=daily(searches, "searches")))
    assert list(tests) == ["lag 1", "time", "price", "searches lag 1"]
    assert [test.direction for test in tests.values()][1:] == ["increasing", "decreasing", "increasing"]
    assert all(test.chosen and not test.result.reject for test in tests.values())
    assert "cases being decreasing or flat in price" in str(tests["price"])
    assert "picked from the data" in str(tests["price"])


def test_a_hump_in_time_is_rejected_and_placed_by_date(rng):
    y = daily(rng.poisson(10 + 25 * np.sin(2.5 * TIME)))
    result = shape_tests(prepare(y), against="time")["time"].result
    assert result.reject
    assert DAYS[N // 2] < result.violation[0] < result.violation[1]


def test_a_given_direction_is_kept(rng):
    history = prepare(daily(rng.poisson(10 + 20 * TIME)))
    tests = shape_tests(history, direction={"time": "decreasing"})
    assert tests["time"].result.reject
    assert (tests["time"].chosen, tests["lag 1"].chosen) == (False, True)
    assert {test.direction for test in shape_tests(history, direction=-1).values()} == {"decreasing"}


def test_the_season_is_taken_out(rng):
    months = pd.period_range("2015-01", periods=48, freq="M")
    y = pd.Series(10 * np.sin(np.arange(48) * np.pi / 6) + rng.normal(0, 0.1, 48), months)
    test = shape_tests(prepare(y), against="time")["time"]
    assert test.removed == ("a season of 12 periods",)
    assert test.result.y.std() < 0.5
    assert shape_tests(prepare(y), against="time", season=None)["time"].result.y.std() > 5


YEARS = np.arange(1200) / 365.25
YEARLY = np.sin(2 * np.pi * YEARS)


def in_time(values):
    y = pd.Series(values, pd.date_range("2020-01-01", periods=len(values)))
    return shape_tests(prepare(y), against="time")["time"]


@pytest.mark.parametrize(
    "mean",
    [
        100 + 20 * YEARS + 30 * YEARLY,
        100 * np.exp(0.3 * YEARS + YEARLY),
        (100 + 5 * YEARS + 60 * (YEARS > 1.7)) * (1 + 0.3 * YEARLY),
        100 + 5 * YEARS + 60 * (YEARS > 1.7),
        (5 + YEARS) * np.maximum(YEARLY, 0),
    ],
    ids=["additive", "multiplicative", "a jump", "a jump and no season", "a closed season"],
)
def test_a_rising_daily_series_is_not_rejected_for_its_yearly_season(mean, rng):
    for values in (rng.poisson(mean), mean + rng.normal(0, 1, len(mean))):
        test = in_time(values)
        assert (test.direction, test.result.reject) == ("increasing", False)
        assert "a season of 365.2 periods" in test.removed


def test_a_dip_is_found_under_the_yearly_season(rng):
    dip = (YEARS > 1.5) & (YEARS < 2.1)
    result = in_time(rng.poisson((100 + 8 * YEARS - 20 * dip) * (1 + 0.3 * YEARLY))).result
    assert result.reject
    assert pd.Timestamp("2021-07-01") < result.violation[1] < pd.Timestamp("2022-04-01")


def test_a_rejection_says_when_the_data_are_too_short_to_rule_out_a_season(rng):
    y = rng.poisson(100 + 20 * YEARS + 30 * YEARLY)
    assert "may be a season of 365.2 periods" in str(in_time(y[:600]))
    assert "season" not in str(in_time(y))


def test_the_exposure_is_taken_out(rng):
    population = daily(1000 + 3000 * np.sin(np.pi * TIME))
    y = daily(rng.poisson(population * 0.02))
    assert shape_tests(prepare(y), against="time")["time"].result.reject
    test = shape_tests(prepare(y, exposure=population), against="time")["time"]
    assert not test.result.reject
    assert test.removed == ("the exposure",)


def test_a_lag_never_reaches_across_a_gap():
    y = daily(np.arange(N) + 0.5)
    y.iloc[100:110] = np.nan
    tests = shape_tests(prepare(y), against=["lag", "lag 3", "time"], season=None)
    assert [len(test.result.y) for test in tests.values()] == [N - 12, N - 16, N - 10]
    np.testing.assert_allclose(tests["lag 3"].result.y - tests["lag 3"].result.x, 3)


def test_a_test_that_cannot_run_gives_its_reason_and_spares_the_others(rng):
    known = pd.DataFrame({"flat": 1.0, "promotion": rng.choice(["a", "b"], N)}, DAYS)
    history = prepare(daily(rng.poisson(5, N)), known=known)
    tests = shape_tests(history, against=["flat", "promotion", "lag 999", "time"])
    assert "only one value" in tests["flat"].reason
    assert "no order" in str(tests["promotion"])
    assert "No period" in tests["lag 999"].reason
    assert [test.direction is None for test in tests.values()] == [True, True, True, False]


@pytest.mark.parametrize("values", [[1, 2], [0] * 50, [3.5] * 50])
def test_short_and_constant_series_never_reject(values):
    for test in shape_tests(prepare(values)).values():
        assert test.reason or not test.result.reject


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"against": "prize"}, "Choose from 'lag'"),
        ({"against": "lag 0"}, "Cannot test against"),
        ({"method": "l2"}, "method"),
        ({"direction": "up"}, "increasing"),
        ({"direction": {"lag 2": 1}}, "not among"),
        ({"season": 1.5}, "season"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(DataError, match=message):
        shape_tests(prepare(np.arange(60)), **options)


def weeks(values):
    return prepare(
        pd.Series(values, pd.date_range("2020-01-04", periods=len(values), freq="W-SAT"), name="flu")
    )


def test_a_fitted_season_does_not_inflate_the_size(rng):
    mean = 30 * np.exp(0.6 * np.sin(2 * np.pi * np.arange(110) / 52.18))
    tests = [shape_tests(weeks(rng.poisson(mean)), against="time", direction=1) for _ in range(120)]
    assert sum(each["time"].result.reject for each in tests) <= 9


@pytest.mark.parametrize("n", [26, 60, 150])
def test_an_epidemic_is_never_called_consistent_with_a_fall(n, rng):
    cases = rng.poisson(
        300 * np.exp(4.6 * np.cos(2 * np.pi * np.arange(3 - n, 3) / 52.18 - 0.9) ** 21).clip(1)
    )
    cases[-12:] = 300 * 1.47 ** np.arange(1, 13)
    test = shape_tests(weeks(cases), against="time", direction="decreasing")["time"]
    assert test.outcome in ("rejected", "no power")
    assert str(test).startswith("flu is rising") and "no clear sign" not in str(test)
