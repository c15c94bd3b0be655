import numpy as np
import pandas as pd
import pytest

from monots.errors import DataNotice
from monots.features.offsets import fit_offsets
from monots.timeline import prepare

WEEK = np.array([1.3, 1.2, 1.1, 1.0, 1.2, 0.7, 0.5])


def dated(values, freq="D", start="2024-01-01", tz=None):
    return pd.Series(values, pd.date_range(start, periods=len(values), freq=freq, tz=tz))


def adjustment(y, season="auto", counts=True, ahead=0, **covariates):
    history = prepare(y, **covariates)
    return fit_offsets(history, season, counts).over(history, len(history) + ahead)


@pytest.mark.parametrize("gaps", [False, True])
def test_factors_are_found_on_a_trend(gaps):
    rng = np.random.default_rng(0)
    y = dated(rng.poisson(np.tile(WEEK, 40) * np.linspace(100, 900, 280)))
    assert adjustment(y.mask(gaps & (rng.random(280) < 0.25))).scale[:7] == pytest.approx(WEEK, rel=0.04)


def test_continuous_data_get_shifts():
    y = np.tile(WEEK, 30) + np.arange(210) + np.random.default_rng(0).normal(0, 0.05, 210)
    found = adjustment(dated(y), counts=False)
    assert found.shift[:7] == pytest.approx(WEEK - 1, abs=0.03)
    assert (found.scale == 1).all()


@pytest.mark.parametrize("level", [0.2, 50])
def test_noise_is_rarely_taken_for_a_season(level):
    series = np.random.default_rng(0).poisson(level, (100, 60))
    assert np.mean([np.ptp(adjustment(dated(y, "MS")).scale) > 0 for y in series]) < 0.1


@pytest.mark.parametrize("y", [[0] * 36, [0] * 17 + [90] + [0] * 18, [3] * 17 + [900] + [3] * 18, range(36)])
@pytest.mark.parametrize("freq", ["D", "MS"])
def test_a_spike_or_a_line_is_no_season(y, freq):
    assert (adjustment(dated(list(y), freq)).scale == 1).all()


@pytest.mark.parametrize("counts", [True, False])
def test_a_closed_day_stays_closed_and_is_no_lag(counts):
    y = np.random.default_rng(0).negative_binomial(5, 0.05, 70) * np.tile([1.0] * 6 + [0], 10)
    found = adjustment(dated(y), counts=counts)
    assert found.scale[6] == 0
    lags = found.bridge(found.remove(y))
    assert np.isfinite(lags).all()
    assert lags[6] == lags[5] == found.remove_at(6, 0.0, lags[5])


def test_hourly_data_get_the_day_and_the_week_by_the_wall_clock():
    hours = dated(range(24 * 43), "h", "2024-03-11", "Europe/Berlin").index
    truth = np.where(hours.hour == 8, 4.0, 1) * np.where((hours.day_of_week == 5) & (hours.hour == 20), 3, 1)
    y = pd.Series(np.random.default_rng(0).poisson(500 * truth), hours)
    found = adjustment(y[:-168], ahead=168).scale
    assert (found / np.median(found))[-168:] == pytest.approx(truth[-168:], rel=0.2)


def test_a_year_of_weeks_keeps_its_place_for_decades():
    mean = 200 * np.exp(np.cos(2 * np.pi * np.arange(2000) / (365.25 / 7)))
    found = adjustment(dated(np.random.default_rng(0).poisson(mean), "W")).scale
    assert found == pytest.approx(mean / mean.mean(), rel=0.12)


def test_a_season_needs_two_cycles():
    y = dated(np.tile(100 * WEEK, 2).round())
    assert np.ptp(adjustment(y).scale) > 0.7
    assert np.ptp(adjustment(y[:13]).scale) == np.ptp(adjustment(y, season=None).scale) == 0
    with pytest.warns(DataNotice, match="2 cycles of 7"):
        adjustment(y[:13], season=7)


@pytest.mark.parametrize("counts", [True, False])
def test_categories_are_measured_from_the_commonest(counts):
    rng = np.random.default_rng(0)
    offer = dated([*rng.choice(["none", "sale"], 280, p=[0.8, 0.2]), "none", "sale", "new"]).rename("offer")
    y = dated(rng.poisson(np.where(offer[:280] == "sale", 1000, 500)))
    found = adjustment(y, counts=counts, ahead=3, known=offer)
    mean = found.scale * (500 + found.shift)
    assert mean[-3:] == pytest.approx([500, 1000, 500], rel=0.03)


def test_a_category_for_every_row_has_no_effect():
    y = dated(np.random.default_rng(0).poisson(9, 50))
    assert (adjustment(y, None, known=dated([f"row {t}" for t in range(50)]).rename("id")).scale == 1).all()


def test_exposure_multiplies_the_calendar():
    rng = np.random.default_rng(0)
    people = dated(rng.uniform(100, 900, 140))
    y = dated(rng.poisson(np.tile(WEEK, 20) * people))
    assert adjustment(y, exposure=people).scale == pytest.approx(np.tile(WEEK, 20) * people, rel=0.04)
