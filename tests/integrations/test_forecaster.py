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


@pytest.mark.filterwarnings("ignore:::sktime", "ignore::monots.DataNotice")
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


def test_periods_are_found_by_label_on_a_calendar_of_working_days():
    sales = SALES[DAYS.day_of_week < 5].to_period("D")
    own = monots.forecast(sales, 2, model=MODEL)
    forecaster = integrations.MonotsForecaster(MODEL).fit(sales)
    assert forecaster.cutoff[0].day_of_week == 4
    pd.testing.assert_series_equal(forecaster.predict([3, 4]), own.mean.rename("sales"), check_freq=False)
    with pytest.warns(monots.DataNotice, match="2024-03-30 is not on the calendar"):
        medians = forecaster.predict_quantiles([1, 2, 3], alpha=[0.5]).iloc[:, 0]
    np.testing.assert_array_equal(medians, [np.nan, np.nan, own.quantile([0.5]).iloc[0, 0]])


def test_covariances_are_those_of_the_paths():
    forecaster = integrations.MonotsForecaster(MODEL).fit(SALES)
    covariances = forecaster.predict_var([1, 3], cov=True)
    paths = monots.forecast(SALES, 3, model=MODEL).draws[[0, 2]]
    np.testing.assert_allclose(covariances["sales"], np.cov(paths, ddof=0))
    assert list(covariances["sales"].columns) == list(covariances.index)
    np.testing.assert_allclose(np.diag(covariances), forecaster.predict_var([1, 3])["sales"])
