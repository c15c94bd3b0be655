import numpy as np
import pytest
from scipy import stats

from monots.distributions.families import NegativeBinomial, Scale, Smooth
from monots.errors import FitError

STRATA = (np.arange(1000) + 0.5) / 1000


def reference(mean, dispersion):
    return stats.nbinom(1 / dispersion, 1 / (1 + dispersion * mean)) if dispersion else stats.poisson(mean)


@pytest.mark.parametrize("mean", [0.01, 3, 500, 3e4, 1e9])
@pytest.mark.parametrize("dispersion", [0, 1e-4, 0.5, 30])
def test_counts_match_scipy(mean, dispersion):
    ours, theirs = NegativeBinomial(mean, dispersion), reference(mean, dispersion)
    for x in np.round([mean, mean + 3 * theirs.std()]):
        assert ours.cdf(x + 0.5) == pytest.approx(theirs.cdf(x), rel=1e-6)
        assert ours.sf(x) == pytest.approx(theirs.sf(x), rel=1e-5)
        assert ours.log_density(x) == pytest.approx(theirs.logpmf(x), abs=1e-4)
    assert (ours.cdf(-1), ours.sf(-1), ours.log_density(-3)) == (0, 1, -np.inf)
    draws = np.sort(ours.draw(np.random.default_rng(0), 1000))
    assert (theirs.cdf(draws) > STRATA - 3e-3).all()
    assert (theirs.cdf(draws - 1) < STRATA + 3e-3).all()


def test_a_single_row_is_drawn_like_a_number():
    row, number = (NegativeBinomial(m, 0.2).draw(np.random.default_rng(0), 50) for m in (np.full(1, 4.0), 4))
    assert (row == number).all()


def test_paths_mix_equally_even_when_some_are_poisson():
    mixture = NegativeBinomial(np.repeat([2.0, 20.0], 5000), np.repeat([0, 0.5], 5000))
    parts = [reference(2, 0), reference(20, 0.5)]
    assert mixture.cdf(4) == pytest.approx(np.mean([part.cdf(4) for part in parts]))
    assert mixture.sf(4) == pytest.approx(np.mean([part.sf(4) for part in parts]))
    assert np.exp(mixture.log_density(4)) == pytest.approx(np.mean([part.pmf(4) for part in parts]))
    draws = mixture.draw(np.random.default_rng(0), 10_000).reshape(2, -1)
    assert draws.var(axis=1) == pytest.approx([2, 220], rel=0.1)


@pytest.mark.parametrize("mean", [1e30, np.inf, np.nan])
def test_a_runaway_mean_is_a_failed_fit(mean):
    with pytest.raises(FitError, match="grew past"):
        NegativeBinomial(np.array([1, mean])).draw(np.random.default_rng(0), 2)


@pytest.mark.parametrize("df", [4.0, np.inf])
@pytest.mark.parametrize("scale", [Scale(), Scale(0.5, 0.375), Scale(0, 1)])
def test_rounded_probabilities_add_up_and_match_the_draws(df, scale):
    rounded = Smooth(float(scale.forward(3.0)), 0.7, df, scale, whole=True)
    cumulative = np.exp([rounded.log_density(x) for x in range(30)]).cumsum()
    draws = rounded.draw(np.random.default_rng(0), 1000)
    assert cumulative == pytest.approx([rounded.cdf(x) for x in range(30)])
    assert cumulative == pytest.approx([1 - rounded.sf(x) for x in range(30)])
    assert cumulative == pytest.approx([(draws <= x).mean() for x in range(30)], abs=1e-3)
    assert np.isfinite(rounded.log_density(1e12))
    assert rounded.log_density(-1) == -np.inf


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Smooth(1.0, 2.0), stats.norm(1, 2)),
        (Smooth(1.0, 2.0, 5.0), stats.t(5, 1, 2)),
        (Smooth(1.0, 0.5, scale=Scale(0)), stats.lognorm(0.5, scale=np.e)),
    ],
)
def test_continuous_values_match_scipy(ours, theirs):
    for x in (-1, 0.5, 9):
        assert ours.cdf(x) == pytest.approx(theirs.cdf(x))
        assert ours.log_density(x) == pytest.approx(theirs.logpdf(x))
    draws = ours.draw(np.random.default_rng(0), 1000)
    assert np.sort(draws) == pytest.approx(theirs.ppf(STRATA))
    assert ours.expectation(draws) == pytest.approx(theirs.mean(), rel=0.01)
