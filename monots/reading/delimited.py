"""Cut delimited text into columns."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice, pairwise

import numpy as np
import pandas as pd

from monots.errors import DataError
from monots.reading import limits
from monots.reading.header import HEAD_ROWS, find_header
from monots.reading.options import Options
from monots.reading.spelling import NUMBER, TYPED, Kind, kind_of, normal
from monots.reading.table import PADDING, Column, Table

_HEAD_CHARACTERS = 200_000
_NO_SEPARATOR = "\x1f"
# In order of preference: a comma may well be a decimal mark, and a space part of a date.
_SEPARATORS = ("\t", ";", "|", ",", _NO_SEPARATOR, " ")
_TIGHT = re.compile(r"[\t;|]|,[^ ]")


class Delimited:
    """Text whose separator and header are known, and whose body can be read in whole or in part."""

    def __init__(self, text: str, options: Options) -> None:
        text = text.replace("\0", "").replace("\ufeff", "")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self.options = options
        lines = [f"{line}\n" for line in _head(text).split("\n")[:HEAD_ROWS]]
        self.separator = _separator(lines, options)
        records, lines_read = _records(lines, self.separator)
        self.names, self.start = find_header(records, options)
        self._body = text[sum(map(len, lines[: [0, *lines_read][self.start]])) :].rstrip("\n").encode()
        self._lines = self._body.count(b"\n") + 1

    @property
    def size(self) -> int:
        return len(self._body)

    def table(self, only: Options | None = None, rows: int | None = None) -> Table:
        """The first ``rows`` rows, by default all, with every column or only those that some options name."""
        options, width = only or self.options, len(self.names)
        keep = {*only.time, *only.value, *only.id, *only.covariates} if only else set(self.names)
        positions = [i for i, name in enumerate(self.names) if name in keep]
        # One column more than the header has shows the rows that are too long.
        frame = self._read([*positions, width], rows)
        if rows is None and len(frame) < self._lines:
            self._require_paired_quotes()
        columns = tuple(Column(self.names[i], frame[i].to_numpy(), options) for i in positions)
        numbers = np.arange(len(frame)) + self.start + 1
        table = Table(columns, numbers, options, "." if self.separator in ", " else None)
        for row in np.flatnonzero(frame[width].to_numpy() != ""):
            self._require_no_spill(table, row, frame[width].iat[row].strip(PADDING))
        return table

    def _read(self, positions: list[int], rows: int | None) -> pd.DataFrame:
        width = len(self.names) + 1
        cells = (rows or self._lines) * len(positions)
        limits.require_within(cells, limits.MAX_CELLS, "The file has {} cells", "Split it.")
        header = self.separator.join(map(str, range(width))).encode() + b"\n"
        try:
            return pd.read_csv(
                io.BytesIO(header + self._body),
                sep=r"\s+" if self.separator == " " else self.separator,
                header=0,
                names=range(width),
                usecols=positions,
                index_col=False,
                nrows=rows,
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            found = re.search(r"inside string starting at row (\d+)", str(error))
            if found:
                raise DataError(
                    f"Row {int(found[1]) + self.start} opens a quote and never closes it."
                ) from None
            raise DataError(f"The file cannot be read as a table: {error}") from None

    def _require_paired_quotes(self) -> None:
        """Two stray quotes, such as ditto marks, would turn the rows between them into one cell."""
        mark = self.separator.encode()
        for cell in re.finditer(rb'(?:^|[\n%s]) *+"((?:[^"]++|"")*+)"' % re.escape(mark), self._body):
            for line in cell[1].split(b"\n")[1:]:
                cells = line.decode().split(self.separator)
                if len(cells) >= len(self.names) and any(
                    kind_of(c, self.options) is Kind.DATE for c in cells
                ):
                    row = self.start + 1 + self._body.count(b"\n", 0, cell.start(1))
                    raise DataError(
                        f"Row {row} opens a quote that takes in the rows after it. Close or remove it."
                    )

    def _require_no_spill(self, table: Table, row: int, extra: str) -> None:
        cells = [column.text(row) for column in table.columns]
        is_data = any(kind_of(cell, self.options) in TYPED for cell in cells) and not cells[0].startswith("#")
        if extra and is_data:
            raise DataError(
                f"Row {table.rows[row]} has more cells than the {len(self.names)} columns of the header: "
                f"{extra[:80]!r} is left over. Put quotes around any cell that contains the separator."
            )


def _head(text: str) -> str:
    """The first whole lines: at least ten, however wide."""
    end = _HEAD_CHARACTERS
    while end < len(text) and text.count("\n", 0, end) < 10:
        end *= 2
    return text if end >= len(text) else text[: text.rfind("\n", 0, end)]


def _records(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The cells of each row, and the number of lines read once it ends."""
    if separator == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        pairs = [(cells, reader.line_num) for cells in reader]
    except csv.Error:
        raise DataError(
            f"Line {reader.line_num} holds a cell of over {csv.field_size_limit():,} characters. "
            "Look for a quote that is never closed."
        ) from None
    return [cells for cells, _ in pairs], [number for _, number in pairs]


def _separator(lines: list[str], options: Options) -> str:
    """The separator that leaves most of the text in cells that are numbers or dates."""
    if declared := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE):
        lines[0] = " " * len(lines[0])
        if declared[1] in _SEPARATORS:
            return declared[1]
    used = [line for line in lines if line.strip() and not line.startswith("# ")]
    sample = [line[:2000] for line in used[len(used) > 1 :: len(used) // 16 + 1]]
    present = [mark for mark in _SEPARATORS if mark == _NO_SEPARATOR or any(mark in line for line in sample)]

    def share(separator: str) -> float:
        rows = [_records([line], separator)[0][0] for line in sample]
        if separator != _NO_SEPARATOR and 2 * sum(len(cells) > 1 for cells in rows) < len(rows):
            return -1
        cells = [cell.strip(PADDING) for row in rows for cell in row]
        if separator == _NO_SEPARATOR and any(
            kind_of(c, options) is Kind.DATE and _TIGHT.search(c) for c in cells
        ):
            return 0  # 2024,Jan,5 is three cells
        return sum(len(cell) for cell in cells if kind_of(cell, options) in TYPED) / max(
            sum(map(len, cells)), 1
        )

    shares = {mark: share(mark) for mark in present}
    # Spaces are a last resort, since they also cut numbers out of names and notes.
    if any(shares.get(mark, 0) > 0 for mark in _SEPARATORS[:-1]):
        shares.pop(" ", None)
    best = max(shares, key=shares.__getitem__)
    return _NO_SEPARATOR if best == "," and _is_one_column(used) else best


def _is_one_column(lines: list[str]) -> bool:
    """Whether the commas lie inside the numbers of a single column."""
    header, *body = (line.strip() for line in islice(lines, 50))
    if "," in header or not all(NUMBER.fullmatch(normal(line)) for line in body):
        return False
    firsts = [int(first) for line in body if (first := line.partition(",")[0]).isdecimal()]
    return {b - a for a, b in pairwise(firsts)} != {1}
