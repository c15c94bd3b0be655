"""Lags as users give them."""

from numbers import Integral
from typing import Any

from monots.errors import DataError


def is_whole(value: Any, least: int) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def check_lags(lags: Any, name: str, most: int) -> tuple[int, ...]:
    """Lags 1 to ``lags`` for a number, or the listed ones in order; ``most`` of them at most."""
    if is_whole(lags, 0) and lags <= most:
        return tuple(range(1, lags + 1))
    if isinstance(lags, tuple) and len(lags) <= most and all(is_whole(k, 1) and k < 10**9 for k in lags):
        return tuple(sorted(set(map(int, lags))))
    raise DataError(
        f"{name} must be a number from 0 to {most}, or a list no longer, such as [1, 7], not {lags!r}."
    )
