"""Whether one model's losses are really lower than another's."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from monots.arrays import Floats

CONFIDENCE = 0.95
ROUNDING = 1e-12


class Inference(NamedTuple):
    value: float
    lower: float = math.nan
    upper: float = math.nan
    p_value: float = math.nan


def degrees_of_freedom(origins: int, overlap: int) -> int:
    """How many cosine terms lie where the spectrum is flat enough to estimate a long-run variance."""
    independent = origins // (2 * (overlap + 1)) if overlap else origins - 1
    return max(min(independent, math.ceil(origins ** (2 / 3))), 0)


def mean_difference(losses: Floats, baseline: Floats, overlap: int) -> Inference:
    """The Diebold-Mariano test of equal mean loss, with the interval that goes with it.

    The long-run variance is the equal-weighted cosine (EWC) estimate: the mean square of the differences'
    lowest-frequency cosine terms. Unlike a sum of autocovariances it is never negative, and it makes the
    statistic Student's t even with few origins.
    """
    difference = losses - baseline if np.isfinite([losses, baseline]).all() else np.empty(0)
    if not len(difference):
        return Inference(math.nan)
    if np.abs(difference).max() <= ROUNDING * np.abs(baseline).max():
        return Inference(0.0, 0.0, 0.0, 1.0)
    mean, df = float(difference.mean()), degrees_of_freedom(len(difference), overlap)
    if not df:
        return Inference(mean)
    error = math.sqrt(np.mean(_cosine_terms(difference, df) ** 2))
    margin = _critical(df) * error
    p_value = 2 * float(special.stdtr(df, -abs(mean) / error)) if error else 0.0
    return Inference(mean, mean - margin, mean + margin, p_value)


def mean_ratio(losses: Floats, baseline: Floats, overlap: int) -> Inference:
    """The ratio of mean losses, with Fieller's interval, which leaves out 1 exactly when the test rejects."""
    difference = mean_difference(losses, baseline, overlap)
    if math.isnan(difference.value):
        return difference
    if not (unit := float(baseline.mean())):
        ratio = math.inf if difference.value else 1.0
        return Inference(ratio, ratio, ratio, difference.p_value)
    ratio, lower, upper = (1 + x / unit for x in difference[:3])
    if lower < upper:
        df = degrees_of_freedom(len(losses), overlap)
        top, bottom = (_critical(df) * _cosine_terms(x / unit, df) for x in (losses, baseline))
        curvature, centre = 1 - np.mean(bottom**2), ratio - np.mean(top * bottom)
        # Fieller's interval runs to infinity as the baseline's own mean gets uncertain: then hold that fixed.
        if curvature > 0.5:
            half = math.sqrt(max(centre**2 - curvature * (ratio**2 - np.mean(top**2)), 0))
            lower, upper = (centre - half) / curvature, (centre + half) / curvature
    return Inference(ratio, max(lower, 0.0), upper, difference.p_value)


def holm(p_values: Floats) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is the one stated."""
    if len(p_values) < 2:
        return p_values
    from statsmodels.stats.multitest import multipletests  # slow to load, and no forecast needs it

    return multipletests(p_values, method="holm")[1]


def share_interval(share: Floats, trials: int) -> tuple[Floats, Floats]:
    """Wilson's interval for a share of independent trials."""
    from statsmodels.stats.proportion import proportion_confint

    trials = max(trials, 1)
    lower, upper = proportion_confint(share * trials, trials, 1 - CONFIDENCE, method="wilson")
    return np.minimum(lower, share), np.maximum(upper, share)  # rounding at a share of 0 or 1


def _critical(df: int) -> float:
    return float(special.stdtrit(df, (1 + CONFIDENCE) / 2))


def _cosine_terms(x: Floats, count: int) -> Floats:
    """The lowest-frequency terms of the DCT of ``x``, scaled so that each varies as much as its mean does."""
    from scipy.fft import dct

    return dct(x - x.mean(), norm="ortho")[1 : count + 1] / math.sqrt(len(x))
