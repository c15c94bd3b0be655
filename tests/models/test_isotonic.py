import numpy as np
import pandas as pd
import pytest
from scipy import signal

from monots import DataError, FitError, IsotonicAR


def drifting_counts(series, n, slope=4):
    """Rows of counts with mean ``2 + 0.5 y + 4 t/n``, or that run backward, and each one's next mean."""
    rng, y = np.random.default_rng(0), np.full((series, n + 1), 4)
    base = 2 if slope > 0 else 6
    for t in range(1, n + 1):
        y[:, t] = rng.poisson(base + 0.5 * y[:, t - 1] + slope * t / n)
    return y[:, 1:], base + 0.5 * y[:, -1] + slope * (n + 1) / n


Y = drifting_counts(1, 300)[0][0]


@pytest.mark.parametrize("slope", [4, -4])
def test_no_bias_at_the_edge_in_time(slope):
    series, truth = drifting_counts(300, 300, slope)
    means = [IsotonicAR().fit(y).forecast(1).mean_array[0] for y in series]
    assert abs(np.mean(means - truth)) < 0.5


@pytest.mark.parametrize("counts", [True, False])
@pytest.mark.parametrize("n", [30, 300])
def test_one_step_intervals_cover(n, counts):
    noise = np.random.default_rng(0).normal(size=(300, n + 1))
    smooth = signal.lfilter([1], [1, -0.5], noise + np.linspace(0, 2, n + 1))
    series = drifting_counts(300, n + 1)[0] if counts else smooth
    steps = [IsotonicAR().fit(y[:-1]).forecast(1).steps[0] for y in series]
    inside = [
        step.cdf(y) > 0.05 and step.cdf(y - counts) < 0.95
        for step, y in zip(steps, series[:, -1], strict=True)
    ]
    assert 0.84 < np.mean(inside) < 0.97


def test_a_threshold_is_learned():
    rng, y = np.random.default_rng(0), [4]
    for _ in range(3000):
        y.append(rng.poisson(4 + 7 * (y[-1] > 7)))
    means = IsotonicAR(trend=False).fit(y).predict(pd.DataFrame({"lag 1": [3, 7, 8, 13]}))
    assert means.tolist() == pytest.approx([4, 4, 11, 11], abs=0.5)


def test_counts_are_averaged_as_a_sum_over_the_sum_of_exposures():
    y, people = pd.Series([1, 50, 3, 8, 0, 20]), pd.Series([1.0, 90, 2, 5, 1, 30])
    fitted = IsotonicAR(lags=0, max_bins=1).fit(y, exposure=people)
    assert fitted.predict(pd.DataFrame({"trend": [1.0]})).item() == pytest.approx(y.sum() / people.sum())


def test_a_period_with_no_exposure_is_zero_and_leaves_the_lag_alone():
    hours = pd.Series([*np.ones(300), 0, 1])
    closed = IsotonicAR().fit(Y, exposure=hours).forecast(2)
    assert not closed.draws[0].any()
    assert closed.mean.iloc[1] == pytest.approx(IsotonicAR().fit(Y).forecast(1).mean.item())


def test_zero_is_not_absorbing():
    forecast = IsotonicAR().fit([9, 7, 8, 5, 6, 3] + [0] * 30).forecast(20)
    assert 0.005 < forecast.prob_above(0).iloc[0] < 0.1
    assert forecast.draws.any()


def test_the_trend_stays_at_its_last_level():
    fitted = IsotonicAR(lags=0).fit(np.arange(100) + 0.5)
    assert fitted.predict(pd.DataFrame({"trend": [1, 1.5, 9]})).nunique() == 1
    assert fitted.update([100.5] * 100).design_matrix()["trend"].iloc[-1] == 2


def test_the_design_matrix_holds_each_feature():
    known, past = pd.DataFrame({"price": np.arange(300.0)}), pd.DataFrame({"clicks": -np.arange(300.0)})
    design = IsotonicAR(lags=2, levels=1, past_lags=[3]).fit(Y, known=known, past=past).design_matrix()
    assert design.index[0] == 3
    assert design.loc[9].to_dict() == {
        **{"lag 1": Y[8], "lag 2": Y[7], "level 1": Y[8], "trend": 10 / 300},
        **{"price": 9, "clicks lag 3": -6, "y": Y[9]},
    }


