"""The hyperrectangle bounds, straight from their definition."""

from itertools import product

import numpy as np


def lower_bound(X, y, weights, x):
    """Try every pair of corners whose coordinates come from the data or from ``x``."""
    levels = [np.union1d(column, at) for column, at in zip(X.T, x, strict=True)]
    corners = np.array(list(product(*levels)))
    from_corner = (corners[:, None] <= X).all(axis=2)
    to_corner = (corners[:, None] >= X).all(axis=2)
    below_x = (x >= X).all(axis=1)
    if not below_x.any():
        inside = to_corner[to_corner.any(axis=1)]
        return (inside @ (weights * y) / (inside @ weights)).min()
    starts = from_corner[(corners <= x).all(axis=1) & (from_corner & below_x).any(axis=1)]
    ends = to_corner[(corners >= x).all(axis=1)]
    return ((starts * (weights * y)) @ ends.T / ((starts * weights) @ ends.T)).min(axis=1).max()


def bounds(X, y, weights, queries):
    X, y, weights, queries = (np.asarray(array, dtype=float) for array in (X, y, weights, queries))
    lower = [lower_bound(X, y, weights, x) for x in queries]
    upper = [-lower_bound(-X, -y, weights, -x) for x in queries]
    return np.array(lower), np.array(upper)


def isotonic(values, weights):
    """The max-min formula for isotonic regression on a line."""
    n = len(values)

    def mean(a, b):
        return np.average(values[a : b + 1], weights=weights[a : b + 1])

    return np.array([max(min(mean(a, b) for b in range(i, n)) for a in range(i + 1)) for i in range(n)])
