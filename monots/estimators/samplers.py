"""Draw step functions from the unconstrained posterior, and project them on the monotone cone."""

from dataclasses import dataclass

import numpy as np

from monots.arrays import Floats, Ints
from monots.errors import DataError
from monots.estimators.conjugate_priors import Heights
from monots.estimators.partitions import CellSums, ListedPartitions, RandomKnots
from monots.estimators.posterior_draws import PosteriorDraws
from monots.estimators.posterior_settings import Settings, check_count
from monots.estimators.surfaces import isotonic_surfaces
from monots.kernels.ends import end_limits
from monots.kernels.medians import lowest_median_fits
from monots.kernels.pava import pava

MOST_HEIGHTS = 10**8
END_PULL = 2.0  # standard errors for each argument; set by the coverage at the ends of a flat f


def project(values: Floats, weights: Floats, projection: str) -> Floats:
    """The nearest non-decreasing sequence to each row, in the ``"l2"`` or the ``"l1"`` distance."""
    if projection == "l2":
        return pava(values, weights)
    # The L1 projection is not unique. The middle one treats up and down alike.
    lowest = lowest_median_fits(np.array(values), np.array(weights))
    highest = -lowest_median_fits(-values[:, ::-1], weights[::-1].copy())[:, ::-1]
    return (lowest + highest) / 2


@dataclass(frozen=True, eq=False)
class Unconstrained:
    """Draws before projection, on the runs of cells between ``bounds`` that no draw divides."""

    bounds: Ints
    weights: Floats
    values: Floats
    noise: Floats  # each draw's sigma**2
    steps: Ints  # each draw's number of steps, or one number for all


@dataclass(frozen=True, eq=False)
class Sampler:
    """A fitted projection posterior, from which any number of draws can be had. It holds no rows of data."""

    signs: Floats
    cuts: tuple[Floats, ...]
    cells: CellSums
    heights: Heights
    partitions: ListedPartitions | RandomKnots | None  # None where every cell is a step
    settings: Settings

    def unconstrained(self, size: int, rng: np.random.Generator) -> Unconstrained:
        """Draws from the conjugate posterior."""
        weights, count = self.cells.weights, len(self.cells.weights)
        if self.partitions is None:
            values, noise = self.heights.draw(weights, self.cells.sums, size, rng)
            return Unconstrained(np.arange(count + 1), weights, values, noise, np.array([count]))
        bounds = self.partitions.draw(size, rng)
        values, noise = self.heights.draw(*self.cells.pooled(bounds), size, rng)
        used = np.bincount(bounds.ravel()) > 0
        lengths = np.diff(used.cumsum()[bounds])
        values = np.repeat(values.ravel(), lengths.ravel()).reshape(size, -1)
        shared = np.flatnonzero(used)
        weights = np.add.reduceat(weights, shared[:-1])
        return Unconstrained(shared, weights, values, noise, np.count_nonzero(lengths, axis=1))

    def draw(self, size: int, rng: np.random.Generator) -> PosteriorDraws:
        """Monotone draws."""
        check_count("The number of draws", size, 1, MOST_HEIGHTS // len(self.cells.weights))
        raw = self.unconstrained(size, rng)
        shape = [len(edges) + 1 for edges in self.cuts]
        if len(shape) == 1:
            cuts: tuple[Floats, ...] = (self.cuts[0][raw.bounds[1:-1] - 1],)
            values = project(raw.values, raw.weights, self.settings.projection)
        else:
            cuts = self.cuts
            weights = (raw.weights + self.heights.prior_weight).reshape(shape)
            centred = (raw.values - self.heights.centre).reshape(size, *shape)
            values = isotonic_surfaces(weights, centred).reshape(size, -1) + self.heights.centre
        if self.settings.correct_ends:
            self._correct_ends(values, raw)
        return PosteriorDraws(self.signs, cuts, values, np.sqrt(raw.noise), self.heights.dispersion)

    def _correct_ends(self, values: Floats, raw: Unconstrained) -> None:
        """Pull in the ends of the draws that make a band's inner edge. The rest keep its outer edge."""
        ordered, weights = values, (raw.weights + self.heights.prior_weight)[None]
        if len(self.cuts) > 1:
            order = values.argsort(axis=1, kind="stable")
            ordered, weights = np.take_along_axis(values, order, axis=1), weights[0, order]
        limits = end_limits(ordered, weights, raw.noise, self.heights.dispersion, END_PULL * len(self.cuts))
        # The innermost tenth of the draws move the whole way, and the next fifth a part of it.
        shares = np.clip((0.3 - (np.arange(len(values)) + 0.5) / len(values)) / 0.2, 0, 1)
        shares = shares[shares > 0]
        for end, side, clip in ((0, 1, np.maximum), (-1, -1, np.minimum)):
            rows = np.argsort(-side * limits[:, end])[: len(shares)]
            reach = values[rows, end] + shares * (limits[rows, end] - values[rows, end])
            values[rows] = clip(values[rows], reach[:, None])


def generator(seed: object) -> np.random.Generator:
    """A generator from a whole number, None, a Generator or a RandomState."""
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31)
    try:
        return np.random.default_rng(seed)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise DataError(f"The seed must be a whole number from 0, not {seed!r}.") from None
