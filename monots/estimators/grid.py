"""The grid of cells on which the hyperrectangle estimator works."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from monots.arrays import Floats, Ints
from monots.errors import DataError
from monots.estimators.bins import distinct_values, split_values
from monots.estimators.surfaces import surface_steps
from monots.kernels.boxes import locate

Bins = int | Literal["auto"] | None

MAX_CELLS = 2**22
"""The most cells in a grid of two or more axes."""
AUTO_STEPS = 5 * 10**8
"""The most work that ``"auto"`` lets a whole surface take."""
AUTO_STEPS_PER_ROW = 10**4
"""Past two bins an axis, ``"auto"`` also holds that work to a multiple of the data."""


@dataclass(frozen=True, eq=False)
class Grid:
    """CellSums along each argument, laid out so that the response rises along every axis.

    Attributes
    ----------
    signs : tuple of float
        1 for an increasing argument and -1 for a decreasing one. An axis is the argument times its sign.
    starts : tuple of ndarray
        Where each cell starts: the distinct values of an exact axis, or -inf and the edges of a binned one.
    """

    signs: tuple[float, ...]
    starts: tuple[Floats, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of cells on each axis."""
        return tuple(starts.size for starts in self.starts)

    @property
    def exact(self) -> tuple[bool, ...]:
        """Whether each axis keeps every distinct value."""
        return tuple(bool(starts[0] > -np.inf) for starts in self.starts)

    @property
    def edges(self) -> tuple[Floats, ...]:
        """The inner edges of each axis: cell ``i`` ends just before ``edges[i]``."""
        return tuple(starts[1:] for starts in self.starts)

    def locate(self, X: Floats) -> tuple[Ints, Ints]:
        """The flat index of the nearest cell at or below each row, and at or above it; -1 if there is none.

        The two differ only where a row falls between or outside the values of an exact axis.
        """
        below, above = np.zeros(len(X), np.int64), np.zeros(len(X), np.int64)
        for axis, (starts, exact) in enumerate(zip(self.starts, self.exact, strict=True)):
            # A fit loaded as a read-only memory map would compile the kernel again.
            writable = starts if starts.flags.writeable else np.array(starts)
            locate(X[:, axis] * self.signs[axis], writable, exact, below, above)
        return below, above


def make_grid(
    X: Floats, y: Floats, weights: Floats | None, signs: Sequence[float], max_bins: Sequence[Bins]
) -> Grid | None:
    """The grid for clean rows of positive weight, or None where ``"auto"`` cannot afford two bins an axis."""
    axes = [distinct_values(X[:, axis] * sign, weights) for axis, sign in enumerate(signs)]
    sizes = [values.size for values, _ in axes]
    shape = [
        min(size, bins) if isinstance(bins, int) else size for size, bins in zip(sizes, max_bins, strict=True)
    ]
    if sum(length > 1 for length in shape) > 1:
        if "auto" in max_bins:
            rows = len(y) if max(sizes) == len(y) else _distinct_rows(X, y)
            shape = _auto_shape(shape, [bins == "auto" for bins in max_bins], rows)
            if all(bins == "auto" for bins in max_bins) and surface_steps(shape) > AUTO_STEPS:
                return None
        if math.prod(shape) > MAX_CELLS:
            raise DataError(
                f"A grid of {' x '.join(map(str, shape))} cells is past the limit of {MAX_CELLS:,}. "
                'Set max_bins="auto" or lower, or use fewer arguments.'
            )
    starts = (
        values if values.size == length else np.concatenate(([-np.inf], split_values(values, mass, length)))
        for (values, mass), length in zip(axes, shape, strict=True)
    )
    return Grid(tuple(signs), tuple(starts))


def _auto_shape(shape: list[int], auto: list[bool], rows: int) -> list[int]:
    budget = min(AUTO_STEPS, AUTO_STEPS_PER_ROW * rows)
    varying = sum(length > 1 for length in shape)
    for bins in range(round(3 * rows ** (1 / (varying + 2))), 1, -1):
        trial = [min(length, bins) if free else length for length, free in zip(shape, auto, strict=True)]
        # An axis that the user has sized may pass the budget alone; the others do not pay for that.
        priced = [min(length, bins) for length in shape]
        if surface_steps(priced) <= budget:
            break
    return trial


def _distinct_rows(X: Floats, y: Floats) -> int:
    """The sample size behind ``"auto"``: the one count that neither repeats nor the scale of weights move."""
    hashes = np.zeros(len(y), np.uint64)
    for column in (*X.T, y):
        hashes ^= (column + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    hashes.sort()
    return 1 + int(np.count_nonzero(hashes[1:] != hashes[:-1]))
