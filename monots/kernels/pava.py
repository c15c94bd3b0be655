"""Weighted isotonic regression on a line, by pooling adjacent violators."""

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


def pava(values: ArrayLike, weights: ArrayLike) -> Floats:
    """The non-decreasing sequence nearest to ``values`` in weighted least squares.

    Parameters
    ----------
    values : array of shape (n,) or (..., n)
        One sequence, or a stack of them that is fitted in one kernel call.
    weights : array of shape (n,)
        Positive weights, shared by the whole stack.

    Returns
    -------
    ndarray
        The fit, in the shape of ``values``.

    Examples
    --------
    >>> pava([1, 4, 1], [1, 2, 1])
    array([1., 3., 3.])
    """
    fit = np.array(values, dtype=np.float64, order="C")
    mass = np.array(weights, dtype=np.float64)
    if mass.ndim != 1 or fit.shape[-1:] != mass.shape:
        raise ValueError(f"values of shape {fit.shape} do not match weights of shape {mass.shape}")
    if fit.size:
        _pool(fit.reshape(-1, mass.size), mass, np.empty(mass.size), np.empty(mass.size, np.int64))
    return fit


@kernel
def _pool(stack: Floats, weights: Floats, block_weights: Floats, block_starts: Ints) -> None:
    """Overwrite each row with its fit. The block means are kept in the part of the row already read."""
    for row in range(stack.shape[0]):
        blocks = 0
        for i in range(weights.size):
            mean, weight, start = stack[row, i], weights[i], i
            while blocks > 0 and stack[row, blocks - 1] > mean:
                blocks -= 1
                other, other_weight = stack[row, blocks], block_weights[blocks]
                total = weight + other_weight
                # Stepping from the heavier block keeps its digits, however light or far the other is.
                if weight > other_weight:
                    mean += (other - mean) * (other_weight / total)
                else:
                    mean = other + (mean - other) * (weight / total)
                weight, start = total, block_starts[blocks]
            stack[row, blocks], block_weights[blocks], block_starts[blocks] = mean, weight, start
            blocks += 1
        for i in range(weights.size - 1, -1, -1):
            if i < block_starts[blocks - 1]:
                blocks -= 1
            stack[row, i] = stack[row, blocks - 1]
