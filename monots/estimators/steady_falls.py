"""Stretches in which y falls far more steadily than noise from row to row could make it.

A test of monotonicity has no power against such a fall if it is narrower than a bin, or if it has itself been
taken for autocorrelation. Finding one keeps a test that does not reject from being read as reassurance.
"""

import numpy as np
import pandas as pd
from scipy import special

from monots.arrays import Floats

SHORTEST = 8  # rows
STRIDES = 4  # windows that start within the length of one
STEADY = 0.87  # the rank correlation of a fall that is six times the noise about it
ALPHA = 0.01  # for independent noise, over all windows


def steady_fall(x: Floats, y: Floats) -> tuple[int, int] | None:
    """The rows at the ends of the window with the largest such fall, by Spearman's correlation."""
    order = x.argsort(kind="stable")
    sizes = [size for size in np.rint(SHORTEST * 1.5 ** np.arange(40)).astype(int).tolist() if size <= len(x)]
    windows = sum(1 + (len(x) - size) * STRIDES // size for size in sizes)
    largest, found = 0.0, None
    for size in sizes:
        rows = np.lib.stride_tricks.sliding_window_view(order, size)[:: -(size // STRIDES)]
        a, b = (pd.DataFrame(each[rows].T).rank().to_numpy() - (size + 1) / 2 for each in (x, y))
        correlation = (a * b).sum(axis=0) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0) + 1e-300)
        t = correlation * np.sqrt((size - 2) / np.maximum(1 - correlation**2, 1e-12))
        # The t approximation would make a perfect order impossible by chance.
        chance = np.maximum(special.stdtr(size - 2, t), np.exp(-special.gammaln(size + 1)))
        falls = (y[rows[:, 0]] - y[rows[:, -1]]) * ((correlation < -STEADY) & (chance < ALPHA / windows))
        if falls.max() > largest:
            largest, found = falls.max(), (int(rows[falls.argmax(), 0]), int(rows[falls.argmax(), -1]))
    return found
