"""The Kalman filter and smoother of a level that is a stationary AR(1), seen with noise of known variances.

An infinite variance marks a period that was not seen.
"""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def kalman_gains(
    variances: Floats, step_variance: float, persistence: float
) -> tuple[Floats, Floats, Floats]:
    """Each period's gain, the precision of its innovation (0 if it has none), and the smoother's gain."""
    n, level_variance = len(variances), step_variance / (1 - persistence * persistence)
    gains, precisions, backward = np.zeros(n), np.zeros(n), np.zeros(n)
    for t in range(n):
        if variances[t] < math.inf:
            precisions[t] = 1 / (level_variance + variances[t])
            gains[t] = level_variance * precisions[t]
            level_variance = gains[t] * variances[t]
        ahead = persistence * persistence * level_variance + step_variance
        backward[t], level_variance = persistence * level_variance / ahead, ahead
    return gains, precisions, backward


@kernel
def innovations(rows: Floats, gains: Floats, precisions: Floats, persistence: float) -> Floats:
    """Each row's standardised one-step errors. Least squares on these is generalised least squares."""
    out, roots = np.empty(rows.shape), np.sqrt(precisions)
    for i in range(len(rows)):
        level = 0.0
        for t in range(rows.shape[1]):
            error = rows[i, t] - level
            out[i, t] = error * roots[t]
            level = persistence * (level + gains[t] * error)
    return out


@kernel
def smoothed_level(values: Floats, gains: Floats, backward: Floats, persistence: float) -> Floats:
    levels, level = np.empty(len(values)), 0.0
    for t in range(len(values)):
        levels[t] = level + gains[t] * (values[t] - level)
        level = persistence * levels[t]
    for t in range(len(values) - 2, -1, -1):
        levels[t] += backward[t] * (levels[t + 1] - persistence * levels[t])
    return levels
