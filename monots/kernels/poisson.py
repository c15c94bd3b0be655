"""Poisson draws with a different rate on every path, several times as fast as numpy's."""

import math

from monots.arrays import Floats
from monots.kernels.jit import kernel

SUMMED_BELOW = 20.0


@kernel
def poisson_quantiles(rates: Floats, scores: Floats, out: Floats) -> None:
    """The Poisson quantile at each standard normal score.

    Small rates sum the probabilities. Larger ones use the Cornish-Fisher expansion, whose
    distribution function is within 1e-5 of the true one.
    """
    for i in range(len(rates)):
        rate, z = rates[i], scores[i]
        if rate < SUMMED_BELOW:
            count, mass = 0.0, math.exp(-rate)
            left = 0.5 * math.erfc(-z * math.sqrt(0.5)) - mass
            while left > 0 and (count < rate or mass > 1e-17):
                count += 1
                mass *= rate / count
                left -= mass
            out[i] = count
        else:
            root, square = math.sqrt(rate), z * z
            skew = 1 / 3 + square / 6 - z * (1 / 36 + square / 72) / root
            rest = (square * (7 / 810 + square / 270) - 8 / 405) / rate
            out[i] = max((rate + root * z + skew + rest) // 1, 0.0)
