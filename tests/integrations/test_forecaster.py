import numpy as np
import pandas as pd
import pytest

import monots
from monots import integrations

pytest.importorskip("sktime")

MODEL = monots.IsotonicAR()
DAYS = pd.date_range("2024-01-01", periods=90)
PRICE = pd.DataFrame({"price": np.random.default_rng(0).integers(1, 5, 90)}, DAYS)
SALES = pd.Series(np.random.default_rng(1).poisson(40 / PRICE["price"]), DAYS, name="sales")


@pytest.mark.filterwarnings("ignore:::sktime")
def test_sktime_accepts_it():
    from sktime.utils import check_estimator

    results = check_estimator(integrations.MonotsForecaster, raise_exceptions=False, verbose=False)
    assert len(results) > 100
    assert {name: result for name, result in results.items() if result != "PASSED"} == {}


def test_means_and_quantiles_are_the_models_own():
    own = monots.forecast(SALES[:80], 5, model=MODEL, known=PRICE, seed=2)
    forecaster = integrations.MonotsForecaster(MODEL, seed=2).fit(SALES[:80], PRICE[:80])
    ahead = {"fh": [2, 5], "X": PRICE[80:]}
    pd.testing.assert_series_equal(
        forecaster.predict(**ahead), own.mean.iloc[[1, 4]].rename("sales"), check_freq=False
    )
    quantiles = forecaster.predict_quantiles(alpha=[0.1, 0.9], **ahead)
    np.testing.assert_array_equal(quantiles, own.quantile([0.1, 0.9]).iloc[[1, 4]])
    np.testing.assert_array_equal(forecaster.predict_interval(coverage=0.8, **ahead), quantiles)


@pytest.mark.parametrize("refit", [False, True])
def test_an_update_keeps_or_refits_the_parameters(refit):
    forecaster = integrations.MonotsForecaster(MODEL).fit(SALES[:60])
    forecaster.update(SALES[55:], update_params=refit)
    own = MODEL.fit(SALES) if refit else MODEL.fit(SALES[:60]).update(SALES[60:])
    np.testing.assert_array_equal(forecaster.predict([1, 2]), own.forecast(2).mean)
