"""Centred moving sums."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def moving_sums(values: Floats, width: float) -> Floats:
    """Sums over a centred window, whose outer periods count in part; it is cut at the ends."""
    n, half = len(values), int((width - 1) // 2)
    part = (width - 1) / 2 - half
    running, sums = np.empty(n + 1), np.empty(n)
    running[0] = 0.0
    for t in range(n):
        running[t + 1] = running[t] + values[t]
    for t in range(n):
        inner = running[min(t + half + 1, n)] - running[max(t - half, 0)]
        outer = running[min(t + half + 2, n)] - running[max(t - half - 1, 0)]
        sums[t] = inner + part * (outer - inner)
    return sums
