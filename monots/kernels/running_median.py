"""A running median that follows a trend to the ends of a short series."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def middle(values: Floats) -> float:
    """The upper median of a few values, by counting."""
    for value in values:
        below = ties = 0
        for other in values:
            below, ties = below + (other < value), ties + (other == value)
        if below <= len(values) // 2 < below + ties:
            return value
    return np.nan


@kernel
def running_median(z: Floats, half: int) -> Floats:
    """Over ``2 * half + 1`` values, of which there are more than ``3 * half``.

    At each end it is carried on by Tukey's rule, so it follows a steep rise, but not one jump.
    """
    n = len(z)
    medians = np.empty(n)
    for t in range(half, n - half):
        medians[t] = middle(z[t - half : t + half + 1])
    for edge, way in ((half, -1), (n - 1 - half, 1)):
        level = medians[edge]
        for step in range(1, half + 1):
            carried = level + 2 * step / half * (level - medians[edge - way * half])
            medians[edge + way * step] = min(
                max(z[edge + way * step], min(level, carried)), max(level, carried)
            )
    return medians
