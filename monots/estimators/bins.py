"""Quantile bins that never split ties."""

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats, Ints
from monots.errors import DataError


def quantile_edges(x: ArrayLike, bins: int, weights: ArrayLike | None = None) -> Floats:
    """The inner edges of at most ``bins`` bins of about equal weight, none of them empty.

    Edges lie halfway between neighbouring values, so ties stay together. A value that outweighs a whole bin
    counts as one bin, which leaves the others for the rest of the data.

    Parameters
    ----------
    x : array of shape (n,)
        Finite values.
    bins : int
        With no more distinct values than this, each gets its own bin.
    weights : array of shape (n,), optional
        Non-negative. Whole numbers act as repeats.

    Returns
    -------
    ndarray
        Increasing edges, one fewer than the bins. `assign_bins` places values among them.

    Examples
    --------
    >>> quantile_edges([0, 0, 0, 0, 0, 0, 1, 2, 3, 4], 3)
    array([0.5, 2.5])
    """
    if bins < 1:
        raise DataError(f"bins must be at least 1, not {bins}.")
    x = np.asarray(x, dtype=np.float64)
    if weights is not None:
        weights = np.asarray(weights, dtype=np.float64)
        x, weights = x[weights > 0], weights[weights > 0]
    return split_values(*distinct_values(x, weights), bins)


def assign_bins(x: ArrayLike, edges: Floats) -> Ints:
    """The bin of each value, from 0 to ``len(edges)``; a value on an edge goes to the bin above it."""
    return np.searchsorted(edges, np.asarray(x), side="right")


def distinct_values(x: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """The distinct values of ``x`` in order, and the weight on each."""
    if weights is None:
        x = np.sort(x)
    else:
        order = x.argsort()
        x, weights = x[order], weights[order]
    changes = np.empty(x.size + 1, dtype=bool)
    changes[0] = changes[-1] = True
    np.not_equal(x[1:], x[:-1], out=changes[1:-1])
    runs = changes.nonzero()[0]
    starts = runs[:-1]
    mass = np.subtract(runs[1:], starts, dtype=float) if weights is None else np.add.reduceat(weights, starts)
    return x[starts], mass


def split_values(values: Floats, mass: Floats, bins: int) -> Floats:
    """`quantile_edges`, from the result of `distinct_values`."""
    if values.size <= bins:
        cuts = np.arange(1, values.size)
    else:
        reached = mass.cumsum()
        if mass.max() * bins > reached[-1]:
            mass = np.minimum(mass, _bin_weight(mass, bins))
            reached = mass.cumsum()
        # A value joins the bin that holds its middle. The nudge settles exact ties alike at any scale.
        targets = np.arange(1 - 1e-9, bins - 0.5) * (2 * reached[-1] / bins)
        cuts = (2 * reached - mass).searchsorted(targets)
    before, after = values[cuts - 1], values[cuts]
    middle = before / 2 + after / 2
    return np.where(middle > before, middle, after)


def _bin_weight(mass: Floats, bins: int) -> float:
    """The weight of one bin, once every value heavier than that counts as exactly one."""
    ordered = np.sort(mass)
    return (ordered.cumsum()[-bins:] / np.arange(1, bins + 1)).min()
