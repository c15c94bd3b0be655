"""The grid of cells on which the hyperrectangle estimator works."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from monots.arrays import Floats, Ints
from monots.errors import DataError
from monots.estimators.bins import split_values
from monots.estimators.surfaces import surface_steps
from monots.kernels.boxes import last_at_or_below, locate

Bins = int | Literal["auto"] | None

MAX_CELLS = 2**22
"""The most cells in a grid of two or more axes."""
AUTO_STEPS = 5 * 10**8
"""The most work that ``"auto"`` lets a whole surface take."""
AUTO_STEPS_PER_ROW = 10**4
"""Past two bins an axis, ``"auto"`` also holds that work to a multiple of the data."""


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells along each argument, laid out so that the response rises along every axis.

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
        for axis, (found, exact) in enumerate(zip(self.bins(X), self.exact, strict=True)):
            locate(X[:, axis] * self.signs[axis], writable(self.starts[axis]), exact, found, below, above)
        return below, above

    def bins(self, X: Floats) -> Ints:
        """The last cell that starts at or below each row, or else the first, in the shape (axes, rows)."""
        bins = np.zeros((len(self.starts), len(X)), np.int64)
        for axis, found in enumerate(bins):
            last_at_or_below(X[:, axis] * self.signs[axis], writable(self.starts[axis]), found)
        return bins


def writable(array: np.ndarray) -> np.ndarray:
    """A fit loaded as a read-only memory map would compile its kernels again."""
    return array if array.flags.writeable else np.array(array)


def grid_shape(sizes: Sequence[int], max_bins: Sequence[Bins], rows: int) -> list[int] | None:
    """The cells on axes of ``sizes`` distinct values; None where ``"auto"`` cannot afford two on each."""
    shape = [
        min(size, bins) if isinstance(bins, int) else size for size, bins in zip(sizes, max_bins, strict=True)
    ]
    if sum(length > 1 for length in shape) > 1:
        if "auto" in max_bins:
            shape = _auto_shape(shape, [bins == "auto" for bins in max_bins], rows)
            if all(bins == "auto" for bins in max_bins) and surface_steps(shape) > AUTO_STEPS:
                return None
        if math.prod(shape) > MAX_CELLS:
            raise DataError(
                f"A grid of {' x '.join(map(str, shape))} cells is past the limit of {MAX_CELLS:,}. "
                'Set max_bins="auto" or lower, or use fewer arguments.'
            )
    return shape


def make_grid(
    axes: Sequence[tuple[Floats, Floats]], signs: Sequence[float], shape: Sequence[int], exact: bool = True
) -> Grid:
    """Quantile bins, from the result of `distinct_values`. With ``exact``, few values stay as they are."""
    starts = (
        values if exact and values.size <= length else np.append(-np.inf, split_values(values, mass, length))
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


def distinct_rows(X: Floats, y: Floats) -> int:
    """The sample size behind ``"auto"``: the one count that neither repeats nor the scale of weights move."""
    hashes = np.zeros(len(y), np.uint64)
    for column in (*X.T, y):
        hashes ^= (column + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= np.uint64(0x9E3779B97F4A7C15)
    hashes.sort()
    return 1 + int(np.count_nonzero(hashes[1:] != hashes[:-1]))
