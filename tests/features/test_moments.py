import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monots.kernels.moments import ridge_slopes


@given(st.integers(1, 5), st.integers(0, 99))
def test_ridge_slopes_solve_the_normal_equations(size, seed):
    rng, slopes = np.random.default_rng(seed), np.empty(size)
    rows, weights = rng.normal(size=(size + 1, 30)).cumsum(axis=0) + 1e6, rng.random(30)
    left = ridge_slopes(rows.copy(), weights, 0.1, np.empty((size + 1, size + 1)), slopes)
    moments = np.cov(rows, aweights=weights)
    moments /= np.sqrt(np.outer(moments.diagonal(), moments.diagonal()))
    assert (moments[:-1, :-1] + 0.1 * np.eye(size)) @ slopes == pytest.approx(moments[:-1, -1])
    assert left == pytest.approx(np.append(slopes, -1) @ moments @ np.append(slopes, -1))
