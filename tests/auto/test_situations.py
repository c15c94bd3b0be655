"""The moments at which a forecast matters most, each with a known truth."""

import numpy as np
import pandas as pd
import pytest

import monots
from monots import constants


def daily(values):
    return pd.Series(values, pd.date_range(end="2024-10-31", periods=len(values)))


def noisy(mean, seed=0, size=200):
    rng, mean = np.random.default_rng(seed), np.asarray(mean, dtype=float)
    return daily(rng.poisson(mean * rng.gamma(size, 1 / size, len(mean))))


def width(forecast, step):
    return np.ptp(forecast.interval(0.9).iloc[step])


LUMPS = {
    "pallets": lambda rng, n: rng.poisson([1.0, 0.4, 0.06], (n, 3)) @ [1, 10, 144],
    "rare days": lambda rng, n: (rng.random(n) < 0.1) * rng.poisson(40, n),
    "amounts": lambda rng, n: (rng.random(n) < 0.3) * rng.lognormal(3, 1, n),
    "spikes on a level": lambda rng, n: rng.poisson(np.where(rng.random(n) < 0.04, 900, 100)),
}


@pytest.mark.parametrize("kind", LUMPS)
def test_recurring_large_values_stay_in_the_mean_and_the_tail(kind):
    rng = np.random.default_rng(0)
    truth = LUMPS[kind](rng, 28 * 4000).reshape(-1, 28).sum(axis=1)
    totals = [monots.forecast(daily(LUMPS[kind](rng, 600)), 28).total() for _ in range(12)]
    assert np.mean([total.mean for total in totals]) == pytest.approx(truth.mean(), rel=0.15)
    assert np.mean([truth <= total.quantile(0.95).iloc[0, 0] for total in totals]) > 0.9


@pytest.mark.parametrize("where", [[150], [150, 151, 152], [60, 200], [299]])
def test_a_value_that_does_not_recur_stays_out_of_the_mean(where):
    y = noisy(np.full(300, 80))
    y.iloc[where] *= 1000
    assert monots.forecast(y, 14).mean[3:].mean() == pytest.approx(80, rel=0.15)


def test_an_outbreak_is_not_forecast_to_collapse():
    y = np.append(np.random.default_rng(0).poisson(3, 150), [8, 16, 32, 64])
    quantiles = monots.forecast(y, 2).quantile([0.5, 0.95]).to_numpy()
    assert (quantiles[:, 0] > 64).all()
    assert (quantiles[:, 1] > [128, 256]).all()


def test_an_epidemic_in_its_first_days_goes_on():
    forecast = monots.forecast(daily([1, 0, 0, 2, 5, 3, 8, 7, 21, 57, 69, 155, 355]), 4)
    assert (forecast.quantile(0.5).to_numpy() > 355).all()


@pytest.mark.parametrize(("before", "after"), [(1000, 600), (200, 500), (0, 40), (60, 0)])
def test_a_new_level_is_kept(before, after):
    forecast = monots.forecast(noisy([before] * 400 + [after] * 7), 28)
    low, middle, high = forecast.quantile([0.05, 0.5, 0.95]).iloc[-1]
    assert low <= after <= high
    assert middle == pytest.approx(after, rel=0.25)


def test_a_new_level_of_a_signed_series_is_kept():
    y = np.random.default_rng(0).normal([-3.0] * 300 + [9.0] * 8)
    assert monots.forecast(y, 20).quantile(0.5).iloc[-1, 0] == pytest.approx(9, abs=1.5)


def test_a_series_whose_shifts_have_been_undone_expects_that_again():
    means = [
        monots.forecast(noisy(past + [40] * 4), 20).mean.iloc[-1]
        for past in ([200] * 390, ([200] * 30 + [40] * 5 + [200] * 30) * 6)
    ]
    assert means[1] > means[0] + 30


def test_a_running_total_that_levels_off_does_not_fall():
    deaths = monots.load_dataset("cholera_deaths").cumsum()[:"1849-10-15"]
    assert monots.forecast(deaths, 60).quantile(0.5).min().item() > 0.99 * deaths.iloc[-1]


def test_growth_that_may_run_on_widens_the_interval():
    mean = 5 * 1.09 ** np.arange(100)
    low, high = monots.forecast(noisy(mean[:60]), 40).interval(0.9).iloc[-1]
    assert low < mean[-1] < high


def test_a_random_walk_spreads_like_one():
    walks = 500 + np.random.default_rng(0).normal(size=(6, 400)).cumsum(axis=1)
    widths = [width(monots.forecast(walk, 300), -1) for walk in walks]
    # The exact interval for a walk whose drift is unknown.
    assert np.median(widths) == pytest.approx(2 * 1.645 * (300 + 300**2 / 400) ** 0.5, rel=0.2)


