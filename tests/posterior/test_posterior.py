import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from monots import DataError, ProjectionPosterior
from monots.estimators.projection import fit_posterior

PRIORS = ["fixed", "random_knots", "adaptive"]
GRID = np.linspace(-0.1, 1.1, 25)


def line(n=120, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.random(n)
    return x, x + rng.normal(0, 0.3, n)


def test_the_scikit_learn_contract():
    unmet = {"check_sample_weight_equivalence_on_dense_data": "weights are precisions, not repeats"}
    check_estimator(ProjectionPosterior(n_draws=5), expected_failed_checks=unmet, on_skip=None)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("settings", [{}, {"projection": "l1"}, {"sigma": "inverse_gamma"}])
def test_draws_are_monotone_and_follow_a_shift_and_scaling(prior, settings):
    x, y = line()
    draws = fit_posterior(x, y, prior=prior, n_draws=100, **settings).sample(GRID)
    assert (np.diff(draws) >= 0).all()
    assert np.abs(draws.mean(axis=0) - GRID.clip(0, 1)).mean() < 0.12
    for shift, scale in ((1e6, 50), (0, 1e-9)):
        moved = fit_posterior(x, shift + scale * y, prior=prior, n_draws=100, **settings).sample(GRID)
        np.testing.assert_allclose((moved - shift) / scale, draws, atol=1e-7)


@pytest.mark.parametrize("prior", PRIORS)
def test_direction_order_and_weights(prior):
    x, y = line()
    weights = np.random.default_rng(1).uniform(0.5, 2, len(x))
    expected = fit_posterior(x, y, weights, prior=prior).mean(GRID)
    np.testing.assert_allclose(fit_posterior(-x, y, weights, False, prior=prior).mean(-GRID), expected)
    np.testing.assert_allclose(
        fit_posterior(x[::-1], y[::-1], 1e4 * weights[::-1], prior=prior).mean(GRID), expected
    )
    padded = fit_posterior(np.append(x, 0.5), np.append(y, 1e9), np.append(weights, 0), prior=prior)
    np.testing.assert_allclose(padded.mean(GRID), expected)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("family", ["normal", "poisson"])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (np.arange(10), [1, 0, 2, 2, 5, 3, 6, 9, 7, 8]),
        (np.arange(10), [0, 2, 3, 7, 8, 11, 12, 13, 17, 18]),
        (np.arange(200) // 190, np.arange(200) % 3),
        (np.ones(20), np.arange(20) % 4),
        ([0, 1], [1, 3]),
    ],
    ids=["ten rows", "already monotone", "heavy ties", "constant x", "two rows"],
)
def test_small_and_tied_data_keep_a_band(prior, family, x, y):
    draws = fit_posterior(x, y, prior=prior, family=family, n_draws=200)
    lower, upper = draws.interval(x)
    assert (upper - lower > 0.1).all()
    assert ((lower <= draws.mean(x)) & (draws.mean(x) <= upper)).all()
    assert draws.mean(x).mean() == pytest.approx(np.mean(y), rel=0.15)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("sigma", ["plugin", "inverse_gamma"])
@pytest.mark.parametrize("value", [0, 0.1, 1e9])
def test_constant_y(prior, sigma, value):
    draws = fit_posterior(np.arange(30), np.full(30, value), prior=prior, sigma=sigma, n_draws=50)
    np.testing.assert_allclose(draws.sample(GRID), value, rtol=1e-14, atol=1e-100)


@pytest.mark.parametrize("prior", PRIORS)
def test_counts_of_zero_leave_room_for_a_small_rate(prior):
    lower, upper = fit_posterior(np.arange(100), np.zeros(100), family="poisson", prior=prior).interval([99])
    assert 0 <= lower[0] < 0.005 < upper[0] < 0.1


def test_exposure_sets_the_width_and_overdispersion_widens_it():
    rng, x = np.random.default_rng(0), np.linspace(0, 1, 300)

    def width(exposure, mixing=1.0):
        rate = rng.poisson(exposure * (1 + x) * mixing) / exposure
        draws = fit_posterior(x, rate, np.full(300, exposure), family="poisson")
        assert np.abs(draws.mean(x) - 1 - x).mean() < 0.15
        return np.diff(draws.interval(x), axis=0).mean()

    assert width(10.0) > 4 * width(1000.0)
    assert width(1000.0, rng.gamma(10, 0.1, 300)) > 4 * width(1000.0)


