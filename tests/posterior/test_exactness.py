from collections import Counter
from itertools import combinations
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, linalg, signal, special, stats

from monots.estimators.ar_errors import autoregression, partial_autocorrelations
from monots.estimators.conjugate_priors import GammaHeights
from monots.estimators.posterior_settings import Settings
from monots.estimators.projection import fit_posterior, fit_sampler
from monots.estimators.samplers import project
from monots.kernels.ends import end_limits
from monots.kernels.medians import shifted_distances
from monots.kernels.residuals import filter_and_fit
from tests.posterior import naive

X = np.arange(8.0)
Y = np.array([0.1, -0.4, 0.9, 0.6, 1.9, 1.2, 1.4, 2.8])
LITERAL = {"prior_mean": 0.5, "prior_variance": 3.0, "correct_ends": False}


def sampler(weights=None, **settings):
    if settings.get("sigma") == "inverse_gamma":
        settings["sigma_prior"] = (3.0, 0.5)
    return fit_sampler(X, Y, weights, True, Settings(**LITERAL, **settings))


@pytest.mark.parametrize("sigma", ["plugin", "inverse_gamma", 0.7])
@pytest.mark.parametrize("weights", [None, np.array([1, 2, 1, 0.5, 0.5, 1, 1.5, 0.5])])
def test_closed_forms_match_dense_algebra(sigma, weights):
    fit = sampler(weights, sigma=sigma, n_steps=4, spacing="equal")
    mean, variance, misfit, _ = naive.dense(np.arange(8) // 2, Y, 0.5, 3.0, weights)
    assert fit.heights.misfit(fit.cells.weights, fit.cells.sums) == pytest.approx(misfit)
    noise = {"plugin": misfit / 8, "inverse_gamma": (0.5 + misfit / 2) / (3 + 4 - 1), 0.7: 0.49}[sigma]
    raw = fit.unconstrained(100_000, np.random.default_rng(0))
    assert raw.noise.mean() == pytest.approx(noise, rel=0.01 if sigma == "inverse_gamma" else 1e-9)
    np.testing.assert_allclose(raw.values.mean(axis=0), mean, atol=0.01)
    np.testing.assert_allclose(np.cov(raw.values.T), np.diag(noise * variance), atol=0.006)


def test_an_estimated_centre_acts_as_one_with_a_flat_prior():
    fit = fit_sampler(X, Y, None, True, Settings(n_steps=4, sigma=1.0, prior_variance=0.5))
    covariance = np.linalg.inv(2 * np.eye(4) + np.linalg.inv(0.5 * np.eye(4) + 1e6))
    raw = fit.unconstrained(100_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.cov(raw.values.T), covariance, atol=0.005)


@pytest.mark.parametrize("sigma", ["plugin", "inverse_gamma", 0.7])
def test_the_adaptive_prior_matches_enumeration(sigma):
    fit = sampler(prior="adaptive", sigma=sigma, n_steps=5, step_rate=2.0, spacing="equal")
    partitions = [np.maximum(np.ceil(X / 7 * steps - 1e-9).astype(int) - 1, 0) for steps in range(1, 6)]
    logs = [naive.log_marginal(steps, Y, 0.5, 3.0, sigma, (3.0, 0.5)) for steps in partitions]
    expected = special.softmax(logs + stats.poisson.logpmf(np.arange(1, 6), 2.0))
    np.testing.assert_allclose(fit.partitions.probabilities, expected)
    raw = fit.unconstrained(40_000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(raw.steps)[1:] / 40_000, expected, atol=0.01)
    means = [naive.dense(steps, Y, 0.5, 3.0)[0][steps] for steps in partitions]
    np.testing.assert_allclose(
        np.repeat(raw.values.mean(axis=0), np.diff(raw.bounds)), expected @ means, atol=0.01
    )


@pytest.mark.parametrize("sigma", ["inverse_gamma", 0.5])
@pytest.mark.parametrize("rate", [None, 2.0])
def test_random_knots_match_enumeration(sigma, rate):
    fit = sampler(prior="random_knots", sigma=sigma, n_steps=3, step_rate=rate)
    sets = [knots for count in ((0, 1, 2) if rate else (2,)) for knots in combinations(range(1, 8), count)]
    logs = [
        naive.log_marginal(np.searchsorted(knots, X, side="right"), Y, 0.5, 3.0, sigma, (3.0, 0.5))
        + stats.poisson.logpmf(len(knots) + 1, 2.0)
        - np.log(comb(7, len(knots)))
        for knots in sets
    ]
    bounds = fit.partitions.draw(40_000, np.random.default_rng(0))
    seen = Counter(tuple(knot for knot in row if 0 < knot < 8) for row in bounds.tolist())
    assert set(seen) <= set(sets)
    np.testing.assert_allclose([seen[knots] / 40_000 for knots in sets], special.softmax(logs), atol=0.01)


def test_the_gamma_marginal_matches_integration():
    def density(rate):
        return rate ** (7 / 2) * np.exp(-3 * rate / 2) * stats.gamma.pdf(rate, 0.5, scale=4)

    score = GammaHeights(mean=2.0, dispersion=2.0).log_marginal(np.array([3.0, 0]), np.array([7.0, 0]))
    assert score == pytest.approx(np.log(integrate.quad(density, 0, np.inf)[0]))


def test_one_step_of_counts_is_the_gamma_posterior():
    counts, exposure = np.array([4, 6, 11, 9]), np.array([2.0, 3, 5, 5])
    draws = fit_posterior(X[:4], counts / exposure, exposure, family="poisson", n_steps=1, n_draws=5000)
    assert stats.kstest(draws.heights[:, 0], stats.gamma(30.5, scale=1 / 15.25).cdf).pvalue > 0.01


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(1, 4)), min_size=1, max_size=12))
def test_the_l1_projection_matches_a_linear_programme(pairs):
    values, weights = (np.array(part) / 3 for part in zip(*pairs, strict=True))
    best = naive.l1_distance(values, weights)
    fit = project(values[None], weights, "l1")[0]
    assert (np.diff(fit) >= 0).all()
    assert weights @ np.abs(fit - values) == pytest.approx(best, abs=1e-9)
    assert shifted_distances(values[None] / 2, values[None] / 2, weights)[0, 0] == pytest.approx(
        best, abs=1e-9
    )


