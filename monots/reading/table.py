"""Named columns of cells, whatever kind of file they came from."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from monots.arrays import Bools, Ints
from monots.errors import DataError, Option
from monots.reading.cell_types import SHAPE, cell_type, cell_type_of_shape, is_missing
from monots.reading.options import Options
from monots.reading.timestamps import parse_timestamps
from monots.timeline.fields import CellType, Field, listed
from monots.timeline.partial import PARTIAL_COLUMN
from monots.timeline.words import plain


@dataclass(frozen=True, eq=False)
class CellColumn(Field):
    """A column whose text may be written in any of the ways that files have."""

    options: Options

    @cached_property
    def kind(self) -> CellType:
        """What most of the cells hold."""
        if self.typed is not None:
            return super().kind
        found = {text: cell_type(text, self.options) for text in self.sample}
        typed = [i for i, text in enumerate(self.sample) if found[text] is not CellType.TEXT]
        # Footnotes can outnumber the rows above them.
        has_footnotes = typed[:2] == [0, 1] and any(
            text.count(" ") > 2 for text in self.sample[typed[-1] + 1 :]
        )
        kinds = Counter(found[text] for text in self.sample[: typed[-1] + 1 if has_footnotes else None])
        # Counts stay counts where most are a mark such as <5.
        varieties = Counter(found.values())
        if varieties[CellType.NUMBER] > 2 * varieties[CellType.TEXT] > 0:
            return CellType.NUMBER
        return max(kinds, key=lambda kind: (kinds[kind], kind is not CellType.TEXT), default=CellType.EMPTY)

    @cached_property
    def stamps(self) -> pd.DatetimeIndex | None:
        """The column parsed in one call (NaT where that fails), if its format is given or plain ISO."""
        return (
            parse_timestamps(self.cells, self.sample, self.options.date_format)
            if isinstance(self.cells, np.ndarray)
            else None
        )

    def holds(self, kind: CellType) -> Bools:
        """Which rows hold a cell of this kind."""
        return self._holds_own_kind if kind is self.kind else self._holds(kind)

    @cached_property
    def _holds_own_kind(self) -> Bools:
        return self._holds(self.kind)

    def _holds(self, kind: CellType) -> Bools:
        if self.typed is not None:
            return np.asarray(self.typed.notna()) if self.typed.hasnans else np.ones(len(self.cells), bool)
        if kind is CellType.DATE and self.stamps is not None:
            found = np.asarray(self.stamps.notna())
            found[~found] = CellColumn(self.name, self.cells[~found], self.options)._has_type(kind)
            return found
        return self._has_type(kind)

    def take(self, rows: Ints) -> "CellColumn":
        """Some of the rows, keeping the parsing that has been done."""
        column = replace(self, cells=self.cells[rows])
        if self.__dict__.get("stamps") is not None:
            column.__dict__["stamps"] = self.__dict__["stamps"][rows]
        return column

    def _has_type(self, kind: CellType) -> Bools:
        codes, texts = self.distinct
        return np.array([cell_type_of_shape(text.translate(SHAPE)) is kind for text in texts], bool)[codes]

    def _present(self, texts: Iterable[str]) -> list[str]:
        return [text for text in texts if not is_missing(text, self.options)]


@dataclass(frozen=True, eq=False)
class CellTable:
    """The columns under a header.

    ``rows`` holds each row's number as its owner sees it, ``decimal`` the decimal mark that the kind of
    file implies, if any, and ``notes`` what the description should say about where the table was found.
    """

    columns: tuple[CellColumn, ...]
    rows: Ints
    options: Options
    decimal: str | None = None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, name: str) -> CellColumn:
        return next(column for column in self.columns if column.name == name)

    def of_kind(self, kind: CellType) -> list[CellColumn]:
        return [column for column in self.columns if column.kind is kind]

    def named(self, option: str) -> list[CellColumn]:
        """The columns that an option such as ``value=`` names."""
        return [self._find(name, option) for name in getattr(self.options, option)]

    @property
    def partial_marks(self) -> list[CellColumn]:
        """The column in which monots marks partial periods, if there is one."""
        return [column for column in self.columns if column.name.lower() == PARTIAL_COLUMN]

    def take(self, rows: Ints) -> "CellTable":
        return replace(self, columns=tuple(c.take(rows) for c in self.columns), rows=self.rows[rows])

    def refusal(
        self, column: CellColumn, row: int, fault: str, beside: Sequence[CellColumn] = ()
    ) -> DataError:
        """An error about one cell, to raise; ``beside`` holds the columns that say when the row is."""
        when = f" ({' '.join(other.text(row) for other in beside)})" if beside else ""
        cell = repr(column.text(row)[:80]) if column.text(row) else "the empty cell"
        return DataError(f"Row {self.rows[row]}{when}, column {column.name!r}: {cell} ", fault)

    def _find(self, name: str, option: str) -> CellColumn:
        for spell in (str, plain):
            found = [column for column in self.columns if spell(column.name) == spell(name)]
            if len(found) == 1:
                return found[0]
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return self.columns[int(name) - 1]
        raise DataError(
            Option(option, name), f" names no single column. The columns are {listed(self.columns, 20)}."
        )


def distinct_names(names: Sequence[str]) -> list[str]:
    """Header cells as column names: a blank or repeated one is told apart by its position."""
    names = [unicodedata.normalize("NFC", " ".join(name.split())) for name in names]
    counts = Counter(names)
    return [
        f"column {i}" if not name else f"{name} (column {i})" if counts[name] > 1 else name
        for i, name in enumerate(names, 1)
    ]
