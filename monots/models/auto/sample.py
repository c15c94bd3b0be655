"""The training periods, and how much each should count."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from monots.arrays import Floats, Ints
from monots.features.domain import Domain
from monots.features.windows import window_sums
from monots.models.auto.memory import Recall

SLOTS = 13  # parts of the shortest season that may differ in noise; the last is for special dates
TAIL_DF = 5.0
SPELL = 21  # periods over which the size of errors is judged
LOCAL_SHARE = 0.6
HALF_LIFE = 1.0  # of a period's weight, as a share of the sample


@dataclass(frozen=True, eq=False)
class Sample:
    """The periods at ``rows``: values, total effects, what was known before, time columns and slots."""

    rows: Ints
    y: Floats
    effect: Floats
    recall: Recall
    clock: Floats
    slots: Ints
    domain: Domain

    @cached_property
    def recency(self) -> Floats:
        return 0.5 ** (np.arange(len(self.rows))[::-1] / max(HALF_LIFE * len(self.rows), 50))

    @cached_property
    def factor(self) -> Any:
        """How much ``y`` moves with the adjusted mean."""
        return np.exp(self.effect) if self.domain.proportional else 1.0

    def expected(self, adjusted_mean: Floats) -> Floats:
        return adjusted_mean * self.factor if self.domain.proportional else adjusted_mean + self.effect

    def variances(self, mean: Floats) -> tuple[Floats, Floats]:
        """Each period's error variance, by its mean and its spell, and a weight, low for an outlier."""
        domain = self.domain
        if domain.proportional:
            padded = mean + domain.small
            errors = 2 * (np.sqrt((self.y + domain.small) * padded) - padded)
            shape = mean + 0.1 * domain.small
            shape *= np.sqrt(shape) + 2 * domain.counts
        else:
            errors, shape = self.y - mean, np.ones(len(mean))
        squares = errors * errors / shape
        least = (1e-7 * domain.typical) ** 2 / shape.mean()
        size = squares.mean() + least
        # Discounting large errors biases a skewed mean, so it is done only as far as the tails are heavy.
        kurtosis = ((squares / size) ** 2).mean()
        df = self._tail_df(mean) + 20 / max(kurtosis - 3, 0.2) ** 2
        for _ in range(3):
            tamed = squares * (df + 1) / (df + squares / size)
            size = tamed.mean() + least
        local = (1 - LOCAL_SHARE) * size + LOCAL_SHARE * window_sums(tamed, SPELL) / self._spell_lengths
        return shape * local, (df + 1) / (df + squares / local)

    def certainty(self, mean: Floats) -> Floats:
        """Each period's weight in a least-squares fit of ``y``."""
        variance, inlying = self.variances(mean)
        return self.recency * inlying / variance

    def losses(self, means: list[Floats]) -> Floats:
        """Each fit's heavy-tailed misfit, in units of log likelihood, under variances that they share."""
        stacked = np.array(means)
        reference = stacked.sum(axis=0) / len(means)
        if self.domain.counts:
            ratios = np.maximum(self.y, 1e-9) / stacked
            squares = 2 * np.abs(self.y * np.log(ratios) - self.y + stacked) * (reference + 0.05)
        else:
            squares = (self.y - stacked) ** 2
        df = self._tail_df(reference)
        return np.log(1 + squares / (self.variances(reference)[0] * df)) @ (0.5 * self.recency * (df + 1))

    def _tail_df(self, mean: Floats) -> Any:
        """Low counts come in bursts, and to discount those would bias the mean."""
        return TAIL_DF + 30 / (mean + 0.01) if self.domain.counts else TAIL_DF

    @cached_property
    def _spell_lengths(self) -> Floats:
        return window_sums(np.ones(len(self.rows)), SPELL)
