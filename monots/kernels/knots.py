"""Exact sampling of knots, where a partition's log probability is a sum over its segments.

``scores[b, a]`` scores the segment from boundary ``a`` to boundary ``b``, for ``a < b``.
"""

import math

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel

NEGLIGIBLE = -36.0  # the exponential of anything less is lost in rounding


@kernel
def sum_partitions(scores: Floats, most_steps: int) -> Floats:
    """``totals[j, b]``: the log of the summed weight of all ways to reach boundary b in j steps."""
    size = len(scores)
    totals = np.empty((most_steps + 1, size))
    for j in range(most_steps + 1):
        for b in range(size):
            totals[j, b] = -np.inf
    totals[0, 0] = 0.0
    for b in range(1, size):
        for j in range(1, min(b, most_steps) + 1):
            top = -np.inf
            for a in range(j - 1, b):
                top = max(top, totals[j - 1, a] + scores[b, a])
            mass = 0.0
            for a in range(j - 1, b):
                gap = totals[j - 1, a] + scores[b, a] - top
                if gap > NEGLIGIBLE:
                    mass += math.exp(gap)
            totals[j, b] = top + math.log(mass)
    return totals


@kernel
def trace_partitions(scores: Floats, totals: Floats, steps: Ints, uniforms: Floats) -> Ints:
    """One row of boundaries for each entry of ``steps``, padded with the last boundary."""
    last = len(scores) - 1
    bounds = np.empty((len(steps), len(totals)), dtype=np.int64)
    for row in range(len(steps)):
        for j in range(steps[row], len(totals)):
            bounds[row, j] = last
        for j in range(steps[row], 0, -1):
            b, left = bounds[row, j], uniforms[row, j - 1]
            bounds[row, j - 1] = j - 1
            for a in range(b - 1, j - 2, -1):
                gap = totals[j - 1, a] + scores[b, a] - totals[j, b]
                if gap > NEGLIGIBLE:
                    bounds[row, j - 1] = a
                    left -= math.exp(gap)
                    if left <= 0:
                        break
    return bounds
