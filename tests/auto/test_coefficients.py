import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monots.kernels.coefficients import antithetic_pairs
from monots.models.auto.posterior import covariance_root

seeds = st.integers(0, 2**31)


@given(seeds)
def test_the_covariance_holds_the_sum_of_the_shares_and_what_may_not_move(seed):
    rng = np.random.default_rng(seed)
    x, (coefficients, prior), moving = rng.normal(size=(20, 9)), rng.random((2, 9)), rng.random(9) < 0.7
    moving[coefficients[:6].argmax()] = True
    held, free = np.vstack([np.arange(9) < 6, np.eye(9)[~moving]]), np.linalg.inv(x.T @ x + np.diag(prior))
    expected = free - free @ held.T @ np.linalg.solve(held @ free @ held.T, held @ free)
    root = covariance_root(coefficients, x.T @ x, prior, moving)
    np.testing.assert_allclose(root @ root.T, expected, atol=1e-9)
    with pytest.raises(np.linalg.LinAlgError):
        covariance_root(coefficients, -x.T @ x, 0 * prior, np.ones(9, bool))


@given(seeds)
def test_pairs_are_mirrored_and_shortened_to_their_room(seed):
    rng, out = np.random.default_rng(seed), np.zeros((4, 16))
    mode, noise = rng.random(4), rng.normal(0, 0.3, (4, 5))
    antithetic_pairs(mode, mode[:3], noise, 2, np.ones(5), out)
    noise /= np.maximum((np.abs(noise[:3]) / mode[:3, None]).max(axis=0), 1)
    np.testing.assert_allclose(
        [out[:, 2:7], out[:, 10:15]], [mode[:, None] + noise, mode[:, None] - noise], atol=1e-12
    )
    assert not out[:, [0, 1, 7, 8, 9, 15]].any()
