"""Simulate autoregressive errors, and see what is left of them after a fit within each bin."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


@kernel
def filter_and_fit(shocks: Floats, ar: Floats, bins: Ints, basis: Floats, loadings: Floats) -> Floats:
    """Turn each row of ``shocks``, in place, into the residuals of the series that it drives.

    The last ``len(bins)`` columns are the series, and any before them a warm-up. ``basis`` has three columns,
    orthonormal within each bin, and their coefficients are added to ``loadings[row, bin]``. Returns each
    row's sums of residual products at lags 0 to ``len(ar)``.
    """
    rows, length = shocks.shape
    start = length - len(bins)
    products = np.empty((rows, len(ar) + 1))
    for row in range(rows):
        whole, fit = shocks[row], loadings[row]
        for t in range(length):
            value = whole[t]
            for lag in range(min(t, len(ar)), 0, -1):
                value += ar[lag - 1] * whole[t - lag]
            whole[t] = value
        series = whole[start:]
        for t in range(len(bins)):
            for k in range(3):
                fit[bins[t], k] += basis[t, k] * series[t]
        for t in range(len(bins)):
            j = bins[t]
            series[t] -= basis[t, 0] * fit[j, 0] + basis[t, 1] * fit[j, 1] + basis[t, 2] * fit[j, 2]
        for lag in range(len(ar) + 1):
            total = 0.0
            for t in range(lag, len(bins)):
                total += series[t] * series[t - lag]
            products[row, lag] = total
    return products
