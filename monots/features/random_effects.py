"""Meta-analysis: what many series' estimates of one effect say of the next series'."""

import math
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.responses import EffectSize


class RandomEffect(NamedTuple):
    """The effects' mean, its standard error, and their standard deviation between series."""

    mean: float
    standard_error: float
    spread: float

    @classmethod
    def of(cls, estimates: Floats, errors: Floats) -> "RandomEffect":
        """By IRLS under Student t effects, so that one odd series moves neither the mean nor the spread."""
        df, variances = constants.EFFECT_TAIL_DF, errors**2 + 1e-200
        mean = float(np.median(estimates))
        between = float(np.median((estimates - mean) ** 2))
        for _ in range(constants.RANDOM_EFFECT_STEPS):
            precisions, squares = 1 / (variances + between), (estimates - mean) ** 2
            inlying = (df + 1) / (df + squares * precisions)
            mean = float(np.average(estimates, weights=precisions * inlying))
            shares = (precisions / precisions.max()) ** 2
            between = max(float(np.average(inlying * squares - variances, weights=shares)), 0.0)
        return cls(mean, float((1 / (variances + between)).sum() ** -0.5), between**0.5)

    @property
    def predictive_sd(self) -> float:
        """Of one more series' effect."""
        return float(np.hypot(self.standard_error, self.spread))


def posterior_mean(mean: float, sd: float, own: EffectSize | None) -> float:
    """Of one series' effect. The prior is normal, with a spike at 0 for a series that is unlike the rest."""
    if own is None:
        return mean
    size, variance = own.size, own.standard_error**2 + 1e-100
    total = sd**2 + variance
    evidence = 0.5 * (size**2 / variance - (size - mean) ** 2 / total - math.log(total / variance))
    related = 0.5 + 0.5 * math.tanh((constants.RELATED_LOG_ODDS + evidence) / 2)  # the logistic function
    return related * (mean + (size - mean) * sd**2 / total)


def long_run_ratio(scores: Floats) -> Floats:
    """How many times as much the sum of each row varies as if its terms were independent, by an AR(1)."""
    scores = scores / (np.abs(scores).max(axis=-1, keepdims=True) + 1e-300)
    carried = row_products(scores[..., 1:], scores[..., :-1]) / (row_products(scores, scores) + 1e-300)
    carried = np.minimum(np.maximum(carried, 0.0), 0.95)
    return (1 + carried) / (1 - carried)


def row_products(first: Floats, second: Floats) -> Floats:
    """The dot product of each pair of rows."""
    return (first[..., None, :] @ second[..., None])[..., 0, 0]
