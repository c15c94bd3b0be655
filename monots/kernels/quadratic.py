"""Least squares with signs that are known."""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import in_place


@in_place
def descend(precision: Floats, slope: Floats, lowest: Floats, shares: int, x: Floats) -> None:
    """Move ``x`` to the least of a quadratic, with ``x >= lowest`` and the sum of its first ``shares`` held.

    ``slope`` is the downhill gradient at ``x``, and is kept so.
    """
    size = len(x)
    for _ in range(500):
        largest_gain = 0.0
        for j in range(size):
            # A share moves only in exchange with another; any other coefficient moves alone.
            for k in range(j + 1, shares if j < shares else j + 2):
                traded = 1.0 if j < shares else 0.0
                other = k if j < shares else j
                curvature = precision[j, j] + traded * (precision[other, other] - 2 * precision[j, other])
                move = max((slope[j] - traded * slope[other]) / curvature, lowest[j] - x[j])
                if j < shares:
                    move = min(move, x[other] - lowest[other])
                if move != 0:
                    x[j] += move
                    x[other] -= traded * move
                    for i in range(size):
                        slope[i] -= move * (precision[j, i] - traded * precision[other, i])
                    largest_gain = max(largest_gain, move * move * curvature)
        if largest_gain < 1e-6:
            return


@in_place
def posterior_modes(
    gram: Floats,
    score: Floats,
    priors: Floats,
    lowest: Floats,
    shares: int,
    modes: Floats,
    odds: Floats,
    work: Floats,
) -> None:
    """Move each row of ``modes`` from a normal prior's mean to its posterior mode, and ``odds`` likewise.

    Those are logarithms before, and probabilities after. ``priors`` has each prior's precisions, and
    ``work`` is two rows larger than ``gram``.
    """
    size, best, total = len(score), -math.inf, 0.0
    precision, slope, start = work[:size], work[size], work[size + 1]
    for row in range(len(modes)):
        mode, gain, shrinkage = modes[row], 0.0, 1.0
        for i in range(size):
            slope[i], start[i] = score[i], mode[i]
            for j in range(size):
                precision[i, j] = gram[i, j]
                slope[i] -= gram[i, j] * mode[j]
            precision[i, i] += priors[row, i]
            gain -= priors[row, i] * mode[i] * mode[i]
        descend(precision, slope, lowest, shares, mode)
        for i in range(size):
            gain += mode[i] * (score[i] + slope[i] + priors[row, i] * start[i])
        for i in range(size):  # Gaussian elimination leaves the determinant on the diagonal
            inverse = 1 / max(precision[i, i], priors[row, i])
            shrinkage *= math.sqrt(priors[row, i] * inverse)
            for j in range(np.uint64(i + 1), np.uint64(size)):
                ratio = precision[i, j] * inverse
                for k in range(j, np.uint64(size)):
                    precision[j, k] -= ratio * precision[i, k]
        odds[row] += 0.5 * gain + math.log(shrinkage)
        best = max(best, odds[row])
    for row in range(len(odds)):
        odds[row] = math.exp(odds[row] - best)
        total += odds[row]
    for row in range(len(odds)):
        odds[row] /= total
