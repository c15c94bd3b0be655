import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from monots.kernels.moments import group_means, moving_level, ridge_slopes


@given(st.integers(2, 9), st.integers(1, 20), st.integers(0, 99))
def test_the_moving_level_is_a_ratio_of_convolutions(window, extra, seed):
    rng, n = np.random.default_rng(seed), window + extra
    weights = rng.random(n) * (rng.random(n) < 0.6)
    values, level = rng.random(n) * weights, np.empty(n)
    moving_level(values, weights, window, True, level)
    shape = np.ones(window) if window % 2 else np.convolve(np.ones(window), [0.5, 0.5])
    with np.errstate(invalid="ignore"):
        expected = np.convolve(values, shape, "valid") / np.convolve(weights, shape, "valid")
    np.testing.assert_allclose(level, np.pad(expected, window // 2, "edge"), rtol=1e-6)


def test_equal_weights_give_the_usual_analysis_of_variance():
    values, groups = np.random.default_rng(0).normal(size=41), np.arange(41) % 4
    values[-1], weights, table = np.nan, np.append(np.ones(40), 0), np.zeros((3, 5))
    between, within, overall, signal, noise = group_means(values, weights, groups, table)
    columns = values[:40].reshape(10, 4).T
    assert (between, within, overall) == pytest.approx((3, 36, columns.mean()))
    assert signal / noise == pytest.approx(stats.f_oneway(*columns).statistic)
    assert table[2, :4] == pytest.approx(columns.mean(axis=1))


@given(st.integers(1, 5), st.integers(0, 99))
def test_ridge_slopes_solve_the_normal_equations(size, seed):
    rng, slopes = np.random.default_rng(seed), np.empty(size)
    rows, weights = rng.normal(size=(size + 1, 30)).cumsum(axis=0) + 1e6, rng.random(30)
    left = ridge_slopes(rows.copy(), weights, 0.1, np.empty((size + 1, size + 1)), slopes)
    moments = np.cov(rows, aweights=weights)
    moments /= np.sqrt(np.outer(moments.diagonal(), moments.diagonal()))
    assert (moments[:-1, :-1] + 0.1 * np.eye(size)) @ slopes == pytest.approx(moments[:-1, -1])
    assert left == pytest.approx(np.append(slopes, -1) @ moments @ np.append(slopes, -1))
