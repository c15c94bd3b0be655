import numpy as np
import pytest
from scipy import stats

from monots.models.noise import count_dispersion


def log_likelihood(y, mean, dispersion):
    if not dispersion:
        return stats.poisson.logpmf(y, mean).sum()
    return stats.nbinom.logpmf(y, 1 / dispersion, 1 / (1 + dispersion * mean)).sum()


def best_on_a_grid(y, mean):
    return max(log_likelihood(y, mean, a) for a in [0, *np.geomspace(1e-2 / mean.max(), 1e4, 300)])


@pytest.mark.parametrize("level", [0.01, 0.5, 8, 40, 1e4, 1e9])
@pytest.mark.parametrize("dispersion", [1e-9, 1e-3, 0.3, 5])
def test_no_other_dispersion_is_more_likely(level, dispersion):
    rng = np.random.default_rng(0)
    mean = level * rng.lognormal(0, 1, 400)
    y = rng.poisson(mean * rng.gamma(1 / dispersion, dispersion, 400))
    assert log_likelihood(y, mean, count_dispersion(y, mean)) > best_on_a_grid(y, mean) - 0.01


@pytest.mark.parametrize("level", [0.01, 3, 1e9])
def test_counts_no_wider_than_poisson_give_exactly_zero(level):
    y = np.random.default_rng(0).binomial(int(2 * level) + 1, level / (int(2 * level) + 1), 500)
    assert count_dispersion(y, np.full(500, y.mean())) == 0


def test_one_large_exact_fit_does_not_hide_the_dispersion():
    y = np.append(np.random.default_rng(0).negative_binomial(2, 2 / 7, 300), 1e6)
    assert count_dispersion(y, np.append(np.full(300, 5.0), 1e6)) == pytest.approx(0.5, rel=0.25)


def test_zeros_and_unknown_values():
    assert count_dispersion(np.zeros(9), np.full(9, 0.1)) == 0
    y, mean = np.array([0, 9, 1, 14.0]), np.full(4, 6.0)
    assert count_dispersion(np.append(y, np.nan), np.append(mean, 1)) == count_dispersion(y, mean) > 0
