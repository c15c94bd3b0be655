"""Exponentially weighted moving averages (EWMAs) that skip unknown values."""

import math

from monots.arrays import Floats
from monots.kernels.jit import in_place, inlined


@in_place
def ewma_gains(information: Floats, weights: Floats, gains: Floats) -> None:
    """How far each period (rows) moves each EWMA, so that it is a weighted mean from the first period on.

    ``information`` is 1 for an ordinary period. Old periods fade in a gap (NaN), but not while closed (0).
    """
    for k in range(len(weights)):
        mass = 0.0
        for t in range(len(information)):
            if math.isnan(information[t]):
                mass *= 1 - weights[k]
                gains[t, k] = 0.0
            else:
                mass = mass * (1 - weights[k] * information[t]) + information[t]
                gains[t, k] = information[t] / mass if mass > 0 else 0.0


@in_place
def run_ewmas(values: Floats, gains: Floats, out: Floats) -> None:
    """Each EWMA (rows) after each period; NaN before the first value."""
    for k in range(0, len(out), 2):  # in pairs, as each waits for its own last step
        other, first, second = min(k + 1, len(out) - 1), math.nan, math.nan
        for t in range(len(values)):
            out[k, t] = first = _moved(first, gains[t, k], values[t])
            out[other, t] = second = _moved(second, gains[t, other], values[t])


@inlined
def _moved(level: float, gain: float, value: float) -> float:
    if not gain > 0:
        return level
    return value if math.isnan(level) else level + gain * (value - level)
