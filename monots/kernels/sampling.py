"""Stratified draws with different parameters on every path.

A whole number, the ``key``, picks a random order of the strata from the table ``orders``. So a draw takes one
random number whatever its parameters, and scenarios with one seed stay in step.
"""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import in_place, inlined

LARGEST_MEAN = 1e18  # counts are handed out as int64
SMALLEST_MEAN = 1e-9  # keeps log scores finite after a history of zeros
SUMMED_BELOW = 12.0
MOST_SUMMED = 56  # a smaller rate leaves less than 1e-17 beyond this count
ORDERS = 64
STRIDE = 2_654_435_761  # a prime, so keys that differ by it run through every order before one comes again


@inlined
def _order(orders: np.ndarray, key: int) -> tuple[np.ndarray, np.ndarray]:
    """Path ``i`` takes the stratum ``outer[inner[i]]``. A row of ``orders`` is a permutation, twice."""
    size = orders.shape[1] // 2
    return orders[key % ORDERS, key // ORDERS**2 % size :], orders[key // ORDERS % ORDERS]


@in_place
def shuffle(values: Floats, orders: np.ndarray, key: int, out: Floats) -> None:
    outer, inner = _order(orders, key)
    for i in range(len(values)):
        out[i] = values[outer[inner[i]]]


@in_place
def gamma_rates(
    means: Floats, dispersions: Floats, table: Floats, orders: np.ndarray, key: int, work: Floats, out: Floats
) -> bool:
    """Each mean times a gamma factor whose variance is its dispersion; False if a mean is too large.

    ``table`` has the factors by standard deviation ``s`` (rows, even in ``s / (1 + s)``) and stratum. They
    are scaled to average exactly 1.
    """
    (outer, inner), width = _order(orders, key), table.shape[1] / len(out)
    rows, total, wild = len(table), 0.0, 0
    for i in range(len(out)):
        stretch = 1 + min(math.sqrt(dispersions[i]), rows - 1.000001) if dispersions[i] > 0 else 1.0
        place = rows - rows / stretch
        row = np.floor(place)
        out[i] = (place - row) * (rows - 1 - row) / rows * stretch  # linear in s between two rows
        work[i] = row
    for i in range(len(out)):
        row, column = np.uint32(work[i]), np.uint32((outer[inner[i]] + 0.5) * width)
        out[i] = table[row, column] + out[i] * (table[row + np.uint32(1), column] - table[row, column])
        total += out[i]
    scale = len(out) / (total + 1e-300)
    for i in range(len(out)):
        wild += not means[i] < LARGEST_MEAN
        out[i] = min(max(means[i], SMALLEST_MEAN) * (out[i] * scale), LARGEST_MEAN)
    return not wild


@in_place
def poisson_quantiles(
    rates: Floats, scores: Floats, orders: np.ndarray, key: int, left: Floats, mass: Floats, out: Floats
) -> None:
    """The Poisson quantile at each path's stratum. The strata have those standard normal ``scores``.

    Small rates sum the probabilities, for all paths at once, in the workspace ``left`` and ``mass``. Larger
    ones use the Cornish-Fisher expansion, whose distribution function is within 3e-5.
    """
    (outer, inner), unfinished = _order(orders, key), 0
    for i in range(len(rates)):
        stratum = outer[inner[i]]
        left[i], mass[i] = (stratum + 0.5) * (1 / len(rates)), scores[stratum]
    for i in range(len(rates)):
        rate, z = rates[i], mass[i]
        inverse, square = 1 / np.sqrt(rate), z * z
        skew = 1 / 3 + square * (1 / 6) - z * (2 + square) * (1 / 72) * inverse
        rest = (square * (7 / 810 + square * (1 / 270)) - 8 / 405) * inverse * inverse
        out[i] = 0.0 if rate < SUMMED_BELOW else max(np.floor(rate + rate * inverse * z + skew + rest), 0.0)
        x = rate * (-1 / 256)  # exp(-rate) to eight digits, in a form that vectorises
        root = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))
        mass[i] = root**256 if rate < SUMMED_BELOW else 0.0
        left[i] = left[i] if rate < SUMMED_BELOW else 0.0
        unfinished += rate < SUMMED_BELOW
    for first in range(1, MOST_SUMMED, 4):
        if not unfinished:
            return
        unfinished = 0
        for i in range(len(rates)):
            level, term, count = left[i], mass[i], out[i]
            for step in range(4):
                level -= term
                count += 1.0 if level > 0 else 0.0
                term *= rates[i] * (1 / (first + step))
            left[i], mass[i], out[i] = level, term, count
            unfinished += level > 0


@in_place
def draw_by_rank(
    probabilities: Floats, table: Floats, scales: Floats, orders: np.ndarray, key: int, out: Floats
) -> None:
    """For each period (rows), share the paths among states by rank, and draw from each state's row.

    ``table`` has a column for each stratum, and is multiplied by each period's ``scales``.
    """
    (states, size), (paths, ranks) = table.shape, _order(orders, key)
    for t in range(len(out)):
        (outer, inner), reached, first = _order(orders, key + (t + 1) * STRIDE), 0.0, 0
        for state in range(states):
            reached += probabilities[t, state]
            stop = size if state == states - 1 else min(int(reached * size + 0.5), size)
            for rank in range(np.uint64(first), np.uint64(stop)):
                out[t, paths[ranks[rank]]] = scales[t] * table[state, outer[inner[rank]]]
            first = stop


@in_place
def add_rare(sizes: Floats, chances: Floats, orders: np.ndarray, key: int, out: Floats) -> None:
    """In each period (rows), add each of ``sizes`` to its share of the paths, by systematic sampling."""
    paths = out.shape[1]
    for t in range(len(out)):
        outer, inner = _order(orders, key + t * STRIDE)
        reached, taken = (outer[inner[paths - 1]] + 0.5) / paths, 0
        for j in range(len(sizes)):
            reached += chances[j] * paths
            while taken + 1 <= min(reached, paths):
                out[t, outer[inner[taken]]] += sizes[j]
                taken += 1
