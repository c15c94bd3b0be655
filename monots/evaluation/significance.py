"""Whether one model's losses are really lower than another's."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from monots.arrays import Floats

CONFIDENCE = 0.95
ROUNDING = 1e-12


class Estimate(NamedTuple):
    value: float
    lower: float = math.nan
    upper: float = math.nan
    p_value: float = math.nan


def degrees_of_freedom(origins: int, overlap: int) -> int:
    """How many slow waves over the origins are flat enough in spectrum to estimate a long-run variance."""
    independent = origins // (2 * (overlap + 1)) if overlap else origins - 1
    return max(min(independent, math.ceil(origins ** (2 / 3))), 0)


def mean_difference(losses: Floats, baseline: Floats, overlap: int) -> Estimate:
    """The Diebold-Mariano test of equal mean loss, with the interval that goes with it.

    The long-run variance is the mean square of the slowest cosine waves of the differences. Unlike a sum of
    autocovariances it is never negative, and it makes the statistic Student's t even with few origins.
    """
    difference = losses - baseline if np.isfinite([losses, baseline]).all() else np.empty(0)
    if not len(difference):
        return Estimate(math.nan)
    if np.abs(difference).max() <= ROUNDING * np.abs(baseline).max():
        return Estimate(0.0, 0.0, 0.0, 1.0)
    mean, df = float(difference.mean()), degrees_of_freedom(len(difference), overlap)
    if not df:
        return Estimate(mean)
    error = math.sqrt(np.mean(_waves(difference, df) ** 2))
    margin = _critical(df) * error
    p_value = 2 * float(special.stdtr(df, -abs(mean) / error)) if error else 0.0
    return Estimate(mean, mean - margin, mean + margin, p_value)


def mean_ratio(losses: Floats, baseline: Floats, overlap: int) -> Estimate:
    """The ratio of mean losses, with Fieller's interval, which leaves out 1 exactly when the test rejects."""
    difference = mean_difference(losses, baseline, overlap)
    if math.isnan(difference.value):
        return difference
    if not (unit := float(baseline.mean())):
        ratio = math.inf if difference.value else 1.0
        return Estimate(ratio, ratio, ratio, difference.p_value)
    ratio, lower, upper = (1 + x / unit for x in difference[:3])
    if lower < upper:
        df = degrees_of_freedom(len(losses), overlap)
        top, bottom = (_critical(df) * _waves(x / unit, df) for x in (losses, baseline))
        curvature, centre = 1 - np.mean(bottom**2), ratio - np.mean(top * bottom)
        # Fieller's interval runs to infinity as the baseline's own mean gets uncertain: then hold that fixed.
        if curvature > 0.5:
            half = math.sqrt(max(centre**2 - curvature * (ratio**2 - np.mean(top**2)), 0))
            lower, upper = (centre - half) / curvature, (centre + half) / curvature
    return Estimate(ratio, max(lower, 0.0), upper, difference.p_value)


def holm(p_values: Floats) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is the one stated."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def share_interval(share: Floats, trials: int) -> tuple[Floats, Floats]:
    """Wilson's interval for a share of independent trials."""
    pull = float(special.ndtri((1 + CONFIDENCE) / 2)) ** 2 / max(trials, 1)
    centre, half = share + pull / 2, np.sqrt(pull * (share * (1 - share) + pull / 4))
    return ((centre - half) / (1 + pull)).clip(0, share), ((centre + half) / (1 + pull)).clip(share, 1)


def _critical(df: int) -> float:
    return float(special.stdtrit(df, (1 + CONFIDENCE) / 2))


def _waves(x: Floats, count: int) -> Floats:
    """The slowest cosine terms of ``x``, scaled so that each varies as much as its mean does."""
    n, frequencies = len(x), np.arange(1, count + 1)
    spectrum = np.fft.rfft(x - x.mean(), 2 * n)[frequencies]
    return (spectrum * np.exp(-0.5j * np.pi * frequencies / n)).real * (math.sqrt(2) / n)
