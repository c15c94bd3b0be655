"""The hyperrectangle bounds of a grid of weights and weighted sums."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats, Ints
from monots.errors import DataError
from monots.kernels.boxes import lower_points, lower_surfaces
from monots.kernels.pava import pava

MAX_STEPS = 10**10
"""The most work that one call may take on; a step reads one box along one axis."""
SEARCH_COST = 2
"""What one bound by search costs for each candidate corner, in boxes of the whole-surface pass."""


def surface_bounds(weights: ArrayLike, sums: ArrayLike) -> tuple[Floats, Floats]:
    """The lower and upper bound on every cell of a grid, both non-decreasing along each axis.

    Parameters
    ----------
    weights : array of any dimension
        The weight in each cell; 0 marks an empty one.
    sums : array in the shape of ``weights``, or a stack of them
        The weighted sum of the response in each cell.

    Returns
    -------
    lower, upper : ndarray
        In the shape of ``sums``.

    Examples
    --------
    >>> lower, upper = surface_bounds([[1, 1], [1, 1]], [[3, 1], [6, 8]])
    >>> lower
    array([[2., 2.],
           [6., 8.]])
    """
    weights, sums = _checked(weights, sums)
    lower, upper = bound_tables(weights, np.where(weights > 0, sums, 0.0).reshape(-1, weights.size))
    return lower[:, :-1].reshape(sums.shape), upper[:, :-1].reshape(sums.shape)


def isotonic_surfaces(weights: ArrayLike, values: ArrayLike) -> Floats:
    """The midpoint of the bounds, for a stack of grids of cell values that share their weights.

    Parameters
    ----------
    weights : array of any dimension
        The weight in each cell; 0 marks an empty one, whose values are ignored.
    values : array of shape ``(draws, *weights.shape)``, or one grid

    Returns
    -------
    ndarray
        In the shape of ``values``, non-decreasing along each axis of the grid.
    """
    weights, values = _checked(weights, values)
    lower, upper = surface_bounds(weights, weights * np.where(weights > 0, values, 0.0))
    return (lower + upper) / 2


def _checked(weights: ArrayLike, grids: ArrayLike) -> tuple[Floats, Floats]:
    weights, grids = np.asarray(weights, dtype=np.float64), np.asarray(grids, dtype=np.float64)
    if weights.ndim == 0 or grids.shape[-weights.ndim :] != weights.shape:
        raise DataError(f"Grids of shape {grids.shape} do not match weights of shape {weights.shape}.")
    if not (weights.size and weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise DataError("Cell weights must be finite, non-negative and not all zero.")
    if not np.isfinite(grids).all() and not np.isfinite(grids[..., weights > 0]).all():
        raise DataError("A cell with positive weight holds a missing or infinite value.")
    return weights, grids


def surface_steps(shape: Sequence[int]) -> int:
    """The work of bounding a whole grid: its boxes, times its axes."""
    lengths = [length for length in shape if length > 1]
    if len(lengths) < 2:
        return math.prod(lengths)
    return len(lengths) * math.prod(length * (length + 1) // 2 for length in lengths)


def bound_tables(weights: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """Both bounds for a stack of flat grids, with a last column for points that lie off the grid."""
    shape = [length for length in weights.shape if length > 1]
    _afford(surface_steps(shape), f"A grid of {weights.size:,} cells", "Use fewer bins")
    flat = weights.flatten()
    if len(shape) < 2:
        return _line_tables(flat, sums)
    lower, turned = np.empty((2, len(sums), flat.size + 1))
    scratch = np.array(shape), np.empty((5, flat.size)), np.empty((flat.size // shape[-1], len(shape)), int)
    lower_surfaces(flat, np.array(sums, order="C"), *scratch, lower)
    lower_surfaces(flat[::-1].copy(), np.negative(sums[:, ::-1], order="C"), *scratch, turned)
    upper = -np.concatenate((turned[:, -2::-1], turned[:, -1:]), axis=1)
    # The two passes add in opposite orders, so equal bounds can cross in the last digit.
    upper[:, :-1] = np.maximum(upper[:, :-1], lower[:, :-1])
    upper[:, -1] = np.maximum(upper[:, -1], upper[:, -2])
    return lower, upper


def _line_tables(weights: Floats, sums: Floats) -> tuple[Floats, Floats]:
    filled = weights > 0
    fit = pava(sums[:, filled] / weights[filled], weights[filled])
    seen = filled.cumsum()
    below, above = np.append(seen - 1, 0), np.append(seen - filled, seen[-1])
    return fit.take(below, axis=1, mode="clip"), fit.take(above, axis=1, mode="clip")


def cell_bounds(weights: Floats, sums: Floats, below: Ints, above: Ints) -> tuple[Floats, Floats]:
    """The lower bound at the flat cells ``below`` and the upper one at ``above``; -1 is off the grid.

    Searches cell by cell, unless the whole surface is cheaper.
    """
    turned = np.where(above < 0, -1, weights.size - 1 - above)
    search = _search_steps(weights, below) + _search_steps(weights, turned)
    surface = surface_steps(weights.shape)
    job = f"Bounding {below.size:,} points on a grid of {weights.size:,} cells"
    _afford(min(search, surface), job, 'Ask for fewer points at a time, or set max_bins="auto" or lower')
    if surface <= search:
        lower, upper = bound_tables(weights, sums.reshape(1, -1))
        return lower[0, below], upper[0, above]
    lower = _search(weights, sums, below)
    return lower, np.maximum(lower, -_search(np.flip(weights), -np.flip(sums), turned))


def _afford(steps: float, job: str, remedy: str) -> None:
    if steps > MAX_STEPS:
        raise DataError(f"{job} would take {steps:.1e} steps; the limit is {MAX_STEPS:.0e}. {remedy}.")


def _search_steps(weights: Floats, cells: Ints) -> float:
    places = np.column_stack(np.unravel_index(np.unique(cells[cells >= 0]), weights.shape))
    corners = (places + 1).prod(axis=1) + (weights.shape - places).prod(axis=1) + np.count_nonzero(weights)
    return SEARCH_COST * weights.ndim * float(corners.sum())


def _search(weights: Floats, sums: Floats, cells: Ints) -> Floats:
    wanted, inverse = np.unique(np.maximum(cells, 0), return_inverse=True)
    filled = weights.nonzero()
    found = np.empty(wanted.size)
    queries = np.column_stack(np.unravel_index(wanted, weights.shape))
    mass = np.column_stack((weights[filled], sums[filled]))
    scale = float(np.median(np.abs(mass[:, 1] / mass[:, 0])))
    lower_points(np.array(filled), mass, np.array(weights.shape), np.ascontiguousarray(queries), scale, found)
    for axis in range(weights.ndim):
        weights, sums = weights.cumsum(axis), sums.cumsum(axis)
    edge = (sums[weights > 0] / weights[weights > 0]).min()
    return np.where(cells < 0, edge, np.maximum(found[inverse], edge))
