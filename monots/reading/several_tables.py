"""Refuse a file that holds several tables, one under another or side by side."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError
from monots.reading.cell_types import TYPED, cell_type
from monots.reading.table import CellColumn, CellTable
from monots.timeline.fields import CellType
from monots.timeline.words import names_time, plain

# So few rows under the data are a summary or notes.
FOOTER_ROWS = 8


def several_tables(where: str) -> DataError:
    return DataError(f"The file holds more than one table: {where}. Save each in a file or sheet of its own.")


def one_table(table: CellTable) -> CellTable:
    """The table, once it is clear that it is only one."""
    _require_one_header(table)
    return _with_shared_dates(table)


def _require_one_header(table: CellTable) -> None:
    dates = table.of_kind(CellType.DATE)
    typed = dates[:1] or table.of_kind(CellType.NUMBER)[:1]
    if not typed or len(table.columns) < 2 or (is_data := typed[0].holds(typed[0].kind)).all():
        return
    first = int(is_data.argmax())
    # A header lies just above a row of data, of this table or of another.
    rows = np.flatnonzero(~is_data[:-1])
    rows = rows[rows > first]
    has_label = np.zeros(len(rows), bool)
    for column in (*typed, *table.of_kind(CellType.NUMBER)[:1]):
        codes, texts = column.take(rows).distinct
        has_label |= np.array([cell_type(text, table.options) is CellType.TEXT for text in texts], bool)[
            codes
        ]
    names, repeats = [plain(column.name) for column in table.columns], []
    for row in rows[has_label].tolist():
        before, cells, after = ([column.text(i) for column in table.columns] for i in (row - 1, row, row + 1))
        if _has_data(cells, table) or sum(map(bool, cells)) < 2 or not _has_data(after, table):
            continue
        if any(_is_part_of(line, names) for line in (cells, before) if sum(map(bool, line)) > 1):
            repeats.append(row)
            continue
        is_dated = {CellType.DATE, CellType.NUMBER} <= {cell_type(cell, table.options) for cell in after}
        is_footer = len(table) - row <= FOOTER_ROWS and not is_dated
        # Where the dates go on under it, a row that names no time is a note.
        goes_on = dates and is_data[row + 1]
        stands_apart = any(map(names_time, cells)) or (sum(map(bool, before)) < 2 and not goes_on)
        if stands_apart and not is_footer and not cells[0].startswith("#"):
            raise several_tables(
                f"row {table.rows[row]} starts another, headed {', '.join(filter(None, cells))!r}"
            )
    if repeats and dates and not (table.options.freq or table.options.aggregate):
        _require_continuation(table, np.flatnonzero(is_data), repeats[0])


def _has_data(cells: Sequence[str], table: CellTable) -> bool:
    return any(cell_type(cell, table.options) in TYPED for cell in cells)


def _is_part_of(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the cells repeat the header, or one row of a header of two."""
    return all(f" {plain(cell)} " in f" {name} " for cell, name in zip(cells, names, strict=True) if cell)


def _require_continuation(table: CellTable, rows: Ints, header: int) -> None:
    """Under a repeated header, a table goes on. The same dates with other values are another table."""
    cells = pd.DataFrame({column.name: column.distinct[0][rows] for column in table.columns})
    above, below = cells[rows < header], cells[rows > header]
    is_constant = (above.nunique() == 1) & (below.nunique() == 1)
    labels = [c.name for c in table.columns if c.kind is not CellType.NUMBER or is_constant[c.name]]
    conflicts = (cells.duplicated(labels) & ~cells.duplicated())[rows > header]
    if not above.duplicated(labels).any() and 2 * conflicts.sum() > len(below):
        raise several_tables(f"row {table.rows[header]} starts another, with the same header and dates")


def _with_shared_dates(table: CellTable) -> CellTable:
    """Tables side by side are one if they have the same dates."""
    dates = table.of_kind(CellType.DATE)
    if len(dates) < 2 or (table.options.time and table.options.value):
        return table
    others = [column for column in dates[1:] if _starts_table(table, column, dates[0])]
    for column in others:
        if any(column.text(row) != dates[0].text(row) for row in range(len(table))):
            raise several_tables(f"column {column.name!r} starts another, with dates of its own")
    if not others or table.options.time or table.options.value:
        return table
    return replace(table, columns=tuple(column for column in table.columns if column not in others))


def _starts_table(table: CellTable, column: CellColumn, first: CellColumn) -> bool:
    position = table.columns.index(column)
    before = table.columns[position - 1]
    is_apart = before.kind is CellType.EMPTY and before.name.startswith("column ")
    has_same_header = column.name.partition(" (column ")[0] == first.name.partition(" (column ")[0]
    return (is_apart or has_same_header) and any(c.kind is CellType.NUMBER for c in table.columns[position:])
