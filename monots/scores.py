"""Scores of a forecast against what happened. Lower is better for all of them."""

import math

import numpy as np

from monots.arrays import Floats, Ints
from monots.distributions.families import Distribution


def weighted_interval_score(quantiles: Floats, levels: Floats, y: Floats) -> Floats:
    """Twice the mean pinball loss, with levels on the last axis: the WIS where they pair off around 0.5."""
    excess = quantiles - y[..., None]
    return (np.maximum(excess, 0) - excess * levels).sum(axis=-1) * (2 / len(levels))


def crps(sorted_draws: Floats, y: Floats) -> Floats:
    """The CRPS of each row of draws, which for counts is the ranked probability score."""
    size = sorted_draws.shape[-1]
    return weighted_interval_score(sorted_draws, np.arange(0.5, size) / size, y)


def log_score_and_pit(distribution: Distribution, y: float, counts: bool) -> tuple[float, float, float]:
    """Minus the log probability (or density) of ``y``, and the probabilities of below it and up to it."""
    if math.isnan(y):
        return math.nan, math.nan, math.nan
    up_to = distribution.cdf(y)
    if counts and (y < 0 or y % 1):
        return math.inf, up_to, up_to
    log_density = distribution.log_density(y)
    below = max(up_to - math.exp(log_density), 0.0) if counts else up_to
    return -log_density, below, up_to


def pit_below(lower: Floats, upper: Floats, level: float) -> float:
    """The share of PIT values up to ``level``, each spread evenly over its range instead of drawn from it."""
    width = upper - lower
    spread = np.divide(level - lower, width, out=(upper <= level).astype(np.float64), where=width > 1e-12)
    return float(spread.clip(0, 1).mean())


def typical_change(y: Floats, starts: Ints, stops: Ints) -> Floats:
    """The scale of the MASE in each window: the mean absolute change a period, or 1 where nothing changed."""
    changes = np.abs(np.diff(y, prepend=np.nan))
    totals, pairs = np.nancumsum(changes), np.cumsum(~np.isnan(changes))
    total, count = totals[stops - 1] - totals[starts], pairs[stops - 1] - pairs[starts]
    return np.divide(total, count, out=np.ones(len(total)), where=total > 0)


def typical_size(y: Floats) -> float:
    """The mean absolute value of the known periods, or 1 where all are 0."""
    return float(np.nansum(np.abs(y)) / max(np.count_nonzero(~np.isnan(y)), 1)) or 1.0