def test_the_two_projections_differ():
    values = np.array([[3.0, 0, 0]])
    assert project(values, np.ones(3), "l1").tolist() == [[0, 0, 0]]
    assert project(values, np.ones(3), "l2").tolist() == [[1, 1, 1]]


def test_end_limits_are_the_tightest_bounds_over_all_runs():
    rng = np.random.default_rng(0)
    values, weights = np.sort(rng.normal(size=(50, 12))), rng.uniform(1, 3, 12)
    limits = end_limits(values, weights[None], np.ones(50), 0.0, 2.0)
    for side, column in ((1, 0), (-1, 1)):
        mass = weights[::side].cumsum()
        means = (side * values * weights)[:, ::side].cumsum(axis=1) / mass
        expected = np.minimum((means + 2 / np.sqrt(mass)).min(axis=1), means[:, -1])
        np.testing.assert_allclose(side * limits[:, column], expected)


def test_the_residual_kernel_matches_a_filter_and_a_regression():
    rng = np.random.default_rng(0)
    shocks, bins, basis = rng.normal(size=(25, 2)), rng.permutation(np.arange(20) % 2), np.empty((20, 3))
    series = signal.lfilter([1], [1, -0.5, 0.2], shocks, axis=0)[5:]
    for rows in (bins == 0, bins == 1):
        basis[rows] = np.linalg.qr(rng.normal(size=(10, 3)))[0]
        series[rows] -= basis[rows] @ basis[rows].T @ series[rows]
    products = np.zeros((3, 2))
    filter_and_fit(shocks, np.array([0.5, -0.2]), bins, basis, np.zeros((2, 3, 2)), products)
    np.testing.assert_allclose(shocks[5:], series)
    np.testing.assert_allclose(
        products, [(series[lag:] * series[: 20 - lag]).sum(axis=0) for lag in range(3)]
    )


def test_autoregression_solves_the_yule_walker_equations():
    partials = np.array([[0.7, -0.3, 0.2]])
    (ar,), (covariances,) = autoregression(partials, 10)
    response = signal.lfilter([1], [1, *-ar], np.eye(1, 300)[0])
    np.testing.assert_allclose(covariances, [response[k:] @ response[: 300 - k] for k in range(11)])
    np.testing.assert_allclose(linalg.solve_toeplitz(covariances[:3], covariances[1:4]), ar)
    np.testing.assert_allclose(partial_autocorrelations(covariances[None, :4]), partials)
