"""A value that is zero, or else a size from a tabulated distribution."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from monots.arrays import Floats
from monots.distributions.families import Distribution, Parameter, _average
from monots.distributions.strata import shuffled, strata

NODES = 160


@dataclass(frozen=True, eq=False)
class Sizes:
    """A distribution of log sizes: the probability ``tail`` above each of ``nodes``, and linear between."""

    nodes: Floats
    tail: Floats

    @classmethod
    def smooth(cls, centres: Floats, weights: Floats, bandwidth: float, unseen: float) -> Self:
        """A Gaussian kernel density, with a share ``unseen`` that is spread more widely."""
        centres, weights = centres[weights > 0], weights[weights > 0] / weights.sum()
        wide = max(3 * bandwidth, 0.5)
        inner = np.linspace(centres[0] - 3 * bandwidth, centres[-1] + 3 * bandwidth, NODES)
        beyond = wide * np.arange(1, 13) / 2
        nodes = np.concatenate([inner[0] - beyond[::-1], inner, inner[-1] + beyond])
        apart = centres - nodes[:, None]
        tail = (
            special.ndtr(apart / bandwidth) * (1 - unseen) + special.ndtr(apart / wide) * unseen
        ) @ weights
        tail[[0, -1]] = 1, 0
        return cls(nodes, tail)

    @cached_property
    def mean(self) -> float:
        return float(-np.diff(self.tail) @ (np.diff(np.exp(self.nodes)) / np.diff(self.nodes)))

    def with_mean(self, mean: float) -> Self:
        return replace(self, nodes=self.nodes + np.log(mean / self.mean))

    def above(self, logs: Parameter) -> Floats:
        return np.asarray(np.interp(logs, self.nodes, self.tail))


@dataclass(frozen=True, eq=False)
class Hurdle(Distribution):
    """With probability ``chance``, ``scale`` times a size; rounded, and at least 1, when ``whole``."""

    chance: Floats
    scale: Floats
    sizes: Sizes
    whole: bool

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        tail = (shuffled(rng, strata(size)) + (rng.random(size) - 0.5) / size) / self.chance
        values = self.scale * np.exp(np.interp(-tail, -self.sizes.tail, self.sizes.nodes))
        return (np.maximum(values.round(), 1) if self.whole else values) * (tail < 1)

    def cdf(self, x: float) -> float:
        return 1 - self.sf(x)

    def sf(self, x: float) -> float:
        if x < 0:
            return 1.0
        if x == 0 or (self.whole and x < 1):
            return _average(self.chance)
        edge = np.floor(x) + 0.5 if self.whole else x
        return _average(self.chance * self.sizes.above(np.log(edge / self.scale)))

    def log_density(self, x: float) -> float:
        if x < 0:
            return -np.inf
        step = 1.0 if self.whole or x == 0 else 1e-6 * x
        # The table ends, but a score must stay finite.
        return float(np.log(max((self.sf(x - step) - self.sf(x)) / step, 1e-12 / (1 + x) ** 2)))

    def expectation(self, draws: Floats) -> float:
        return _average(self.chance * self.scale) * self.sizes.mean
