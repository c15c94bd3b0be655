"""How large a value may be and still be expected again."""

import numpy as np

from monots import constants
from monots.arrays import Floats


def recurring_range(sizes: Floats) -> tuple[float, float]:
    """How far below and above zero sizes are believed: a few times as far as several of them have gone."""
    rank = min(constants.RECURRENCE, len(sizes))
    low, high = constants.RECURRENCE_RATIO * np.sort(sizes)[[rank - 1, -rank]]
    return min(low, 0.0), max(high, 0.0)
