"""Undo the spikes that a monotone projection leaves at its lowest and highest values."""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def end_limits(values: Floats, weights: Floats, noise: Floats, dispersion: float, z: float) -> Floats:
    """A floor and a ceiling for each non-decreasing row of ``values``; ``weights`` has one row, or one each.

    A projection starts at the least mean of a leading run of steps, so it starts too low. The floor is
    the least of those means plus ``z`` standard errors, and the ceiling mirrors it. An observation
    of unit weight has variance ``noise[row] + dispersion * mean``.
    """
    rows, steps = values.shape
    limits = np.empty((rows, 2))
    for row in range(rows):
        own = weights[row % len(weights)]
        mass = total = 0.0
        for j in range(steps):
            mass += own[j]
            total += own[j] * values[row, j]
        overall = total / mass
        for end in range(2):
            side = 1 - 2 * end
            best, mass, total = side * overall, 0.0, 0.0
            for k in range(steps):
                j = steps - 1 - k if end else k
                if side * values[row, j] >= best:
                    break
                mass += own[j]
                total += own[j] * values[row, j]
                mean = total / mass
                # For counts the error is judged at the limit itself, or a run of zeros would seem exact.
                half = 0.5 * z * z * dispersion / mass
                spread = z * z * (noise[row] + dispersion * mean) / mass
                best = min(best, side * (mean + half) + math.sqrt(spread + half * half))
            limits[row, end] = side * best
    return limits
