"""The likelihood of each period on a grid of variances, and the forward filter of a hidden Markov chain."""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import in_place, inlined

MULTIPLIED = 8
FAR = 13.0  # standard deviations, beyond which a normal has less than 1e-38
NARROW = 0.14  # of one: the density in the middle of so narrow an interval will do


@in_place
def count_terms(y: Floats, mean: Floats, dispersions: Floats, bases: Floats, powers: Floats) -> None:
    """The negative binomial probability times ``y!`` is the product of four ``bases`` to those ``powers``.

    The last two bases are given less 1. There is a column of dispersions for each period. The first few
    factors of ``gamma(y + size) / gamma(size)`` are multiplied; Stirling's formula gives the others to 1e-7.
    """
    for point in range(len(dispersions)):
        for t in range(len(y)):
            size, odds, rest = (
                1 / dispersions[point, t],
                mean[t] * dispersions[point, t],
                max(y[t] - MULTIPLIED, 0.0),
            )
            share, first, product = odds / (1 + odds), size + MULTIPLIED, 1.0
            for count in range(MULTIPLIED):
                product *= (size + count) * share if count < y[t] else 1.0
            a, b = 1 / first, 1 / (first + rest)
            excess = (b - a) * (1 / 12 - (a * a + a * b + b * b) * (1 / 360))
            bases[0, point, t] = product * (1 + excess * (1 + excess * (1 / 2 + excess * (1 / 6))))
            bases[1, point, t], powers[1, point, t] = (first + rest) * share * (1 / math.e), rest
            bases[2, point, t], powers[2, point, t] = odds, -size
            bases[3, point, t], powers[3, point, t] = rest * a, first - 0.5
            powers[0, point, t] = 1.0


@in_place
def interval_likelihoods(
    low: Floats, high: Floats, centres: Floats, spreads: Floats, tails: Floats, out: Floats
) -> None:
    """The probability that normal noise falls between each period's (columns) ``low`` and ``high``.

    ``tails`` is a cubic spline of the upper tail, whose pieces (rows) lie evenly from ``-FAR`` to ``FAR``.
    """
    for point in range(len(out)):
        for t in range(len(low)):
            scale = 1 / spreads[point, t]
            a, b = (low[t] - centres[point, t]) * scale, (high[t] - centres[point, t]) * scale
            if b - a < NARROW:
                square = min((a + b) * (a + b), 4 * FAR * FAR)
                out[point, t] = (b - a) * math.exp(-0.125 * square) * (1 / math.sqrt(2 * math.pi))
            else:  # on the side where the tails are small, and keep their digits
                out[point, t] = _tail(tails, max(a, -b)) - _tail(tails, max(b, -a))


@inlined
def _tail(tails: Floats, z: float) -> float:
    place = (min(z, FAR - 1e-9) + FAR if z > -FAR else 0.0) * (len(tails) / (2 * FAR))
    piece = np.uint64(place)
    x = place - piece
    return tails[piece, 3] + x * (tails[piece, 2] + x * (tails[piece, 1] + x * tails[piece, 0]))


@in_place
def root_centres(squares: Floats, first: float, last: float, table: Floats, out: Floats) -> None:
    """The centres at which a unit normal, cut at zero, has those mean ``squares``, whose logs are in ``out``.

    Where the cut matters, they are read from a ``table`` that is even in the log, from ``first`` to ``last``.
    """
    for i in range(len(out)):
        if out[i] < last:
            place = max(out[i] - first, 0.0) * ((len(table) - 1.000001) / (last - first))
            node = np.uint64(place)
            out[i] = table[node] + (place - node) * (table[node + np.uint64(1)] - table[node])
        else:
            out[i] = math.sqrt(squares[i] - 1)


@in_place
def guess_long_run(
    likelihoods: Floats, power: float, log_prior: Floats, smoother: Floats, work: Floats, out: Floats
) -> None:
    """The smoothed posterior of one state for all periods (rows), with the likelihood to that ``power``.

    No likelihood is under 1e-30. ``work`` is a row of zeros.
    """
    top, total, states = -math.inf, 0.0, len(out)
    for state in range(states):
        product = 1.0
        for t in range(len(likelihoods)):
            product *= likelihoods[t, state]
            if product < 1e-200:
                work[state], product = work[state] + math.log(product), 1.0
        work[state], out[state] = power * (work[state] + math.log(product)) + log_prior[state], 0.0
        top = max(top, work[state])
    for state in range(states):
        weight = math.exp(work[state] - top)
        total += weight
        for other in range(states):
            out[other] += weight * smoother[state, other]
    for state in range(states):
        out[state] /= total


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
