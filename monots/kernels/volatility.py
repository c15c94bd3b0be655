"""The likelihood of each period under a ladder of noise sizes, and the filter that follows the size."""

import math

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def count_likelihoods(y: Floats, mean: Floats, dispersions: Floats, out: Floats) -> None:
    """Negative binomial probabilities, with a row of dispersions for each period."""
    for t in range(len(y)):
        orderings = math.lgamma(y[t] + 1)
        for rung in range(out.shape[1]):
            size = 1 / dispersions[t, rung]
            odds = mean[t] / size
            log_stop = -math.log1p(odds)
            log = size * log_stop
            if y[t] > 0:
                log += math.lgamma(y[t] + size) - math.lgamma(size) - orderings
                log += y[t] * (math.log(odds) + log_stop)
            out[t, rung] = math.exp(min(log, 0.0))


@kernel
def interval_likelihoods(low: Floats, high: Floats, out: Floats) -> None:
    """The probability that standard normal noise falls between ``low`` and ``high``."""
    for t in range(len(low)):
        for rung in range(out.shape[1]):
            a, b = low[t, rung] * math.sqrt(0.5), high[t, rung] * math.sqrt(0.5)
            if b - a < 0.1:
                out[t, rung] = (b - a) * math.exp(-0.25 * (a + b) * (a + b)) / math.sqrt(math.pi)
            else:
                a, b = (a, b) if a > 0 else (-b, -a)
                out[t, rung] = 0.5 * (math.erfc(a) - math.erfc(b))


@kernel
def filter_rungs(likelihoods: Floats, transition: Floats, belief: Floats, visits: Floats) -> float:
    """Carry ``belief`` past the last period, add each period's posterior to ``visits``; the log evidence."""
    evidence, rungs = 0.0, len(belief)
    for t in range(len(likelihoods)):
        total = 0.0
        for rung in range(rungs):
            visits[1, rung] = belief[rung] * likelihoods[t, rung]
            total += visits[1, rung]
            belief[rung] = 0.0
        evidence += math.log(total)
        for rung in range(rungs):
            share = visits[1, rung] / total
            visits[0, rung] += share
            for following in range(rungs):
                belief[following] += share * transition[rung, following]
    return evidence
