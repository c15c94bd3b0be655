import numpy as np
import pandas as pd
import pytest

import monots
from monots.integrations import to_nixtla

MODELS = ["IsotonicAR", "Naive"]
WIDE = pd.DataFrame(
    np.random.default_rng(0).poisson([5, 50], (60, 2)), pd.date_range("2024-01-01", periods=60), ["06", "NA"]
)


@pytest.fixture(scope="module")
def backtest():
    gappy = WIDE.astype(float)
    gappy.iloc[-2, 0] = np.nan
    return monots.backtest(gappy, [monots.IsotonicAR(), monots.Naive()], h=3, origins=4)


def test_columns_are_in_nixtlas_order(backtest):
    table = to_nixtla(backtest, level=[95, 80])
    ends = ["", "-lo-95", "-lo-80", "-hi-80", "-hi-95"]
    assert list(table) == [
        "unique_id",
        "ds",
        "cutoff",
        "y",
        *(model + end for model in MODELS for end in ends),
    ]
    own = backtest.to_frame().query("model == 'Naive'").dropna(subset="y")
    np.testing.assert_array_equal(table[["y", "Naive", "Naive-lo-80"]], own[["y", "mean", "q0.1"]])
    assert list(to_nixtla(backtest, level=None))[4:] == MODELS


def test_utilsforecast_scores_it_unchanged(backtest):
    losses = pytest.importorskip("utilsforecast.losses")
    evaluate = pytest.importorskip("utilsforecast.evaluation").evaluate
    scores = evaluate(to_nixtla(backtest, 90), [losses.mse, losses.coverage, losses.mqloss], level=[90])
    scores = scores.set_index(["metric", "unique_id", "cutoff"]).sort_index()
    for model in MODELS:
        own = backtest.to_frame().query("model == @model").groupby(["unique_id", "cutoff"])
        np.testing.assert_allclose(scores.loc["mse", model], own["squared_error"].mean())
        np.testing.assert_allclose(scores.loc["coverage_level90", model], own["coverage_90"].mean())
        assert (scores.loc["mqloss", model] > 0).all()


def test_a_forecast_that_one_model_failed_is_left_out_for_all():
    models = {
        "long": monots.IsotonicAR(lags=[10]),
        "never": monots.IsotonicAR(lags=[99]),
        "naive": monots.Naive(),
    }
    backtest = monots.backtest(WIDE["06"], models, origins=["2024-01-05", "2024-02-01"])
    with pytest.warns(monots.DataNotice, match="left out"):
        table = to_nixtla(backtest, None)
    assert list(table)[4:] == ["long", "naive"]
    assert table["cutoff"].tolist() == [pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize("data", [WIDE, WIDE["06"], WIDE["06"].to_period()])
def test_forecasts(data):
    forecast = monots.forecast(data, 2, model=monots.Naive())
    table = to_nixtla(forecast, 99)
    assert list(table) == ["unique_id", "ds", "Naive", "Naive-lo-99", "Naive-hi-99"]
    assert table["ds"][0] == pd.Timestamp("2024-03-01")
    np.testing.assert_array_equal(table["Naive-hi-99"], forecast.to_frame(0.995)["q0.995"])


@pytest.mark.parametrize(
    ("level", "advice"), [(0.95, "Did you mean 95?"), ("wide", "percents"), (99, "levels=")]
)
def test_bad_levels(backtest, level, advice):
    with pytest.raises(monots.DataError, match=advice):
        to_nixtla(backtest, level)
