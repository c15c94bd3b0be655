import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import monots
from monots import constants
from monots.features.analogs import analog_forecast
from monots.features.day_profiles import DayProfiles
from monots.kernels.root_blend import blend_roots

HOURS = np.arange(24)
PROFILE = 300 + 200 * np.sin(2 * np.pi * (HOURS - 8) / 24)


def hourly(values, start="2024-01-01", tz=None):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq="h", tz=tz))


def days_with_events(rng, events):
    """A busy morning is followed, after a usual afternoon, by an empty evening."""
    change = 0.6 * ((HOURS >= 7) & (HOURS < 12)) - 0.6 * ((HOURS >= 18) & (HOURS < 23))
    means = PROFILE * (1 + np.outer(events, change))
    return rng.poisson(means).ravel(), means.ravel()


def plain_season(day, n):
    return DayProfiles(day, 7, np.zeros(n + 7 * day), np.arange(n + 7 * day))


@pytest.mark.parametrize("event", [False, True])
def test_the_morning_tells_the_evening(event, monkeypatch):
    rng = np.random.default_rng(0)
    y, means = days_with_events(rng, [*(rng.random(55) < 0.4), event])
    fitted = monots.AutoMonotone().fit(hourly(y[:-12]))

    def evening_error():
        return abs(fitted.forecast(12).mean.iloc[6:11].sum() / means[-6:-1].sum() - 1)

    with_them = evening_error()
    monkeypatch.setattr(constants, "SIMILAR_DAYS", constants.SIMILAR_DAYS._replace(odds=0.0))
    assert with_them < evening_error() / 2


def test_the_explanation_names_the_pull():
    rng = np.random.default_rng(0)
    y, _ = days_with_events(rng, [*(rng.random(55) < 0.4), True])
    forecast = monots.forecast(hourly(y[:-12]), 100)
    parts = forecast.explain()
    np.testing.assert_allclose(parts.prod(axis=1), forecast.mean)
    assert parts["similar days"].iloc[6:11].max() < 0.9
    assert (parts["similar days"].iloc[24 * constants.SIMILAR_DAYS.reach :] == 1).all()


def test_days_are_matched_by_the_wall_clock():
    """The clocks go forward on the last day seen, and back in the days ahead."""
    for start, n in ("2024-02-20", 40 * 24 + 12), ("2024-09-16", 40 * 24 + 12):
        index = pd.date_range(start, periods=n + 48, freq="h", tz="Europe/Berlin")
        means = np.where(index.hour == 8, 900.0, 100.0)
        rng = np.random.default_rng(0)
        y = rng.poisson(means * np.repeat(rng.lognormal(0, 0.15, 50), 24)[: len(means)])
        forecast = monots.forecast(pd.Series(y, index)[:n], 48)
        np.testing.assert_allclose(forecast.mean, means[n:], rtol=0.35)
        np.testing.assert_allclose(forecast.explain()["similar days"], 1, atol=0.25)


def test_a_lasting_shift_is_not_undone_by_the_days_before_it():
    rng, n = np.random.default_rng(0), 40 * 24
    y = np.tile(PROFILE / 300, 40) * rng.lognormal(0, 0.05, n) * np.where(np.arange(n) < n - 96, 1, 0.2)
    forecast = analog_forecast(y, plain_season(24, n), 72)
    np.testing.assert_allclose(forecast.means**2, np.tile(0.2 * PROFILE / 300, 3), rtol=0.2)


def test_a_sudden_fall_lasts_unless_it_is_one_value():
    rng, n = np.random.default_rng(0), 40 * 24 + 12
    usual = np.resize(PROFILE / 300, n + 6)
    y = usual[:n] * rng.lognormal(0, 0.05, n)
    alone, repeated = (
        analog_forecast(y * np.where(np.arange(n) < n - periods, 1, 0.3), plain_season(24, n), 72).means[5]
        ** 2
        for periods in (1, 3)
    )
    assert repeated < 0.5 * usual[-1] < 0.6 * usual[-1] < alone


