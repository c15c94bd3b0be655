"""Meta-analysis: what many series' estimates of one effect say of the next series'."""

from typing import NamedTuple

import numpy as np
from scipy import special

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
    evidence = 0.5 * (size**2 / variance - (size - mean) ** 2 / total - np.log(total / variance))
    return float(special.expit(constants.RELATED_LOG_ODDS + evidence)) * (
        mean + (size - mean) * sd**2 / total
    )


def long_run_ratio(scores: Floats) -> float:
    """How many times as much a sum of these varies as if they were independent, by an AR(1)."""
    scores = scores / (np.abs(scores).max() + 1e-300)
    carried = min(max(float(scores[1:] @ scores[:-1] / (scores @ scores + 1e-300)), 0.0), 0.95)
    return (1 + carried) / (1 - carried)
