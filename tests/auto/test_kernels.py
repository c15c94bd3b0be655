import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from monots.distributions.families import Scale
from monots.estimators.bounded_qp import bounded_mode
from monots.features.windows import window_sums
from monots.kernels.design import fill_design
from monots.kernels.ewma import ewma_gains, run_ewmas
from monots.kernels.irls import irls_weights, student_variances, variance_function
from monots.kernels.quadratic import posterior_modes
from monots.kernels.seasonal_sums import explained_by_phase, shrunk_means
from monots.kernels.volatility import forward_filter, guess_long_run, interval_likelihoods
from monots.models.noise.families import NormalNoise, count_likelihoods, normal_tails
from tests.auto import naive

seeds = st.integers(0, 2**31)


@given(seeds)
def test_ewmas_are_weighted_means_of_the_known_values(seed):
    rng, weights = np.random.default_rng(seed), np.array([0.9, 0.5, 0.2, 0.01])
    values = np.where(rng.random(40) < 0.2, np.nan, rng.normal(size=40))
    values[0] = 1.0
    gains, trace = np.empty((40, 4)), np.empty((4, 40))
    ewma_gains(values * 0 + 1, weights, gains)
    run_ewmas(values, gains, trace)
    expected = [[naive.weighted_level(values[: t + 1], weight) for t in range(40)] for weight in weights]
    np.testing.assert_allclose(trace, expected, atol=1e-10)


@given(seeds, st.integers(1, 40))
def test_student_variances(seed, n):
    rng = np.random.default_rng(seed)
    squares, out = (rng.standard_t(4, n) * np.linspace(1, 5, n)) ** 2, np.empty((2, n))
    df = student_variances(squares, 1e-3, 5.0, 2.0, 4, 0.8, out)
    assert df == pytest.approx(5 + 2 / max(np.mean((squares / (squares.mean() + 1e-3)) ** 2) - 3, 0.2) ** 2)
    np.testing.assert_allclose(out, naive.student_variances(squares, 1e-3, df, 4, 0.8), rtol=1e-7)


@given(seeds)
def test_posterior_modes_without_bounds_are_those_of_a_conjugate_regression(seed):
    rng = np.random.default_rng(seed)
    X, y, means, priors = (
        rng.normal(size=(12, 4)),
        rng.normal(size=12),
        rng.normal(size=(3, 4)),
        rng.uniform(1, 9, (3, 4)),
    )
    modes, evidence = means.copy(), np.zeros(3)
    posterior_modes(X.T @ X, X.T @ y, priors, np.full(4, -np.inf), 0, modes, evidence, np.empty((6, 4)))
    marginals = []
    for mode, mean, prior in zip(modes, means, priors, strict=True):
        np.testing.assert_allclose(
            mode, np.linalg.solve(X.T @ X + np.diag(prior), X.T @ y + prior * mean), atol=2e-3
        )
        marginals.append(stats.multivariate_normal.pdf(y, X @ mean, np.eye(12) + X / prior @ X.T))
    np.testing.assert_allclose(evidence, marginals / np.sum(marginals), rtol=2e-4)


@given(seeds, st.floats(1, 40))
def test_window_sums(seed, width):
    values = np.random.default_rng(seed).normal(size=25)
    np.testing.assert_allclose(window_sums(values, width), naive.window_sums(values, width), atol=1e-10)


@given(seeds, st.sampled_from([0, 3]))
def test_bounded_mode_matches_a_general_solver(seed, shares):
    rng = np.random.default_rng(seed)
    root, target = rng.normal(size=(12, 6)), 5 * rng.normal(size=6)
    precision, start = root.T @ root + np.eye(6), np.full(6, 1 / 3)
    lowest = np.array([0, 0, 0, 0, 0, -np.inf])
    held = [{"type": "eq", "fun": lambda x: x[:shares].sum() - 1}] if shares else []
    expected = optimize.minimize(
        lambda x: x @ precision @ x / 2 - target @ x,
        start,
        method="SLSQP",
        bounds=optimize.Bounds(lowest),
        constraints=held,
        tol=1e-12,
    )
    np.testing.assert_allclose(bounded_mode(precision, target, start, lowest, shares), expected.x, atol=5e-3)


@pytest.mark.parametrize("mean", [0.01, 3.0, 1e6])
def test_count_likelihoods(mean):
    dispersions, y = np.tile([[1e-3], [0.1], [5.0], [1e3]], 6), np.array([0, 1, 8, 9, 40, round(mean) + 2.0])
    out = count_likelihoods(y, np.full(6, mean), dispersions)
    np.testing.assert_allclose(
        out, stats.nbinom.pmf(y, 1 / dispersions, 1 / (1 + dispersions * mean)), 1e-6, 1e-300
    )


