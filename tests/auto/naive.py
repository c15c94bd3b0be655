"""Slow, plain twins of the kernels behind AutoMonotone."""

import numpy as np
from scipy import stats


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


def student_variances(squares, least, df, reach, most_local):
    size, n = squares.mean() + least, len(squares)
    for _ in range(3):
        weighted = squares * (df + 1) / (df + squares / size)
        size = weighted.mean() + least
    apart = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    neighbours = (apart > 0) & (apart <= reach)
    nearby = neighbours @ weighted / np.maximum(neighbours.sum(axis=1), 1) - size
    local = size + np.clip(nearby @ (weighted - size) / (nearby @ nearby), 0, most_local) * nearby
    return local, (df + 1) / (df + squares / local)


def outlier_filter(x, gains, weights, variance, prior):
    """The regime filter of a signed series with no event but outliers: each period's mean and P(outlier)."""
    ewmas, outliers, rows = np.full(len(weights), x[0]), 0.0, []
    for t in range(1, len(x)):
        mean, deviation = weights @ ewmas, np.sqrt(variance)
        chance = (outliers + prior.outlier * prior.prior_periods) / (t + prior.prior_periods)
        chance = min(chance, prior.most_outliers)
        usual = (1 - chance) * stats.t.pdf(x[t], prior.df, mean, deviation)
        unusual = chance * stats.cauchy.pdf(x[t], mean, prior.jump_scale * deviation)
        outlier, square = unusual / (usual + unusual), (x[t] - mean) ** 2 / variance
        rows.append((mean, outlier))
        outliers += outlier
        gain = max(prior.variance_weight, 1 / (t + prior.variance_periods))
        variance *= 1 + gain * ((prior.df + 1) * square / (prior.df + square) - 1)
        ewmas += gains[t] * (
            x[t] + max(outlier - prior.suspect, 0) / (1 - prior.suspect) * (mean - x[t]) - ewmas
        )
    return np.transpose(rows)
