"""The stated limits: input past one is refused before any work is spent on it."""

from numbers import Integral
from typing import Any

from monots.errors import DataError

MAX_PERIODS = 5_000_000
MAX_HORIZON = 10_000
# Series times periods, once zeros are filled in.
MAX_ROWS_OUT = 20_000_000

# A file: after unpacking, its cells, and the cells that a sheet spans.
MAX_BYTES = 2**30
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 20_000_000

# A gap is taken for a mistyped date if it is longer than all of: GAP_RATIO times the rest of the series,
# GAP_LEAST_PERIODS, and the shorter of GAP_YEARS and GAP_PERIODS.
GAP_RATIO = 3
GAP_LEAST_PERIODS = 20
GAP_PERIODS = 1_000
GAP_YEARS = 10
# So is a gap longer than both GAP_YEARS and STRAY_PERIODS that cuts off no more than STRAY_ROWS rows.
STRAY_PERIODS = 50
STRAY_ROWS = 3


def check_horizon(h: object) -> None:
    """Refuse a horizon that is not a whole number from 1 to ``MAX_HORIZON``."""
    if isinstance(h, bool) or not isinstance(h, Integral) or int(h) < 1:
        raise DataError(f"The horizon must be a whole number of periods, 1 or more, not {h!r}.")
    if int(h) > MAX_HORIZON:
        raise DataError(f"A horizon of {int(h):,} periods is past the limit of {MAX_HORIZON:,}.")


def check_whole(name: str, value: Any, least: int) -> int:
    """Refuse an argument that is not a whole number of at least ``least``."""
    if not isinstance(value, Integral) or value < least:
        raise DataError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


def require_within(size: int, limit: int, what: str, advice: str) -> None:
    """Refuse a ``size`` over ``limit``; ``what`` says what has that size, with ``{}`` for the number."""
    if size > limit:
        raise DataError(f"{what.format(f'{size:,}')}, over the limit of {limit:,}. ", advice)
