"""Exponentially weighted means that skip unknown values."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def running_levels(values: Floats, weight: float, out: Floats) -> None:
    """The level after each period: a plain mean until that gives the newest value less than ``weight``."""
    level, seen = np.nan, 0
    for t in range(len(values)):
        if not np.isnan(values[t]):
            seen += 1
            level = values[t] if seen == 1 else level + max(weight, 1.0 / seen) * (values[t] - level)
        out[t] = level
