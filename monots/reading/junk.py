"""Leave out the rows that are not data: blanks, comments, units, totals and footnotes."""

import numpy as np

from monots.arrays import Bools
from monots.errors import DataError, notice
from monots.reading.numbers import NumberReader
from monots.reading.spelling import TYPED, Kind, kind_of
from monots.reading.table import Column, Table
from monots.reading.when import When
from monots.reading.words import month_of, plain, says_total


def without_junk(table: Table, when: When) -> Table:
    """The rows of data. A row with values but no time stays, so that reading its time refuses it."""
    if when.anchor:
        anchor = table[when.anchor]
        is_data = anchor.holds(anchor.kind) if anchor.kind in TYPED else np.zeros(len(table), bool)
    else:
        is_data = _filled_rows(table, when)
    if is_data.all():
        return table
    last = len(table) - 1 - int(is_data[::-1].argmax())
    first = int(is_data.argmax())
    left_out = []
    for row in np.flatnonzero(~is_data).tolist():
        cells = [column.text(row) for column in table.columns]
        inside = first < row < last
        if not when.anchor and _lacks_only_values(table, when, cells, inside=inside):
            is_data[row] = True
        elif _is_remark(table, when, cells, inside=inside):
            if inside and when.across and not when.parts and any(cells) and not cells[0].startswith("#"):
                left_out.append(row)
        elif is_data.any() and _is_total(table, when, cells, is_data, at_end=row > last):
            left_out.append(row)
        else:
            is_data[row:] = True
            break
    if not is_data.any():
        raise DataError("The table has no rows of data.")
    if left_out:
        rows = [f"row {table.rows[row]} ({_label(table, row)!r})" for row in left_out[:3]]
        more = f" and {len(left_out) - 3:,} more" if len(left_out) > 3 else ""
        notice(f"Left out as totals, notes or names without values: {', '.join(rows)}{more}.")
    return table if is_data.all() else table.take(np.flatnonzero(is_data))


def _label(table: Table, row: int) -> str:
    return next(text for column in table.columns if (text := column.text(row)))[:40]


def _lacks_only_values(table: Table, when: When, cells: list[str], *, inside: bool) -> bool:
    """Where rows have no times: whether a row without a number is a period or a series all the same."""
    kinds = [kind_of(cell, table.options) for cell in cells]
    if not when.across:
        return set(kinds) == {Kind.EMPTY} and (inside or any(cells))
    across = set(when.across)
    unreadable = any(
        kind is Kind.TEXT for kind, c in zip(kinds, table.columns, strict=True) if c.name in across
    )
    return inside and unreadable and not when.parts and not cells[0].startswith("#")


def _filled_rows(table: Table, when: When) -> Bools:
    """Where no column holds a time: the rows with a number, unless they call themselves totals."""
    values = [table[name] for name in when.across] or table.of_kind(Kind.NUMBER)
    filled = np.zeros(len(table), bool)
    for column in values:
        filled[~filled] = column.take(np.flatnonzero(~filled)).holds(Kind.NUMBER)
        if filled.all():
            break
    if "month" in when.parts:
        codes, texts = table[when.parts["month"]].distinct
        return np.array([month_of(text) is not None for text in texts])[codes]
    last = len(table) - 1 - int(filled[::-1].argmax())
    labels = [column.text(last) for column in table.of_kind(Kind.TEXT)]
    if filled.sum() > 2 and any(says_total(label) and len(label.split()) <= 2 for label in labels):
        filled[last] = False
    return filled


def _is_remark(table: Table, when: When, cells: list[str], *, inside: bool) -> bool:
    """Whether the row holds no value: it is blank, a comment, the header again, units or a note."""
    filled = [cell for cell in cells if cell]
    kinds = [kind_of(cell, table.options) for cell in cells]
    if not filled or (cells[0].startswith("#") and kinds[0] is not Kind.EMPTY):
        return True
    if all(
        plain(cell) == plain(column.name) for cell, column in zip(cells, table.columns, strict=True) if cell
    ):
        return True
    if len(cells) == 1:
        # Alone in its row, a word could be a value or a date gone wrong.
        is_note = (
            says_total(cells[0]) or cells[0].startswith(("```", "Source", "Note")) or cells[0].count(" ") > 2
        )
        return not inside and kinds[0] is Kind.TEXT and is_note
    if any(kind in TYPED for kind in kinds):
        return False
    return not inside or len(filled) == 1 or not when.anchor


def _is_total(table: Table, when: When, cells: list[str], is_data: Bools, *, at_end: bool) -> bool:
    labels = [cell for cell in cells if kind_of(cell, table.options) is Kind.TEXT]
    time = next((cell for cell, c in zip(cells, table.columns, strict=True) if c.name == when.anchor), "")
    if len(cells) == 1 or (time and time not in labels):
        return False
    if says_total(time) if time else any(map(says_total, labels)):
        return True
    if not at_end:
        return False
    # Under the data, any label will do, unless it is a date with a slip in it.
    if time or (cells[0] in labels and table.columns[0].kind is not Kind.TEXT):
        return sum(map(str.isdecimal, time)) < 3 or len(time.split()) > 3 or time.count(": ") > 0
    if cells[0] in labels and cells[0] not in table.columns[0].cells[is_data]:
        return True
    numeric = [
        (cell, c) for cell, c in zip(cells, table.columns, strict=True) if c.kind is Kind.NUMBER and cell
    ]
    return any(_adds_up(table, column, cell, is_data) for cell, column in numeric)


def _adds_up(table: Table, column: Column, cell: str, is_data: Bools) -> bool:
    if column.typed is not None:
        return False
    cells = np.append(np.asarray(column.cells[is_data]), np.array([cell], dtype=object))
    rows = np.append(table.rows[is_data], table.rows[-1])
    values = NumberReader(Table((), rows, table.options, table.decimal))(
        Column(column.name, cells, table.options)
    )
    return bool(
        np.count_nonzero(values[:-1] > 0) > 1 and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3)
    )
