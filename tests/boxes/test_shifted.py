import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monots.estimators.boxes import fit_boxes
from monots.estimators.shifted import GRIDS


def noisy(f, n=2000, d=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, d))
    return X, f(X) + rng.normal(0, 0.3, n)


def test_the_bounds_are_the_mean_of_those_on_each_grid():
    X, y = noisy(lambda X: X.prod(axis=1), n=300, d=3)
    fit = fit_boxes(X, y)
    codes = fit.cells.fine.bins(X)
    each = []
    for grid in range(GRIDS):
        coarse = np.column_stack([fit.cells.offsets[axis, codes[axis], grid] for axis in range(3)])
        each.append(fit_boxes(coarse, y, max_bins=None).bounds(coarse))
    np.testing.assert_allclose(fit.bounds(X), np.mean(each, axis=0), atol=1e-12)
    assert np.ptp(each, axis=0).max() > 0.05


@given(st.integers(3, 60), st.integers(2, 5), st.sampled_from([0, 1e-200, 1, 1e200]), st.integers(0, 999))
def test_bounds_are_ordered_monotone_and_within_the_data(n, d, scale, seed):
    rng = np.random.default_rng(seed)
    X = np.floor(rng.random((n, d)) * rng.choice([1, 2, 5, 1000], d))
    y = scale * (X[:, 0] / 100 + rng.standard_cauchy(n))
    fit = fit_boxes(X, y, rng.lognormal(0, 5, n))
    queries = X + rng.normal(0, 3, X.shape)
    lower, upper = bounds = np.array(fit.bounds(queries))
    slack = 1e-12 * np.abs(y).max()
    assert (y.min() - slack <= lower).all() and (lower <= upper).all() and (upper <= y.max() + slack).all()
    assert (fit.bounds(queries + rng.exponential(50, X.shape)) >= bounds - slack).all()


@pytest.mark.parametrize("d", [2, 3, 5])
def test_the_average_beats_one_grid(d):
    X, y = noisy(lambda X: X.mean(axis=1), d=d)
    errors = [np.abs(fit_boxes(X, y, average=a).predict(X) - X.mean(axis=1)).mean() for a in (True, False)]
    assert errors[0] < 0.8 * errors[1]


def test_an_idle_argument_gets_few_bins_and_a_jump_gets_an_edge():
    X, y = noisy(lambda X: 2.0 * (X[:, 0] > 0.37))
    fit = fit_boxes(X, y)
    assert fit.grid.shape[1] <= 3 < 10 < fit.grid.shape[0]
    np.testing.assert_allclose(fit.predict([[0.36, 0.5], [0.38, 0.5]]), [0, 2], atol=0.2)


def test_an_interaction_gets_more_bins_than_its_additive_part():
    fits = [
        fit_boxes(*noisy(f, n=10_000))
        for f in (lambda X: 2 * X.sum(axis=1), lambda X: 2.0 * (X.sum(axis=1) > 1))
    ]
    assert fits[1].weights.size > 1.5 * fits[0].weights.size


def test_the_fit_follows_the_units_of_the_response_and_the_ranks_of_the_arguments():
    X, y = noisy(lambda X: X.prod(axis=1))
    np.testing.assert_allclose(
        fit_boxes(np.exp(9 * X), 1e3 * y + 1e6).predict(np.exp(9 * X)), 1e3 * fit_boxes(X, y).predict(X) + 1e6
    )


def test_the_first_grid_is_readable():
    X, y = noisy(lambda X: X[:, 0] - X[:, 1])
    fit = fit_boxes(X, y, increasing=[True, False])
    edges = [np.r_[-np.inf, inner, np.inf] for inner in fit.edges]
    counts, sums = (np.histogramdd(X * [1, -1], edges, weights=w)[0] for w in (None, y))
    np.testing.assert_array_equal(fit.weights, counts)
    np.testing.assert_allclose(np.nan_to_num(fit.means) * counts, sums, atol=1e-9)


def test_arguments_with_few_values_stay_exact():
    X, y = noisy(lambda X: X.sum(axis=1))
    X = np.floor(8 * X)
    np.testing.assert_array_equal(fit_boxes(X, y).bounds(X), fit_boxes(X, y, max_bins=None).bounds(X))
