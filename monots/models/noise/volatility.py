"""Stochastic volatility, as a hidden Markov chain on a grid of log variances.

That one mechanism gives heavy tails, wide intervals after a wild spell, and wide ones on short series.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.constants import LOG_VARIANCE_GRID, VolatilityPrior
from monots.kernels.sampling import draw_by_rank
from monots.kernels.volatility import forward_filter

QUANTILES = 1024
LOG_PRIOR = -0.5 * (LOG_VARIANCE_GRID / constants.LOG_VARIANCE_SD) ** 2


def _rows_to_one(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


class Chain(NamedTuple):
    """A prior as matrices with a row for each hidden state.

    ``emission`` has the probabilities of one period's variance, and ``factors`` the same as equally likely
    values; ``walk`` has those of the next state; ``smoother`` spreads a guess at the long-run ones.
    """

    emission: Floats
    factors: Floats
    walk: Floats
    smoother: Floats
    most_periods: int

    def by_state(self, likelihoods: Floats) -> Floats:
        return likelihoods @ self.emission.T + 1e-30

    def filter(self, by_state: Floats, long_run: Floats) -> tuple[float, Floats, Floats]:
        """The log evidence, the next period's probabilities, and the expected visits to each state."""
        work, visits = np.empty((2, len(long_run))), np.zeros(len(long_run))
        evidence = forward_filter(by_state, self.walk, constants.VOLATILITY_RESET, long_run, work, visits)
        return evidence, work[0], visits

    def transition(self, long_run: Floats) -> Floats:
        return (1 - constants.VOLATILITY_RESET) * self.walk + constants.VOLATILITY_RESET * long_run


@cache
def chain_of(prior: VolatilityPrior) -> Chain:
    apart = LOG_VARIANCE_GRID - LOG_VARIANCE_GRID[:, None]
    jumps = prior.jump * np.exp(-apart / constants.VARIANCE_JUMP_SCALE) * (apart > 0)
    emission = _rows_to_one(np.exp(-0.5 * (apart / prior.jitter) ** 2) + jumps)
    quantiles = np.array(
        [row.searchsorted((np.arange(QUANTILES) + 0.5) / QUANTILES) for row in emission.cumsum(axis=1)]
    )
    size = len(apart)
    walk = _rows_to_one(np.eye(size) + prior.step * (np.eye(size, k=1) + np.eye(size, k=-1)))
    smoother = _rows_to_one(np.exp(-np.abs(apart) / prior.spread))
    return Chain(emission, np.exp(LOG_VARIANCE_GRID)[quantiles], walk, smoother, prior.most_periods)


@dataclass(frozen=True, eq=False)
class Volatility:
    """The chain's ``long_run`` probabilities, and the ``predicted`` ones of the next period."""

    prior: VolatilityPrior
    long_run: Floats
    predicted: Floats
    evidence: float

    @classmethod
    def fit(cls, prior: VolatilityPrior, likelihoods: Floats) -> "Volatility":
        """From each period's likelihood (rows) at each point of the grid, by one step of EM."""
        chain = chain_of(prior)
        by_state = chain.by_state(likelihoods)
        posterior = np.ones(len(by_state)) @ np.log(by_state) * min(1, chain.most_periods / len(by_state))
        posterior += LOG_PRIOR
        guess = np.exp(posterior - posterior.max()) @ chain.smoother
        guess /= guess.sum()
        visits = chain.filter(by_state, guess)[2]
        long_run = _rows_to_one(visits + constants.LONG_RUN_PRIOR_PERIODS * guess)
        return cls._filtered(prior, long_run, by_state)

    @classmethod
    def filtered(cls, prior: VolatilityPrior, long_run: Floats, likelihoods: Floats) -> "Volatility":
        return cls._filtered(prior, long_run, chain_of(prior).by_state(likelihoods))

    @classmethod
    def _filtered(cls, prior: VolatilityPrior, long_run: Floats, by_state: Floats) -> "Volatility":
        evidence, predicted, _ = chain_of(prior).filter(by_state, long_run)
        return cls(prior, long_run, predicted, evidence)

    def path_factors(self, rng: np.random.Generator, size: int) -> Iterator[Floats]:
        """Each path's variance factor, period by period. A path keeps its rank, so a wild one stays wild."""
        chain, probabilities, order = chain_of(self.prior), self.predicted, rng.permutation(size)
        transition = chain.transition(self.long_run)
        while True:
            draw_by_rank(probabilities, chain.factors, order, rng.random(size), factors := np.empty(size))
            yield factors
            probabilities = probabilities @ transition
