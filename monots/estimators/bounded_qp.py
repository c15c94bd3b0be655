"""The mode of a normal posterior whose coefficients have known signs."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.quadratic import descend


def bounded_mode(precision: Floats, target: Floats, start: Floats, lowest: Floats, shares: int = 0) -> Floats:
    """Minimise ``x'Px / 2 - target'x`` over ``x >= lowest``; the first ``shares`` keep their sum."""
    x = np.array(start, dtype=np.float64)
    descend(np.ascontiguousarray(precision), target - precision @ x, lowest, shares, x)
    return x
