"""Moving averages, group means and correlations: small statistics that a backtest repeats often."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


@kernel
def moving_level(values: Floats, weights: Floats, window: int, edges: bool, out: Floats) -> None:
    """The centred ratio of window sums, or NaN; where no whole window fits, the nearest one if ``edges``."""
    n, half = len(values), min(window // 2, (len(values) - 1) // 2)
    end = 0.5 if 2 * half == window else 0.0  # an even window spans one period more, with half of each end
    total = mass = 0.0
    filled = 0  # running sums do not return to exactly 0, but this count does
    for t in range(n):
        out[t] = np.nan
        total, mass, filled = total + values[t], mass + weights[t], filled + (weights[t] > 0)
        first = t - 2 * half
        if first >= 0:
            if filled:
                inner = total - end * (values[t] + values[first])
                out[t - half] = inner / (mass - end * (weights[t] + weights[first]))
            total, mass, filled = total - values[first], mass - weights[first], filled - (weights[first] > 0)
    for t in range(half if edges else 0):
        out[t], out[n - 1 - t] = out[half], out[n - 1 - half]


@kernel
def group_means(
    values: Floats, weights: Floats, groups: Ints, out: Floats
) -> tuple[int, int, float, float, float]:
    """A one-way analysis of variance of the values of positive weight.

    Fills the zeros in ``out`` with each group's size, weight and mean. Returns the degrees of freedom between
    and within groups, the overall mean, and the variance at unit weight between and within them. The last is
    the jackknife's, from which a lone spike cannot hide by outweighing its group.
    """
    sizes, totals, means = out[0], out[1], out[2]
    rows = seen = 0
    mass = overall = 0.0
    for t in range(len(values)):
        if weights[t] > 0:
            rows += 1
            sizes[groups[t]] += 1
            totals[groups[t]] += weights[t]
            means[groups[t]] += weights[t] * values[t]
            mass, overall = mass + weights[t], overall + weights[t] * values[t]
    overall /= mass
    signal = noise = freedom = 0.0
    for group in range(len(sizes)):
        if sizes[group]:
            seen += 1
            means[group] /= totals[group]
            signal += totals[group] * (means[group] - overall) * (means[group] - overall)
            freedom += 1 - 1 / sizes[group]
    for t in range(len(values)):
        size, total = sizes[groups[t]], totals[groups[t]]
        if weights[t] > 0 and size > 1:
            rest = size * max(total - weights[t], 1e-6 * total)
            pull = weights[t] * (values[t] - means[groups[t]]) * (size - 1) / rest
            noise += total * pull * pull
    return seen - 1, rows - seen, overall, signal / (seen - 1.0), noise / freedom


@kernel
def ridge_slopes(rows: Floats, weights: Floats, ridge: float, work: Floats, out: Floats) -> float:
    """Regress the last row on the others, all standardised, and return the share of variance left over.

    Overwrites ``rows``; ``work`` is square scratch with as many rows.
    """
    size, n = rows.shape
    mass = 0.0
    for t in range(n):
        mass += weights[t]
    for i in range(size):
        first, mean = rows[i, 0], 0.0  # measured from its first value, a constant is exactly 0
        for t in range(n):
            mean += weights[t] * (rows[i, t] - first)
        mean /= mass
        for t in range(n):
            rows[i, t] = rows[i, t] - first - mean
        for j in range(i + 1):
            product = 0.0
            for t in range(n):
                product += weights[t] * rows[i, t] * rows[j, t]
            work[i, j] = product
    for i in range(size):
        for j in range(i):
            work[j, i] = work[i, j] = work[i, j] / (np.sqrt(work[i, i]) * np.sqrt(work[j, j]) + 1e-300)
    last = size - 1
    for i in range(size):
        work[i, i] = 1 + ridge * (i < last)
    for pivot in range(last):
        for i in range(size):
            ratio = work[i, pivot] / work[pivot, pivot] * (i != pivot)
            for j in range(size):
                work[i, j] -= ratio * work[pivot, j]
    left = work[last, last]
    for i in range(last):
        out[i] = work[i, last] / work[i, i]
        left -= ridge * out[i] * out[i]
    return left
