"""The likelihood of each period on a grid of variances, and the forward filter of a hidden Markov chain."""

import math

from monots.arrays import Floats
from monots.kernels.jit import in_place

MULTIPLIED = 24  # up to this count, a product is quicker than the gamma function


@in_place
def count_coefficients(y: Floats, sizes: Floats, out: Floats) -> None:
    """The negative binomial coefficients, with a row of sizes for each period.

    ``out`` takes each as two parts, a factor and the logarithm of another, since either may overflow alone.
    """
    factors, logs = out[0], out[1]
    for t in range(len(y)):
        orderings = math.lgamma(y[t] + 1)
        for point in range(sizes.shape[1]):
            size, factor, log = sizes[t, point], 1.0, -orderings
            if y[t] <= MULTIPLIED and size < 1e9:
                for count in range(int(y[t])):
                    factor *= size + count
            else:
                log += math.lgamma(y[t] + size) - math.lgamma(size)
            factors[t, point], logs[t, point] = factor, log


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
    likelihoods: Floats, walk: Floats, reset: float, long_run: Floats, work: Floats, visits: Floats
) -> float:
    """The log evidence of a chain that starts from ``long_run``, and is drawn from it anew at rate ``reset``.

    Otherwise it moves by ``walk``, to a neighbouring state at most. The first row of ``work`` takes the next
    period's probabilities, and the filtered ones are added to ``visits``.
    """
    evidence, last, predicted, filtered = 0.0, len(long_run) - 1, work[0], work[1]
    for state in range(last + 1):
        predicted[state] = long_run[state]
    for t in range(len(likelihoods)):
        total = 0.0
        for state in range(last + 1):
            filtered[state] = predicted[state] * likelihoods[t, state]
            total += filtered[state]
        evidence += math.log(total)
        inverse, from_below = 1 / total, 0.0
        for state in range(last + 1):
            visits[state] += filtered[state] * inverse
            arriving = from_below + filtered[state] * walk[state, state]
            if state < last:
                arriving += filtered[state + 1] * walk[state + 1, state]
                from_below = filtered[state] * walk[state, state + 1]
            predicted[state] = (1 - reset) * inverse * arriving + reset * long_run[state]
    return evidence
