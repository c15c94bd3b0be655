"""The negative binomial likelihood's slope in its dispersion, free of cancellation at any mean."""

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel

TABLED = 32  # counts from here on use the asymptotic series of the digamma function


@kernel
def _log_less_line(ratio: float, excess: float) -> float:
    """``log(ratio) - excess`` for ``ratio = 1 + excess``."""
    if abs(excess) > 1e-3:
        return np.log(ratio) - excess
    return -excess * excess * (0.5 - excess * (1 / 3 - excess / 4))


@kernel
def dispersion_slopes(y: Floats, mean: Floats, dispersion: float, table: Floats) -> tuple[float, float]:
    """The log likelihood's first two derivatives in the log dispersion; ``table`` is scratch, all 0."""
    size = 1 / dispersion
    # With g(x) = digamma(x) - log(x), the table holds g(size + count) - g(size) and its derivative.
    for count in range(TABLED):
        step = 1 / (size + count)
        table[0, count + 1] = table[0, count] - _log_less_line(1 + step, step)
        table[1, count + 1] = table[1, count] - step * step * step / (1 + step)
    edge = 1 / (size + TABLED)
    first = second = 0.0
    for t in range(len(y)):
        tabled, step, inverse = int(min(y[t], TABLED)), 1 / (size + y[t]), 1 / (size + mean[t])
        excess = (y[t] - mean[t]) * inverse
        first += table[0, tabled] + _log_less_line((size + y[t]) * inverse, excess)
        second += table[1, tabled] + excess * excess * step
        if y[t] > TABLED:
            gap, both, squares = (y[t] - TABLED) * edge * step, edge + step, edge * edge + step * step
            first += gap * (0.5 + both / 12 - both * squares / 120)
            second -= gap * (both / 2 + (squares + edge * step) / 6)
    return -size * first, size * (first + size * second)


@kernel
def moment_dispersions(y: Floats, mean: Floats) -> tuple[float, float]:
    """Two estimates by moments, with the weights that are best at a dispersion of 0 and of 1."""
    near = near_weight = far = far_weight = 0.0
    for t in range(len(y)):
        excess, square = (y[t] - mean[t]) * (y[t] - mean[t]) - y[t], mean[t] * mean[t]
        damping = 1 / ((1 + mean[t]) * (1 + mean[t]))
        near, near_weight = near + excess, near_weight + square
        far, far_weight = far + excess * damping, far_weight + square * damping
    return near / near_weight, far / far_weight
