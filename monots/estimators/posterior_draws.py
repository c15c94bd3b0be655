"""Draws of a monotone step function, and what is read off them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats, Ints
from monots.distributions.levels import central_levels
from monots.errors import DataError
from monots.estimators.bins import assign_bins


@dataclass(frozen=True, eq=False)
class PosteriorDraws:
    """Functions that are constant on the cells of one grid, and flat beyond the data.

    Every ``X`` has shape (rows, arguments), or (rows,) for one argument.

    Attributes
    ----------
    signs : ndarray
        1 for each increasing argument, and -1 for each decreasing one.
    cuts : tuple of ndarray
        The grid's inner edges along each signed argument.
    heights : ndarray of shape (draws, cells)
    sigma : ndarray of shape (draws,)
        The error's standard deviation at an average weight; zero for counts.
    dispersion : float
        The counts' variance over their mean; zero for normal errors.
    """

    signs: Floats
    cuts: tuple[Floats, ...]
    heights: Floats
    sigma: Floats
    dispersion: float

    def sample(self, X: ArrayLike, draws: int | None = None) -> Floats:
        """Every draw, or the first few, at every row, in shape (draws, rows)."""
        return self.heights[:draws, self._cells(X)]

    def paired(self, X: ArrayLike) -> Floats:
        """Draw i at row i. With more rows than draws, the draws are used again in order."""
        cells = self._cells(X)
        return self.heights[np.arange(len(cells)) % len(self.heights), cells]

    def mean(self, X: ArrayLike) -> Floats:
        """The posterior mean at each row."""
        # Averaging offsets from one value keeps a constant exact.
        origin = self.heights[0, 0]
        return (origin + (self.heights - origin).mean(axis=0))[self._cells(X)]

    def interval(self, X: ArrayLike, level: float = 0.95) -> tuple[Floats, Floats]:
        """The lower and upper ends of a central credible interval at each row."""
        levels = central_levels(level)
        used, places = np.unique(self._cells(X), return_inverse=True)
        lower, upper = np.quantile(self.heights[:, used], levels, axis=0)
        return lower[places], upper[places]

    def _cells(self, X: ArrayLike) -> Ints:
        points = np.asarray(X, dtype=np.float64)
        points = points[:, None] if points.ndim == 1 else points
        if points.ndim != 2 or points.shape[1] != len(self.cuts):
            raise DataError(f"X must have shape (rows, {len(self.cuts)}), not {np.shape(X)}.")
        if np.isnan(points).any():
            raise DataError("X has missing values (NaN).")
        return locate(points * self.signs, self.cuts)


def locate(points: Floats, cuts: tuple[Floats, ...]) -> Ints:
    """The cell of each row in the flattened grid."""
    cells = np.zeros(len(points), dtype=np.int64)
    for column, edges in zip(points.T, cuts, strict=True):
        cells = cells * (len(edges) + 1) + assign_bins(column, edges)
    return cells
