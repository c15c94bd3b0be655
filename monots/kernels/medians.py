"""Isotonic regression in the L1 distance, where pooled values take a weighted median."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def _sweep(values: Floats, weights: Floats, kinks: Floats, masses: Floats, tops: Floats) -> float:
    """The L1 distance to the cone; ``tops[j]`` becomes the least best height of step j given steps 0 to j.

    The best cost so far is convex and piecewise linear in the last height, so its sorted kinks describe it.
    """
    size, distance = 0, 0.0
    for j in range(len(values)):
        at = size
        while at > 0 and kinks[at - 1] > values[j]:
            kinks[at], masses[at] = kinks[at - 1], masses[at - 1]
            at -= 1
        kinks[at], masses[at] = values[j], 2 * weights[j]
        size += 1
        owed = weights[j]
        # The allowance keeps rounding from deciding between two equally good medians.
        while size > 1 and masses[size - 1] <= owed + 1e-9 * weights[j]:
            size -= 1
            owed -= masses[size]
            distance += masses[size] * (kinks[size] - values[j])
        masses[size - 1] -= owed
        distance += owed * (kinks[size - 1] - values[j])
        tops[j] = kinks[size - 1]
    return distance


@kernel
def lowest_median_fits(values: Floats, weights: Floats) -> Floats:
    """For each row, the lowest of the non-decreasing sequences that are nearest in weighted L1."""
    rows, steps = values.shape
    fits, kinks, masses = np.empty((rows, steps)), np.empty(steps), np.empty(steps)
    for row in range(rows):
        _sweep(values[row], weights, kinks, masses, fits[row])
        for j in range(steps - 2, -1, -1):
            fits[row, j] = min(fits[row, j], fits[row, j + 1])
    return fits


@kernel
def shifted_distances(centres: Floats, shifts: Floats, weights: Floats) -> Floats:
    """The weighted L1 distance to the cone of ``centres[i] + shifts[k]``, for every i and k."""
    steps = len(weights)
    distances = np.empty((len(centres), len(shifts)))
    values, kinks, masses, tops = np.empty(steps), np.empty(steps), np.empty(steps), np.empty(steps)
    for i in range(len(centres)):
        for k in range(len(shifts)):
            for j in range(steps):
                values[j] = centres[i, j] + shifts[k, j]
            distances[i, k] = _sweep(values, weights, kinks, masses, tops)
    return distances
