"""Simulate autoregressive errors, and see what is left of them after a fit within each bin."""

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


@kernel
def filter_and_fit(
    shocks: Floats, ar: Floats, bins: Ints, basis: Floats, fit: Floats, products: Floats
) -> None:
    """Turn each column of ``shocks``, in place, into the residuals of the series that it drives.

    The last ``len(bins)`` rows are the series, and any before them a warm-up. ``basis`` has three columns,
    orthonormal within each bin. Their coefficients are added to ``fit[bin, :, column]``, and the products of
    residuals at lags 0 to ``len(ar)`` to ``products[lag, column]``. Columns are innermost, to vectorise.
    """
    length, columns = shocks.shape
    start = length - len(bins)
    for t in range(length):
        for lag in range(1, min(t, len(ar)) + 1):
            _add(shocks[t], ar[lag - 1], shocks[t - lag])
        if t >= start:
            for k in range(3):
                _add(fit[bins[t - start], k], basis[t - start, k], shocks[t])
    for t in range(len(bins)):
        now = shocks[start + t]
        for k in range(3):
            _add(now, -basis[t, k], fit[bins[t], k])
        for lag in range(min(t, len(ar)) + 1):
            earlier, total = shocks[start + t - lag], products[lag]
            for i in range(columns):
                total[i] += now[i] * earlier[i]


@kernel
def _add(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]
