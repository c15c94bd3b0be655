"""Probability levels as users type them."""

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.errors import DataError

DEFAULT_LEVELS = (0.025, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975)
HUB_LEVELS = (0.01, 0.025, *(step / 20 for step in range(1, 20)), 0.975, 0.99)


def check_levels(levels: ArrayLike) -> Floats:
    """Levels strictly between 0 and 1, cleared of floating-point dust such as 0.35000000000000003."""
    try:
        checked = np.asarray(levels, dtype=np.float64).ravel().round(12)
    except (TypeError, ValueError):
        raise DataError(f"Levels must be numbers between 0 and 1, not {levels!r}.") from None
    for level in checked[~((checked > 0) & (checked < 1))]:
        hint = f" Did you mean {level / 100:g}?" if 1 < level < 100 else ""
        raise DataError(f"A level must lie strictly between 0 and 1, not {level:g}.{hint}")
    return checked


def check_level(level: float) -> float:
    checked = check_levels(level)
    if len(checked) != 1:
        raise DataError(f"Give one level, such as 0.9, not {level!r}.")
    return float(checked[0])


def central_levels(coverage: float) -> Floats:
    """The two quantile levels that bound a central interval."""
    width = check_level(coverage)
    return check_levels([(1 - width) / 2, (1 + width) / 2])


def quantile_column(level: float) -> str:
    return f"q{level:.12g}"
