"""Checks of what a user asks a plot to show."""

from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral
from typing import Any

from monots.errors import DataError

MOST_LISTED = 12
MOST_AXES = 48


def check_choice(option: str, value: Any, choices: Collection[Any]) -> Any:
    if value not in list(choices):
        listed = ", ".join(map(repr, islice(choices, MOST_LISTED))) + ", ..." * (len(choices) > MOST_LISTED)
        raise DataError(f"{option} must be one of {listed}, not {value!r}.")
    return value


def check_periods(option: str, value: Any, default: int, everything: int) -> int:
    """How many periods to show, given a whole number, ``"all"`` or None."""
    if value is None:
        return min(default, everything)
    if isinstance(value, str) and value == "all":
        return everything
    if not isinstance(value, Integral) or value < 0:
        raise DataError(f'{option} must be a number of periods or "all", not {value!r}.')
    return min(int(value), everything)


def check_ids(ids: Any, known: Collection[Any]) -> list[Any]:
    """One id or several, as a list that fits on a figure."""
    chosen = list(ids) if isinstance(ids, Iterable) and not isinstance(ids, str) else [ids]
    if not 0 < len(chosen) <= MOST_AXES:
        raise DataError(f"A figure holds 1 to {MOST_AXES} series, not {len(chosen):,}.")
    return [check_choice("A series", unique_id, known) for unique_id in chosen]
