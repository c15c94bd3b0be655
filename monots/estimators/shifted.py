"""The hyperrectangle bounds, averaged over coarse grids whose edges are shifted against each other.

A mean of monotone functions is monotone. As with the averaged shifted histogram, the mean has the bias of
a fine grid and the variance of a coarse one. Every grid merges the same fine quantile bins, so a row is
located once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from monots.arrays import Floats, Ints
from monots.estimators.grid import Grid, writable
from monots.estimators.surfaces import bound_tables, surface_steps
from monots.kernels.boxes import add_to_grids, mean_over_grids
from monots.kernels.pava import pava

GRIDS = 7
"""A prime, so that every multiple of a shift visits all the shifts."""
FINE_BINS = 256
BIN_SCALE = 2.5
"""The constant in the number of bins on an axis."""
RISE_SHARE = 0.2
"""How far bins are spaced by the rise of the response, and not by the weight of the data."""
INTERACTION_WEIGHT = 20.0
"""What the additive fit misses is rougher than what it finds, so it asks for more bins."""
BACKFITTING_SWEEPS = 3
STEPS, STEPS_PER_ROW, MOST_STEPS = 10**5, 25, 5 * 10**7
"""The work that one grid of up to three axes may take. Each further axis is allowed three times as much."""


@dataclass(frozen=True, eq=False)
class ShiftedFit:
    """Both bounds on every cell of each grid.

    Attributes
    ----------
    fine : Grid
        The bins that all the grids merge.
    offsets : ndarray of shape (axes, FINE_BINS, GRIDS)
        Added up over the axes, a row's place in ``tables`` for each grid.
    tables : ndarray of shape (cells, 2)
        The lower and the upper bound, grid after grid.
    grid, weights, sums
        The first grid, with the weight and weighted sum in each of its cells.
    """

    fine: Grid
    offsets: Ints
    tables: Floats
    grid: Grid
    weights: Floats
    sums: Floats

    @classmethod
    def fit(cls, fine: Grid, X: Floats, y: Floats, weights: Floats | None, rows: int) -> "ShiftedFit":
        """``rows`` is the sample size, and ``y`` has had any large offset taken off."""
        codes, mass = fine.bins(X), np.ones(len(y)) if weights is None else np.array(weights)
        curves, signals = _pilot(codes, y / (np.abs(y).max() or 1), mass, fine.shape, rows)
        merged = _merged_bins(curves, _bin_numbers(signals, fine.shape, rows))
        shapes = np.column_stack([bins[-1] + 1 for bins in merged])
        starts = np.append(0, shapes.prod(axis=1).cumsum())
        offsets = np.zeros((len(merged), FINE_BINS, GRIDS), np.int64)
        for axis, bins in enumerate(merged):
            offsets[axis, : len(bins)] = bins * shapes[:, axis + 1 :].prod(axis=1)
        offsets[0] += starts[:-1]
        totals, tables = np.zeros((2, starts[-1], 2))
        add_to_grids(codes, offsets, mass, y * mass, totals)
        for shape, start, stop in zip(shapes, starts, starts[1:], strict=False):
            lower, upper = bound_tables(totals[start:stop, 0].reshape(shape), totals[None, start:stop, 1])
            tables[start:stop, 0], tables[start:stop, 1] = lower[0, :-1], upper[0, :-1]
        first = (
            np.append(-np.inf, edges[np.diff(bins[:, 0]) > 0])
            for edges, bins in zip(fine.edges, merged, strict=True)
        )
        cells = totals[: starts[1]].T.reshape(2, *shapes[0])
        return cls(fine, offsets, tables, Grid(fine.signs, tuple(first)), *cells)

    def bounds(self, X: Floats) -> tuple[Floats, Floats]:
        lower, upper = np.empty((2, len(X)))
        mean_over_grids(self.fine.bins(X), writable(self.offsets), writable(self.tables), lower, upper)
        return lower, upper


def affordable(shape: Sequence[int], rows: int) -> bool:
    """Whether a grid of this shape is cheap enough to be one of several."""
    further = max(sum(length > 1 for length in shape) - 3, 0)
    return surface_steps(shape) <= min((STEPS + STEPS_PER_ROW * rows) * 3**further, MOST_STEPS)


def _pilot(
    codes: Ints, y: Floats, mass: Floats, shape: Sequence[int], rows: int
) -> tuple[list[Floats], Floats]:
    """An additive isotonic fit by backfitting: each axis's curve, and its ratio of signal to noise.

    What the curves miss, such as an interaction, is shared out among the signals.
    """
    total = mass.sum()
    residuals = y - mass @ y / total
    weights = [np.bincount(bins, mass) for bins in codes]
    curves: list[Floats] = [np.zeros(length) for length in shape]
    for _ in range(BACKFITTING_SWEEPS):
        for bins, weight, curve in zip(codes, weights, curves, strict=True):
            change = pava(curve + np.bincount(bins, mass * residuals) / weight, weight) - curve
            residuals -= change.take(bins)
            curve += change
    variances = np.array([(weight / total) @ curve**2 for weight, curve in zip(weights, curves, strict=True)])
    missed, noise = _lack_of_fit(codes, residuals, mass / total, shape, rows)
    least = 1e-6 * (variances.sum() + missed + noise) + 1e-300
    variances += INTERACTION_WEIGHT * missed * (variances + least) / (variances + least).sum()
    return curves, 1 + rows * variances / max(noise, least)


def _lack_of_fit(
    codes: Ints, residuals: Floats, shares: Floats, shape: Sequence[int], rows: int
) -> tuple[float, float]:
    """The residuals' variance between cells of a few rows, less two standard errors, and within them."""
    bins = int(min(1 + rows // 4, 4096) ** (1 / sum(length > 1 for length in shape)))
    cells = np.zeros(len(residuals), np.int64)
    for fine, length in zip(codes, shape, strict=True):
        cells *= min(bins, length)
        cells += (np.arange(length) * min(bins, length) // length).take(fine)
    weights, sums = np.bincount(cells, shares), np.bincount(cells, shares * residuals)
    filled = weights > 0
    between, count = float(sums[filled] @ (sums[filled] / weights[filled])), int(filled.sum())
    noise = max(float(shares @ residuals**2) - between, 0) * rows / (rows - count)
    return max(between - noise * (count + 2 * math.sqrt(2 * count)) / rows, 0), noise


def _bin_numbers(signals: Floats, shape: Sequence[int], rows: int) -> Floats:
    """The bins on each axis, whole or not, that balance the bias against the variance of a cell.

    The bias of the average falls with the square of the bins, so ``bins ** 4`` is in proportion to the
    axis's ``signals``, its curve's variance over that of the mean of all rows, divided by the cells.
    """
    bins, varying = BIN_SCALE * signals**0.25, np.array(shape) > 1
    bins /= math.exp(np.log(bins[varying]).sum() / (varying.sum() + 4))
    while not affordable(
        [min(max(round(b), 1) + 1, n) for b, n in zip(bins.tolist(), shape, strict=True)], rows
    ):
        bins *= 0.95
    return np.maximum(bins, 1)


def _merged_bins(curves: Sequence[Floats], numbers: Floats) -> list[Ints]:
    """For each axis, the coarse bin of each fine one in every grid. Edges are drawn towards jumps."""
    merged = []
    for axis, (curve, number) in enumerate(zip(curves, numbers, strict=True)):
        place = np.arange(len(curve)) / max(len(curve) - 1, 1)
        if (rise := curve[-1] - curve[0]) > 1e-9:
            place += RISE_SHARE * ((curve - curve[0]) / rise - place)
        shifts = (np.arange(GRIDS) * (1 + axis % (GRIDS - 1)) + GRIDS // 2) % GRIDS + 0.5
        coarse = np.floor(place[:, None] * number + shifts / GRIDS)
        bins = np.zeros(coarse.shape, np.int64)
        np.cumsum(coarse[1:] > coarse[:-1], axis=0, out=bins[1:])  # a jump may skip bins
        merged.append(bins)
    return merged
