"""Least squares with signs that are known."""

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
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
