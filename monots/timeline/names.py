"""Name the series. Names are text: ``06`` and ``NA`` stay as they are."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import notice
from monots.timeline.fields import Field

BLANK = "(blank)"
_GUARDED_DIGITS = re.compile(r'="(\d+)"')
_GUARDED_FORMULA = re.compile(r"'+[-=+@\t\r]")


def labels_of(column: Field) -> tuple[Ints, list[str]]:
    """Each row's place in a list of the column's labels, which are the same however accents are stored."""
    codes, texts = column.distinct
    merged, labels = pd.factorize(
        np.array([unicodedata.normalize("NFC", text) for text in texts], dtype=object)
    )
    return (codes if len(labels) == len(texts) else merged[codes]), list(labels)


def combine(key: Ints, codes: Ints) -> Ints:
    """Number the distinct pairs, in order of appearance."""
    return pd.factorize(key * (int(codes.max()) + 1) + codes)[0]


def name_series(ids: Sequence[Field], values: Sequence[str], rows: int) -> tuple[Ints, list[str]]:
    """The series of each row, repeated for each of the columns named ``values``, and the sorted names."""
    key = np.zeros(rows, np.int64)
    parts: list[tuple[str, ...]] = [()]
    for column in ids:
        codes, labels = labels_of(column)
        key, pairs = (
            pd.factorize(key * len(labels) + codes) if len(parts) > 1 else (codes, np.arange(len(labels)))
        )
        parts = [(*parts[pair // len(labels)], labels[pair % len(labels)]) for pair in pairs.tolist()]
    if ids and not all(map(any, parts)):
        notice(f"Some rows have nothing in column {ids[0].name!r}. They form the series {BLANK!r}.")
    if len(values) > 1 or not ids:
        key = np.add.outer(len(parts) * np.arange(len(values)), key).ravel() if len(values) > 1 else key
        parts = [(*part, value) for value in values for part in parts]
    names = _distinct_names(parts)
    if len(names) == 1:
        return key, names
    order = sorted(range(len(names)), key=names.__getitem__)
    return np.argsort(order)[key], [names[i] for i in order]


def _distinct_names(parts: list[tuple[str, ...]]) -> list[str]:
    """Join each name's parts, falling back on their exact form where two names would be the same."""
    names = [" / ".join(map(_unguarded, filter(None, part))) or BLANK for part in parts]
    counts = Counter(names)
    return [
        name if counts[name] == 1 else part[0] if len(part) == 1 else " / ".join(map(repr, part))
        for name, part in zip(names, parts, strict=True)
    ]


def _unguarded(label: str) -> str:
    """Drop what keeps a spreadsheet from running a name as a formula, or from making 6 of 06."""
    if digits := _GUARDED_DIGITS.fullmatch(label):
        return digits[1]
    return label[1:] if _GUARDED_FORMULA.match(label) else label
