"""The two columns of a test of monotonicity, as users hand them over."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Floats, Ints
from monots.errors import DataError

FEWEST_ROWS = 6


@dataclass(frozen=True, eq=False)
class Pair:
    """Complete rows in time order. ``places`` is ``x`` as numbers of moderate size."""

    x: pd.Index
    places: Floats
    y: Floats
    x_name: str
    y_name: str
    order: Ints | slice  # of the rows as they were given

    def spans(self, bins: Ints) -> tuple[pd.Index, pd.Index]:
        """The first and the last x in each bin."""
        order, counts = self.places.argsort(), np.bincount(bins)
        return self.x[order[counts.cumsum() - counts]], self.x[order[counts.cumsum() - 1]]


def read_pair(x: Any, y: Any) -> Pair:
    """Check both columns, and pair them by position."""
    xs, ys = _column(x, "x"), _column(y, "y")
    if len(xs) != len(ys):
        raise DataError(f"x has {len(xs):,} values, but y has {len(ys):,}.")
    if len(xs) < FEWEST_ROWS:
        raise DataError(f"A test of monotonicity needs at least {FEWEST_ROWS} rows, not {len(xs)}.")
    values = _numbers(ys, "y")
    order: Ints | slice = slice(None)
    if xs.inferred_type in ("date", "datetime"):
        xs = pd.DatetimeIndex(
            pd.to_datetime(xs, utc=getattr(xs[0], "tzinfo", None) is not None), name=xs.name
        )
    if isinstance(xs, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex):
        if not isinstance(xs, pd.TimedeltaIndex):
            order = xs.asi8.argsort(kind="stable")  # dates say what the time order is
            xs, values = xs[order], values[order]
        places = (xs.asi8 - xs.asi8.min()).astype(np.float64)
    else:
        places = _numbers(xs, "x")
        xs = pd.Index(places.astype(np.int64) if xs.dtype.kind in "iub" else places, name=xs.name)
    if not np.ptp(places):
        raise DataError(f"x is {xs[0]} in every row, so there is nothing to test.")
    # A power of two rescales without rounding, so no two values become tied.
    places = np.ldexp(places, -np.frexp(np.ptp(places))[1])
    names = [column.name if isinstance(column.name, str) else name for column, name in ((xs, "x"), (ys, "y"))]
    x_name, y_name = names
    # A lag keeps y's name.
    return Pair(xs, places, values, "x" if x_name == y_name else x_name, y_name, order)


def fitted_basis(removed: Any, pair: Pair) -> Floats:
    """Orthonormal columns that span the centred regressors."""
    n = len(pair.y)
    if removed is None:
        return np.zeros((n, 0))
    columns = np.asarray(removed, np.float64)
    if columns.ndim != 2 or len(columns) != n or not np.isfinite(columns).all():
        raise DataError(
            f"removed must be a table of finite numbers with {n:,} rows, one for each value of y."
        )
    vectors, sizes, _ = np.linalg.svd((columns - columns.mean(axis=0))[pair.order], full_matrices=False)
    basis = vectors[:, sizes > 1e-8 * sizes.max(initial=0)]
    if 2 * basis.shape[1] > n:
        raise DataError(
            f"{basis.shape[1]} regressors were fitted to {n} rows, which leaves too little to test."
        )
    return basis


def _column(values: Any, name: str) -> pd.Index:
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    if not isinstance(values, pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        try:
            values = np.asarray(values)
        except ValueError as error:
            raise DataError(f"{name} must be one column of values: {error}") from error
        values = values[:, 0] if values.shape[1:] == (1,) else values
        if values.ndim != 1:
            raise DataError(f"{name} must be one column of values, not of shape {values.shape}.")
        values = values.astype(np.float64) if values.dtype.kind == "f" else values
    column = pd.Index(values)
    if isinstance(column, pd.MultiIndex):
        raise DataError(f"{name} must be one column of values, not an index of {column.nlevels} levels.")
    if isinstance(column, pd.CategoricalIndex) and not column.hasnans:
        column = column.astype(column.categories.dtype)
    missing = np.flatnonzero(column.isna())
    if len(missing):
        raise DataError(
            f"{name} is missing (NaN) in {len(missing):,} of {len(column):,} rows, first at position "
            f"{missing[0]}. Drop those rows from both x and y."
        )
    return column


def _numbers(column: pd.Index, name: str) -> Floats:
    kinds = ("integer", "floating", "mixed-integer-float", "boolean", "decimal")
    if column.inferred_type not in kinds:
        wanted = "numbers or dates (see pandas.to_datetime)" if name == "x" else "numbers"
        raise DataError(
            f"{name} must hold {wanted}, not {column.inferred_type} values such as {column[0]!r}."
        )
    numbers = np.array(column, dtype=np.float64)
    if not np.isfinite(numbers).all():
        raise DataError(f"{name} is infinite at position {np.isfinite(numbers).argmin()}.")
    return numbers
