"""A small ridge regression, which a backtest repeats often."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def ridge_slopes(rows: Floats, weights: Floats, ridge: float, work: Floats, out: Floats) -> float:
    """Regress the last row on the others, all standardised, and return the share of variance left over.

    Overwrites ``rows``; ``work`` is square scratch with as many rows.
    """
    size, n = rows.shape
    mass = 0.0
    for t in range(n):
        mass += weights[t]
    for i in range(size):
        first, mean = rows[i, 0], 0.0  # measured from its first value, a constant is exactly 0
        for t in range(n):
            mean += weights[t] * (rows[i, t] - first)
        mean /= mass
        for t in range(n):
            rows[i, t] = rows[i, t] - first - mean
        for j in range(i + 1):
            product = 0.0
            for t in range(n):
                product += weights[t] * rows[i, t] * rows[j, t]
            work[i, j] = product
    for i in range(size):
        for j in range(i):
            work[j, i] = work[i, j] = work[i, j] / (np.sqrt(work[i, i]) * np.sqrt(work[j, j]) + 1e-300)
    last = size - 1
    for i in range(size):
        work[i, i] = 1 + ridge * (i < last)
    for pivot in range(last):
        for i in range(size):
            ratio = work[i, pivot] / work[pivot, pivot] * (i != pivot)
            for j in range(size):
                work[i, j] -= ratio * work[pivot, j]
    left = work[last, last]
    for i in range(last):
        out[i] = work[i, last] / work[i, i]
        left -= ridge * out[i] * out[i]
    return left
