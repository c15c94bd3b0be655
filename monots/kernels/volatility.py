"""The likelihood of each period on a grid of variances, and the forward filter of a hidden Markov chain."""

import math

from monots.arrays import Floats
from monots.kernels.jit import in_place


@in_place
def count_likelihoods(y: Floats, mean: Floats, dispersions: Floats, out: Floats) -> None:
    """Negative binomial probabilities, with a row of dispersions for each period."""
    for t in range(len(y)):
        orderings = math.lgamma(y[t] + 1)
        for point in range(out.shape[1]):
            size = 1 / dispersions[t, point]
            odds = mean[t] / size
            log_stop = -math.log1p(odds)
            log = size * log_stop
            if y[t] > 0:
                log += math.lgamma(y[t] + size) - math.lgamma(size) - orderings
                log += y[t] * (math.log(odds) + log_stop)
            out[t, point] = math.exp(min(log, 0.0))


@in_place
def interval_likelihoods(low: Floats, high: Floats, out: Floats) -> None:
    """The probability that standard normal noise falls between ``low`` and ``high``."""
    for t in range(len(low)):
        for point in range(out.shape[1]):
            a, b = low[t, point] * math.sqrt(0.5), high[t, point] * math.sqrt(0.5)
            if b - a < 0.1:
                out[t, point] = (b - a) * math.exp(-0.25 * (a + b) * (a + b)) / math.sqrt(math.pi)
            else:
                a, b = (a, b) if a > 0 else (-b, -a)
                out[t, point] = 0.5 * (math.erfc(a) - math.erfc(b))


@in_place
def forward_filter(
    likelihoods: Floats, transition: Floats, start: Floats, predicted: Floats, visits: Floats
) -> float:
    """The log evidence. Fills in ``predicted`` probabilities, and adds the filtered ones to ``visits``."""
    evidence, states = 0.0, len(start)
    for state in range(states):
        predicted[0, state] = start[state]
    for t in range(len(likelihoods)):
        total = 0.0
        for state in range(states):
            total += predicted[t, state] * likelihoods[t, state]
            predicted[t + 1, state] = 0.0
        evidence += math.log(total)
        for state in range(states):
            filtered = predicted[t, state] * likelihoods[t, state] / total
            visits[state] += filtered
            for following in range(states):
                predicted[t + 1, following] += filtered * transition[state, following]
    return evidence
