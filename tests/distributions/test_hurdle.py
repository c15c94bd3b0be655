import numpy as np
import pytest

from monots.distributions.hurdle import Hurdle, Sizes

SIZES = Sizes.smooth(np.log([0.2, 1.0, 9.0]), np.array([5.0, 3.0, 1.0]), 0.2, 0.01).with_mean(1.0)


@pytest.mark.parametrize("whole", [True, False])
def test_draws_probabilities_and_the_mean_agree(whole):
    step = Hurdle(np.tile([0.2, 0.6], 50_000), np.tile([30.0, 50.0], 50_000), SIZES, whole)
    draws = step.draw(np.random.default_rng(0), 100_000)
    assert draws.mean() == pytest.approx(step.expectation(draws), rel=0.03)
    for x in (-1, 0, 3, 20, 200):
        assert np.mean(draws <= x) == pytest.approx(step.cdf(x), abs=0.005)
    assert np.exp(step.log_density(0)) == pytest.approx(0.6)
    assert np.exp(step.log_density(5)) == pytest.approx(np.mean(np.abs(draws - 5) < 0.5), rel=0.1)
    assert np.isfinite(step.log_density(1e12))
