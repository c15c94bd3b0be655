import numpy as np
import pytest
from scipy import stats

import monots
from monots.evaluation import significance
from tests.evaluation.naive import Fixed, poisson_series


def overlapping_noise(rng, origins, overlap):
    return np.convolve(rng.normal(size=origins + overlap), np.ones(overlap + 1), "valid") / np.sqrt(
        overlap + 1
    )


@pytest.mark.parametrize(("origins", "overlap"), [(3, 0), (10, 0), (50, 0), (16, 3), (50, 6), (200, 13)])
def test_the_test_and_the_interval_hold_their_level_under_overlap(origins, overlap):
    rng, rejections, misses = np.random.default_rng(0), [], []
    for _ in range(1000):
        shared, a, b = (overlapping_noise(rng, origins, overlap) for _ in range(3))
        rejections.append(significance.mean_difference(shared + a, shared + b, overlap).p_value < 0.05)
        ratio = significance.mean_ratio(0.7 * (10 + shared + a), 10 + shared + b, overlap)
        misses.append(not ratio.lower <= 0.7 <= ratio.upper)
        assert (ratio.p_value < 0.05) == (not ratio.lower <= 1 <= ratio.upper)
    assert 0.03 < np.mean(rejections) < 0.085
    assert 0.02 < np.mean(misses) < 0.085


def test_with_three_separate_origins_it_is_the_paired_t_test():
    a, b = np.array([3.0, 5, 4]), np.array([2.0, 2, 3.5])
    estimate, paired = significance.mean_difference(a, b, 0), stats.ttest_rel(a, b)
    assert estimate[1:] == pytest.approx((*paired.confidence_interval(), paired.pvalue))


def test_holms_adjustment_and_wilsons_interval():
    p_values = np.array([0.04, 0.001, np.nan, 0.03, 0.02])
    np.testing.assert_allclose(significance.holm(p_values), [0.09, 0.005, np.nan, 0.09, 0.08])
    assert not len(significance.holm(np.empty(0)))
    lower, upper = significance.share_interval(np.array([0, 0.3, 1]), 10)
    np.testing.assert_allclose([lower, upper], [[0, 0.1078, 0.7225], [0.2775, 0.6032, 1]], atol=1e-4)


@pytest.fixture(scope="module")
def contest():
    return monots.backtest(poisson_series(200), [Fixed(8.1), Fixed(8), Fixed(14)], h=2, origins=40)


@pytest.mark.parametrize("score", ["wis", "crps", "mae", "rmse", "mase", "log_score"])
def test_skill_follows_from_the_summary(contest, score):
    table, means = contest.compare(score=score), contest.summary()[score]
    ratio = np.exp(means - means["Fixed(14)"]) if score == "log_score" else means / means["Fixed(14)"]
    assert list(table.skill) == pytest.approx(list(1 - ratio[table.index]))
    assert ((table.lower > 0) & (table.lower < table.skill) & (table.skill < table.upper)).all()
    assert ((table.p_unadjusted <= table.p_value) & (table.p_value < 0.001)).all()


def test_choosing_the_baseline(contest):
    assert contest.compare(Fixed(8)).equals(contest.compare("Fixed(8)"))
    assert list(contest.compare("Fixed(8)").index) == ["Fixed(8.1)", "Fixed(14)"]
    with pytest.raises(monots.DataError, match=r"Fixed\(14\)"):
        contest.compare("Naive")
    with pytest.raises(monots.DataError, match="crps"):
        contest.compare(score="mape")
    with pytest.raises(monots.DataError, match="step"):
        contest.summary(by="horizon")
    with_naive = monots.backtest(poisson_series(), [monots.Naive(), Fixed(8)], origins=3)
    assert with_naive.compare().baseline.item() == "Naive"


@pytest.mark.parametrize(("y", "mean"), [(poisson_series(), 8), (np.zeros(30), 0)])
def test_identical_forecasts_tie(y, mean):
    bt = monots.backtest(y, [Fixed(mean), Fixed(mean)])
    row = bt.compare().iloc[0]
    assert (row.skill, row.lower, row.upper, row.p_value, row.win_rate) == (0, 0, 0, 1, 0.5)
    assert "no clear difference" in bt.verdict()


@pytest.mark.parametrize("options", [{"origins": 1}, {"origins": 6, "h": 7, "step": 1}])
def test_too_few_origins_give_no_test(options):
    bt = monots.backtest(poisson_series(), [Fixed(8), Fixed(30)], **options)
    row = bt.compare().iloc[0]
    assert row.skill > 0.5
    assert np.isnan([row.lower, row.upper, row.p_value]).all()
    assert "too few" in bt.verdict()


def test_verdicts(contest):
    assert "clearly better than Fixed(14), but there is no clear difference" in contest.verdict()
    assert "lead is clear" in monots.backtest(poisson_series(), [Fixed(8), Fixed(14)]).verdict()
    assert "nothing to compare" in monots.backtest(poisson_series(), Fixed(8)).verdict()


def test_among_equally_good_models_a_winner_is_rarely_declared():
    class Jittery(Fixed):
        def fit(self, y):
            return Fixed(8 * rng.lognormal(0, 0.2))

    rng = np.random.default_rng(0)
    verdicts = [
        monots.backtest(poisson_series(seed=seed), [Jittery(8)] * 4, origins=10).verdict()
        for seed in range(40)
    ]
    assert sum("clearly" in verdict or "is clear" in verdict for verdict in verdicts) <= 4
