"""Weights for a regression whose errors have heavy tails and come in spells."""

import math

from monots.arrays import Floats
from monots.kernels.jit import in_place, inlined


@in_place
def student_variances(
    squares: Floats, least: float, df: float, extra_df: float, reach: int, most_local: float, out: Floats
) -> float:
    """Fill ``out`` with each squared error's variance and its Student t weight, and return the df.

    That is ``df``, and ``extra_df`` over the squared excess kurtosis. A variance is the overall one, at least
    ``least``, moved toward that of the ``reach`` neighbours on each side as far as they predict each other.
    """
    n, local, weighted = len(squares), out[0], out[1]
    size, fourth = _total(squares) / n + least, 0.0
    for t in range(n):
        fourth += (squares[t] * (1 / size)) * (squares[t] * (1 / size))
    excess = max(fourth / n - 3, 0.2)
    df += extra_df / (excess * excess)
    for _ in range(3):
        for t in range(n):
            weighted[t] = squares[t] * (df + 1) / (df + squares[t] * (1 / size))
        size = _total(weighted) / n + least
    window, covariance, variance = _total(weighted[:reach]), 0.0, 1e-300
    for t in range(n):
        window += (weighted[t + reach] if t + reach < n else 0.0) - (
            weighted[t - reach - 1] if t > reach else 0.0
        )
        neighbours = min(t + reach, n - 1) - max(t - reach, 0)
        local[t] = max(window - weighted[t], 0.0) / (max(neighbours, 1) * size) - 1
        covariance += local[t] * (weighted[t] * (1 / size) - 1)
        variance += local[t] * local[t]
    share = min(max(covariance / variance, 0.0), most_local)
    for t in range(n):
        local[t] = size * (1 + share * local[t])
        weighted[t] = (df + 1) / (df + squares[t] / local[t])
    return df


@in_place
def variance_function(means: Floats, factors: Floats, padding: float, poisson: float, out: Floats) -> None:
    """``m ** 1.5 + poisson * m`` for each padded mean ``m`` with its factor, and then without the factor."""
    for t in range(len(means)):
        expected = means[t] * factors[t] + padding
        out[t] = expected * (math.sqrt(expected) + poisson) / (factors[t] * factors[t])


@in_place
def irls_weights(
    recency: Floats,
    shape: Floats,
    local: Floats,
    squares: Floats,
    columns: Floats,
    weights: Floats,
    out: Floats,
) -> float:
    """Turn Student t ``weights`` into the regression's, and weigh the ``columns`` (rows); the mean weight.

    Variances are ``shape`` times ``local``, and are raised until the weighted ``squares`` average 1 at most.
    """
    misfit = mass = total = 0.0
    for t in range(len(weights)):
        weights[t] *= recency[t] / (shape[t] * local[t])
    for t in range(len(weights)):
        misfit, mass, total = misfit + weights[t] * squares[t], mass + weights[t], total + recency[t]
    scale = total / misfit if misfit > total else 1.0
    for t in range(len(weights)):
        weights[t] *= scale
    for j in range(len(columns)):
        for t in range(len(weights)):
            out[j, t] = columns[j, t] * weights[t]
    return scale * mass / total


@inlined
def _total(values: Floats) -> float:
    total = 0.0
    for t in range(len(values)):
        total += values[t]
    return total


@in_place
def prewhiten(
    rows: Floats, means: Floats, errors: Floats, weights: Floats, share: float, out: Floats
) -> None:
    """Centre the ``rows``, filter out a ``share`` of the autocorrelation of ``errors``, and weigh them.

    ``weights`` are square roots, and are in the errors already. Periods after one with no weight are 0.
    """
    products = squares = 0.0
    for t in range(len(errors)):
        products += errors[t] * errors[t - 1] if t else 0.0
        squares += errors[t] * errors[t]
    carried = share * min(max(products / (squares + 1e-300), 0.0), 1.0)
    for j in range(len(rows)):
        mean = means[j]
        for t in range(len(errors) - 1):
            change = (rows[j, t + 1] - mean - carried * (rows[j, t] - mean)) * weights[t + 1]
            out[j, t] = change if weights[t] > 0 else 0.0
