"""A forecast's mean, taken apart."""

from collections.abc import Container, Mapping
from typing import NamedTuple

import numpy as np

from monots.arrays import Floats

CLOSED = 1e-6  # a period with a smaller factor says nothing about the trend


def unique(name: str, taken: Container[str]) -> str:
    """The name, marked if another column has it."""
    while name in taken or name in ("base", "trend"):
        name += " (effect)"
    return name


class Explanation(NamedTuple):
    """The ``level`` at the origin and each named effect on the periods ahead: a log factor or a term."""

    level: float
    effects: Mapping[str, Floats]
    proportional: bool

    def columns(self, mean: Floats) -> dict[str, Floats]:
        """The trend is what the effects leave of the mean."""
        base, sizes = np.full(len(mean), self.level), np.reshape([*self.effects.values()], (-1, len(mean)))
        if self.proportional:
            sizes = np.exp(sizes)
            trend = mean / np.maximum(base * sizes.prod(axis=0), 1e-300)
            if (closed := np.flatnonzero(sizes.min(axis=0, initial=1) < CLOSED)).size:
                sizes[sizes.argmin(axis=0)[closed], closed] *= trend[closed]
                trend[closed] = 1
        else:
            trend = mean - base - sizes.sum(axis=0)
        return {"base": base, "trend": trend, **dict(zip(self.effects, sizes, strict=True))}
