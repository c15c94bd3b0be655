"""Draws of coefficients that have signs, and of which the first few are shares that add up to 1."""

import math

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place


@in_place
def held_root(
    gram: Floats, prior: Floats, moving: Ints, shares: int, leader: int, work: Floats, out: Floats
) -> bool:
    """A root of the covariance, with a row for each that is ``moving``; False if it is not positive definite.

    The precision is ``gram`` and the diagonal ``prior``. The share ``leader`` gives way to the other shares.
    ``out`` is zeros, and ``work`` takes the Cholesky factor.
    """
    for i in range(len(moving)):
        a = moving[i]
        own = 1.0 if a < shares else 0.0
        out[i, a], out[i, leader] = 1.0, -own
        for j in range(i + 1):
            b = moving[j]
            other = 1.0 if b < shares else 0.0
            value = gram[a, b] - own * gram[leader, b] - other * gram[a, leader]
            value += own * other * (gram[leader, leader] + prior[leader]) + (prior[a] if i == j else 0.0)
            for k in range(j):
                value -= work[i, k] * work[j, k]
            if i == j and not value > 0:
                return False
            work[i, j] = math.sqrt(value) if i == j else value / work[j, j]
            for k in range(len(prior)):
                out[i, k] = out[i, k] / work[i, i] if i == j else out[i, k] - work[i, j] * out[j, k]
    return True


@in_place
def antithetic_pairs(
    mode: Floats, room: Floats, noise: Floats, first: int, shrink: Floats, out: Floats
) -> None:
    """The mode plus and minus each column of ``noise``, from the column ``first`` of each half of ``out``.

    A draw that would use more than its ``room`` is shortened as a whole, since the regression's columns are
    too alike for any to be cut alone. ``shrink`` is ones.
    """
    for j in range(len(room)):
        for i in range(len(shrink)):
            shrink[i] = min(shrink[i], (room[j] + 1e-300) / abs(noise[j, i]))
    for j in range(len(mode)):
        above, below, centre = out[j, first:], out[j, out.shape[1] // 2 + first :], mode[j]
        for i in range(len(shrink)):
            above[i], below[i] = centre + shrink[i] * noise[j, i], centre - shrink[i] * noise[j, i]
