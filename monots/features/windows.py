"""Centred moving sums, averages and medians."""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.detrending import extend_level
from monots.kernels.moving_sums import moving_medians, moving_sums


def window_sums(values: Floats, width: float) -> Floats:
    """Sums over a centred window, whose outer periods count in part; it is cut at the ends."""
    n, half = len(values), int((width - 1) // 2)
    part, half = (width - 1) / 2 - half, min(half, n)
    moving_sums(values, half, part, np.zeros(n + 2 * half + 3), sums := np.empty(n))
    return sums


def window_medians(values: Floats, width: int) -> Floats:
    """Medians over a centred window of odd width, with the values mirrored at the ends."""
    n, half = len(values), width // 2
    before, after = (np.arange(-half, 0), np.arange(n, n + half))
    ends = n - 1 - np.abs(np.concatenate([before, after]) % max(2 * n - 2, 1) - (n - 1))
    padded = np.concatenate([values[ends[:half]], values, values[ends[half:]]])
    window = np.concatenate([padded[:width], [np.inf]])
    window.sort()
    moving_medians(padded, window, medians := np.empty(n))
    return medians


def moving_average(values: Floats, width: float, weights: Floats | None = None) -> Floats:
    """The sum of ``values`` over that of ``weights``, which are 1 by default; 0 where there are none."""
    weights = np.ones(len(values)) if weights is None else weights
    return window_sums(values, width) / np.maximum(window_sums(weights, width), 1e-9)


def cycle_level(values: Floats, weights: Floats, width: float, proportional: bool) -> Floats:
    """The moving average over whole cycles. Within half a cycle of an end it goes on at its overall slope."""
    level, n, edge = moving_average(values, width, weights), len(values), math.ceil((width - 1) / 2)
    if n <= 2 * edge + 1:
        return np.full(n, level[n // 2])
    extend_level(level, edge, proportional)
    return level
