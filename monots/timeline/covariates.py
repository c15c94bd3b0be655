"""Lay covariates and exposure on a series' calendar."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError, Option, notice
from monots.limits import MAX_HORIZON
from monots.timeline.base import Timeline
from monots.timeline.columns import as_array, as_pandas, is_categorical, numbers, texts
from monots.timeline.indexes import is_row_numbers, label_text


class Column(NamedTuple):
    """Floats or text at distinct positions, from 0 on and in order."""

    positions: Ints
    values: NDArray[Any]

    def since(self, start: int) -> "Column":
        keep = self.positions >= start
        return Column(self.positions[keep], self.values[keep])

    def lists_events(self, rows: Ints) -> bool:
        """Whether this has rows only where something happens: labels or ones, at few of ``rows``."""
        marks = self.values != "" if self.values.dtype == object else self.values == 1
        if not len(marks) or not marks.all() or self.positions[-1] == len(marks) - 1:
            return False
        return 2 * int(np.isin(rows, self.positions).sum()) < len(rows)

    def with_quiet_periods(self, n: int) -> "Column":
        """A list of events, with a row of none or of 0 for each other period, to ``n`` at least."""
        length = max(n, int(self.positions[-1]) + 1)
        values = np.full(length, "" if self.values.dtype == object else 0, self.values.dtype)
        values[self.positions] = self.values
        return Column(np.arange(len(values)), values)

    def onto(self, old: NDArray[Any], n: int) -> NDArray[Any]:
        """A copy of ``old`` with these values in it, for a series of ``n`` periods."""
        is_text = self.values.dtype == object
        length = max(n, len(old), int(self.positions[-1]) + 1 if len(self.positions) else 0)
        merged = np.full(length, "" if is_text else np.nan, self.values.dtype)
        merged[: len(old)] = old
        given = slice(None) if is_text or not len(old) else ~np.isnan(self.values)
        merged[self.positions[given]] = self.values[given]
        if is_text:
            # Text has no mark for unknown, so it ends at the first future period without a row.
            covered = np.arange(length + 1) < max(n, len(old))
            covered[self.positions] = True
            return merged[: np.argmin(covered)]
        return merged


@dataclass
class Aligner:
    """Places covariates beside some rows of a series.

    ``rows`` are the positions of those rows as they were given (-1 off the calendar), which is how plain
    arrays line up, and ``index`` is their index, if they had one. Further array rows continue from ``stop``,
    or are refused if ``exact``. ``numbered`` says that the whole series came without an index.
    """

    timeline: Timeline
    rows: Ints
    stop: int
    index: pd.Index | None = None
    numbered: bool = False
    exact: bool = False
    _located: dict[int, tuple[pd.Index, Ints, Bools]] = field(default_factory=dict)

    def columns(self, data: Any, role: str, kinds: Mapping[str, bool] | None = None) -> dict[str, Column]:
        """``kinds`` says which of the series' covariates are factors; it is None at the first reading."""
        found: dict[str, Column] = {}
        for name, column in _named_columns(data, role, kinds):
            what = f"The {role} covariate {name!r}"
            if name in found:
                raise DataError(f"{what} is given twice. Give each column a name of its own.")
            if kinds is not None and name not in kinds:
                had = f"it has {', '.join(map(repr, kinds))}" if kinds else "it has none"
                raise DataError(f"{what} is not one that the model was fitted with: {had}.")
            is_factor = is_categorical(column) if kinds is None else kinds[name]
            if is_factor and role == "past":
                raise DataError(
                    f"{what} holds categories or text, which only a known covariate can. Give it in ",
                    Option("known"),
                    ", or as numbers.",
                )
            found[name] = self._column(column, what, is_factor, kinds is None and role == "known")
        return found

    def exposure(self, data: Any) -> Column:
        columns = [column for _, column in _named_columns(data, "exposure", None)]
        if len(columns) != 1:
            raise DataError(f"The exposure has {len(columns)} columns. Give one Series, or one number.")
        column = self._column(columns[0], "The exposure", False, False)
        if (negative := column.values < 0).any():
            row = int(np.argmax(negative))
            raise DataError(
                f"The exposure is {column.values[row]:g} at {self.timeline.name_of(column.positions[row])}, "
                "and cannot be negative."
            )
        return column

    def _column(self, column: Any, what: str, is_factor: bool, may_be_factor: bool) -> Column:
        positions, keep = self._positions(column, what)
        if not keep.all():
            column, positions = column[keep], positions[keep]
        hint = ' If the column holds categories, give it .astype("category").' if may_be_factor else ""

        def where(row: int) -> str:
            return self.timeline.name_of(int(positions[row]))

        values = texts(column) if is_factor else numbers(column, what, where, hint)
        if (positions[1:] > positions[:-1]).all():
            return Column(positions, values)
        distinct, merged, conflict = merge_repeats(positions, values)
        if conflict is not None:
            raise DataError(f"{what} has different values for {where(conflict)}. Give it one row a period.")
        return Column(distinct, merged)

    def _positions(self, column: Any, what: str) -> tuple[Ints, Bools]:
        """Each row's position, and whether it is one that a forecast could use."""
        index = column.index if isinstance(column, pd.Series) else None
        if index is not None and self.index is not None and index.is_(self.index):
            return self.rows, self.rows >= 0
        if index is None or self._is_positional(index):
            extra = len(column) - len(self.rows)
            if extra < 0 or (extra and self.exact):
                raise DataError(
                    f"{what} has {len(column):,} rows for {len(self.rows):,} periods, and no dates to place "
                    "them by. Give one for each, or index it like the series."
                )
            positions = np.append(self.rows, self.stop + np.arange(extra))
            return positions, positions >= 0
        if id(index) not in self._located:
            self._located[id(index)] = (index, *self._locate(index, what))
        return self._located[id(index)][1:]

    def _is_positional(self, index: pd.Index) -> bool:
        if self.numbered or not is_row_numbers(index):
            return self.numbered
        return self.timeline.step_seconds is not None or (self.index is None and len(index) == len(self.rows))

    def _locate(self, index: pd.Index, what: str) -> tuple[Ints, Bools]:
        try:
            positions, on, closed = self.timeline.locate(index)
        except DataError as error:
            raise DataError(f"{what} cannot be matched to the series. ", error) from None
        in_reach = (positions >= 0) & (positions < self.stop + MAX_HORIZON)
        between = in_reach & ~on & ~closed
        if len(index) and not on.any():
            raise DataError(
                f"{what} shares no date with the series: it has {label_text(index, 0)}, and the series is "
                f"{self.timeline.description} from {self.timeline.name_of(0)}. Index both alike."
            )
        if between.any():
            notice(
                f"{what} has {between.sum():,} rows between the series' periods, first "
                f"{label_text(index, int(np.argmax(between)))}. They are not used; to use them, sum or "
                "average them to the series' periods first."
            )
        return positions, on & in_reach


