"""Cut delimited text into columns."""

import io
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from monots import limits
from monots.errors import DataError
from monots.reading.cell_types import TYPED, cell_type
from monots.reading.header import HEAD_ROWS, find_header
from monots.reading.options import Options
from monots.reading.separator import find_separator, split_records
from monots.reading.several_tables import several_tables
from monots.reading.table import CellColumn, CellTable
from monots.timeline.fields import PADDING, CellType

_HEAD_CHARACTERS = 200_000
_CHUNK_CELLS = 600_000


class _Stream(io.TextIOBase):
    """A header line and then a span of text, which is not copied whole."""

    def __init__(self, header: str, text: str, begin: int, end: int) -> None:
        self._header, self._text, self._at, self._end = header, text, begin, end

    def read(self, size: int | None = -1, /) -> str:
        stop = self._end if size is None or size < 0 else min(self._at + size, self._end)
        part = self._header + self._text[self._at : stop]
        self._header, self._at = "", stop
        return part if part.isascii() else part.encode(errors="replace").decode()


class DelimitedText:
    """Text whose separator and header are known, and whose body can be read in whole or in part."""

    def __init__(self, text: str, options: Options) -> None:
        text = text.replace("\0", "") if "\0" in text else text
        text = text.replace("\ufeff", "")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.options = options
        lines = [f"{line}\n" for line in _head(text).split("\n", HEAD_ROWS)[:HEAD_ROWS]]
        # Excel's way to state the separator is a first line such as sep=;
        stated = re.match(r'"?sep=([\t;|,])', lines[0], re.IGNORECASE)
        self.separator = stated[1] if stated else find_separator(lines, options)
        records, lines_read = split_records(["\n", *lines[1:]] if stated else lines, self.separator)
        self.names, self.start = find_header(records, options)
        self._text = text
        self._begin = sum(map(len, lines[: [0, *lines_read][self.start]]))
        self._end = len(text)
        while (last := text[max(self._end - 4096, self._begin) : self._end]).endswith("\n"):
            self._end -= len(last) - len(last.rstrip("\n"))
        self._is_padded = any(f"{self.separator} " in line for line in lines[self.start :])

    @property
    def size(self) -> int:
        return self._end - self._begin

    def head(self, rows: int) -> CellTable:
        """The first rows as text, or fewer if they are very long."""
        types = dict.fromkeys(self.names, object)
        return self._table(types, [next(self._chunks(types, rows=rows))])

    def table(self, types: Mapping[str, Any] | None = None, decimal: str = ".") -> CellTable:
        """Every column as text, or those in ``types``: object, "category", "datetime" or float."""
        types = types or dict.fromkeys(self.names, object)
        # A few columns can be checked chunk by chunk, which spares a long log the count.
        if len(types) > 4:
            _require_few_cells(self._count_lines(self._end), types)
        pieces = []
        for piece in self._chunks(types, decimal):
            pieces.append(piece)
            _require_few_cells(sum(map(len, pieces)), types)
        if '"' in self._text and sum(map(len, pieces)) < self._count_lines(self._end):
            self._require_paired_quotes()
        return self._table(types, pieces)

    def _count_lines(self, end: int) -> int:
        return self._text.count("\n", self._begin, end) + 1

    def _table(self, types: Mapping[str, Any], pieces: list[pd.DataFrame]) -> CellTable:
        columns = tuple(
            CellColumn(name, _joined([piece[f"c{i}"] for piece in pieces], types[name]), self.options)
            for i, name in enumerate(self.names)
            if name in types
        )
        numbers = np.arange(self.start + 1, self.start + 1 + sum(map(len, pieces)))
        table = CellTable(columns, numbers, self.options, "." if self.separator in ", " else None)
        spill = _joined([piece.iloc[:, -1] for piece in pieces], _spill_type(types))
        for row in np.flatnonzero(spill != "").tolist():
            self._require_no_spill(table, row, spill[row].strip(PADDING), row > 0 and spill[row - 1] != "")
        return table

    def _chunks(
        self, types: Mapping[str, Any], decimal: str = ".", rows: int = _CHUNK_CELLS
    ) -> Iterator[pd.DataFrame]:
        # One column more than the header has shows the rows that are too long.
        header = self.separator.join(f"c{i}" for i in range(len(self.names) + 1)) + "\n"
        # Columns go by name, since pandas counts positions among the chosen columns in some options only.
        wanted = {f"c{i}": types[name] for i, name in enumerate(self.names) if name in types}
        wanted[f"c{len(self.names)}"] = _spill_type(types)
        floats = {label: ["", "NA", "NaN"] for label, kind in wanted.items() if kind is float}
        try:
            yield from pd.read_csv(
                _Stream(header, self._text, self._begin, self._end),
                sep=r"\s+" if self.separator == " " else self.separator,
                usecols=list(wanted),
                index_col=False,
                chunksize=min(rows, _CHUNK_CELLS // len(self.names) + 1),
                dtype={label: kind for label, kind in wanted.items() if kind != "datetime"},
                parse_dates=[label for label, kind in wanted.items() if kind == "datetime"] or False,
                decimal=decimal,
                na_filter=bool(floats),
                na_values=floats or None,
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=self._is_padded,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            if found := re.search(r"inside string starting at row (\d+)", str(error)):
                row = int(found[1]) + self.start
                raise DataError(f"Row {row} opens a quote and never closes it.") from None
            raise DataError(f"The file cannot be read as a table: {error}") from None

    def _require_paired_quotes(self) -> None:
        """Two stray quotes, such as ditto marks, would turn the rows between them into one cell."""
        quoted = re.compile(rf'[\n{re.escape(self.separator)}] *+"((?:[^"]++|"")*+)"')
        for cell in quoted.finditer(self._text, max(self._begin - 1, 0)):
            for line in cell[1].split("\n")[1:]:
                kinds = [cell_type(text, self.options) for text in line.split(self.separator)]
                if len(kinds) >= len(self.names) and CellType.DATE in kinds:
                    row = self.start + self._count_lines(cell.start(1))
                    raise DataError(
                        f"Row {row} opens a quote that takes in the rows after it. Close or remove it."
                    )

    def _require_no_spill(self, table: CellTable, row: int, extra: str, is_under_labels: bool) -> None:
        cells = [column.text(row) for column in table.columns]
        is_data = any(cell_type(cell, self.options) in TYPED for cell in cells) and not cells[0].startswith(
            "#"
        )
        if extra and is_data and is_under_labels:
            raise several_tables(f"row {table.rows[row - 1]} starts another, with more columns")
        if extra and is_data:
            raise DataError(
                f"Row {table.rows[row]} has more cells than the {len(self.names)} columns of the header: "
                f"{extra[:80]!r} is left over. Put quotes around any cell that contains the separator."
            )


def _require_few_cells(rows: int, types: Mapping[str, Any]) -> None:
    limits.require_within(rows * len(types), limits.MAX_CELLS, "The file has {} cells", "Split it.")


def _spill_type(types: Mapping[str, Any]) -> Any:
    """Categories pay only in large files, which are the ones with other types than text."""
    return object if set(types.values()) == {object} else "category"


def _joined(pieces: list[pd.Series], kind: Any) -> Any:
    """One column's cells. TypeError if they did not come out as the kind asked for."""
    if kind is object:
        return np.concatenate([piece.to_numpy() for piece in pieces])
    if kind == "category":
        # pandas 3.1 turns categories that all look like numbers into numbers, and 06 into 6.
        if any(piece.cat.categories.dtype.kind != "O" for piece in pieces):
            raise TypeError("The cells did not stay text.")
        return union_categoricals(pieces)
    cells = pd.Index(pd.concat(pieces, ignore_index=True))
    if cells.dtype.kind not in "Mf":
        raise TypeError("The times are in more than one form.")
    return cells


def _head(text: str) -> str:
    """The first whole lines: at least ten, however wide."""
    end = _HEAD_CHARACTERS
    while end < len(text) and text.count("\n", 0, end) < 10:
        end *= 2
    return text if end >= len(text) else text[: text.rfind("\n", 0, end)]
