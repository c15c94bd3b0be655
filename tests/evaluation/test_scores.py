import numpy as np
import pandas as pd
import pytest
from scipy import stats

import monots
from monots import scores
from monots.distributions.levels import HUB_LEVELS, quantile_column
from tests.evaluation import naive

MEANS = [0.01, 0.3, 5, 144, 5000, 1e6]


@pytest.mark.parametrize("dispersion", [0.0, 0.02])
@pytest.mark.parametrize("mean", MEANS)
def test_every_score_matches_a_direct_sum(mean, dispersion):
    law = stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean)) if dispersion else stats.poisson(mean)
    y = np.append(law.rvs(20, random_state=0), law.ppf([0.001, 0.3, 0.5, 0.9, 0.9999]))
    model = naive.Fixed(mean, dispersion)
    rows = monots.backtest(y, model, origins=5, levels=HUB_LEVELS).to_frame().to_dict("records")
    support = np.arange(law.ppf(1e-9), law.ppf(1 - 1e-9) + 1)
    drawn = np.searchsorted(model.forecast(1).sorted_draws[0], support, side="right") / 1000
    true = np.exp(law.logpmf(support)).cumsum()
    for stop, row in enumerate(rows, 20):
        actual, change = y[stop], np.abs(np.diff(y[:stop])).mean()
        quantiles = {level: row[quantile_column(level)] for level in HUB_LEVELS}
        expected = {
            "y": actual,
            "wis": naive.interval_score_wis(quantiles.get, actual),
            "crps": naive.ranked_probability_score(support, drawn, actual),
            "log_score": -law.logpmf(actual),
            "absolute_error": abs(quantiles[0.5] - actual),
            "squared_error": (mean - actual) ** 2,
            "scaled_error": abs(quantiles[0.5] - actual) / (change or 1),
            "coverage_50": float(quantiles[0.25] <= actual <= quantiles[0.75]),
            "coverage_90": float(quantiles[0.05] <= actual <= quantiles[0.95]),
            "pit_lower": law.cdf(actual - 1),
            "pit_upper": law.cdf(actual),
        }
        assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-8, abs=1e-9)
        # The draws stand for the distribution, so scores from them are near those of the distribution itself.
        exact = naive.ranked_probability_score(support, true, actual)
        assert row["crps"] == pytest.approx(exact, rel=2e-3, abs=1e-3)
        assert row["wis"] == pytest.approx(naive.interval_score_wis(law.ppf, actual), rel=0.02, abs=1e-3)


@pytest.mark.parametrize("mean", MEANS)
def test_continuous_scores_match_their_definitions(mean):
    y = naive.daily(mean * np.random.default_rng(0).lognormal(0, 0.1, 60))
    model = monots.GaussianAR()
    frame = monots.backtest(y, model, h=3, origins=1).to_frame()
    forecast = model.fit(y[:-3]).forecast(3)
    for step, row in frame.iterrows():
        assert row.crps == pytest.approx(naive.pairwise_crps(forecast.draws[step], row.y), rel=1e-8)
        assert (
            row.pit_lower == row.pit_upper == pytest.approx((forecast.draws[step] < row.y).mean(), abs=0.04)
        )
        law, nudge = forecast.steps[step], 1e-6 * mean
        density = (law.cdf(row.y + nudge) - law.cdf(row.y - nudge)) / (2 * nudge)
        assert row.log_score == pytest.approx(-np.log(density), abs=1e-5)


def test_summary_averages_the_rows():
    bt = monots.backtest(naive.poisson_series(), naive.Fixed(7), h=3, origins=10)
    rows, summary = bt.to_frame(), bt.summary().iloc[0]
    for name in ["wis", "crps", "log_score", "coverage_50", "coverage_90"]:
        assert summary[name] == pytest.approx(rows[name].mean())
    assert summary.mae == pytest.approx((rows["q0.5"] - rows.y).abs().mean())
    assert summary.rmse == pytest.approx(np.sqrt(((rows["mean"] - rows.y) ** 2).mean()))
    assert summary.mase == pytest.approx(rows.scaled_error.mean())
    assert list(bt.summary("step").wis) == pytest.approx(list(rows.groupby("step").wis.mean()))
    assert list(bt.summary("cutoff").crps) == pytest.approx(list(rows.groupby("cutoff").crps.mean()))


def test_mase_is_defined_after_a_history_of_zeros():
    frame = monots.backtest([0] * 20 + [3], naive.Fixed(0.01), origins=2).to_frame()
    assert list(frame.scaled_error) == [0, 3]


def test_the_mase_scale_skips_gaps_and_keeps_to_its_window():
    y = np.array([100, 1, 3, np.nan, 50, 54, 1000])
    assert list(scores.typical_change(y, np.array([1, 0]), np.array([6, 2]))) == [3, 99]


@pytest.mark.parametrize("value", [2.5, -1])
def test_a_count_forecast_gives_no_probability_to_other_values(value):
    bt = monots.backtest([3, 4, 5, 3, value], [naive.Fixed(3), naive.Fixed(4)], origins=2)
    assert np.isposinf(bt.summary().log_score).all()
    assert np.isfinite(bt.summary().wis).all()
    assert bt.compare(score="log_score").skill.isna().all()


def test_pit_and_coverage_tell_the_true_model_from_a_narrow_one():
    y = stats.nbinom(2, 0.5).rvs(1500, random_state=1)
    bt = monots.backtest(
        y, {"true": naive.Fixed(2, 0.5), "narrow": naive.Fixed(2)}, h=50, origins=28, step=50
    )
    shares = bt.pit(5).groupby("model").share
    assert list(shares.sum()) == pytest.approx([1, 1])
    assert list(shares.get_group("true")) == pytest.approx([0.2] * 5, abs=0.025)
    assert shares.get_group("narrow").iloc[0] > 0.27
    coverage = bt.coverage().set_index("model")
    assert (coverage.adjusted - coverage.nominal)["true"].abs().max() < 0.03
    assert (coverage.observed - coverage.nominal)["true"].min() > -0.01
    assert coverage.query("nominal == 0.9").adjusted["narrow"] < 0.83


@pytest.mark.parametrize(
    ("values", "mean", "bias"),
    [([0, 20] * 10, 6, -0.4), ([-10] * 20, 5, 1.5), ([-10, 10] * 10, 2, 0.2), ([8] * 10 + [0] * 10, 2, 0.5)],
    ids=["sales", "a negative total", "a zero total", "all zeros"],
)
def test_bias_is_the_error_of_the_total_over_its_size(values, mean, bias):
    bt = monots.backtest(values, naive.Fixed(mean), origins=10)
    assert bt.summary().bias.item() == pytest.approx(bias, abs=0.02)


def test_a_panels_bias_weighs_large_and_small_series_alike():
    table = pd.DataFrame({"small": 4, "large": 4000}, pd.date_range("2024-01-01", periods=20))
    bt = monots.backtest(table, naive.Fixed(6), origins=5)
    assert list(bt.summary("unique_id").bias) == pytest.approx([-1, 0.5], abs=0.02)
    assert bt.summary().bias.item() == pytest.approx(-0.25, abs=0.02)
