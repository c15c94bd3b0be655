"""A long season fitted together with a monotone trend, by backfitting."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.pava import pava

HARMONICS = 10  # finer detail averages out within the bins of a test
ROUNDS = 30
LEAST_FACTOR = 1e-3


def remove_season(y: Floats, period: float) -> Floats:
    """``y`` less a smooth season of that period, with NaN where it is unknown.

    The model is ``y = trend + season`` or, if that fits worse and ``y`` is never negative,
    ``y = trend * (1 + season)``. The season is a Fourier series and the trend an isotonic regression, in the
    direction that fits better. A moving average would not do for the trend: it smears a jump over a whole
    cycle, and what it misses comes back as a fall in every other cycle.
    """
    times = np.flatnonzero(~np.isnan(y))
    angles = np.outer(2 * np.pi / period * times, np.arange(1, min(HARMONICS, int(period / 2)) + 1))
    basis, values = np.hstack([np.cos(angles), np.sin(angles)]), y[times]
    forms = (False, True) if values.min() >= 0 else (False,)
    fits = (_backfit(values, basis, sign, multiplicative) for multiplicative in forms for sign in (1, -1))
    trend, residuals = min(fits, key=lambda fit: fit[1] @ fit[1])
    adjusted = y.copy()
    adjusted[times] = trend + residuals
    return adjusted


def _backfit(y: Floats, basis: Floats, sign: int, multiplicative: bool) -> tuple[Floats, Floats]:
    """The trend and the residuals."""
    trend = np.full(len(y), y.mean())
    for _ in range(ROUNDS):
        design = basis * trend[:, None] if multiplicative else basis
        season = basis @ np.linalg.lstsq(design.T @ design, design.T @ (y - trend), rcond=1e-10)[0]
        factor = np.maximum(1 + season, LEAST_FACTOR) if multiplicative else np.ones(len(y))
        shift = 0.0 if multiplicative else season
        trend = sign * pava(sign * (y - shift) / factor, factor**2)
    return trend, y - shift - trend * factor
