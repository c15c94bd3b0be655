"""A column of a file or a frame, as it is seen when its role is decided."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Floats, Ints

_SAMPLE = 60
PADDING = " \t\r\n\0\xa0\u202f\u3000\u200b\ufeff"


class CellType(StrEnum):
    EMPTY = "empty"
    NUMBER = "number"
    DATE = "date"
    CLOCK = "clock"
    TEXT = "text"


def cell_text(cell: Any, decimal: str | None = None) -> str:
    """A spreadsheet's or DataFrame's cell as text that can be read in only one way."""
    if isinstance(cell, str):
        return cell.strip(PADDING)
    if isinstance(cell, bool | np.bool_):
        return str(int(cell))
    if cell is None or cell is pd.NA or cell is pd.NaT or (isinstance(cell, float) and cell != cell):
        return ""
    if isinstance(cell, float | np.floating):
        text = str(cell).removesuffix(".0")
        could_be_thousands = text[-4:-3] == "." and text[-3:].isdecimal()
        return (text + "0" * could_be_thousands).replace(".", decimal or ".")
    return str(cell)


@dataclass(frozen=True, eq=False)
class Field:
    """One column. ``cells`` is text, or an index of numbers or times that need no parsing."""

    name: str
    cells: NDArray[np.object_] | pd.Categorical | pd.Index

    @property
    def typed(self) -> pd.Index | None:
        return self.cells if isinstance(self.cells, pd.Index) else None

    @cached_property
    def distinct(self) -> tuple[Ints, list[str]]:
        """Each row's place in a list of the distinct texts, and that list, without padding."""
        if self.typed is not None:
            codes, found = self.typed.factorize(use_na_sentinel=False)
            return codes, [cell_text(cell) for cell in found]
        if isinstance(self.cells, pd.Categorical):
            codes, used = pd.factorize(self.cells.codes)
            found = self.cells.categories[used].tolist()
        else:
            codes, found = pd.factorize(self.cells)
        return codes, [text.strip(PADDING) for text in found]

    @cached_property
    def sample(self) -> list[str]:
        """A few cells that are not missing, from all along the column."""
        step = len(self.cells) // _SAMPLE + 1
        # An odd step does not keep landing on the same series of an interleaved table.
        texts = self._present(cell_text(cell) for cell in self.cells[:: step | 1])
        return texts if len(texts) > 5 or step == 1 else self._present(self.distinct[1])[:_SAMPLE]

    @cached_property
    def kind(self) -> CellType:
        """What most of the cells hold."""
        if self.typed is not None:
            kind = CellType.DATE if self.typed.dtype.kind == "M" else CellType.NUMBER
            return CellType.EMPTY if self.typed.hasnans and self.typed.isna().all() else kind
        if not self.sample:
            return CellType.EMPTY
        return CellType.NUMBER if np.isfinite(plain_numbers(self.sample)).mean() > 0.5 else CellType.TEXT

    def numbers(self) -> Floats:
        """NaN where a cell is more than digits and a decimal mark."""
        if self.typed is not None:
            return np.asarray(self.typed, dtype=float)
        codes, texts = self.distinct
        return plain_numbers(texts)[codes]

    def text(self, row: int) -> str:
        return cell_text(self.cells[row])

    def _present(self, texts: Iterable[str]) -> list[str]:
        return list(filter(None, texts))


AnyField = TypeVar("AnyField", bound=Field)


def plain_numbers(texts: list[str]) -> Floats:
    return np.asarray(pd.to_numeric([text.replace(",", ".") for text in texts], errors="coerce"), float)


def cells_of(values: pd.Series | pd.Index, decimal: str | None = None) -> Any:
    """A column of a DataFrame as the cells of a :class:`Field`."""
    dtype = values.dtype
    if isinstance(dtype, pd.PeriodDtype):
        return pd.PeriodIndex(values).to_timestamp()
    if dtype.kind == "M":
        zone = getattr(getattr(dtype, "pyarrow_dtype", None), "tz", None)
        return pd.DatetimeIndex(values.astype(pd.DatetimeTZDtype("us", zone)) if zone else values)
    if dtype.kind in "iu" and not values.hasnans:
        return pd.Index(values.to_numpy(np.int64))
    if dtype.kind in "iufb":
        return pd.Index(values.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, found = values.factorize()
    except (TypeError, NotImplementedError):  # lists and the like, which no reading will use
        codes, found = values.astype(str).factorize()
    texts = [*(cell_text(cell, decimal) for cell in found), ""]
    return np.array(texts, dtype=object)[codes]


def counts_up(column: Field) -> bool:
    """Whether the first cells are whole numbers that mostly move by one."""
    texts = [column.text(row) for row in range(min(len(column.cells), 500))]
    values: Floats = np.array(list(dict.fromkeys(text for text in texts if text.isdecimal())), dtype=float)
    is_monotone = len(set(np.sign(np.diff(values)))) == 1
    return is_monotone and bool(np.mean(np.diff(np.sort(values)) == 1) > 0.7)


def listed(columns: Sequence[Field], most: int = 8) -> str:
    """Column names for a message."""
    more = f" and {len(columns) - most} more" if len(columns) > most else ""
    return ", ".join(repr(column.name) for column in columns[:most]) + more