def test_directions_are_learned_or_given():
    rng = np.random.default_rng(0)
    price, clicks = pd.Series(rng.random(300), name="price"), pd.Series(rng.random(300), name="clicks")
    y = rng.poisson(40 - 20 * price + 20 * clicks.shift(fill_value=0) - np.arange(300) / 20)

    def directions(given):
        return IsotonicAR(lags=0, directions=given).fit(y, known=price, past=clicks).directions

    assert directions(None) == {"trend": -1, "price": -1, "clicks lag 1": 1}
    assert directions({"trend": "increasing", "clicks": -1}) == {"trend": 1, "price": -1, "clicks lag 1": -1}
    assert set(directions("increasing").values()) == {1}
    with pytest.raises(DataError, match=r"'cost'.*price"):
        directions({"cost": 1})


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("max_bins", ["auto", 4, None])
def test_the_mean_is_monotone_on_and_off_the_data(sign, max_bins):
    grid = pd.MultiIndex.from_product([range(-2, 30), np.linspace(-1, 2, 25)], names=["lag 1", "trend"])
    fitted = IsotonicAR(max_bins=max_bins, directions={"trend": sign}).fit(Y[::sign][:100])
    surface = fitted.predict(grid.to_frame()).unstack().to_numpy()
    assert np.diff(surface, axis=0).min() > -1e-9
    assert (sign * np.diff(surface, axis=1)).min() > -1e-9


def test_continuous_forecasts_follow_a_change_of_units():
    y = pd.Series(Y + np.arange(300) % 7 * 1.37, pd.date_range("2024-01-01", periods=300))
    y += np.random.default_rng(0).random(300)
    plain, moved = (IsotonicAR().fit(values).forecast(5).draws for values in (y, 1e6 + 50 * y))
    assert (moved - 1e6) / 50 == pytest.approx(plain)


def test_bands_are_made_on_demand_and_hold_the_truth():
    fitted = IsotonicAR().fit(Y)
    assert "posterior" not in vars(fitted)
    design, bands = fitted.design_matrix(), fitted.bands()
    assert bands["mean"].between(bands["lower"], bands["upper"]).all()
    assert (2 + 0.5 * design["lag 1"] + 4 * design["trend"]).between(
        bands["lower"], bands["upper"]
    ).mean() > 0.85
    assert (fitted.bands(level=0.5).eval("upper - lower") <= bands.eval("upper - lower")).all()
    for features in (design[["trend"]], design.assign(trend="late"), design.assign(trend=np.nan)):
        with pytest.raises(DataError):
            fitted.bands(features)


def test_a_gap_that_only_a_long_lag_reaches_is_simulated():
    y = np.where(np.arange(300) == 297, np.nan, Y)
    forecast = IsotonicAR(lags=[3], trend=False).fit(y).forecast(2)
    assert np.ptp(forecast.steps[0].mean) > 1
    assert np.ptp(forecast.steps[1].mean) == 0


def test_equal_descriptions_are_equal():
    assert {IsotonicAR(lags=3)} == {IsotonicAR(lags=[3, 1, 2]), IsotonicAR(lags=np.arange(1, 4))}
    assert repr(IsotonicAR(lags=1, directions={"trend": "decreasing"})) == (
        "IsotonicAR(directions=(('trend', -1),))"
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("lags", [-1, [0], [1.5], "1", True, 10**9, None]),
        ("past_lags", [[0], -1]),
        ("levels", [0, [2], "0.5"]),
        ("max_bins", [0, 2.5, "many"]),
        ("trend", ["linear"]),
        ("directions", ["up", [1, -1], {"trend": 0}]),
        ("family", ["poisson"]),
    ],
)
def test_bad_arguments_are_refused_at_once(name, values):
    for value in values:
        with pytest.raises(DataError, match=name.rstrip("s")):
            IsotonicAR(**{name: value})


def test_impossible_fits_are_refused():
    with pytest.raises(DataError, match="was given 0"):
        IsotonicAR(lags=0, trend=False).fit(Y)
    with pytest.raises(DataError, match="limit"):
        IsotonicAR(lags=12, max_bins=None).fit(np.random.default_rng(0).random(300))
    with pytest.raises(DataError, match="'trend' is taken"):
        IsotonicAR().fit(Y, known=pd.Series(Y, name="trend"))
    with pytest.raises(DataError, match="past_lags"):
        IsotonicAR(past_lags=0).fit(Y, past=pd.Series(Y, name="clicks"))
    with pytest.raises(FitError, match="shorter lags"):
        IsotonicAR(lags=[400]).fit(Y)