def test_interval_likelihoods():
    low, high = np.array([-np.inf, -1, 3, 0.5, 40]), np.array([-2, 1, 4, 0.501, 41])
    centres, spreads, out = np.tile([[0.0], [0.3]], 5), np.tile([[0.7], [2.0]], 5), np.empty((2, 5))
    interval_likelihoods(low, high, centres, spreads, normal_tails(), out)
    expected = stats.norm.cdf(high, centres, spreads) - stats.norm.cdf(low, centres, spreads)
    np.testing.assert_allclose(out, expected, rtol=1e-6, atol=1e-37)


@given(seeds)
def test_filter_matches_the_forward_recursion(seed):
    rng = np.random.default_rng(seed)
    likelihoods, start = rng.random((20, 4)) * 1e-25, rng.dirichlet(np.ones(4))
    walk = np.tril(np.triu(rng.random((4, 4)), -1), 1)
    walk /= walk.sum(axis=1, keepdims=True)
    work, visits, transition = np.empty((2, 4)), np.zeros(4), 0.9 * walk + 0.1 * start
    found = forward_filter(likelihoods, walk, 0.1, start, work, visits), work[0], visits
    for ours, theirs in zip(found, naive.forward_filter(likelihoods, transition, start), strict=True):
        np.testing.assert_allclose(ours, theirs)


@given(seeds)
def test_design_columns(seed):
    rng, rows, out = np.random.default_rng(seed), np.array([1, 2, 4, 5, 8]), np.empty((10, 5))
    (values, information), trace, sources = rng.random((2, 9)), rng.random((4, 9)), np.array([1, 3])
    fill_design(values, trace, information, rows, 2, np.array([1, 3]), sources, np.zeros(12), out)
    ewmas, residuals = trace[:, rows - 1], np.zeros((2, 9))
    residuals[:, rows] = (values[rows] - ewmas[sources]) * information[rows]
    lagged = [residuals.take(rows - lag, axis=1, mode="clip") for lag in (1, 3)]
    np.testing.assert_allclose(out, np.vstack([ewmas - ewmas[-1], ewmas[:2] - ewmas[1:3], *lagged]))


@given(seeds, st.sampled_from([0.01, 100.0]))
def test_irls_weights(seed, size):
    rng, out = np.random.default_rng(seed), np.empty((3, 20))
    (recency, means, factors, local, squares, weights), columns = (
        rng.uniform(0.5, 2, (6, 20)),
        rng.random((3, 20)),
    )
    variance_function(means, factors, 0.1, 2.0, shape := np.empty(20))
    np.testing.assert_allclose(
        shape * factors**2, (means * factors + 0.1) ** 1.5 + 2 * (means * factors + 0.1)
    )
    expected = recency * weights / shape / local
    expected /= max(size * expected @ squares / recency.sum(), 1)
    mean = irls_weights(recency, shape, local, size * squares, columns, weights, out)
    np.testing.assert_allclose([weights, *out], [expected, *columns * expected])
    assert mean == pytest.approx(expected.sum() / recency.sum())


@given(seeds)
def test_first_guess_at_the_long_run(seed):
    rng, out = np.random.default_rng(seed), np.empty(4)
    likelihoods, prior, smoother = 1e-20 * rng.random((50, 4)), rng.random(4), rng.dirichlet(np.ones(4), 4)
    guess_long_run(likelihoods, 0.2, prior, smoother, np.zeros(4), out)
    np.testing.assert_allclose(out, special.softmax(0.2 * np.log(likelihoods).sum(axis=0) + prior) @ smoother)


def test_a_normal_cut_at_zero_keeps_its_mean_on_the_square_root_scale():
    means = np.array([1e-4, 0.1, 1, 8, 25, 27, 400])
    step = NormalNoise(Scale(0.5), 1e-4, False, 10.0).distribution(means, 1.0)
    found = [stats.norm(centre).expect(np.square, lb=0, ub=centre + 9) for centre in step.centre]
    np.testing.assert_allclose(found, means, rtol=1e-4)


@given(seeds, st.sampled_from([0.0, 3.0]))
def test_sums_of_squares_and_shrunk_means_by_phase(seed, size):
    rng, out = np.random.default_rng(seed), np.zeros(6)
    time = np.flatnonzero(rng.random(200) < 0.4)
    phases, sizes = time % 5, np.bincount(time % 5, minlength=6)
    values = rng.normal(size=len(time)) + size * phases
    values -= values.mean()
    means = np.bincount(phases, values, 6) / np.maximum(sizes, 1)
    assert explained_by_phase(values, time, 5, np.zeros((2, 5))) == pytest.approx(sizes @ means**2)
    shrunk_means(values + 7, phases, sizes, 2.0, out)
    between = max((sizes @ means**2 - np.count_nonzero(sizes) * 2 * values.var()) / len(time), 0)
    np.testing.assert_allclose(out, means * sizes * between / (sizes * between + 2 * values.var()), atol=1e-9)
