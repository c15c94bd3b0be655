"""Sums by phase. A period is predicted from the other cycles, so a season is judged on unseen data."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place


@in_place
def other_cycle_means(
    values: Floats,
    weights: Floats,
    phases: Ints,
    cycles: Ints,
    discount: float,
    prior: float,
    states: Floats,
    out: Floats,
) -> None:
    """The sum of the ``values`` at each period's phase in the other cycles, over their weight and ``prior``.

    Each cycle that lies between discounts those beyond it. ``out`` takes a row of these and one of weights,
    which end with a column for each phase in a cycle to come. It and ``states`` (2, phases, 5) start at 0.
    """
    n, size = len(values), states.shape[1]
    for backward in range(2):
        # For each phase: both sums over the cycles passed, both over the current one, and which that is.
        for i in range(n if backward else n + size):
            t = np.uint64(n - 1 - i if backward else i)
            state, cycle = states[backward, np.uint64(phases[t] if i < n else i - n)], -1.0
            value = weight = 0.0
            if i < n:
                value, weight, cycle = values[t], weights[t], cycles[t] + 1.0
            if state[4] != cycle:
                kept = discount if state[3] > 0 else 1.0
                state[0], state[1] = kept * state[0] + state[2], kept * state[1] + state[3]
                state[2], state[3], state[4] = value, weight, cycle
            else:
                state[2], state[3] = state[2] + value, state[3] + weight
            out[0, t] += state[0]
            out[1, t] += state[1]
    for i in range(n + size):
        out[0, i] /= out[1, i] + prior


@in_place
def group_sums(values: Floats, weights: Floats, groups: Ints, out: Floats) -> None:
    """Add each group's weighted sum, weight and count to the rows of ``out``. ``groups`` has rows too."""
    for t in range(len(values)):
        for row in range(len(groups)):
            group = np.uint64(groups[row, t])
            out[0, group] += weights[t] * values[t]
            out[1, group] += weights[t]
            out[2, group] += 1


@in_place
def explained_by_phase(values: Floats, time: Ints, period: int, work: Floats) -> float:
    """The sum of squares that a mean in each phase explains. ``work`` is two rows of zeros, a cycle long."""
    start, explained = 0, 0.0
    for i in range(len(values)):
        if time[i] - start >= period:
            start = time[i] - time[i] % period
        work[0, np.uint64(time[i] - start)] += values[i]
        work[1, np.uint64(time[i] - start)] += 1
    for phase in range(period):
        explained += work[0, phase] * work[0, phase] / max(work[1, phase], 1.0)
    return explained


@in_place
def shrunk_means(values: Floats, groups: Ints, sizes: Ints, inflation: float, out: Floats) -> None:
    """Each group's distance from the overall mean, by empirical Bayes, into the zeros ``out``.

    The variance within groups is taken to be the whole variance, times ``inflation``.
    """
    n, mean, within, between = len(values), 0.0, 0.0, 0.0
    for i in range(n):
        mean += values[i] / n
    for i in range(n):
        out[np.uint64(groups[i])] += values[i] - mean
        within += (values[i] - mean) * (values[i] - mean) * (inflation / n)
    for group in range(len(out)):
        between += (out[group] * out[group] / sizes[group] - within) / n if sizes[group] else 0.0
    for group in range(len(out)):
        out[group] = out[group] / (sizes[group] + within / between) if between > 0 else 0.0
