import numpy as np
import pandas as pd
import pytest
from scipy import signal, stats

import monots
from monots.kernels.running_median import running_median
from monots.kernels.trend import summarise_slope, whitened_products


def growing(rate, freq="W", periods=8, n=200, level=100):
    index = pd.date_range("2020-01-05", periods=n, freq=freq)
    week = 1 - 0.4 * (index.day_of_week == 2)
    mean = level * week * (1 + rate) ** np.maximum(np.arange(n) - n + 1 + periods, 0)
    return pd.Series(np.random.default_rng(0).poisson(mean), index, name="cases")


@pytest.mark.parametrize(("rate", "freq", "periods"), [(0.3, "W", 8), (-0.2, "W", 6), (0.05, "D", 20)])
def test_growth_and_its_start_are_found(rate, freq, periods):
    y = growing(rate, freq, periods)
    row = monots.monitor(y).trends().iloc[0]
    assert abs(row["prob_rising"] - (rate > 0)) < 0.02
    assert row["growth_lower"] < rate < row["growth_upper"] and row["growth"] == pytest.approx(rate, rel=0.2)
    assert row["doubling_time"] == pytest.approx(np.log(2) / np.log1p(rate), rel=0.2)
    assert abs(y.index.get_loc(row["since"]) - (len(y) - 1 - periods)) <= periods / 4


def test_it_prints_as_one_sentence():
    result = monots.monitor(growing(0.3))
    assert result.trend().startswith("cases is rising (probability over 0.99): +") and result.trend() in str(
        result
    )
    assert "a week" in result.trend() and "doubling every 2." in result.trend()
    assert "no clear trend" in monots.monitor(growing(0)).trend()
    assert "a day" in monots.monitor(growing(0.003, "h", 400, 1200)).trend()


@pytest.mark.parametrize(("freq", "span"), [("W", 16), ("D", 42), ("MS", 60)])
def test_old_history_changes_nothing(freq, span):
    y = growing(0.04, freq)
    y.iloc[:100] *= 50
    pd.testing.assert_frame_equal(monots.monitor(y).trends(), monots.monitor(y.iloc[-span:]).trends())


def test_level_series_are_seldom_called_rising():
    rng = np.random.default_rng(0)
    noise = signal.lfilter([1], [1, -0.6], rng.normal(0, 0.15, (30, 100)), axis=0)
    table = pd.DataFrame(rng.poisson(100 * np.exp(noise)), pd.date_range("2020", periods=30, freq="W"))
    assert (monots.monitor(table).to_frame()["prob_rising"] > 0.9).mean() < 0.08


def test_one_quiet_day_is_no_trend():
    y = growing(0, "D")
    y.iloc[-1] //= 4
    assert 0.1 < monots.monitor(y).trends()["prob_rising"][0] < 0.9


def test_a_series_with_negative_values_rises_in_its_own_units():
    result = monots.monitor(2.0 * np.arange(-30, 5) + np.random.default_rng(0).normal(0, 0.1, 35))
    assert "+2 a period" in result.trend() and result.to_frame()["growth"].isna().all()


def test_whitening_matches_the_dense_covariance():
    rng, times = np.random.default_rng(0), np.array([0.0, 1, 2, 5, 6, 8])
    rows, variances = rng.normal(size=(5, 6)), rng.uniform(size=6)
    covariance = 0.3 / (1 - 0.6**2) * 0.6 ** np.abs(times[:, None] - times) + np.diag(variances + 0.2)
    gram = rows @ np.linalg.solve(covariance, rows.T)
    products, log_determinant = whitened_products(times, rows, variances, 0.2, 0.3, 0.6)
    np.testing.assert_allclose(products, np.vstack([gram[:3], gram.diagonal()]))
    assert log_determinant == pytest.approx(np.linalg.slogdet(covariance)[1])


def test_a_mixture_is_summarised():
    mixture = np.array([[np.log(0.3), -1, 0.5, 2], [np.log(0.7), 2, 1, 5]])
    rising, *quantiles, start = summarise_slope(mixture, 0.05)
    below = stats.norm.cdf(np.array([0, *quantiles])[:, None], [-1, 2], [0.5, 1]) @ [0.3, 0.7]
    np.testing.assert_allclose(below, [1 - rising, 0.05, 0.5, 0.95], atol=1e-3)
    assert start == 5


def test_the_running_median_follows_a_line_and_not_a_jump():
    z = np.random.default_rng(0).integers(5, size=20).astype(float)
    np.testing.assert_array_equal(running_median(z, 2)[2:-2], pd.Series(z).rolling(5).median()[4:])
    np.testing.assert_array_equal(running_median(np.arange(12.0), 3), np.arange(12))
    assert not running_median(np.append(np.zeros(9), 5), 1).any()
