"""Find the header among the titles, export details and comments above a table."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from monots.errors import DataError
from monots.reading.cell_types import TYPED, cell_type
from monots.reading.options import Options
from monots.reading.several_tables import several_tables
from monots.reading.table import distinct_names
from monots.timeline.fields import PADDING, CellType
from monots.timeline.words import names_time, plain

HEAD_ROWS = 500
_UNIT = re.compile(r"[(\[].*[)\]]|%|text|string|date/time|count|number|units?|[ymd]{2,4}([-/.][ymd]{2,4})+.*")


class Header(NamedTuple):
    """The column names, and how many rows lie above the first that may hold data."""

    names: list[str]
    start: int


class _Row(NamedTuple):
    number: int
    cells: list[str]
    kinds: list[CellType]

    def kind(self, position: int) -> CellType:
        return self.kinds[position] if position < len(self.kinds) else CellType.EMPTY

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def anchor(self) -> tuple[int, CellType] | None:
        """The cell that best marks a row as data: its first date, or else its first number."""
        return next(
            (
                (self.kinds.index(kind), kind)
                for kind in (CellType.DATE, CellType.NUMBER)
                if kind in self.kinds
            ),
            None,
        )


def find_header(head: Sequence[Sequence[str]], options: Options) -> Header:
    """Read the names from the first rows of a file; without a header, they are ``column 1`` and so on."""
    used = [i for i, cells in enumerate(head) if "".join(cells).strip(PADDING)]
    if not used:
        raise DataError("The file is empty.")
    sample = [_row(head, i, options) for i in used[len(used) > 1 :: len(used) // 24 + 1 | 1]]
    votes: Counter[tuple[int, CellType]] = Counter()
    for row in sample:
        if row.anchor:
            votes[row.anchor] += row.filled**2
    if not votes:
        fullest = max(used, key=lambda i: _row(head, i, options).filled)
        return Header(distinct_names(_row(head, fullest, options).cells), fullest + 1)

    position, kind = votes.most_common(1)[0][0]
    body = [row for row in sample if row.kind(position) is kind]
    usual = median_low(row.filled for row in body)
    width = max(len(row.cells) for row in body)
    top: list[_Row] = []
    for i in used:
        top.append(_row(head, i, options))
        if len(top) > 1 and all(row.kind(position) is kind and row.filled >= usual for row in top[-2:]):
            break

    header = _times_across(top, sample) or _best_labels(top, position, width, options)
    if header is None:
        first = next(row for row in top if _could_be_data(row, position, width))
        return Header(distinct_names([""] * width), first.number)
    _require_no_table_above([row for row in top if row.number < header.number], header)
    names = [header.cells[0].lstrip("# "), *header.cells[1:]] if _is_comment(header) else header.cells
    # R writes no header cell above its row numbers.
    if len(names) == width - 1 and all(row.cells[0] == str(row.number - header.number) for row in body):
        names = ["", *names]
    names = names + [""] * (min(width, len(head[header.number])) - len(names))
    return Header(distinct_names(_with_groups(names, header, top, position)), header.number + 1)


def _require_no_table_above(above: list[_Row], header: _Row) -> None:
    """Export details have a date or a number here and there, not both in row after row."""
    dated = Counter(
        row.anchor
        for row in above
        if {CellType.DATE, CellType.NUMBER} <= set(row.kinds) and not _is_comment(row)
    )
    if max(dated.values(), default=0) > 3:
        raise several_tables(f"row {header.number + 1} starts another")


def is_year(text: str) -> bool:
    return len(text) == 4 and text.isdecimal() and 1000 <= int(text) <= 2200


def _row(head: Sequence[Sequence[str]], number: int, options: Options) -> _Row:
    cells = [cell.strip(PADDING) for cell in head[number]]
    while not cells[-1] and len(cells) > 1:
        cells.pop()
    return _Row(number, cells, [cell_type(cell, options) for cell in cells])


def _is_comment(row: _Row) -> bool:
    return row.cells[0] == "#" or (row.cells[0].startswith("#") and row.kind(0) is CellType.TEXT)


def _could_be_data(row: _Row, position: int, width: int) -> bool:
    return row.kind(position) in TYPED or (width == 1 and row.kind(0) is CellType.EMPTY)


def _times_across(top: list[_Row], body: list[_Row]) -> _Row | None:
    """The header of a table with a column for each date or year."""
    for above, row in zip([None, *top], top, strict=False):
        dates = [i for i, kind in enumerate(row.kinds) if kind is CellType.DATE]
        years = [i for i, cell in enumerate(row.cells) if is_year(cell)]
        steps = {int(row.cells[b]) - int(row.cells[a]) for a, b in pairwise(years)}
        labelled = above is not None and all(above.kind(i) is CellType.TEXT for i in years)
        labelled |= years == [0, 1]  # a year and its value
        in_order = steps in ({1}, {-1}) or (len(years) > 4 and min(steps) > 0)
        if in_order and not labelled and not dates and len(years) == row.kinds.count(CellType.NUMBER):
            return row
        below = {other.kind(i) for other in body if other.number > row.number for i in dates}
        if (
            len(dates) > 1
            and CellType.NUMBER in below
            and CellType.DATE not in below
            and CellType.NUMBER not in row.kinds
        ):
            return row
    return None


def _best_labels(top: list[_Row], position: int, width: int, options: Options) -> _Row | None:
    """Of the rows above the data, the one most like a header; the lowest where they tie."""
    asked = {plain(name) for name in (*options.time, *options.value, *options.id)}

    def merit(row: _Row) -> tuple[float, ...]:
        labels = [plain(cell) for cell in row.cells[:width] if cell]
        numbers = sum(kind in TYPED for kind in row.kinds)
        units = sum(bool(_UNIT.fullmatch(label)) for label in labels)
        fit = len(labels) - len(row.cells[width:]) - numbers / 2 - _is_comment(row) / 2
        is_repeat = any(row.cells == other.cells for other in top if other.number < row.number)
        return (
            2 * len(labels) >= width,
            len(asked.intersection(labels)),
            fit + 2 * any(map(names_time, row.cells[position : position + 1])) * (len(labels) > width / 2),
            -units,
            -is_repeat,
            row.number,
        )

    def could_be_header(row: _Row) -> bool:
        if row.kind(position) in TYPED:
            return False
        # A lone X or Y is a name here, and a blank corner is what pandas writes above an index.
        has_label = CellType.TEXT in row.kinds or any(cell in ("x", "X") for cell in row.cells)
        blank_corner = position == 0 and not row.cells[0]
        if row.filled > 1 or width == 1:
            return has_label or blank_corner
        return len(row.cells) == width

    return max(filter(could_be_header, top), key=merit, default=None)


def _with_groups(names: list[str], header: _Row, top: list[_Row], position: int) -> list[str]:
    """Join a header of two rows, where one row alone leaves names blank or repeated."""
    if len(set(names)) == len(names) and all(names[1:]):
        return names
    for row in top:
        if abs(row.number - header.number) == 1 and row.filled > 1 and row.kind(position) not in TYPED:
            upper, lower = (row.cells, names) if row.number < header.number else (names, row.cells)
            size = max(len(upper), len(lower))
            joined, group = [], ""
            for i, (above, below) in enumerate(zip(_padded(upper, size), _padded(lower, size), strict=True)):
                # A merged cell holds its text in its first column only.
                group = above or (group if below else "")
                stands_alone = above == below or (i == position and not is_year(above))
                joined.append(below or above if stands_alone else f"{group} {below}".strip())
            return joined
    return names


def _padded(cells: list[str], size: int) -> list[str]:
    return cells + [""] * (size - len(cells))
