import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import interpolate, stats

from monots.distributions.families import NegativeBinomial
from monots.distributions.strata import gamma_factors, orders, shuffled, strata
from monots.kernels import paths, sampling
from monots.kernels import regimes as k

seeds = st.integers(0, 2**31)


def test_shuffles_are_permutations_as_unrelated_as_random_ones():
    rng = np.random.default_rng(0)
    rows = np.array([shuffled(rng, strata(1000)) for _ in range(300)])
    assert (np.sort(rows) == strata(1000)).all()
    assert stats.kstest(rows[:, 0], "uniform").pvalue > 0.001
    correlations = np.corrcoef(rows)[np.triu_indices(300, 1)]
    assert correlations.std() == pytest.approx(1000**-0.5, rel=0.03)
    assert np.abs(correlations).max() < 0.17


@pytest.mark.parametrize("shape", [0.02, 0.6, 1.0, 4.0, 3000, 1e7])
def test_gamma_rates(shape):
    (work, out, levels), means = np.empty((3, 1000)), np.linspace(1, 9, 1000)
    sampling.shuffle(strata(1000), orders(1000), 12345, levels)
    assert sampling.gamma_rates(
        means, np.full(1000, 1 / shape), gamma_factors(), orders(1000), 12345, work, out
    )
    factors, exact = out / means, stats.gamma(shape, scale=1 / shape)
    assert np.abs(factors - exact.ppf(levels)).mean() < 0.01 * exact.std()
    assert factors.std() == pytest.approx(exact.std(), rel=0.02)
    assert factors.mean() == pytest.approx(1)


def test_poisson_quantiles():
    rates = np.repeat([1e-9, 0.3, 7.0, 11.99, 12.0, 150.0, 1e9], 5000)
    (levels, *work, found), table = np.empty((4, len(rates))), orders(len(rates))
    sampling.shuffle(strata(len(rates)), table, 12345, levels)
    sampling.poisson_quantiles(rates, stats.norm.ppf(strata(len(rates))), table, 12345, *work, found)
    assert (stats.poisson.cdf(found, rates) >= levels - 3e-5).all()
    assert (stats.poisson.cdf(found - 1, rates) <= levels + 3e-5).all()


def test_counts_use_the_same_random_numbers_whatever_their_parameters():
    generators = np.random.default_rng(0), np.random.default_rng(0)
    for rng, mean, dispersion in zip(generators, (0.5, 300.0), (4.0, 0.01), strict=True):
        NegativeBinomial(np.full(500, mean), dispersion).draw(rng, 500)
    assert generators[0].random() == generators[1].random()


