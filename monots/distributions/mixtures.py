"""Distributions that are made from others: an equal mixture, and a count that is known to reach a floor."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from monots.arrays import Floats
from monots.distributions.families import Distribution, around

FEWEST_ABOVE = 0.02  # the share of draws that it takes to show the shape of a tail


@dataclass(frozen=True, eq=False)
class Mixture(Distribution):
    """Equal ``parts``, whose overall mean is ``mean``."""

    parts: tuple[Distribution, ...]
    mean: float

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        draws = np.array([part.draw(rng, size) for part in self.parts])
        return draws[rng.permutation(size) % len(draws), np.arange(size)]

    def cdf(self, x: float) -> float:
        return float(np.mean([part.cdf(x) for part in self.parts]))

    def sf(self, x: float) -> float:
        return float(np.mean([part.sf(x) for part in self.parts]))

    def log_density(self, x: float) -> float:
        return float(special.logsumexp([part.log_density(x) for part in self.parts], b=1 / len(self.parts)))

    def expectation(self, draws: Floats) -> float:
        return self.mean


@dataclass(frozen=True, eq=False)
class AtLeast(Distribution):
    """A count whose probability below ``floor`` is moved up to it.

    ``ruled_out`` is the share of the model's own draws that fell short.
    """

    count: Distribution
    floor: float
    ruled_out: float

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        return np.maximum(self.count.draw(rng, size), self.floor)

    def cdf(self, x: float) -> float:
        return self.count.cdf(x) if x >= self.floor else 0.0

    def sf(self, x: float) -> float:
        return self.count.sf(x) if x >= self.floor else 1.0

    def log_density(self, x: float) -> float:
        if x == self.floor:
            return float(np.log(max(self.count.cdf(x), 1e-300)))
        return self.count.log_density(x) if x > self.floor else -np.inf


def truncated(step: Distribution, draws: Floats, floor: float) -> tuple[Distribution, Floats]:
    """A count and its draws, given that it reaches ``floor``. Each draw keeps its rank.

    Beyond nearly all the draws, the floor is passed by as much as the highest of them pass their quantile.
    """
    if not floor:
        return step, draws
    order = draws.argsort(kind="stable")
    first = min(int(draws[order].searchsorted(floor)), int((1 - FEWEST_ABOVE) * len(draws)))
    tail = draws[order[first:]]
    tail = tail + max(floor - tail[0], 0)
    raised = np.empty_like(draws)
    raised[order] = np.interp(np.linspace(0, len(tail) - 1, len(draws)), np.arange(len(tail)), tail).round()
    return AtLeast(around(raised, True) if first else step, floor, first / len(draws)), raised
