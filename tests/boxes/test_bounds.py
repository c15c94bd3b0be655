import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monots import DataError
from monots.estimators import surfaces
from monots.estimators.boxes import fit_boxes, isotonic_surfaces, surface_bounds
from monots.kernels.pava import pava
from tests.boxes import naive

seeds = st.integers(0, 2**32 - 1)
LEVELS = {1: 12, 2: 7, 3: 4, 4: 3}


def sample(seed, d):
    """Tied, weighted data, and queries on, between and outside them."""
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 25)
    X = rng.integers(0, LEVELS[d], (n, d)).astype(float)
    y = X @ rng.normal(0.3, 0.5, d) + rng.normal(size=n)
    queries = np.vstack((X[:6], rng.integers(-1, 2 * LEVELS[d], (12, d)) / 2))
    return X, y, rng.uniform(0.1, 3, n), queries


@pytest.fixture(params=["table", "search"], scope="module")
def route(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "search":
            patch.setattr("monots.estimators.boxes.surface_steps", lambda shape: np.inf)
            patch.setattr(surfaces, "SEARCH_COST", 0)
        yield


@pytest.mark.parametrize("d", LEVELS)
@given(seed=seeds)
def test_exact_bounds_equal_the_definition(route, d, seed):
    X, y, weights, queries = sample(seed, d)
    found = fit_boxes(X, y, weights, max_bins=None).bounds(queries)
    np.testing.assert_allclose(found, naive.bounds(X, y, weights, queries), rtol=0, atol=1e-9)


@pytest.mark.parametrize("d", [1, 2, 3])
@given(seed=seeds)
def test_offsets_outliers_and_unequal_weights_cost_no_digits(route, d, seed):
    X, y, weights, queries = sample(seed, d)
    y = np.round(y * 64) / 64  # Exactly representable next to the offset.
    unequal = 10.0 ** np.random.default_rng(seed).uniform(-100, 100, len(y))
    found = np.array(fit_boxes(X, y + 1e9, unequal, max_bins=None).bounds(queries)) - 1e9
    np.testing.assert_allclose(found, naive.bounds(X, y, unequal, queries), rtol=0, atol=1.2e-7)
    y[0] = 1e15
    found = fit_boxes(X, y, weights, max_bins=None).bounds(queries)
    np.testing.assert_allclose(found, naive.bounds(X, y, weights, queries), rtol=1e-9, atol=1e-9)


def test_worked_examples(route):
    fit = fit_boxes([(0, 0), (0, 1), (1, 0), (1, 1), (2, 1), (1, 2)], [3, 1, 6, 2, 5, 4], max_bins=None)
    queries = [(1, 0), (2, 0), (0.5, 1.5), (-1, 2), (3, 3)]
    np.testing.assert_allclose(fit.bounds(queries), [[4, 4.25, 2, 2, 5], [4, 5, 4, 4, 5]])
    fit = fit_boxes([(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2)], [5, 6, 1, 1, 5, 5], max_bins=None)
    np.testing.assert_allclose(fit.bounds([(0, 1)]), [[23 / 6], [4]])


@pytest.mark.parametrize("max_bins", [None, 3, "auto"])
@given(seed=seeds, d=st.integers(1, 4))
def test_bounds_are_ordered_and_monotone(route, max_bins, seed, d):
    X, y, weights, queries = sample(seed, d)
    rng = np.random.default_rng(seed)
    increasing = rng.random(d) < 0.5
    fit = fit_boxes(X, y, weights, increasing, max_bins)
    lower, upper = fit.bounds(queries)
    further = queries + rng.integers(0, 3, queries.shape) * np.where(increasing, 0.5, -0.5)
    assert (lower <= upper).all()
    assert (np.array(fit.bounds(further)) >= np.array([lower, upper]) - 1e-10).all()


@given(seed=seeds)
def test_one_argument_is_isotonic_regression(route, seed):
    rng = np.random.default_rng(seed)
    x, y, weights = np.sort(rng.random(12)), rng.normal(size=12), rng.uniform(0.1, 3, 12)
    expected = naive.isotonic(y, weights)
    np.testing.assert_allclose(fit_boxes(x, y, weights).bounds(x), [expected, expected], atol=1e-12)


@given(seed=seeds)
def test_pava_fits_each_row_of_a_stack_and_leaves_its_input(seed):
    rng = np.random.default_rng(seed)
    stack, weights = rng.normal(size=(3, 9)), rng.uniform(0.1, 3, 9)
    stack.flags.writeable = False
    fit = pava(stack, weights)
    np.testing.assert_allclose(fit, [naive.isotonic(row, weights) for row in stack], atol=1e-12)
    np.testing.assert_array_equal(pava(stack[1], weights), fit[1])


@given(seed=seeds, shape=st.lists(st.integers(1, 4), min_size=1, max_size=4))
def test_whole_surfaces_equal_the_definition(seed, shape):
    rng = np.random.default_rng(seed)
    weights = rng.integers(0, 3, shape) * rng.random(shape)
    weights.flat[rng.integers(weights.size)] = 1
    filled = weights > 0
    values = np.where(filled, rng.normal(size=(2, *shape)), np.nan)
    cells = np.argwhere(np.ones(shape))
    picked = rng.permutation(len(cells))[:10]
    expected = np.array(naive.bounds(np.argwhere(filled), values[1][filled], weights[filled], cells[picked]))
    bounds = np.reshape(surface_bounds(weights, weights * values[1]), (2, -1))
    np.testing.assert_allclose(bounds[:, picked], expected, atol=1e-9)
    np.testing.assert_allclose(
        isotonic_surfaces(weights, values)[1].flat[picked], expected.mean(0), atol=1e-9
    )


@pytest.mark.parametrize("response", ["noisy", "plateaus", "saddle"])
def test_search_agrees_with_the_whole_surface_on_a_large_grid(response):
    rng = np.random.default_rng(0)
    X = np.column_stack((rng.poisson(8, 400), np.arange(400) / 40))
    y = {"noisy": rng.poisson(X.sum(axis=1)), "plateaus": 0.1 + 0.7 * (X[:, 1] > 3), "saddle": X @ [1, -1]}
    y = y[response]
    fit = fit_boxes(X, y, max_bins=None)
    cells = fit.grid.locate(X)[0]
    assert fit.cells.tables is None
    whole = np.reshape(surface_bounds(fit.weights, fit.weights * fit.means), (2, -1))
    np.testing.assert_allclose(fit.bounds(X), whole[:, cells], rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("weights", "sums", "message"),
    [
        ([[1, 1]], [1, 2, 3], "do not match"),
        ([0, 0], [1, 2], "not all zero"),
        ([1, -1], [1, 2], "non-negative"),
        ([1, 1], [1, np.nan], "missing"),
        (np.ones((900, 900)), np.ones((900, 900)), "limit"),
    ],
)
def test_bad_grids_are_refused(weights, sums, message):
    with pytest.raises(DataError, match=message):
        surface_bounds(weights, sums)
