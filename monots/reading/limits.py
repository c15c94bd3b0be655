"""How much the reader takes on before it refuses."""

from monots.errors import DataError

MAX_BYTES = 2**30
MAX_CELLS = 100_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_ROWS_OUT = 20_000_000


def require_within(size: int, limit: int, what: str, advice: str) -> None:
    """Refuse a ``size`` over ``limit``; ``what`` says what has that size, with ``{}`` for the number."""
    if size > limit:
        raise DataError(f"{what.format(f'{size:,}')}, over the limit of {limit:,}. {advice}")
