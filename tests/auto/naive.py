"""Slow, plain twins of the kernels behind AutoMonotone."""

import numpy as np


def other_cycle_sums(values, phases, cycles, decay, step):
    """Each period's sum over the same phase in earlier (step 1) or later cycles, fading by those between."""
    sums = np.zeros(len(values))
    for t in range(len(values)):
        others = np.flatnonzero((phases == phases[t]) & (step * (cycles[t] - cycles) > 0))
        order = sorted(set(cycles[others]), key=lambda cycle: abs(cycle - cycles[t]))
        sums[t] = sum(values[i] * decay ** order.index(cycles[i]) for i in others)
    return sums


def weighted_level(values, weight):
    """The exponentially weighted mean of the known values so far."""
    known = ~np.isnan(values)
    fades = (1 - weight) ** np.arange(len(values))[::-1]
    return np.average(values[known], weights=fades[known])


def window_sums(values, width):
    offsets = np.abs(np.subtract.outer(np.arange(len(values)), np.arange(len(values))))
    return ((width + 1) / 2 - offsets).clip(0, 1) @ values


def forward_filter(likelihoods, transition, belief):
    evidence, visits = 0.0, 0.0
    for row in likelihoods:
        posterior = belief * row / (belief @ row)
        evidence, visits, belief = evidence + np.log(belief @ row), visits + posterior, posterior @ transition
    return evidence, belief, visits
