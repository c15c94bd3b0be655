"""The likelihood of each period on a grid of variances, and the forward filter of a hidden Markov chain."""

import math

from monots.arrays import Floats
from monots.kernels.jit import in_place

MULTIPLIED = 8
FAR = 9.0  # erfc is then under 1e-36


@in_place
def count_terms(y: Floats, sizes: Floats, out: Floats) -> None:
    """Parts of ``gamma(y + size) / gamma(size)``, with a column of sizes for each ``y``.

    ``out`` takes the product of its first few factors, the size plus their number, and the correction to
    Stirling's formula for the others, which is then within 1e-7.
    """
    for point in range(len(sizes)):
        for t in range(len(y)):
            size, product = sizes[point, t], 1.0
            for count in range(MULTIPLIED):
                product *= size + count if count < y[t] else 1.0
            first = size + min(y[t], float(MULTIPLIED))
            a, b = 1 / first, 1 / (size + y[t])
            out[0, point, t], out[1, point, t] = product, first
            out[2, point, t] = (
                (b - a) * (1 / 12 - (a * a + a * b + b * b) * (1 / 360)) if y[t] > MULTIPLIED else 0.0
            )


@in_place
def interval_likelihoods(low: Floats, high: Floats, centres: Floats, spreads: Floats, out: Floats) -> None:
    """The probability that normal noise falls between each period's (columns) ``low`` and ``high``."""
    for point in range(len(out)):
        for t in range(len(low)):
            scale = math.sqrt(0.5) / spreads[point, t]
            a, b = (low[t] - centres[point, t]) * scale, (high[t] - centres[point, t]) * scale
            a, b = (a, b) if a > 0 else (-b, -a)
            if a > FAR:
                out[point, t] = 0.0
            elif b - a < 0.1:
                out[point, t] = (b - a) * math.exp(-0.25 * (a + b) * (a + b)) * (1 / math.sqrt(math.pi))
            else:
                out[point, t] = 0.5 * (math.erfc(a) - math.erfc(b))


@in_place
def forward_filter(
    likelihoods: Floats, walk: Floats, reset: float, long_run: Floats, work: Floats, visits: Floats
) -> float:
    """The log evidence of a chain that starts from ``long_run``, and is drawn from it anew at rate ``reset``.

    Otherwise it moves by ``walk``, to a neighbouring state at most. The first row of ``work`` takes the next
    period's probabilities, and the filtered ones are added to ``visits``.
    """
    evidence, product, last, predicted, filtered = 0.0, 1.0, len(long_run) - 1, work[0], work[1]
    for state in range(last + 1):
        predicted[state] = long_run[state]
    for t in range(len(likelihoods)):
        total = 0.0
        for state in range(last + 1):
            filtered[state] = predicted[state] * likelihoods[t, state]
            total += filtered[state]
        product *= total
        if product < 1e-200:
            evidence, product = evidence + math.log(product), 1.0
        inverse, from_below = 1 / total, 0.0
        for state in range(last + 1):
            visits[state] += filtered[state] * inverse
            arriving = from_below + filtered[state] * walk[state, state]
            if state < last:
                arriving += filtered[state + 1] * walk[state + 1, state]
                from_below = filtered[state] * walk[state, state + 1]
            predicted[state] = (1 - reset) * inverse * arriving + reset * long_run[state]
    return evidence + math.log(product)
