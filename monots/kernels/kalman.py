"""The Kalman filter and smoother of a local level: a random walk, seen with noise of known variances.

An infinite variance marks a period that was not seen. The first one that was sets the level.
"""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def kalman_gains(variances: Floats, step_variance: float) -> tuple[Floats, Floats, Floats]:
    """Each period's gain, the precision of its innovation (0 if it has none), and the smoother's gain."""
    n, level_variance = len(variances), math.inf
    gains, precisions, backward = np.zeros(n), np.zeros(n), np.ones(n)
    for t in range(n):
        if variances[t] < math.inf:
            precisions[t] = 1 / (level_variance + variances[t])
            gains[t] = 1 - variances[t] * precisions[t]
            level_variance = gains[t] * variances[t]
        backward[t] = 1 - step_variance / (level_variance + step_variance)
        level_variance += step_variance
    return gains, precisions, backward


@kernel
def innovations(rows: Floats, gains: Floats, precisions: Floats) -> Floats:
    """Each row's standardised one-step errors. Least squares on these is generalised least squares."""
    out, roots = np.empty(rows.shape), np.sqrt(precisions)
    for i in range(len(rows)):
        level = 0.0
        for t in range(rows.shape[1]):
            error = rows[i, t] - level
            out[i, t] = error * roots[t]
            level += gains[t] * error
    return out


@kernel
def smoothed_level(values: Floats, gains: Floats, backward: Floats) -> Floats:
    levels, level = np.empty(len(values)), 0.0
    for t in range(len(values)):
        level += gains[t] * (values[t] - level)
        levels[t] = level
    for t in range(len(values) - 2, -1, -1):
        levels[t] += backward[t] * (levels[t + 1] - levels[t])
    return levels
