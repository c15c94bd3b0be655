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
    """A power of the adjusted mean: 1 adds effects up, and 0 (the logarithm) compounds them."""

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

    def of_levels(self, levels: Floats, rows: slice = slice(None)) -> Floats:
        if self.power == 1:
            return levels
        padding, shrink = self._padding
        return self.scale.forward((np.maximum(levels, 0) + padding[rows]) * shrink[rows])

    def slope(self, mean: Any) -> Any:
        """How fast the link rises with the adjusted mean."""
        if self.power == 1:
            return 1.0
        return (self.power or 1) * (mean + 3 * self.floor) ** (self.power - 1)

    def mean(self, eta: Floats) -> Floats:
        """The adjusted mean: rising in ``eta``, and never so fast that a path can explode."""
        if not self.domain.proportional:
            return eta.clip(-1e6 * self.largest, 1e6 * self.largest)
        mean = np.maximum(self.scale.backward(np.minimum(eta, 300) if self.power == 0 else eta), self.floor)
        ceiling = self.largest * (HEADROOM if self.power < 1 else 1e3)
        if mean.max() <= ceiling:
            return mean
        return np.minimum(mean, ceiling * (1 + np.log(np.maximum(mean / ceiling, 1))))
