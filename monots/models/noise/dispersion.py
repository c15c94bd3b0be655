"""The negative binomial dispersion, by maximum likelihood."""

import math

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import SMALLEST_MEAN, count_log_pmf
from monots.kernels.dispersion import TABLED, dispersion_slopes, moment_dispersions

LARGEST_DISPERSION = 1e6


def count_dispersion(y: Floats, mean: Floats) -> float:
    """The negative binomial dispersion by maximum likelihood, given the means.

    Parameters
    ----------
    y, mean : ndarray
        Counts and their means. Pairs with a NaN are left out.

    Returns
    -------
    float
        ``a`` in ``variance = mean + a * mean**2``; exactly 0 where Poisson does as well, or all counts are 0.
    """
    y, mean = np.array(y, dtype=np.float64), np.maximum(mean, SMALLEST_MEAN, out=np.empty(len(y)))
    # The largest means rule the likelihood near 0 and the many small ones further out, so it can peak twice.
    near, far = moment_dispersions(y, mean)
    if math.isnan(near):
        present = ~np.isnan(y + mean)
        y, mean = y[present], mean[present]
        near, far = moment_dispersions(y, mean)
    if max(near, far) <= 0 or not np.count_nonzero(y):
        return 0.0
    lowest = (1e-9 if near > 0 else 0.05) / float(mean.max())
    outer = _climb(y, mean, far, lowest)
    if outer / 10 < near and outer > 0:
        return outer
    inner = _climb(y, mean, near, lowest)
    if not outer:
        return inner
    return max(inner, outer, key=lambda dispersion: count_log_pmf(y, mean, dispersion).sum())


def _climb(y: Floats, mean: Floats, start: float, lowest: float) -> float:
    """The peak uphill of ``start`` by bracketed Newton steps in the logarithm; 0 if below ``lowest``."""
    if start <= 0:
        return 0.0
    at, low, high = math.log(min(start, LARGEST_DISPERSION)), -math.inf, math.inf
    table = np.zeros((2, TABLED + 1))
    for _ in range(60):
        slope, curvature = dispersion_slopes(y, mean, math.exp(at), table)
        if slope <= 0 and at < math.log(lowest):
            return 0.0
        if slope > 0 and at >= math.log(LARGEST_DISPERSION):
            break
        low, high = (at, high) if slope > 0 else (low, at)
        step = min(max(-slope / curvature, -2), 2) if curvature < 0 else math.copysign(2, slope)
        if abs(step) < 0.01:  # the error after this step is about its square
            at += step
            break
        at = at + step if low < at + step < high else (low + high) / 2
    return min(math.exp(at), LARGEST_DISPERSION)
