"""Outliers that recur. The fit leaves them out, so the paths give them back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.recurrence import recurring_range
from monots.models.auto.residuals import OneStep


@dataclass(frozen=True, eq=False)
class Outliers:
    """Each past outlier's size, as an effect on the mean, and its chance of coming again in a period."""

    sizes: Floats
    chances: Floats

    @classmethod
    def of(cls, errors: OneStep) -> "Outliers":
        marked, domain = errors.outliers, errors.domain
        if not marked.any():
            return cls(np.empty(0), np.empty(0))
        excess = errors.y - errors.mean
        if domain.proportional:
            # A rise from a low mean, as on a closed day, would not be as many times a higher one.
            present = errors.level[-constants.VARIANCE_WINDOW // 2 :].mean()
            excess /= np.where(
                excess > 0, np.maximum(np.maximum(errors.mean, errors.level), present), errors.mean
            )
        episodes = excess * np.append(True, ~marked[:-1])  # a run of outliers recurs no more than one does
        sizes = excess[marked].clip(*recurring_range(np.append(episodes, np.zeros(constants.RECURRENCE))))
        sizes = np.log(np.maximum(1 + sizes, 1e-6)) if domain.proportional else sizes
        order = sizes.argsort()
        return cls(sizes[order], errors.recency[marked][order] / errors.recency.sum())

    def draw(self, rng: np.random.Generator, size: int) -> Floats | float:
        """Each path's effect in one period, by systematic sampling."""
        if not len(self.sizes):
            return 0.0
        ends = (self._reached * size + rng.random()).astype(np.int64)
        effects, count = np.zeros(size), int(ends[-1])
        paths = (rng.random(count) * size).astype(np.int64)
        effects[paths] = self.sizes.take(ends.searchsorted(np.arange(count), "right"))
        return effects

    @cached_property
    def _reached(self) -> Floats:
        return self.chances.cumsum()
