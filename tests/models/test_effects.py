"""Holidays, known covariates and the exposure reach every model."""

import numpy as np
import pandas as pd
import pytest

import monots
from tests.features.test_calendar import draw, flat
from tests.features.test_holidays import holiday_dates

ANY_VALUES = [monots.AutoMonotone, monots.IsotonicAR, monots.BayesIsotonicAR, monots.GaussianAR, monots.Naive]
MODELS = [*ANY_VALUES, monots.PoissonAR, monots.NegBinAR, monots.INGARCH]
MEAN = flat(760, "2024-12-05", 2000.0)
HOLIDAY = MEAN.index.isin(holiday_dates("US"))


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("factor", [0.4, 0.0])
@pytest.mark.parametrize("h", [7, 10], ids=["just after one", "before one"])
def test_holidays_move_their_own_day_only(model, factor, h):
    mean = MEAN * np.where(HOLIDAY, factor, 1)
    found = monots.forecast(draw(mean)[:-h], h, model=model(), holidays="US")
    np.testing.assert_allclose(found.mean, mean[-h:], rtol=0.07, atol=0.05)


@pytest.mark.parametrize("model", ANY_VALUES)
def test_holidays_shift_a_signed_series_at_any_exposure(model):
    exposure = pd.Series(np.random.default_rng(0).uniform(1, 9, len(MEAN)), MEAN.index)
    rate = pd.Series(-20.0 + 50 * HOLIDAY, MEAN.index)
    y = exposure * (rate + np.random.default_rng(1).normal(0, 0.5, len(MEAN)))
    found = monots.forecast(y[:-10], 10, model=model(), holidays="US", exposure=exposure)
    np.testing.assert_allclose(found.mean / exposure[-10:], rate[-10:], atol=2)


@pytest.mark.parametrize("model", [model for model in MODELS if model is not monots.Naive])
@pytest.mark.parametrize("values", [(0, 1), ("none", "sale")])
def test_a_promotion_acts_on_top_of_the_exposure(model, values):
    rng = np.random.default_rng(0)
    sale = (rng.random(len(MEAN)) < 0.3).astype(int)
    exposure = pd.Series(rng.uniform(1, 3, len(MEAN)), MEAN.index)
    known, mean = pd.DataFrame({"offer": np.array(values)[sale]}, MEAN.index), MEAN * (1 + sale) * exposure
    found = monots.forecast(draw(mean)[:-10], 10, model=model(), known=known, exposure=exposure)
    np.testing.assert_allclose(found.mean, mean[-10:], rtol=0.05)


def test_the_default_backtest_gives_holidays_to_every_model():
    result = monots.backtest(draw(MEAN[-100:]), h=2, origins=1, holidays="US")
    assert {model.holidays for model in result.models.values()} == {"US"}
