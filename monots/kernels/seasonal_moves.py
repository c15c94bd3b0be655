"""How a series moved over the same steps in earlier cycles."""

import math

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place


@in_place
def seasonal_moves(
    z: Floats,
    recent: Floats,
    origins: Ints,
    reach: Ints,
    steps: Ints,
    season: float,
    cycles: int,
    offsets: Floats,
    out: Floats,
) -> None:
    """From ``recent`` at each origin (columns) to ``z`` so many ``steps`` later, whole cycles before.

    ``out`` takes the move in the last cycle, and the mean over the last ``cycles``, plus ``offsets``; 0 where
    none is known. An origin looks back no further than its ``reach``.
    """
    for row in range(len(steps)):
        for i in range(len(origins)):
            first, last, total, seen = np.ceil(steps[row, i] / season), 0.0, 0.0, 0.0
            for cycle in range(cycles):
                lag = int(np.rint(season * (first + cycle)))
                then = origins[i] - lag
                if lag <= reach[i] and then + steps[row, i] < len(z):
                    move = z[np.uint64(then + steps[row, i])] - recent[np.uint64(then)] + offsets[row, i]
                    if not math.isnan(move):
                        last, total, seen = last if cycle else move, total + move, seen + 1
            out[0, row, i], out[1, row, i] = last, total / max(seen, 1.0)
