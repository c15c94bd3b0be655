"""Leave out the rows that are not data: blanks, comments, units, totals and footnotes."""

import re
from enum import Enum, auto
from functools import cached_property

import numpy as np

from monots.arrays import Bools, Ints
from monots.errors import DataError, notice
from monots.reading.cell_types import TYPED, cell_type
from monots.reading.numbers import NumberReader
from monots.reading.several_tables import FOOTER_ROWS
from monots.reading.table import CellColumn, CellTable
from monots.reading.time_columns import TimeColumns, is_unknown_week, part_number
from monots.timeline.fields import CellType
from monots.timeline.words import plain, says_total


class _Action(Enum):
    KEEP = auto()
    SKIP = auto()
    REPORT = auto()


def data_rows(table: CellTable, when: TimeColumns) -> CellTable:
    """The rows of data. A row with values but no time stays, so that reading its time refuses it."""
    table = _without_unknown_week(table, when)
    is_data = _surely_data(table, when)
    if is_data.all():
        return table
    classifier = _RowClassifier(table, when, is_data.copy())
    left_out = []
    doubtful = np.flatnonzero(~is_data)
    blank = _blank(table, doubtful)
    if not when.parts and not when.across:
        _keep_empty_lines(table, is_data, blank[(blank > classifier.first) & (blank < classifier.last)])
    for row in np.setdiff1d(doubtful, blank, assume_unique=True).tolist():
        action = classifier.action(row)
        is_data[row] = action is _Action.KEEP
        if action is _Action.REPORT:
            left_out.append(row)
        elif action is _Action.KEEP and when.anchor:
            is_data[row:] = True  # it will be refused, so the rest need no judging
            break
    if not is_data.any():
        raise DataError("The table has no rows of data.")
    if left_out:
        rows = [
            f"row {table.rows[row]} ({next(filter(None, classifier.cells(row)))[:40]!r})"
            for row in left_out[:3]
        ]
        more = f" and {len(left_out) - 3:,} more" if len(left_out) > 3 else ""
        notice(f"Left out as totals or notes, or for want of a time or a value: {', '.join(rows)}{more}.")
    return table if is_data.all() else table.take(np.flatnonzero(is_data))


def _without_unknown_week(table: CellTable, when: TimeColumns) -> CellTable:
    name = when.parts.get("week") or when.parts.get("date")
    if name is None or table[name].typed is not None or table[name].stamps is not None:
        return table
    if "week" not in when.parts and not any("w" in text.lower() for text in table[name].sample):
        return table
    codes, texts = table[name].distinct
    is_unknown = np.array([is_unknown_week(text, bare="week" in when.parts) for text in texts])[codes]
    if not is_unknown.any():
        return table
    notice(f"Week 99 stands for an unknown week, and is left out (first row {table.rows[is_unknown][0]}).")
    return table.take(np.flatnonzero(~is_unknown))


def _blank(table: CellTable, rows: Ints) -> Ints:
    for column in table.columns:
        codes, texts = column.take(rows).distinct
        rows = rows[np.array([not text for text in texts], bool)[codes]]
    return rows


def _keep_empty_lines(table: CellTable, is_data: Bools, rows: Ints) -> None:
    """Where rows stand for periods, an empty line is an empty cell."""
    is_data[rows] = True
    if len(rows):
        notice(f"Empty lines ({len(rows):,}, first row {table.rows[rows[0]]}) are read as missing values.")


def _surely_data(table: CellTable, when: TimeColumns) -> Bools:
    """The rows with a time or, where no column holds one, with a number."""
    is_data = np.full(len(table), bool(when.parts))
    for part, name in when.parts.items():
        column = table[name]
        if name == when.anchor:
            is_data &= column.holds(column.kind) if column.kind in TYPED else _are_numbered(column, "period")
        elif part in ("quarter", "month", "week"):
            is_data &= _are_numbered(column, part)
    if when.parts:
        return is_data
    across = set(when.across)
    for column in [column for column in table.columns if column.name in across] or table.of_kind(
        CellType.NUMBER
    ):
        if not is_data.all():
            is_data[~is_data] = column.take(np.flatnonzero(~is_data)).holds(CellType.NUMBER)
    if is_data.sum() > 2:
        first, *_, last = np.flatnonzero(is_data).tolist()
        labels = [(column.text(first), column.text(last)) for column in table.of_kind(CellType.TEXT)]
        is_data[last] = not any(
            says_total(end) and not says_total(start) and end.count(" ") < 2 for start, end in labels
        )
    return is_data


def _shape(label: str) -> str:
    return re.sub(r"\d+", "9", label)


def _are_numbered(column: CellColumn, part: str) -> Bools:
    codes, texts = column.distinct
    return np.array([part_number(text, part) is not None for text in texts])[codes]