def merge_repeats(positions: Ints, values: NDArray[Any]) -> tuple[Ints, NDArray[Any], int | None]:
    """The distinct positions, one value for each, and a row that disagrees with it if there is one."""
    distinct, first, inverse = np.unique(positions, return_index=True, return_inverse=True)
    merged = values[first]
    differs = (merged[inverse] != values) & ~(pd.isna(values) & pd.isna(merged[inverse]))
    return distinct, merged, int(np.argmax(differs)) if differs.any() else None


def constant_exposure(data: Any) -> float | None:
    """The exposure, if it is one number."""
    if not isinstance(data, Real):
        return None
    if not 0 < float(data) < np.inf:
        raise DataError(f"A constant exposure must be a finite number above 0, not {data}.")
    return float(data)


def _named_columns(data: Any, role: str, kinds: Mapping[str, bool] | None) -> Iterator[tuple[str, Any]]:
    if (data := as_pandas(data)) is None:
        return
    if isinstance(data, str):
        raise DataError(f"{role}={data!r:.60} names columns, which needs a long table. Give the values.")
    if isinstance(data, pd.DataFrame | Mapping):
        for name, column in data.items():
            yield str(name), column if isinstance(column, pd.Series) else _flat(column, f"{role}[{name!r}]")
        return
    if isinstance(data, pd.Series) and data.name is not None:
        yield str(data.name), data
        return
    if isinstance(data, pd.Series | pd.Categorical):
        columns = [data]
    else:
        array = as_array(data, f"{role}=")
        columns = [array] if array.ndim == 1 else list(array.T)
    names = [role] if len(columns) == 1 else [f"{role}{number}" for number in range(len(columns))]
    if kinds and len(kinds) == len(columns) == 1:
        names = list(kinds)
    elif kinds and set(names) != set(kinds):
        raise DataError(f"Give {role}= as a DataFrame with the columns {', '.join(map(repr, kinds))}.")
    yield from zip(names, columns, strict=True)


def _flat(column: Any, what: str) -> Any:
    array = column if isinstance(column, pd.Categorical) else as_array(column, what)
    if array.ndim != 1:
        raise DataError(f"Give {what} as one column.")
    return array


def weigh(y: Floats, exposure: Floats, start: int, timeline: Timeline, absent_is_zero: bool) -> None:
    """From ``start`` on, make ``y`` unknown where it has no exposure, in place."""
    values, sizes = y[start:], exposure[start : len(y)]
    observed = ~np.isnan(values)
    if (impossible := (sizes == 0) & observed & (values != 0)).any():
        row = int(np.argmax(impossible))
        raise DataError(
            f"The exposure is 0 at {timeline.name_of(start + row)}, where the series is {values[row]:g}. "
            "Correct one of them, or make the value NaN."
        )
    if (lacking := observed & np.isnan(sizes)).any():
        what = (
            f"The exposure has no value for {lacking.sum():,} of the observed periods, "
            f"first {timeline.name_of(start + int(np.argmax(lacking)))}"
        )
        if 2 * lacking.sum() > observed.sum() or absent_is_zero:
            raise DataError(f"{what}. Give it for every period.")
        notice(f"{what}. Those periods are read as unknown.")
    values[lacking | (sizes == 0)] = np.nan
