"""Centred moving sums and averages."""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.moving_sums import moving_sums


def window_sums(values: Floats, width: float) -> Floats:
    """Sums over a centred window, whose outer periods count in part; it is cut at the ends."""
    return moving_sums(values, float(width))


def moving_average(values: Floats, width: float, weights: Floats | None = None) -> Floats:
    """The sum of ``values`` over that of ``weights``, which are 1 by default; 0 where there are none."""
    weights = np.ones(len(values)) if weights is None else weights
    return window_sums(values, width) / np.maximum(window_sums(weights, width), 1e-9)


def cycle_level(values: Floats, weights: Floats, width: float, proportional: bool) -> Floats:
    """The moving average over whole cycles. Within half a cycle of an end it goes on at its overall slope."""
    level, n, edge = moving_average(values, width, weights), len(values), math.ceil((width - 1) / 2)
    if n <= 2 * edge + 1:
        return np.full(n, level[n // 2])
    first, last, shares = level[edge], level[n - edge - 1], np.arange(1, edge + 1) / (n - 2 * edge - 1)
    shares = np.minimum(shares, 1)  # for no further than the slope was seen
    if not proportional:
        level[:edge], level[n - edge :] = (
            first - (last - first) * shares[::-1],
            last + (last - first) * shares,
        )
    else:
        growth = (last / first if min(first, last) > 0 else 1.0) ** shares
        level[:edge], level[n - edge :] = first / growth[::-1], last * growth
    return level
