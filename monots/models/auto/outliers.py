"""Outliers that recur. The fit leaves them out, so the paths give them back."""

from dataclasses import dataclass

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.distributions.strata import orders, random_key
from monots.features.recurrence import recurring_range
from monots.kernels.sampling import add_rare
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

    def draw(self, rng: np.random.Generator, steps: int, size: int) -> Floats | None:
        """Each period's (rows) effect on each path; None if there are no outliers."""
        key = random_key(rng)
        if not len(self.sizes):
            return None
        effects = np.zeros((steps, size))
        add_rare(self.sizes, self.chances, orders(size), key, effects)
        return effects
