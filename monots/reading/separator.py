"""Find what separates the cells of a text file."""

import csv
import re
from collections.abc import Sequence
from itertools import pairwise

from monots.errors import DataError
from monots.reading.cell_types import TYPED, cell_type
from monots.reading.options import Options
from monots.timeline.fields import PADDING, CellType

# No text holds this, so it leaves each line whole.
_NO_SEPARATOR = "\x1f"
# In order of preference: a comma may well be a decimal mark, and a space part of a date.
_SEPARATORS = ("\t", ";", "|", ",", " ")
_TIGHT = re.compile(r"[\t;|]|,[^ ]")


def find_separator(lines: Sequence[str], options: Options) -> str:
    """The separator that leaves most of the text in cells that are numbers or dates."""
    used = [line for line in lines if line.strip() and not line.startswith("# ")]
    sample = [line[:2000] for line in used[len(used) > 1 :: len(used) // 16 + 1]]

    def typed_share(line: str, separator: str) -> float:
        cells = _cells(line, separator) if separator in line else []
        typed = sum(len(cell) + 1 for cell in cells if len(cells) > 1 and cell_type(cell, options) in TYPED)
        # Spaces also cut numbers out of names and notes, so they need a clear lead.
        return typed / len(line) * (0.4 if separator == " " else 1)

    scores = {separator: sum(typed_share(line, separator) for line in sample) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    if not scores[best]:
        best = max(_SEPARATORS[:-1], key=lambda separator: sum(separator in line for line in sample))
    return _NO_SEPARATOR if _is_one_column(used, best, options) else best


def split_records(lines: Sequence[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The cells of each row, and the number of lines read once it ends."""
    if separator == " ":
        lines = [re.sub(r"^# +", "#", line.strip()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        pairs = [(cells, reader.line_num) for cells in reader]
    except csv.Error:
        raise DataError(
            f"Line {reader.line_num} holds a cell of over {csv.field_size_limit():,} characters. "
            "Look for a quote that is never closed."
        ) from None
    return [cells for cells, _ in pairs], [number for _, number in pairs]


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip(PADDING) for cell in split_records([line], separator)[0][0]]


def _is_one_column(lines: list[str], separator: str, options: Options) -> bool:
    """Whether whole lines are numbers or dates, such as 1,5 or 5 Jan 2024, and are meant to be."""
    if separator not in ", ":
        return False
    texts = [line.strip().strip('"') for line in lines[:40]]
    kinds = [cell_type(text, options) for text in texts]
    whole = [
        i
        for i, kind in enumerate(kinds)
        if kind is CellType.NUMBER or (kind is CellType.DATE and not _TIGHT.search(texts[i]))
    ]
    if 2 * len(whole) < len(texts) - kinds.count(CellType.EMPTY) or not whole:
        return False
    rows = [_cells(lines[i], separator) for i in whole]
    widths = {len(cells) for cells in rows}
    header = _cells(lines[whole[0] - 1], separator) if whole[0] else []
    if len(header) == max(widths) > 1:
        return False
    if len(widths) > 1 or widths == {1} or kinds[whole[0]] is CellType.DATE:
        return True
    firsts = [int(cells[0]) for cells in rows if cells[0].isdecimal()]
    return bool(header) and {b - a for a, b in pairwise(firsts)} != {1}
