"""The scale on which the guide is linear."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import Scale
from monots.features.domain import Domain
from monots.models.auto.memory import WEIGHTS

PSEUDO_COUNT = 0.7
HEADROOM = 5.0  # growth is free up to this many times the largest value seen, and slows above it


@dataclass(frozen=True)
class Link:
    """A power of the adjusted mean: 1 adds effects, 0 (the logarithm) compounds them, and 0.5 is between."""

    power: float
    domain: Domain
    largest: float

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.power)

    @cached_property
    def floor(self) -> float:
        return 1e-3 * self.domain.small

    @cached_property
    def _padding(self) -> tuple[Floats, Floats]:
        """Each level is mixed with a little of the typical value: one zero is not the end of a series."""
        amount = PSEUDO_COUNT * WEIGHTS**0.7 + 0.003 if self.domain.counts else np.ones(len(WEIGHTS))
        padding = (amount * self.domain.small * (1 - self.power) ** 2)[:, None]
        return padding, self.domain.typical / (self.domain.typical + padding)

    @cached_property
    def wide_error(self) -> float:
        """An error as large as the series itself: noise beyond it is no reason to expect a larger drift."""
        return 0.5 * self.domain.typical * float(self.slope(self.domain.typical))

    def of_levels(self, levels: Floats, rows: slice = slice(None)) -> Floats:
        if self.power == 1:
            return levels
        padding, shrink = self._padding
        padded = levels + padding[rows]
        padded *= shrink[rows]
        return np.sqrt(padded, out=padded) if self.power else np.log(padded, out=padded)

    def slope(self, mean: Any) -> Any:
        """How fast the link rises with the adjusted mean."""
        if self.power == 1:
            return 1.0
        padded = mean + 3 * self.floor
        return 0.5 / np.sqrt(padded) if self.power else 1 / padded

    def mean(self, eta: Floats) -> Floats:
        """The adjusted mean: rising in ``eta``, and never so fast that a path can explode."""
        if not self.domain.proportional:
            return eta.clip(-1e6 * self.largest, 1e6 * self.largest)
        mean = np.maximum(self.scale.backward(np.minimum(eta, 300) if self.power == 0 else eta), self.floor)
        ceiling = self.largest * (HEADROOM if self.power < 1 else 20 * HEADROOM)
        if mean.max() <= ceiling:
            return mean
        return np.minimum(mean, ceiling * (1 + np.log((mean / ceiling).clip(1, 20))))
