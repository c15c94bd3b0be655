"""Fill down labels that are written only on their group's first row, as merged cells and pivot tables are."""

from dataclasses import replace

import numpy as np
import pandas as pd

from monots.arrays import Bools, Ints
from monots.reading.table import CellColumn, CellTable
from monots.reading.time_columns import calendar_column, part_number
from monots.timeline.fields import CellType
from monots.timeline.words import ID_NAMES, mentions

_MOST_KEYS = 4
_TRIAL_ROWS = 50


def filled_down(table: CellTable) -> CellTable:
    """The table with such labels in every row. Any other empty cell stays empty."""
    values = {column.name for option in ("value", "covariates") for column in table.named(option)}
    # Labels lead a row, and the inner ones are filled first.
    for name in reversed([column.name for column in table.columns[:-1][:_MOST_KEYS]]):
        if name in values or not _starts_like_label(table[name]):
            continue
        is_blank = _blanks(table[name])
        alike = [c for c in table.columns[:-1][:_MOST_KEYS] if np.array_equal(_blanks(c), is_blank)]
        others = [c for c in table.columns[:-1] if c not in alike and c.kind is not CellType.EMPTY]
        keys = [c for c in others if 2 * _blanks(c).sum() < len(table)][:_MOST_KEYS]
        if not keys:
            continue
        # Totals and notes have no key, and stay as they are.
        rows = np.flatnonzero(~_blanks(keys[0]))
        if not is_blank[rows[0]] and _is_label(table, table[name], keys, rows, is_blank[rows]):
            source = np.arange(len(table))
            source[rows] = np.maximum.accumulate(np.where(is_blank[rows], 0, rows))
            columns = [c.take(source) if c in alike and c.name not in values else c for c in table.columns]
            table = replace(table, columns=tuple(columns))
    return table


def _starts_like_label(column: CellColumn) -> bool:
    texts = [column.text(row) for row in range(min(len(column.cells), _TRIAL_ROWS))]
    return any(texts) and 3 * texts.count("") >= len(texts)


def _blanks(column: CellColumn) -> Bools:
    if column.typed is not None:
        return np.asarray(column.typed.isna())
    codes, texts = column.distinct
    return np.array([not text for text in texts], bool)[codes]


def _is_label(
    table: CellTable, column: CellColumn, keys: list[CellColumn], rows: Ints, is_blank: Bools
) -> bool:
    """Whether the empty rows clash on their keys, as no one series would, and the groups tell them apart."""
    groups = np.cumsum(~is_blank) - 1
    if 3 * is_blank.sum() < len(rows):
        return False
    # In a log, a row without a time may be an order that was never paid.
    if column.kind is CellType.DATE and (table.options.freq or table.options.missing == "unknown"):
        return False
    if calendar_column([column], "year") and _runs_through_years(keys, rows, groups):
        return True
    leads = table.columns.index(column) < table.columns.index(keys[0])
    is_id = column in table.named("id") or (leads and mentions(column.name, ID_NAMES))
    labels = column.distinct[0][rows[~is_blank]]
    is_id &= len(set(labels)) == len(labels) and bool(np.bincount(groups).min() > 1)
    key = np.zeros(len(rows), np.int64)
    for inner in keys:
        key = pd.factorize(key * len(table) + inner.distinct[0][rows])[0]
        count = key.max() + 1
        if len(pd.unique(groups * count + key)) == len(rows):
            clashes = 4 * len(pd.unique(key[is_blank])) <= 3 * is_blank.sum()
            # Series may have their own spans. Other keys come round in most groups.
            is_full = inner.kind is CellType.DATE or 2 * len(rows) >= count * (groups[-1] + 1)
            return bool((clashes and is_full) or (is_id and inner.kind is CellType.DATE))
    return False


def _runs_through_years(keys: list[CellColumn], rows: Ints, groups: Ints) -> bool:
    """Whether months, quarters or weeks run one way within each group."""
    for part in ("month", "quarter", "week"):
        if column := calendar_column(keys, part):
            codes, texts = column.distinct
            numbers = np.array([part_number(text, part) for text in texts], float)[codes[rows]]
            steps = np.diff(numbers)[np.diff(groups) == 0]
            return not ((steps > 0).any() and (steps < 0).any())
    return False
