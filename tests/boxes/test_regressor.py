import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from monots import DataError, HyperrectangleRegressor
from monots.estimators.boxes import fit_boxes


def truth(X):
    return X[:, 0] * X[:, -1] + 0.5 * (X[:, 0] + X[:, -1] > 1)


def sample(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((n, d))
    return X, truth(X) + rng.normal(0, 0.3, n)


def test_scikit_learn_contract():
    results = check_estimator(HyperrectangleRegressor(), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def test_default_bins_follow_the_rate_and_recover_the_truth():
    X, y = sample(10_000, 2)
    model = HyperrectangleRegressor(average=False).fit(X, y)
    assert model.boxes_.grid.shape == (30, 30)
    assert np.abs(model.predict(X) - truth(X)).mean() < 0.04


def test_each_axis_takes_its_own_bins():
    X, y = sample(300, 4)
    X[:, 3] = X[:, 3] > 0.5
    grid = fit_boxes(X, y, max_bins=[None, 3, "auto", "auto"]).grid
    assert grid.shape == (300, 3, 8, 2)
    assert grid.exact == (True, False, False, True)


def test_a_lone_varying_argument_stays_exact():
    X, y = sample(500, 1)
    assert fit_boxes(X, y).grid.shape == (500,)
    assert fit_boxes(np.column_stack((X, np.ones(500))), y).grid.shape == (500, 1)


def test_the_grid_is_readable():
    fit = fit_boxes([[0, 5], [1, 5], [2, 5], [3, 7]], [11, 14, 15, 19], [2, 1, 1, 2], max_bins=2)
    assert [edges.tolist() for edges in fit.edges] == [[1.5], [7]]
    np.testing.assert_array_equal(fit.weights, [[3, 0], [1, 2]])
    np.testing.assert_allclose(fit.means, [[12, np.nan], [15, 19]])


@pytest.mark.parametrize(
    ("d", "max_bins"), [(1, "auto"), (2, "auto"), (2, None), (3, "auto"), (3, 4), (20, "auto")]
)
def test_weights_directions_and_pickles_change_nothing_else(d, max_bins):
    X, y = sample(150, d)
    weights = np.random.default_rng(1).integers(0, 4, len(y))
    queries = np.vstack((X, sample(50, d, seed=2)[0] * 1.2 - 0.1))
    expected = fit_boxes(X.repeat(weights, axis=0), y.repeat(weights), max_bins=max_bins).bounds(queries)
    for scale in (1, 1e-7, 1e7):
        fit = pickle.loads(pickle.dumps(fit_boxes(X, y, weights * scale, max_bins=max_bins)))
        np.testing.assert_allclose(fit.bounds(queries), expected, atol=1e-10)
    signs = np.resize([-1, 1], d)
    mirrored = fit_boxes(X * signs, y, weights, signs > 0, max_bins)
    np.testing.assert_allclose(mirrored.bounds(queries * signs), expected, atol=1e-10)


def test_without_a_grid_every_argument_still_counts():
    rng = np.random.default_rng(0)
    x, y = np.arange(40.0), np.arange(40) / 10 + rng.normal(size=40)
    chain = np.tile(x[:, None], 30)
    np.testing.assert_allclose(fit_boxes(chain, y).predict(chain), fit_boxes(x, y).predict(x))
    X = np.vstack((np.zeros(30), np.eye(30)))
    np.testing.assert_allclose(fit_boxes(X, np.arange(31)).predict(X), np.arange(31))


def test_without_a_grid_bounds_are_ordered_and_monotone():
    rng = np.random.default_rng(0)
    X, queries = rng.random((2, 200, 1)) + 0.1 * rng.random((2, 200, 20))
    fit = fit_boxes(X, X[:, 0] + rng.normal(size=200))
    lower, upper = fit.bounds(queries)
    assert (lower <= upper).all()
    assert (np.array(fit.bounds(queries + 0.05 * rng.random(queries.shape))) >= [lower, upper]).all()


@pytest.mark.parametrize(
    ("n", "d", "max_bins", "message"),
    [
        (1000, 12, None, "limit of 4,194,304"),
        (1000, 3, 500, "limit of 4,194,304"),
        (2000, 2, None, r"limit is 1e\+10"),
        (1001, 30, "auto", "limit is 1,000"),
    ],
)
def test_jobs_past_a_limit_are_refused(n, d, max_bins, message):
    X, y = sample(n, d)
    with pytest.raises(DataError, match=message):
        HyperrectangleRegressor(max_bins=max_bins).fit(X, y).predict(X)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[0, 1], [np.nan, 2]]}, "X has a missing or infinite value in row 1"),
        ({"X": [["a", 1], ["b", 2]]}, "X must hold numbers"),
        ({"X": np.empty((0, 2)), "y": []}, "X is empty"),
        ({"y": [1, 2, 3]}, "y must have one value for each"),
        ({"y": [-1.7e308, 1.7e308]}, "too large"),
        ({"weights": [0, 0]}, "not all zero"),
        ({"weights": [1, -1]}, "non-negative"),
        ({"increasing": [True]}, "1 entries"),
        ({"increasing": [1, -1]}, "True or False"),
        ({"increasing": "auto"}, "True or False"),
        ({"max_bins": 0}, "max_bins"),
        ({"max_bins": 2.5}, "max_bins"),
        ({"average": 7}, "average must be True or False"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(DataError, match=message):
        fit_boxes(**{"X": [[0, 1], [1, 2]], "y": [1, 2]} | change)


def test_queries_must_match_the_fit():
    X, y = sample(20, 2)
    with pytest.raises(DataError, match="3 columns"):
        fit_boxes(X, y).predict(np.ones((1, 3)))
    frame = pd.DataFrame(X, columns=["lag", "trend"])
    with pytest.raises(DataError, match="same order"):
        HyperrectangleRegressor().fit(frame, y).bounds(frame[["trend", "lag"]])


def test_the_array_interface_does_not_load_scikit_learn():
    code = "import sys, monots.estimators.boxes; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