class _RowClassifier:
    """Decides on the other rows, by their cells and by where they lie."""

    def __init__(self, table: CellTable, when: TimeColumns, is_data: Bools) -> None:
        self.table, self.when, self.is_data = table, when, is_data
        self.first = int(is_data.argmax())
        self.last = len(table) - 1 - int(is_data[::-1].argmax())
        self.names = [column.name for column in table.columns]
        self.times = [self.names.index(name) for name in when.parts.values()]

    def cells(self, row: int) -> list[str]:
        return [column.text(row) for column in self.table.columns]

    def action(self, row: int) -> _Action:
        cells = self.cells(row)
        inside = self.first < row < self.last
        kinds = [cell_type(cell, self.table.options) for cell in cells]
        is_header = all(
            plain(cell) == plain(name) for cell, name in zip(cells, self.names, strict=True) if cell
        )
        if is_header:
            return _Action.SKIP
        if self._only_lacks_time(cells, kinds):
            return _Action.REPORT if self.table.options.missing == "unknown" else _Action.KEEP
        if cells[0].startswith(("#", "```")) and kinds[0] is not CellType.EMPTY:
            return _Action.SKIP
        labels = [cells[i] for i in self.times if kinds[i] is not CellType.EMPTY] or cells
        if any(map(says_total, labels)) and self.is_data.any():
            return _Action.REPORT
        if len(cells) == 1 and kinds[0] is not CellType.EMPTY:
            # Alone in its row, a word could be a value or a date gone wrong.
            is_note = cells[0].startswith(("Source", "Note")) or cells[0].count(" ") > 2
            return _Action.SKIP if is_note and not inside else _Action.KEEP
        return self._without_time(row, cells, kinds) if self.times else self._without_number(row, kinds)

    def _only_lacks_time(self, cells: list[str], kinds: list[CellType]) -> bool:
        """Whether a row is filled in as the rows of data are, but for its time, as an unpaid order is."""
        if not self.times or any(kinds[i] is not CellType.EMPTY for i in self.times):
            return False
        filled = [i for i, kind in enumerate(kinds) if kind is not CellType.EMPTY]
        if any(kinds[i] is not self.table.columns[i].kind or says_total(cells[i]) for i in filled):
            return False
        texts = [i for i in filled if kinds[i] is CellType.TEXT]
        # A label beside a number may be a total, unless it is built like the other labels.
        return len(texts) > 1 or any(_shape(cells[i]) in self._shapes[i] for i in texts)

    @cached_property
    def _shapes(self) -> dict[int, set[str]]:
        """How each column's labels with digits, such as order numbers, are built."""
        samples = (column.sample for column in self.table.take(np.flatnonzero(self.is_data)).columns)
        return {i: {shape for shape in map(_shape, texts) if "9" in shape} for i, texts in enumerate(samples)}

    def _without_number(self, row: int, kinds: list[CellType]) -> _Action:
        if not self.when.across:
            return (
                _Action.KEEP if CellType.TEXT not in kinds or self.first < row < self.last else _Action.SKIP
            )
        if not self.first < row < self.last:
            return _Action.SKIP
        across = set(self.when.across)
        is_spoiled = any(
            kind is CellType.TEXT and name in across for kind, name in zip(kinds, self.names, strict=True)
        )
        return _Action.KEEP if is_spoiled else _Action.REPORT

    def _without_time(self, row: int, cells: list[str], kinds: list[CellType]) -> _Action:
        time = " ".join(cells[i] for i in self.times if kinds[i] is not CellType.EMPTY)
        has_values = any(kind in TYPED for i, kind in enumerate(kinds) if i not in self.times)
        is_familiar = any(cells[i] in labels for i, labels in self._labels.items())
        if not has_values and not is_familiar and len(cells) > 1 and self.is_data.any():
            return _Action.REPORT if self.first < row < self.last else _Action.SKIP
        if self.last < row <= self.last + FOOTER_ROWS:
            # Under the data any label will do, unless it is a date with a slip in it.
            label = time or cells[0] * (kinds[0] is CellType.TEXT)
            is_label = sum(map(str.isdecimal, label)) < 3 or label.count(" ") > 2 or ": " in label
            is_label &= not any(part_number(cells[i], "month") for i in self.times[1:])
            if (is_label and not is_familiar) if label else self._sums_up(row, kinds):
                return _Action.REPORT
        return _Action.REPORT if not time and self.table.options.missing == "unknown" else _Action.KEEP

    @cached_property
    def _labels(self) -> dict[int, set[str]]:
        """What each column of text holds in the rows of data."""
        rows = np.flatnonzero(self.is_data)
        columns = enumerate(self.table.columns)
        return {
            i: set(column.take(rows).distinct[1]) - {""}
            for i, column in columns
            if column.kind is CellType.TEXT and i not in self.times
        }

    def _sums_up(self, row: int, kinds: list[CellType]) -> bool:
        """Whether the row's first number is about the sum of those above it."""
        if CellType.NUMBER not in kinds:
            return False
        table = self.table.take(np.append(np.flatnonzero(self.is_data), row))
        values = NumberReader(table)(table.columns[kinds.index(CellType.NUMBER)])
        above = values[:-1][values[:-1] > 0]
        return len(above) > 1 and bool(abs(np.nansum(values[:-1]) - values[-1]) <= 0.01 * above.sum())
