import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monots.estimators.bins import assign_bins, quantile_edges


def test_distinct_values_share_the_bins_equally():
    np.testing.assert_array_equal(quantile_edges(np.arange(12)[::-1], 4), [2.5, 5.5, 8.5])


def test_a_heavy_tie_takes_one_bin_and_leaves_the_rest():
    x = np.r_[np.zeros(900), np.arange(1, 101)]
    assert np.bincount(assign_bins(x, quantile_edges(x, 5))).tolist() == [900, 25, 25, 25, 25]


@pytest.mark.parametrize("x", [[1.0, np.nextafter(1, 2)], [1.5e308, 1.7e308], [-1.7e308, 1.7e308]])
def test_extreme_neighbours_are_told_apart(x):
    assert assign_bins(x, quantile_edges(x, 2)).tolist() == [0, 1]


@given(
    rows=st.lists(st.tuples(st.integers(0, 20), st.sampled_from([0, 1, 1, 2, 50])), min_size=1, max_size=60),
    bins=st.integers(1, 12),
)
def test_weights_act_as_repeats_at_any_scale_and_no_bin_is_empty(rows, bins):
    x, weights = np.array([*rows, (3, 1)]).T
    repeated = np.repeat(x, weights)
    edges = quantile_edges(repeated, bins)
    np.testing.assert_array_equal(quantile_edges(x, bins, weights), edges)
    np.testing.assert_array_equal(quantile_edges(x, bins, weights * 0.1), edges)
    assert set(assign_bins(repeated, edges)) == set(range(min(bins, len(set(repeated)))))
