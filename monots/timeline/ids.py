"""Find the columns that tell one series from another."""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.timeline.fields import AnyField, CellType, Field
from monots.timeline.names import combine, labels_of
from monots.timeline.words import ID_NAMES, is_named, mentions, words_of

_FEW_REPEATS = 0.05
_MOST_CANDIDATES = 6
# A point or a comma in a name, as in St. Louis, makes no decimal.
_DECIMAL = re.compile(r"\d[.,]|[.,]\d")


def is_id_by_name(column: Field) -> bool:
    if column.kind is CellType.TEXT:
        return mentions(column.name, ID_NAMES)
    return is_named(column.name, ID_NAMES) or words_of(column.name)[-1:] in (("id",), ("code",), ("fips",))


def candidates_among(columns: Sequence[AnyField]) -> list[AnyField]:
    """The columns that could name series, likeliest first."""
    texts = [
        column
        for column in columns
        if column.kind in (CellType.TEXT, CellType.EMPTY) and any(column.distinct[1])
    ]
    numbers = [c for c in columns if c.kind is CellType.NUMBER and not any(map(_DECIMAL.search, c.sample))]
    return sorted(
        [*texts, *numbers], key=lambda column: (column.kind is CellType.NUMBER, not is_id_by_name(column))
    )


def separating_ids(
    moments: Ints, given: Sequence[Field], candidates: Sequence[AnyField], density: float
) -> list[AnyField] | None:
    """The fewest candidates that, with the ``given`` columns, leave about one row for each series and time.

    ``moments`` ranks the rows' times. Series must fill ``density`` of the times in their span, so that
    order numbers and customers are not taken for series. None if there are no such columns.
    """
    rows = len(moments)
    base = series_key(np.zeros(rows, np.int64), given)
    chosen: list[AnyField] | None = None
    if count_repeats(base, moments) <= _FEW_REPEATS * rows:
        chosen = []
    else:
        varied = [c for c in candidates if 1 < len(c.distinct[1]) <= rows / 1.5][:_MOST_CANDIDATES]
        varied.sort(key=lambda column: "" in column.distinct[1])
        for columns in (list(found) for size in (1, 2, 3, 4) for found in combinations(varied, size)):
            plain_numbers = any(c.kind is CellType.NUMBER and not is_id_by_name(c) for c in columns)
            if _separates(series_key(base, columns), moments, 0.7 if plain_numbers else density):
                chosen = columns
                break
    if chosen is None:
        return None
    # A series of a few rows causes only a few repeats.
    key = series_key(base, chosen)
    if count_repeats(key, moments):
        others = (c for c in candidates if is_id_by_name(c) and len(c.distinct[1]) <= rows / 2)
        chosen += [c for c in others if not count_repeats(series_key(key, [c]), moments)][:1]
    return chosen


def within_groups(ids: list[AnyField], groups: Sequence[AnyField]) -> list[AnyField]:
    """The ``ids``, after those of ``groups`` that would otherwise vary within a series."""
    if not ids or not groups:
        return ids or [*groups]
    key = series_key(np.zeros(len(ids[0].cells), np.int64), ids)

    def varies(column: Field) -> bool:
        codes, labels = labels_of(column)
        filled = np.array(list(map(bool, labels)))[codes]
        return bool(filled.any() and combine(key[filled], codes[filled]).max() >= len(pd.unique(key[filled])))

    return [*filter(varies, groups), *ids]


def ids_of_rows(columns: Sequence[AnyField], rows: int) -> list[AnyField]:
    """Where each row is a series: one column that names every row, or else all that help to."""
    candidates = candidates_among(columns)
    for column in candidates:
        labels = labels_of(column)[1]
        if len(labels) == rows and all(labels):
            is_vague = column.kind is CellType.NUMBER and not is_id_by_name(column)
            if not is_vague or all(other.kind is CellType.NUMBER for other in candidates):
                return [column]
    chosen: list[AnyField] = []
    key = np.zeros(rows, np.int64)
    for column in sorted(
        candidates, key=lambda column: (column.kind is CellType.NUMBER, columns.index(column))
    ):
        finer = series_key(key, [column])
        if finer.max() > key.max() and (column.kind is not CellType.NUMBER or is_id_by_name(column)):
            chosen, key = [*chosen, column], finer
    return chosen


def series_key(key: Ints, columns: Sequence[Field]) -> Ints:
    for column in columns:
        key = combine(key, labels_of(column)[0])
    return key


def count_repeats(key: Ints, moments: Ints) -> int:
    return len(key) - len(pd.unique(key * (int(moments.max()) + 1) + moments))


def _separates(key: Ints, moments: Ints, density: float) -> bool:
    rows, count = len(key), int(key.max()) + 1
    if count > rows / 1.5 or count_repeats(key, moments) > _FEW_REPEATS * rows:
        return False
    return fill_of_spans(key, moments) >= density


def fill_of_spans(key: Ints, moments: Ints) -> float:
    """The rows over the number of times that lie between each series' first and last."""
    count = int(key.max()) + 1
    first, last = np.full(count, moments.max()), np.zeros(count, np.int64)
    np.minimum.at(first, key, moments)
    np.maximum.at(last, key, moments)
    return len(key) / float((last - first + 1).sum())