def test_the_first_steps_do_not_depend_on_the_horizon():
    y = days_with_events(np.random.default_rng(0), np.arange(30) % 3 == 0)[0] / 300
    short, long = (analog_forecast(y, plain_season(24, len(y)), steps) for steps in (5, 100))
    np.testing.assert_allclose(short[:2], np.array(long[:2])[:, :5])


def test_steady_growth_is_left_to_the_paths():
    """On a counter, the cycles may be years."""
    t = np.arange(156)
    means = 100 * np.exp(0.01 * t + 0.2 * np.sin(2 * np.pi * t / 12))
    y = means * np.random.default_rng(0).lognormal(0, 0.02, 156)
    forecast = monots.forecast(y[:144], 12, model=monots.AutoMonotone(season=12))
    np.testing.assert_allclose(forecast.explain()["similar days"], 1, atol=0.01)


def test_closed_hours_stay_at_zero():
    rng = np.random.default_rng(0)
    y, _ = days_with_events(rng, rng.random(40) < 0.4)
    is_open = (HOURS >= 7) & (HOURS < 23)
    draws = monots.forecast(hourly(y * np.tile(is_open, 40)), 24).draws
    assert not draws[~is_open].any()
    assert (draws[is_open].mean(axis=1) > 50).all()


def test_too_few_days_give_no_forecast():
    y = np.tile(PROFILE / 300, 12)
    assert analog_forecast(y, plain_season(24, len(y)), 72)
    assert analog_forecast(y[: 7 * 24], plain_season(24, 7 * 24), 72) is None
    assert analog_forecast(np.append(y[24:], np.full(24, np.nan)), plain_season(24, len(y)), 72) is None


@settings(max_examples=60)
@given(
    st.integers(8, 100),
    st.sampled_from([0.0, 1e-6, 0.1, 3.0]),
    st.sampled_from([0.0, 0.3]),
    st.sampled_from([0.0, 0.5, 0.99]),
    st.integers(0, 1000),
)
def test_any_days_give_a_finite_forecast(day, noise, unknown, zeros, seed):
    rng, n = np.random.default_rng(seed), 20 * day + seed % day
    y = (2 + np.sin(2 * np.pi * np.arange(n) / day)) * rng.lognormal(0, noise, n) * (rng.random(n) >= zeros)
    y /= y.mean() or 1
    y[:-1][rng.random(n - 1) < unknown] = np.nan
    forecast = analog_forecast(y, plain_season(day, n), 72)
    assert np.isfinite(forecast.means).all()
    assert (forecast.deviations > 0).all()
    assert 0 < forecast.signal <= 1


@pytest.mark.parametrize(("target", "spread"), [(12.0, 0.4), (9.0, 2.0), (3.0, 0.01), (20.0, 50.0)])
def test_the_blend_equals_its_formula(target, spread):
    rng = np.random.default_rng(0)
    means = rng.gamma(200, 0.5, 500)
    draws = rng.poisson(means).astype(float)
    stretch = blend_roots(means, draws, target, spread, 1.5, 0.75, 0.01, factors := np.empty(500))

    gap, own = target - np.sqrt(draws).mean(), np.sqrt(draws) - np.sqrt(draws).mean()
    own = np.sqrt(np.pi / 2) * np.abs(own).mean()
    precisions = np.array([1 / (own + 0.01) ** 2, 1.5 / (spread + 0.01) ** 2])
    shares = precisions / precisions.sum()
    between = 0.75 * shares.prod() * min(gap**2, 25 * own**2)
    assert stretch * own == pytest.approx(np.sqrt((shares @ [own, min(spread, 3 * own)]) ** 2 + between))
    roots = np.sqrt(means)
    expected = roots.mean() + shares[1] * gap + stretch * (roots - roots.mean())
    np.testing.assert_allclose(np.sqrt(means * factors), expected, rtol=1e-6)
