"""The hyperrectangle estimator with too many arguments for a grid: corners are the observations."""

from dataclasses import dataclass

import numpy as np

from monots.arrays import Bools, Floats
from monots.errors import DataError

MAX_ROWS = 1_000
"""The most distinct rows; the table of boxes grows with their square, and its cost with their cube."""


@dataclass(frozen=True, eq=False)
class Scatter:
    """The average of every box whose corners are observations, or lie at infinity.

    ``averages[a, b]`` has the lower corner ``points[a]`` and the upper corner ``points[b]``. Its last row is
    for the lower corner at -inf, and its last column for the upper corner at +inf.
    """

    signs: Floats
    points: Floats
    averages: Floats

    @classmethod
    def fit(cls, X: Floats, sums: Floats, weights: Floats | None, signs: tuple[float, ...]) -> "Scatter":
        points, inverse = np.unique(X * signs, axis=0, return_inverse=True)
        if len(points) > MAX_ROWS:
            raise DataError(
                f"{X.shape[1]} arguments are too many for a grid, and without one the limit is {MAX_ROWS:,} "
                f"distinct rows, not {len(points):,}. Use fewer arguments."
            )
        ordered = np.array([_at_or_above(points, point) for point in points])
        everything = np.ones(len(points))
        starts_in, ends_in = np.vstack((ordered, everything)), np.column_stack((ordered, everything))
        box_weights = starts_in * np.bincount(inverse.ravel(), weights) @ ends_in
        box_sums = starts_in * np.bincount(inverse.ravel(), sums) @ ends_in
        return cls(np.array(signs), points, box_sums / np.where(box_weights > 0, box_weights, np.nan))

    def bounds(self, X: Floats) -> tuple[Floats, Floats]:
        lower, upper = np.full(len(X), self.averages[-1].min()), np.full(len(X), self.averages[:, -1].max())
        for row, x in enumerate(X * self.signs):
            below, above = _at_or_above(x, self.points), _at_or_above(self.points, x)
            boxes = self.averages[np.ix_(np.append(below, True), np.append(above, True))]
            lower[row] = boxes[:-1].min(axis=1).max(initial=lower[row])
            upper[row] = boxes[:, :-1].max(axis=0).min(initial=upper[row])
        return lower, upper


def _at_or_above(high: Floats, low: Floats) -> Bools:
    return np.asarray((high >= low).all(axis=-1))
