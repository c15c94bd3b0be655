"""Whether effects multiply a series or add to it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from monots.arrays import Floats


@dataclass(frozen=True)
class Domain:
    """Effects multiply a series that is never negative, and are then kept as logarithms."""

    counts: bool
    proportional: bool
    typical: float

    @classmethod
    def of(cls, values: Floats, counts: bool) -> "Domain":
        """From the known values of a series."""
        size = float(np.abs(values).sum()) / len(values)
        if counts:
            return cls(True, True, max(size, 0.25 / len(values)))
        return cls(False, bool(values.min() >= 0 and size > 0), size or 1.0)

    @property
    def small(self) -> float:
        """An amount that is hard to tell from nothing."""
        return 1.0 if self.counts else 0.01 * self.typical

    def remove(self, y: Any, effect: Any) -> Any:
        return y * np.exp(-effect) if self.proportional else y - effect

    def restore(self, adjusted: Any, effect: Any) -> Any:
        return self.apply(adjusted, self.multiplier(effect))

    def multiplier(self, effect: Any) -> Any:
        """An effect as `apply` and `undo` take it: a factor, or a difference."""
        return np.exp(effect) if self.proportional else effect

    def apply(self, adjusted: Any, multiplier: Any) -> Any:
        return adjusted * multiplier if self.proportional else adjusted + multiplier

    def undo(self, y: Any, multiplier: Any) -> Any:
        return y / multiplier if self.proportional else y - multiplier
