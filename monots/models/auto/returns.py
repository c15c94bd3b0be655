"""Net sales: a series that stops at zero, but for a rare period in which returns outweigh the sales."""

from dataclasses import dataclass

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.distributions.families import Distribution, Smooth
from monots.features.recurrence import recurring_range


def are_returns(y: Floats) -> bool:
    """Whether the negative ones among known values are too few and too sudden to be the series' own tail."""
    negative = np.flatnonzero(y < 0)
    if not 0 < len(negative) <= constants.MOST_RETURNS * len(y):
        return False
    if np.count_nonzero(y == 0) > constants.RECURRENCE * len(negative):
        return True
    isolated = np.count_nonzero(np.diff(negative) == 1) <= len(negative) / 4
    usual_step = np.median(np.abs(np.diff(y)))
    steps = np.maximum(y[negative - 1], y[np.minimum(negative + 1, len(y) - 1)]) - y[negative]
    return bool(isolated and np.median(steps) > constants.RETURN_STEPS * usual_step)


@dataclass(frozen=True, eq=False)
class Returns:
    """Their chance in a period, and their sizes."""

    chance: float
    sizes: Floats

    @classmethod
    def of(cls, y: Floats) -> "Returns":
        """From known values. A size that has not recurred is cut to that of an ordinary period."""
        lowest = min(recurring_range(y)[0], -y[y >= 0].mean(), -1e-9)
        return cls(float(np.mean(y < 0)), np.maximum(y[y < 0], lowest))

    def mixed(self, sales: Distribution, share: float) -> Distribution:
        """``share`` is how far the period is open."""
        return _NetSales(sales, Smooth(self.sizes, -0.1 * self.sizes, df=4.0), self.chance * min(share, 1.0))


@dataclass(frozen=True, eq=False)
class _NetSales(Distribution):
    sales: Distribution
    returns: Smooth
    chance: float

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        values = self.sales.draw(rng, size)
        returned = rng.choice(size, int(self.chance * size + rng.random()), replace=False)
        values[returned] = rng.choice(self.returns.centre, len(returned))
        return values

    def cdf(self, x: float) -> float:
        return (1 - self.chance) * self.sales.cdf(x) + self.chance * self.returns.cdf(x)

    def sf(self, x: float) -> float:
        return (1 - self.chance) * self.sales.sf(x) + self.chance * self.returns.sf(x)

    def log_density(self, x: float) -> float:
        chance, part = (self.chance, self.returns) if x < 0 else (1 - self.chance, self.sales)
        return float(np.log(chance) + part.log_density(x))

    def expectation(self, draws: Floats) -> float:
        sales = self.sales.expectation(draws[draws >= 0])
        return (1 - self.chance) * sales + self.chance * float(np.mean(self.returns.centre))