def test_paths_are_shared_among_states_by_rank():
    table, out = 100 * np.arange(3.0)[:, None] + np.arange(50), np.empty((2, 50))
    sampling.draw_by_rank(
        np.array([[0.3, 0, 0.7], [0.1, 0.2, 0.7]]), table, np.array([1.0, 2.0]), orders(50), 12345, out
    )
    out[1] /= 2
    states = (out // 100).astype(int)
    assert [np.bincount(row).tolist() for row in states] == [[15, 0, 35], [5, 10, 35]]
    assert ((states[0] == 2) == (states[1] == 2)).all()
    assert (np.sort(out % 100) == np.arange(50)).all()


def test_rare_effects_come_as_often_as_their_chances():
    out = np.zeros((2000, 100))
    sampling.add_rare(np.array([-1.0, 2.0]), np.array([0.002, 0.035]), orders(100), 12345, out)
    assert [(out == -1).mean(), (out == 2).mean()] == pytest.approx([0.002, 0.035], abs=3e-4)
    assert set((out == 2).sum(axis=1)) == {3, 4}
    assert (out == 2).mean(axis=0).max() < 0.06


@given(seeds, st.sampled_from([0.0, 0.3]))
def test_blend_paths(seed, padding):
    rng, moves = np.random.default_rng(seed), np.empty(30)
    z, effects, variances = rng.normal(size=(2, 30)), np.ones(30), np.full(30, 2.0)
    gap, spread = 0.5 - z[0].mean(), np.abs(z[0] - z[0].mean()).mean()
    weight, slope = 0.6 / (1 + (gap / 4 / spread) ** 2), max(1 - padding / np.exp(z[0].mean()), 0.25)
    stretch = 1 + weight * slope**2 * (min(1.5 / spread, 2) - 1)
    shift = paths.blend_paths(z, 0.5, 1.5, 0.6, padding, (4.0, 0.25, 2.0), moves, effects, variances)
    assert shift == pytest.approx(weight * gap / slope)
    np.testing.assert_allclose(effects, 1 + shift + (stretch - 1) * (z[1] - z[1].mean()))
    np.testing.assert_allclose(variances, 2 * stretch**2)


@given(seeds, st.integers(0, 9))
def test_predict_paths(seed, step):
    rng, lags, out = np.random.default_rng(seed), np.array([2, 4]), np.empty(9)
    slopes, shared, state = rng.normal(size=(9, 9)), rng.normal(size=6), rng.normal(size=(5, 9))
    past, kept = rng.normal(size=(step, 2, 9)), np.full((4, 2, 9), np.nan)
    for t in range(step):
        kept[t % 4] = past[t]
    terms = np.tile(shared[:, None], 9)
    for row, lag in enumerate(lags[lags <= step]):
        terms[2 * row : 2 * row + 2] = past[step - lag]
    paths.predict_paths(slopes, shared, lags, kept, step, state, 3, out)
    np.testing.assert_allclose(out, (slopes * np.vstack([state[:3], state[3] * terms])).sum(axis=0))


@given(seeds, st.booleans())
def test_limit_paths(seed, decays):
    rng = np.random.default_rng(seed)
    ewmas, limits, eta = rng.normal(2, 1, (3, 40)), rng.uniform(0, 4, (6, 40)), rng.normal(2, 2, 40)
    last, least, (fall, rise, highest) = ewmas[0], np.maximum(ewmas.min(axis=0), 1e-100), limits[2:5]
    peak, trough = np.maximum(limits[0], last), np.minimum(limits[1], last)
    expected = np.where(decays & (eta < least), least**2 / np.maximum(2 * least - eta, least), eta)
    expected = expected.clip(np.minimum(last, peak - fall), np.maximum(last, trough + rise))
    paths.limit_paths(ewmas, limits, decays, 0.1, eta)
    np.testing.assert_allclose([eta, *limits[:2]], [np.minimum(expected, highest).clip(0.1), peak, trough])


@given(seeds)
def test_update_paths(seed):
    rng, gains, residuals = np.random.default_rng(seed), np.array([0.9, 0.3, 0.01]), np.empty((2, 20))
    state, values = rng.uniform(0, 9, (5, 20)), rng.normal(size=20)
    changes, periods = values - state[:3], state[4] + 0.8
    ewmas = state[:3] + changes * np.maximum(gains[:, None], 0.8 / periods)
    expected = [*ewmas, 0.95 * state[3] + 0.05, periods, *0.8 * changes[[0, 2]]]
    paths.update_paths(values, gains, 0.8, 0.05, np.array([0, 2]), state, residuals, np.empty(20))
    np.testing.assert_allclose([*state, *residuals], expected)


@given(seeds)
def test_interpolation_is_bilinear_and_level_beyond_the_nodes(seed):
    rng, out = np.random.default_rng(seed), np.empty((3, 30))
    nodes, table = [np.sort(rng.normal(size=size)) for size in (2, 6)], rng.normal(size=(2, 6))
    points = rng.normal(size=(2, 30))
    paths.interpolate(*nodes, table, *points, out)
    inside = tuple(x.clip(axis[0], axis[-1]) for x, axis in zip(points, nodes, strict=True))
    np.testing.assert_allclose(out[0], interpolate.interpn(nodes, table, inside), atol=1e-8)


@given(seeds, st.sampled_from([0.0, 0.5, 1.0]))
def test_errors_are_centred_in_proportion_to_the_mean_on_the_link_scale(seed, power):
    rng, link = np.random.default_rng(seed), k.Link(power, 1.0, 1e-3, 0.2, 1.1)
    eta, linked, usual = rng.uniform(0, 3, 30), rng.uniform(0, 3, 30), rng.random(30) < 0.8
    mean, errors = k.link_means(link, eta), (linked - eta) * usual
    np.testing.assert_allclose(mean, k.link_mean(link, eta))
    scale = mean * k.link_slope(link, mean)
    k.centre_errors(link, eta, mean, ~usual, np.ones(30), linked)
    np.testing.assert_allclose(linked, eta + errors - scale * errors.sum() / scale.sum(), atol=1e-12)


@given(seeds, st.sampled_from([0.0, 0.5]))
def test_smearing_sums(seed, power):
    rng, link = np.random.default_rng(seed), k.Link(power, 1.0, 1e-3, 0.2)
    eta, x, weights = rng.normal(1, 1, 30), rng.gamma(2, 2, 30), rng.random(30)
    centre, mean, target = np.maximum(k.from_link(link, eta), 0), k.link_mean(link, eta), k.to_link(link, x)
    gaps = x - mean - (target - k.to_link(link, centre)) / k.link_slope(link, centre)
    expected = gaps * mean @ weights, mean**2 @ weights, mean.max()
    np.testing.assert_allclose(
        k.smearing_sums(link, eta, k.from_link(link, eta), x, target, weights), expected
    )
