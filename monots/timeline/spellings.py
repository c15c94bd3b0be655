"""Ids that differ only in letter case or spacing, as one ``NORTH`` among the ``North`` cells does."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from monots.arrays import Ints
from monots.errors import notice

# In keys that a program made, such as 001aB7x9Qz, letter case counts.
_GENERATED_KEY = re.compile(r"(?=.*\d)[A-Za-z\d]{8,}")


def folded(label: Any) -> Any:
    """What all the spellings of an id have in common."""
    if not isinstance(label, str) or _GENERATED_KEY.fullmatch(label):
        return label
    return " ".join(label.split()).casefold()


def merge_spellings(series: Ints, ids: Sequence[Any], periods: Ints | None) -> tuple[Ints, Ints]:
    """Each row's series, with an id's spellings joined under the commonest, and which ``ids`` are left.

    Two spellings are two series if most of the ``periods`` of one have a row of the other too. A log of
    events has no periods to tell by.
    """
    spellings = defaultdict(list)
    for number, label in enumerate(ids):
        spellings[folded(label)].append(number)
    target = np.arange(len(ids))
    if len(spellings) == len(ids):
        return series, target
    sizes = np.bincount(series, minlength=len(ids))
    by_series = [] if periods is None else np.split(periods[series.argsort()], sizes.cumsum())
    for numbers in spellings.values():
        usual, *others = sorted(numbers, key=lambda number: -sizes[number])
        for other in others:
            if not by_series or np.isin(by_series[other], by_series[usual]).sum() <= max(1, sizes[other] / 2):
                target[other] = usual
    if len(joined := np.flatnonzero(target != np.arange(len(ids)))):
        notice(
            f"Ids that differ from another only in case or spacing ({len(joined):,}) are read as that one: "
            f"{ids[joined[0]]!r} as {ids[target[joined[0]]]!r}."
        )
    kept, renumbered = np.unique(target, return_inverse=True)
    return renumbered[series], kept
