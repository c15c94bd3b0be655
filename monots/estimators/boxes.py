"""Hyperrectangle isotonic regression (Fokianos, Leucht and Neumann), on plain arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.errors import DataError
from monots.estimators.bins import distinct_values
from monots.estimators.grid import AUTO_STEPS, Bins, Grid, distinct_rows, grid_shape, make_grid
from monots.estimators.scattered import Scatter
from monots.estimators.shifted import FINE_BINS, ShiftedFit, affordable
from monots.estimators.surfaces import (
    bound_tables,
    cell_bounds,
    isotonic_surfaces,
    surface_bounds,
    surface_steps,
)

__all__ = ["BoxFit", "GridFit", "fit_boxes", "isotonic_surfaces", "surface_bounds"]

EXACT_TABLE_STEPS = 3 * 10**7
"""An exact surface that costs more is left to the search: few of its cells are ever asked for."""


@dataclass(frozen=True, eq=False)
class BoxFit:
    """A fitted hyperrectangle estimator; made by `fit_boxes`.

    Attributes
    ----------
    signs : tuple of float
        1 for each increasing argument, and -1 for each decreasing one.
    centre : float
        Taken off the response before any sum, so that a large offset costs no digits.
    cells : GridFit, ShiftedFit or Scatter
        The data on one grid, on several or, with too many arguments for one, as they came.
    """

    signs: tuple[float, ...]
    centre: float
    cells: "GridFit | ShiftedFit | Scatter"

    def bounds(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """The max-min (lower) and min-max (upper) box average at each row of ``X``."""
        X = _matrix(X)
        if X.shape[1] != len(self.signs):
            raise DataError(f"X has {X.shape[1]} columns, but the fit has {len(self.signs)} arguments.")
        lower, upper = self.cells.bounds(X)
        return lower + self.centre, upper + self.centre

    def predict(self, X: ArrayLike) -> Floats:
        """The midpoint of the bounds at each row of ``X``."""
        lower, upper = self.bounds(X)
        return (lower + upper) / 2

    @property
    def grid(self) -> Grid:
        """The cells, of the first grid if there are several. An axis is its argument times its sign."""
        return self._gridded().grid

    @property
    def edges(self) -> tuple[Floats, ...]:
        """The inner edges of each axis of the grid."""
        return self.grid.edges

    @property
    def weights(self) -> Floats:
        """The weight in each cell of the grid."""
        return self._gridded().weights

    @property
    def means(self) -> Floats:
        """The weighted mean of the response in each cell of the grid; NaN in an empty one."""
        return self.centre + self._gridded().sums / np.where(self.weights > 0, self.weights, np.nan)

    def _gridded(self) -> "GridFit | ShiftedFit":
        if isinstance(self.cells, Scatter):
            raise DataError(f"A fit of {len(self.signs)} arguments has no grid. Use fewer arguments.")
        return self.cells


@dataclass(frozen=True, eq=False)
class GridFit:
    """The weight and weighted sum in each cell and, where they were cheap, both bounds on every cell."""

    grid: Grid
    weights: Floats
    sums: Floats
    tables: tuple[Floats, Floats] | None

    def bounds(self, X: Floats) -> tuple[Floats, Floats]:
        below, above = self.grid.locate(X)
        if self.tables is None:
            return cell_bounds(self.weights, self.sums, below, above)
        return self.tables[0].take(below), self.tables[1].take(above)


def fit_boxes(
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None = None,
    increasing: bool | Sequence[bool] = True,
    max_bins: Bins | Sequence[Bins] = "auto",
    average: bool = True,
) -> BoxFit:
    """Fit a function that is monotone in each argument, by max-min averages over boxes.

    Parameters
    ----------
    X : array of shape (n, d), or (n,) for one argument
    y : array of shape (n,)
    weights : array of shape (n,), optional
        Non-negative. A zero drops its row, and a whole number acts as that many repeats.
    increasing : bool, or one for each argument
    max_bins : "auto", int or None, or one of those for each argument
        The most quantile bins on an axis. None keeps every distinct value; ``"auto"`` takes about
        ``3 n ** (1 / (d + 2))``, and keeps a single argument exact.
    average : bool
        With ``max_bins="auto"`` on all axes, average the bounds over shifted grids, each coarser than that
        and suited to the data. One argument, and arguments with few values, stay exact.

    Returns
    -------
    BoxFit

    Examples
    --------
    >>> fit = fit_boxes([[0, 0], [0, 1], [1, 0], [1, 1]], [3, 1, 6, 8])
    >>> fit.predict([[0, 0], [1, 1]])
    array([2., 8.])
    """
    X = _matrix(X)
    if X.size == 0:
        raise DataError(f"X is empty: its shape is {X.shape}.")
    y = _vector(y, "y", len(X))
    signs = tuple(_sign(flag) for flag in _each(increasing, "increasing", X.shape[1]))
    limits = [_bins(bins) for bins in _each(max_bins, "max_bins", X.shape[1])]
    if not isinstance(average, bool | np.bool_):
        raise DataError(f"average must be True or False, not {average!r}.")
    if weights is not None:
        weights = _vector(weights, "weights", len(X))
        lightest = weights.min()
        if lightest < 0 or not weights.any():
            raise DataError("The weights must be non-negative and not all zero.")
        if lightest == 0:
            X, y, weights = X[weights > 0], y[weights > 0], weights[weights > 0]
    # The point of the range nearest to zero: it removes an offset, and no outlier can drag it.
    centre = float(min(max(y.min(), 0.0), y.max()))
    with np.errstate(over="ignore"):
        sums = y - centre if weights is None else (y - centre) * weights
        if not math.isfinite(np.abs(sums).sum() + (0 if weights is None else weights.sum())):
            raise DataError("y or its weights are too large to add up in floating point. Rescale them.")
    axes = [distinct_values(X[:, axis] * sign, weights) for axis, sign in enumerate(signs)]
    sizes = [values.size for values, _ in axes]
    rows = distinct_rows(X, y) if "auto" in limits and max(sizes) < len(y) else len(y)
    shape = grid_shape(sizes, limits, rows)
    if shape is None:
        return BoxFit(signs, centre, Scatter.fit(X, sums, weights, signs))
    may_average = average and shape != sizes and set(limits) == {"auto"}
    if may_average and affordable([min(size, 3) for size in sizes], rows):
        fine = make_grid(axes, signs, [FINE_BINS] * len(axes), exact=False)
        del axes, sums
        return BoxFit(signs, centre, ShiftedFit.fit(fine, X, y - centre, weights, rows))
    grid = make_grid(axes, signs, shape)
    cells = grid.locate(X)[0]
    cell_weights = np.bincount(cells, weights, math.prod(shape)).astype(np.float64).reshape(shape)
    cell_sums = np.bincount(cells, sums, cell_weights.size).astype(np.float64, copy=False)
    tables = None
    if surface_steps(shape) <= max(EXACT_TABLE_STEPS if None in limits else AUTO_STEPS, cell_weights.size):
        lower, upper = bound_tables(cell_weights, cell_sums[None])
        tables = lower[0], upper[0]
    return BoxFit(signs, centre, GridFit(grid, cell_weights, cell_sums.reshape(shape), tables))


def _finite(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must hold numbers: {error}") from error
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0, 0]
        raise DataError(f"{name} has a missing or infinite value in row {row}.")
    return array


def _matrix(X: ArrayLike) -> Floats:
    X = _finite(X, "X")
    if X.ndim not in (1, 2):
        raise DataError(f"X must have one row for each observation, not the shape {X.shape}.")
    return X if X.ndim == 2 else X[:, None]


def _vector(values: ArrayLike, name: str, rows: int) -> Floats:
    vector = _finite(values, name)
    if vector.shape != (rows,):
        raise DataError(f"{name} must have one value for each of the {rows} rows, not shape {vector.shape}.")
    return vector


def _each(option: Any, name: str, arguments: int) -> list[Any]:
    if isinstance(option, str | dict | set) or not np.iterable(option):
        return [option] * arguments
    options = list(option)
    if len(options) != arguments:
        raise DataError(f"{name} has {len(options)} entries, but X has {arguments} columns.")
    return options


def _sign(flag: Any) -> float:
    # -1 is truthy, and means "decreasing" in gradient boosting libraries: so numbers are refused.
    if not isinstance(flag, bool | np.bool_):
        raise DataError(f"increasing must be True or False, or one of those for each column, not {flag!r}.")
    return 1.0 if flag else -1.0


def _bins(bins: Any) -> Bins:
    if bins is None:
        return None
    if isinstance(bins, str) and bins == "auto":
        return "auto"
    if isinstance(bins, bool) or not isinstance(bins, int | np.integer) or bins < 1:
        raise DataError(f'max_bins must be "auto", None or a whole number from 1, not {bins!r}.')
    return int(bins)
