"""A long season fitted together with a monotone trend, by backfitting."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.pava import pava

HARMONICS = 10  # finer detail averages out within the bins of a test
ROUNDS = 30
ISOTONIC_TERMS = 4  # what an isotonic trend is charged beside a line, in Schwarz's criterion
LEAST_FACTOR = 1e-3


def remove_season(y: Floats, period: float) -> Floats:
    """``y`` less a smooth season of that period, with NaN where it is unknown.

    The model is ``y = trend + season`` or, if that fits worse and ``y`` is never negative,
    ``y = trend * (1 + season)``. The season is a Fourier series and the trend an isotonic regression, in the
    direction that fits better. A moving average would not do for the trend: it smears a jump over a whole
    cycle, and what it misses comes back as a fall in every other cycle. But with few cycles, steps trade
    places with the season and make a trend of noise, so a line is kept unless they fit clearly better.
    """
    times = np.flatnonzero(~np.isnan(y))
    basis, values = harmonics(times, period), y[times]
    forms = (False, True) if values.min() >= 0 else (False,)
    fits = [(_backfit(times, values, basis, sign, form), sign) for form in forms for sign in (0, 1, -1)]
    penalty = np.exp(ISOTONIC_TERMS * np.log(len(times)) / max(len(times) - basis.shape[1] - 2, 1))
    (trend, residuals), _ = min(fits, key=lambda fit: fit[0][1] @ fit[0][1] * penalty ** abs(fit[1]))
    adjusted = y.copy()
    adjusted[times] = trend + residuals
    return adjusted


def harmonics(times: Ints, period: float) -> Floats:
    """The columns of that Fourier series."""
    angles = np.outer(2 * np.pi / period * times, np.arange(1, min(HARMONICS, int(period / 2)) + 1))
    return np.hstack([np.cos(angles), np.sin(angles)])


def _backfit(times: Ints, y: Floats, basis: Floats, sign: int, multiplicative: bool) -> tuple[Floats, Floats]:
    """The trend, which is a line where ``sign`` is 0, and the residuals."""
    trend = np.full(len(y), y.mean())
    for _ in range(ROUNDS):
        design = basis * trend[:, None] if multiplicative else basis
        season = basis @ np.linalg.lstsq(design.T @ design, design.T @ (y - trend), rcond=1e-10)[0]
        factor = np.maximum(1 + season, LEAST_FACTOR) if multiplicative else np.ones(len(y))
        shift = 0.0 if multiplicative else season
        adjusted = (y - shift) / factor
        trend = sign * pava(sign * adjusted, factor**2) if sign else _line(times, adjusted, factor**2)
    return trend, y - shift - trend * factor


def _line(times: Ints, y: Floats, weights: Floats) -> Floats:
    centred = times - times @ weights / weights.sum()
    slope = (centred * weights) @ y / ((centred * weights) @ centred + 1e-300)
    return y @ weights / weights.sum() + slope * centred
