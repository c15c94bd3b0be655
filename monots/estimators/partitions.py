"""Posteriors over the partition of one argument into steps: the paper's Type 2 and Type 3 priors.

Steps are unions of neighbouring cells. A partition is a row of cell boundaries from 0 to the number of
cells, and a repeated boundary is an empty step, which counts for nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from monots.arrays import Floats, Ints
from monots.estimators.conjugate_priors import Heights, NormalHeights
from monots.kernels.knots import sum_partitions, trace_partitions


@dataclass(frozen=True, eq=False)
class CellSums:
    """Each cell's total weight, and its weighted sum of the centred response."""

    weights: Floats
    sums: Floats

    def pooled(self, bounds: Ints) -> tuple[Floats, Floats]:
        """The same two totals for the steps between ``bounds``."""
        weights, sums = (np.diff(np.append(0.0, part.cumsum())[bounds]) for part in (self.weights, self.sums))
        return weights, sums


def poisson_log_prior(rate: float, most_steps: int) -> Floats:
    """Unnormalised log probabilities of 1 to ``most_steps`` steps."""
    steps = np.arange(1, most_steps + 1)
    return steps * np.log(rate) - special.gammaln(steps + 1)


@dataclass(frozen=True, eq=False)
class ListedPartitions:
    """Few enough partitions to weigh one by one."""

    bounds: Ints
    probabilities: Floats

    def draw(self, size: int, rng: np.random.Generator) -> Ints:
        """``size`` rows of boundaries."""
        chosen = rng.choice(len(self.bounds), size, p=self.probabilities)
        bounds = self.bounds[chosen]
        return bounds[:, : bounds.argmax(axis=1).max() + 1]

    def with_narrow_ends(self) -> "ListedPartitions":
        """Give every partition the finest one's outer knots: a wide step cannot follow f to the very end."""
        outer = np.tile(self.bounds[-1, [1, -2]], (len(self.bounds), 1))
        return ListedPartitions(np.sort(np.hstack([self.bounds, outer])), self.probabilities)


def even_partitions(cells: CellSums, heights: Heights, places: Floats, log_prior: Floats) -> ListedPartitions:
    """Type 3: row J - 1 has J even steps, on a scale from 0 to 1 where ``places`` mark the cells."""
    steps = np.arange(1, len(log_prior) + 1)
    shares = np.arange(len(log_prior) + 1) / steps[:, None]
    bounds = np.searchsorted(places, shares + 1e-12)
    bounds[:, 0] = 0
    return ListedPartitions(bounds, special.softmax(log_prior + heights.log_marginal(*cells.pooled(bounds))))


class RandomKnots:
    """Type 2: every set of knots among the cell boundaries is equally likely, given their number.

    ``log_prior[J - 1]`` is the log prior of J steps. The dynamic programme needs sigma held fixed, so an
    unknown sigma is set by one EM step towards the maximum of the marginal likelihood.
    """

    def __init__(self, cells: CellSums, heights: Heights, log_prior: Floats) -> None:
        self.cells, self.heights, self.log_prior = cells, heights, log_prior
        self._sum_partitions()
        if isinstance(heights, NormalHeights) and heights.sigma != "known":
            trial = self._propose(64, np.random.default_rng(0))
            variance = max(
                float(heights.misfit(*cells.pooled(trial)).mean()) / heights.n, heights.least_variance
            )
            sigma = "known" if heights.sigma == "plugin" else heights.sigma
            self.heights = replace(heights, variance=variance, sigma=sigma)
            self._sum_partitions()

    def draw(self, size: int, rng: np.random.Generator) -> Ints:
        """``size`` rows of boundaries."""
        if not isinstance(self.heights, NormalHeights) or self.heights.sigma == "known":
            return self._propose(size, rng)
        # Independence Metropolis carries draws at a fixed sigma to the posterior with sigma integrated out.
        burn_in = 20
        bounds = self._propose(size + burn_in, rng)
        totals = self.cells.pooled(bounds)
        log_weights = self.heights.log_marginal(*totals) - self.heights.scores(*totals).sum(axis=-1)
        bars = log_weights + rng.standard_exponential(len(bounds))
        chain = np.arange(len(bounds))
        for i in range(1, len(chain)):
            if bars[i] < log_weights[chain[i - 1]]:
                chain[i] = chain[i - 1]
        return bounds[chain[burn_in:]]

    def _sum_partitions(self) -> None:
        last = len(self.cells.weights)
        segments = np.column_stack(np.tril_indices(last + 1, -1)[::-1])
        self._scores = np.zeros((last + 1, last + 1))
        self._scores[segments[:, 1], segments[:, 0]] = self.heights.scores(*self.cells.pooled(segments))[:, 0]
        self._totals = sum_partitions(self._scores, len(self.log_prior))

    def _propose(self, size: int, rng: np.random.Generator) -> Ints:
        steps = np.arange(1, len(self.log_prior) + 1)
        # The reciprocal of the number of ways to place the knots, up to a constant.
        log_share = special.gammaln(steps) + special.gammaln(len(self.cells.weights) - steps + 1)
        chances = special.softmax(self.log_prior + log_share + self._totals[1:, -1])
        chosen = rng.choice(steps, size, p=chances)
        return trace_partitions(self._scores, self._totals, chosen, rng.random((size, len(steps))))
