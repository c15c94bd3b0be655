"""Evenly spaced quantiles, and random orders in which paths take them. Each table is made once."""

from functools import cache, lru_cache

import numpy as np
from scipy import special

from monots.arrays import Floats
from monots.kernels.sampling import ORDERS, shuffle

GAMMA_ROWS, GAMMA_STRATA = 48, 1000


@lru_cache(maxsize=8)
def strata(size: int) -> Floats:
    """The middles of equal parts of the unit interval."""
    return (np.arange(size) + 0.5) / size


@lru_cache(maxsize=64)
def noise_quantiles(df: float, size: int) -> Floats:
    """Evenly spaced quantiles of Student's t; shuffled, they are draws free of sampling error."""
    return special.ndtri(strata(size)) if np.isinf(df) else special.stdtrit(df, strata(size))


@lru_cache(maxsize=4)
def orders(size: int) -> np.ndarray:
    """Permutations. One of them, a rotation and another make any of 4 million orders of 1,000 paths."""
    rows = np.tile(np.arange(size, dtype=np.uint32), (ORDERS, 1))
    return np.tile(np.random.default_rng(size).permuted(rows, axis=1), 2)


def random_key(rng: np.random.Generator) -> int:
    """Picks an order."""
    return int(rng.random() * 2.0**52)


def shuffled(rng: np.random.Generator, values: Floats) -> Floats:
    """The values in a random order."""
    shuffle(values, orders(len(values)), random_key(rng), out := np.empty(len(values)))
    return out


@cache
def gamma_factors() -> Floats:
    """The mean of each stratum (columns) of gamma distributions with mean 1, as `gamma_rates` reads them."""
    shapes = (GAMMA_ROWS / np.arange(1, GAMMA_ROWS)[:, None] - 1) ** 2
    edges = special.gammaincinv(shapes, np.linspace(0, 1, GAMMA_STRATA + 1))
    means = np.diff(special.gammainc(shapes + 1, edges)) * GAMMA_STRATA
    return np.vstack([np.ones(GAMMA_STRATA), means]).astype(np.float32)