def test_a_short_noisy_trend_goes_on():
    lines = 100 + 1.5 * np.arange(30) + np.random.default_rng(0).normal(0, 4, (8, 30))
    assert np.mean([monots.forecast(y, 6).mean.iloc[-1] for y in lines]) == pytest.approx(152.5, abs=3)


@pytest.mark.parametrize("where", [100, -1])
@pytest.mark.parametrize("unit", [1, 9.99])
@pytest.mark.parametrize("open_days", [1.0, 0.2])
def test_a_rare_large_return_is_not_negative_demand(where, unit, open_days):
    y = unit * noisy(np.full(400, 20)) * (np.random.default_rng(1).random(400) < open_days)
    sales, y.iloc[where] = y.mean(), -900 * unit
    forecast = monots.forecast(y, 14)
    assert forecast.quantile(0.01).min().item() >= 0
    assert forecast.mean.mean() == pytest.approx(sales, rel=0.3)
    assert np.isfinite(forecast.steps[0].log_density(-50.0))


def test_returns_that_recur_stay_in_the_mean():
    y = noisy(np.full(600, 50)).mask(np.arange(600) % 31 == 7, -300)
    forecast = monots.forecast(y, 28, model=monots.AutoMonotone(season=None))
    assert forecast.mean.mean() == pytest.approx(y.mean(), rel=0.06)
    assert forecast.draws.mean() == pytest.approx(y.mean(), rel=0.06)


def test_a_series_that_only_dips_below_zero_may_do_so_again():
    y = 10 + 8 * np.cos(np.arange(330) / 35) + np.random.default_rng(0).normal(0, 1.5, 330)
    assert 0 < np.mean(y < 0) < constants.MOST_RETURNS
    assert monots.forecast(y, 3).quantile(0.05).min().item() < 0


def test_the_variance_follows_the_season():
    y = np.random.default_rng(0).normal(0, np.tile([1, 1, 1, 1, 1, 1, 5], 60))
    forecast = monots.forecast(daily(y), 7)
    assert width(forecast, 6) > 2.5 * width(forecast, 3)


def test_paths_carry_the_uncertainty_of_the_coefficients(monkeypatch):
    y = 100 + 3.0 * np.arange(25) + np.random.default_rng(0).normal(0, 2, 25)
    monkeypatch.setattr(constants, "TREND_CHANGE_SD", 0.0)  # which would hide it
    fitted = monots.AutoMonotone().fit(y)
    drawn = fitted.forecast(25).total().draws.std()
    monkeypatch.setattr(constants, "POSTERIOR_SCALE", 0.0)
    assert drawn > 1.1 * fitted.forecast(25).total().draws.std()


@pytest.mark.parametrize("model", [monots.AutoMonotone(), monots.IsotonicAR(), monots.BayesIsotonicAR()])
def test_bands_of_the_training_periods_have_the_season(model):
    mean = daily(np.tile([50, 60, 70, 80, 200, 300, 20], 30))
    bands = model.fit(noisy(mean)).bands()[14:]
    np.testing.assert_allclose(bands["mean"], mean[bands.index], rtol=0.25)
    assert (bands["lower"] <= bands["mean"]).all()


@pytest.mark.parametrize("y", [[0, 1.5], [0, 0, 2.5], [0.0, 40.5]])
def test_one_outlier_in_a_tiny_series_does_not_recur(y):
    assert monots.forecast(y, 5).mean.max() < 20 * max(y)


HOURS = np.arange(24)
WORKDAY = (
    5
    + 300 * np.exp(-((HOURS - 8) ** 2) / 2)
    + 300 * np.exp(-((HOURS - 17) ** 2) / 2)
    + 60 * (abs(HOURS - 13) < 8)
)
DAY_OFF = 5 + 250 * np.exp(-((HOURS - 14) ** 2) / 18)


@pytest.mark.parametrize("today", [WORKDAY, DAY_OFF])
def test_the_rest_of_a_day_follows_the_profile_that_its_morning_did(today):
    mean = np.concatenate([*([WORKDAY] * 5 + [DAY_OFF] * 2) * 6, today, WORKDAY])
    y = pd.Series(
        np.random.default_rng(0).poisson(mean), pd.date_range("2024-01-01", periods=len(mean), freq="h")
    )
    forecast = monots.forecast(y[:-37], 37).mean.to_numpy()
    assert forecast == pytest.approx(mean[-37:], rel=0.2, abs=4)


@pytest.mark.parametrize("season", [14, "auto"])
def test_a_counter_finds_the_week_that_its_days_make(season):
    mean = np.tile(np.outer([1.3, 1, 1, 0.9, 0.6], 40 + 30 * np.sin(np.arange(14) / 2)).ravel(), 13)
    y = np.random.default_rng(0).poisson(mean[:-70])
    forecast = monots.forecast(y, 70, model=monots.AutoMonotone(season=season)).mean.to_numpy()
    assert forecast.reshape(5, 14).sum(axis=1) == pytest.approx(
        mean[-70:].reshape(5, 14).sum(axis=1), rel=0.05
    )
