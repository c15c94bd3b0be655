"""Load a large text file quickly, using what its first rows show."""

import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from monots.reading.delimited import DelimitedText
from monots.reading.table import CellColumn, CellTable
from monots.timeline.fields import CellType

LARGE_CHARACTERS = 2_000_000
TRIAL_ROWS = 4_000

_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d[:.\d]*(Z|[-+]\d\d:?\d\d)?")


def load(text: DelimitedText, log_columns: Callable[[CellTable], Any]) -> CellTable:
    """The table: of a large log, only the columns that are needed, already parsed where that is safe.

    ``log_columns`` takes the first rows and, if they are a log's, gives the columns for each option.
    """
    if text.size < LARGE_CHARACTERS:
        return text.table()
    head = text.head(TRIAL_ROWS)
    # Whatever is out of the ordinary is left to the reading of every cell as text, which can name it.
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, TypeError):
        if (names := log_columns(head)) and (log := _log(text, head, names)):
            return log
    with suppress(TypeError):
        return text.table({column.name: _text_type(column) for column in head.columns})
    return text.table()


def _log(text: DelimitedText, head: CellTable, names: dict[str, Any]) -> CellTable | None:
    time = names["time"][0]
    types = {name: _text_type(head[name]) for columns in names.values() for name in columns}
    if all(map(_ISO_STAMP.fullmatch, head[time].sample)) and not head.options.date_format:
        types[time] = "datetime"
    marks = {name: mark for name in names["value"] if (mark := _plain_mark(head[name], head))}
    table = text.table(types | dict.fromkeys(marks, float), decimal=next(iter(marks.values()), "."))
    # It takes the whole row to tell a total or a blank line from an event without a time.
    if not table[time].holds(table[time].kind).all():
        return None
    return replace(table, options=replace(table.options, layout="events", **names))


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
