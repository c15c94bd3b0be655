"""Load a large text file quickly, using what its first rows show."""

import re
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from monots.reading.cell_types import CellType
from monots.reading.delimited import DelimitedText
from monots.reading.layout import Sense, as_plain_grid, understand
from monots.reading.table import CellColumn, CellTable

LARGE_CHARACTERS = 2_000_000
TRIAL_ROWS = 4_000

_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[:.\d]*(Z|[-+]\d\d:?\d\d)?")


def load(text: DelimitedText) -> CellTable:
    """The table: of a large log, only the columns that are needed, already parsed where that is safe."""
    if text.size < LARGE_CHARACTERS:
        return text.table()
    head = text.head(TRIAL_ROWS)
    with warnings.catch_warnings(action="ignore"):
        log = _log(text, head) if text.options.freq else None
    try:
        return log or text.table({column.name: _text_type(column) for column in head.columns})
    except TypeError:
        return text.table()


def _log(text: DelimitedText, head: CellTable) -> CellTable | None:
    """None if anything is out of the ordinary, so that the careful way has the last word."""
    try:
        if as_plain_grid(head) is not head:
            return None
        sense = understand(head)
        head, when, _, layout = sense
        if not layout.is_log or not when.anchor or not _is_surely_log(sense):
            return None
        named = {"id": layout.ids, "value": layout.values, "covariates": head.named("covariates")}
        named["time"] = [head[name] for name in when.parts.values()]
        types = {column.name: _text_type(column) for columns in named.values() for column in columns}
        is_iso = all(map(_ISO_STAMP.fullmatch, head[when.anchor].sample)) and not head.options.date_format
        types |= {when.anchor: "datetime"} if is_iso else {}
        marks = {column.name: mark for column in layout.values if (mark := _plain_mark(column, head))}
        types |= dict.fromkeys(marks, float)
        table = text.table(types, decimal=next(iter(marks.values()), "."))
    except (ValueError, TypeError):
        return None
    names: dict[str, Any] = {option: tuple(c.name for c in columns) for option, columns in named.items()}
    # It takes the whole row to tell a total or a blank line from an event without a time.
    if not table[when.anchor].holds(table[when.anchor].kind).all():
        return None
    return replace(table, options=replace(table.options, layout="events", **names))


def _is_surely_log(sense: Sense) -> bool:
    """The first rows of a shuffled or very wide table can look like events too."""
    head, _, times, _ = sense
    if head.options.layout or times.second.to_numpy().any():
        return True
    if (times.is_monotonic_increasing or times.is_monotonic_decreasing) and times.nunique() > 2:
        return True
    labels = [c for c in head.columns if c.kind is not CellType.NUMBER or all(map(str.isdecimal, c.sample))]
    return bool(pd.DataFrame(np.column_stack([c.distinct[0] for c in labels])).duplicated().mean() > 0.2)


def _text_type(column: CellColumn) -> Any:
    """Words and dates that recur are held once each."""
    recurs = column.kind is not CellType.NUMBER and len(column.distinct[1]) <= 0.6 * len(column.cells)
    return (
        "category"
        if recurs and column.sample and column.sample[0].lower() not in ("true", "false")
        else object
    )


def _plain_mark(column: CellColumn, head: CellTable) -> str | None:
    """The decimal mark of a column in which every number is written without frills."""
    for mark in head.options.decimal or ".,":
        form = re.compile(rf"-?\d+(\{mark}\d+)?")
        shows_mark = any(mark in text and text[-4:-3] != mark for text in column.sample)
        if (shows_mark or mark == head.options.decimal) and all(map(form.fullmatch, column.sample)):
            return mark
    return None