def test_bands_cover_the_ends_of_a_flat_function():
    def coverage(**settings):
        noise = np.random.default_rng(0).normal(size=(60, 1000))
        bands = np.array(
            [fit_posterior(np.arange(1000), y, n_draws=200, **settings).interval([0, 999]) for y in noise]
        )
        return np.mean((bands[:, 0] < 0) & (bands[:, 1] > 0))

    assert coverage() > 0.85
    assert coverage(correct_ends=False) < 0.7


def test_random_knots_find_a_jump_among_thinned_candidates():
    x = np.arange(3000)
    y = (x > 1234) + np.random.default_rng(0).normal(0, 0.05, 3000)
    fit = fit_posterior(x, y, prior="random_knots", n_draws=50).mean([1234, 1235])
    np.testing.assert_allclose(fit, [0, 1], atol=0.05)


def test_equal_widths_merge_empty_bins():
    draws = fit_posterior([0, 0.1, 0.2, 0.9, 1], [1, 0, 2, 3, 5], spacing="equal", n_steps=4)
    assert draws.cuts[0].tolist() == [0.75]


@pytest.mark.parametrize("family", ["normal", "poisson"])
def test_several_arguments(family):
    rng = np.random.default_rng(0)
    X = rng.random((600, 2))
    model = ProjectionPosterior(increasing=[True, False], family=family, n_draws=100)
    model.fit(X, rng.poisson(10 + 8 * X[:, 0] - 8 * X[:, 1]))
    assert np.abs(model.predict(X) - (10 + 8 * X[:, 0] - 8 * X[:, 1])).mean() < 0.9
    mesh = np.stack(np.meshgrid(GRID, GRID, indexing="ij"), axis=-1).reshape(-1, 2)
    draws = model.sample(mesh, 100).reshape(100, 25, 25)
    assert (np.diff(draws, axis=1) >= 0).all()
    assert (np.diff(draws, axis=2) <= 0).all()


def test_samples_agree_with_the_band_and_with_each_other():
    x, y = line()
    model, points = ProjectionPosterior().fit(x[:, None], y), GRID[:, None]
    draws = model.sample(points, 1000)
    np.testing.assert_allclose(np.quantile(draws, [0.05, 0.95], axis=0), model.interval(points, 0.9))
    np.testing.assert_allclose(draws.mean(axis=0), model.predict(points))
    np.testing.assert_array_equal(model.sample(points, 7), draws[:7])
    np.testing.assert_array_equal(model.draws_.paired(points), np.diag(draws))
    many = pickle.loads(pickle.dumps(model)).sample(points, 2500)
    assert len(np.unique(many, axis=0)) == 2500
    np.testing.assert_array_equal(many[:, :3], model.sample(points[:3], 2500))
    assert not np.array_equal(ProjectionPosterior(random_state=1).fit(x[:, None], y).sample(points), draws)
    with pytest.raises(DataError, match=r"Did you mean 0\.95"):
        model.interval(points, 95)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prior": "type1"}, "'fixed', 'random_knots', 'adaptive'"),
        ({"family": "poisson"}, "goes down to"),
        ({"family": "poisson", "sigma": 1.0}, "normal"),
        ({"sigma": -1}, "above 0"),
        ({"sigma_prior": (3, 1)}, "inverse_gamma"),
        ({"step_rate": 3}, "adaptive"),
        ({"n_steps": 10**6}, "1,024"),
        ({"n_draws": 10**9}, "number of draws"),
        ({"seed": -1}, "seed"),
        ({"increasing": -1}, "True or False"),
        ({"weights": -np.ones(120)}, "non-negative"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(DataError, match=message):
        fit_posterior(*line(), **settings)


def test_bad_data_are_named():
    x, y = line()
    with pytest.raises(DataError, match="missing"):
        fit_posterior(x, np.append(y[1:], np.nan))
    with pytest.raises(DataError, match="missing"):
        fit_posterior(x, y).mean([np.nan])
    with pytest.raises(DataError, match='only prior="fixed"'):
        fit_posterior(np.column_stack([x, y]), y, prior="adaptive")
    with pytest.raises(DataError, match="fewer arguments"):
        fit_posterior(np.random.default_rng(0).random((120, 30)), y)


def test_the_array_level_needs_no_scikit_learn():
    code = "import sys, monots.estimators.monotonicity; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
