import numpy as np
import pandas as pd
import pytest

import monots
from monots.models.auto.inputs import Inputs
from monots.models.auto.trend_changes import trend_changes


def counts(mean, freq="D", seed=0):
    index = pd.date_range("2019-01-07", periods=len(mean), freq=freq)
    return pd.Series(np.random.default_rng(seed).poisson(mean), index)


def error_against_truth(mean, h, freq="D", **options):
    forecast = monots.forecast(counts(mean, freq)[:-h], h, **options)
    return np.abs(forecast.mean.to_numpy() / mean[-h:] - 1).mean()


def test_the_day_and_the_week_are_found_together():
    t = np.arange(24 * 7 * 6)
    mean = 200 * (1 + 0.7 * np.sin(2 * np.pi * t / 24)) * np.where(t // 24 % 7 >= 5, 0.4, 1)
    assert error_against_truth(mean, 72, "h") < 0.07


def test_the_week_and_the_year_are_found_together():
    t = np.arange(1300)
    mean = 300 * np.exp(0.5 * np.sin(2 * np.pi * t / 365.25)) * np.where(t % 7 == 6, 0.5, 1)
    assert error_against_truth(mean, 90) < 0.08


def test_a_year_of_weeks_does_not_drift():
    mean = 50 + 400 * np.exp(8 * (np.cos(2 * np.pi * np.arange(52 * 25) / 52.1775) - 1))
    assert error_against_truth(mean, 52, "W") < 0.12


@pytest.mark.parametrize("period", [2, 5, 13])
def test_a_cycle_is_found_without_a_calendar(period):
    mean = np.tile(np.random.default_rng(period).permutation(np.linspace(5, 40, period)), 15)
    assert list(monots.AutoMonotone().fit(counts(mean).to_numpy()).calendar()) == [f"cycle of {period}"]


@pytest.mark.parametrize("period", [2, 14])
def test_a_cycle_is_found_beside_the_week(period):
    t = np.arange(300)
    assert error_against_truth(100.0 * np.where(t % period, 1, 2.5) * np.where(t % 7 == 5, 0.5, 1), 14) < 0.07


@pytest.mark.parametrize("process", ["linear", "saturating", "threshold"])
def test_persistence_is_not_taken_for_a_cycle(process):
    found = [
        not monots.AutoMonotone().fit(monots.simulate(400, process, seed=s)).calendar().empty
        for s in range(8)
    ]
    assert not any(found)


def test_a_closed_day_stays_closed():
    forecast = monots.forecast(counts(np.tile([60, 60, 60, 60, 60, 0, 30], 20)), 7)
    assert forecast.quantile(0.9).iloc[5, 0] <= 1
    assert forecast.mean.iloc[6] == pytest.approx(30, rel=0.2)


@pytest.mark.parametrize("mean", [20 + 3.0 * np.arange(130), 20 * 1.04 ** np.arange(130)])
def test_growth_goes_on_beyond_the_seen_range(mean):
    assert error_against_truth(mean, 10, "MS") < 0.06


def test_a_closed_day_takes_no_money():
    takings = counts(np.tile([60, 60, 60, 60, 60, 0, 0], 20)) * 68.31
    assert monots.forecast(takings, 7).mean.iloc[5:].max() < 1


def test_a_constant_rate_is_not_chased():
    errors = [
        monots.forecast(counts(np.full(500, 0.7), seed=seed), 1).mean.iloc[0] - 0.7 for seed in range(20)
    ]
    assert np.sqrt(np.mean(np.square(errors))) < 0.12


def test_a_late_start_is_not_averaged_with_its_zeros():
    mean = np.append(np.zeros(300), np.full(40, 12.0))
    assert error_against_truth(mean, 14) < 0.2
    assert "zeros before are left out" in monots.AutoMonotone().fit(counts(mean)).summary()


def test_one_outlier_hardly_moves_the_forecast():
    y = counts(np.full(200, 50.0))
    spiked = y.where(np.arange(200) != 190, 5000)
    medians = [monots.forecast(series, 7).quantile(0.5).to_numpy() for series in (y, spiked)]
    np.testing.assert_allclose(*medians, rtol=0.08)


def test_a_long_horizon_does_not_explode():
    y = counts(5 * 1.15 ** np.arange(40), "W")
    last = monots.forecast(y, 500).quantile([0.05, 0.95]).iloc[-1].to_numpy()
    assert (last < [10 * y.max(), 1000 * y.max()]).all()  # unchecked, it would grow by 10 ** 30


def test_amounts_with_zeros_are_never_forecast_below_zero():
    rng = np.random.default_rng(0)
    forecast = monots.forecast(rng.gamma(1, 9.5, 200) * (rng.random(200) < 0.6), 5)
    assert forecast.paths.to_numpy().min() == 0
    assert np.exp(forecast.steps[0].log_density(0.0)) == pytest.approx(0.4, abs=0.15)
    np.testing.assert_allclose(forecast.mean, 0.6 * 9.5, rtol=0.3)


@pytest.mark.parametrize("shift", [0.0, -30.0])
def test_the_unit_of_a_continuous_series_does_not_matter(shift):
    y = monots.simulate(150, "linear", family="normal", noise=1.0) + 10 + shift
    plain, scaled = (monots.forecast(y * unit, 3).quantile().to_numpy() / unit for unit in (1, 1e-6))
    np.testing.assert_allclose(plain, scaled, rtol=1e-3)


def test_intervals_widen_after_an_update_with_wild_values():
    rng = np.random.default_rng(0)
    fitted = monots.AutoMonotone().fit(rng.normal(0, 1, 200))
    calm, wild = (
        np.ptp(fitted.update(rng.normal(0, size, 20)).forecast(1).interval().to_numpy()) for size in (1, 4)
    )
    assert wild > 1.5 * calm


class TestCovariates:
    index = pd.date_range("2019-01-07", periods=414)

    def test_a_known_price_acts_at_once_and_in_its_direction(self):
        price = pd.Series(np.random.default_rng(1).choice([2.0, 3.0, 4.0], 414), self.index, name="price")
        mean = 900 / price.to_numpy() ** 2
        assert error_against_truth(mean, 14, known=price) < 0.05
        assert monots.AutoMonotone().fit(counts(mean), known=price).directions["price"] == -1

    def test_a_rare_large_promotion_is_learned_and_leaves_the_level_alone(self):
        kind = np.where(
            np.arange(414) % 37 == 33, "flash sale", np.where(np.arange(414) % 11 == 0, "flyer", "none")
        )
        mean = 40.0 * pd.Series(kind).map({"flash sale": 8, "flyer": 1.5, "none": 1}).to_numpy()
        assert error_against_truth(mean, 14, known=pd.DataFrame({"promotion": kind}, self.index)) < 0.06

    def test_a_leading_indicator_is_found_at_its_lag_and_is_uncertain_beyond_it(self):
        leader = np.random.default_rng(2).normal(size=403)
        y = counts(100 * np.exp(0.4 * leader[:-3]))
        fitted = monots.AutoMonotone().fit(y, past=pd.Series(leader[3:], y.index, name="searches"))
        assert fitted.directions["searches lag 3"] == 1
        forecast = fitted.forecast(4)
        np.testing.assert_allclose(forecast.mean[:3], 100 * np.exp(0.4 * leader[-3:]), rtol=0.1)
        spread = forecast.paths.std(axis=1) / forecast.mean
        assert spread.iloc[3] > 2 * spread.iloc[:3].max()

    def test_noise_is_left_out(self):
        y = counts(np.full(414, 30.0))
        noise = pd.Series(np.random.default_rng(5).normal(size=414), self.index, name="noise")
        assert "no evidence for noise" in monots.AutoMonotone().fit(y, past=noise).summary()

    def test_holidays_are_learned(self):
        births = monots.load_dataset("us_births")
        y, truth = births[:"2013-11-24"][-1200:], births["2013-11-28"]
        assert monots.forecast(y, 4, holidays="US").mean.iloc[-1] == pytest.approx(truth, rel=0.08)

    def test_holidays_need_a_known_place_and_dates(self):
        with pytest.raises(monots.DataError, match="Narnia"):
            monots.AutoMonotone(holidays="Narnia")
        with pytest.raises(monots.DataError, match="dates"):
            monots.forecast(np.arange(30), 2, holidays="US")


def test_a_slope_that_has_changed_may_change_again():
    t, noise, rng = np.arange(36), np.random.default_rng(0).normal(0, 0.5, 36), np.random.default_rng(0)

    def relative_change(rise):
        fitted = monots.AutoMonotone().fit(100 + 2 * rise + noise)
        changes = trend_changes(
            Inputs(fitted.context, fitted.history, 36, 44), fitted.predictor, fitted.regimes, rng, 1000
        )
        assert not changes[0].any()
        return -changes[-1].mean() / changes[-1].std()  # grows as the root of the rate of change

    assert relative_change(np.abs(t - 18)) > 1.5 * relative_change(t) > 0


def test_a_short_trend_is_damped_more_than_a_long_one():
    y = 1000 + 2 * np.arange(400) + np.random.default_rng(0).normal(0, 0.5, 400)
    short, long = (monots.forecast(y[-n:], 12).mean.diff().iloc[-1] for n in (24, 400))
    assert 1 < short < long - 0.1 < 2.1


def test_two_weeks_of_low_counts_do_not_inflate_the_mean():
    rng = np.random.default_rng(0)
    histories = rng.negative_binomial(3, 3 / 8, (100, 14))
    assert np.median([monots.forecast(y, 28).mean.mean() / y.mean() for y in histories]) < 1.16
