"""Centred moving sums and the level that they give."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.moving_sums import moving_sums


def window_sums(values: Floats, width: float) -> Floats:
    """Sums over a centred window, whose outer periods count in part; it is cut at the ends."""
    return moving_sums(values, float(width))


def moving_average(values: Floats, width: float) -> Floats:
    return window_sums(values, width) / window_sums(np.ones(len(values)), width)


def cycle_level(values: Floats, weights: Floats, width: float, proportional: bool) -> Floats:
    """The mean over one whole cycle around each period.

    Within half a cycle of an end it goes on along its slope, as far as slopes have lasted before.
    """
    level = window_sums(values, width) / np.maximum(window_sums(weights, width), 1e-9)
    n, edge, cycle = len(level), int(np.ceil((width - 1) / 2)), round(width)
    if n <= 2 * edge + 1:
        return np.full(n, level[n // 2])
    core, first, last = level[edge : n - edge], 0.0, 0.0
    if len(core) > 2 * cycle + 2:
        steady = np.log(np.maximum(core, 0) + 0.01 * abs(core.mean()) + 1e-100) if proportional else core
        slopes = (steady[cycle:] - steady[:-cycle]) / cycle
        lasting = slopes[cycle:] @ slopes[:-cycle] / (len(slopes) - cycle) / (np.mean(slopes**2) + 1e-300)
        first, last = min(max(lasting, 0), 1) ** 2 * slopes[[0, -1]]
    steps = np.arange(1, edge + 1)
    before, after = -first * steps[::-1], last * steps
    level[:edge] = core[0] * np.exp(before) if proportional else core[0] + before
    level[n - edge :] = core[-1] * np.exp(after) if proportional else core[-1] + after
    return level
