"""Stochastic volatility, as a hidden Markov chain on a grid of log variances.

That one mechanism gives heavy tails, wide intervals after a wild spell, and wide ones on short series.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.constants import LOG_VARIANCE_GRID, VolatilityPrior
from monots.distributions.strata import orders, random_key, strata
from monots.kernels.sampling import draw_by_rank
from monots.kernels.volatility import forward_filter, guess_long_run

LOG_PRIOR = -0.5 * (LOG_VARIANCE_GRID / constants.LOG_VARIANCE_SD) ** 2


def _rows_to_one(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


class Chain(NamedTuple):
    """A prior as matrices with a row for each hidden state.

    ``emission`` has the probabilities of one period's variance; ``walk`` has those of the next state;
    ``smoother`` spreads a guess at the long-run ones.
    """

    emission: Floats
    walk: Floats
    smoother: Floats
    most_periods: int

    def by_state(self, likelihoods: Floats) -> Floats:
        return likelihoods.T @ self.emission.T + 1e-30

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
    size = len(apart)
    walk = _rows_to_one(np.eye(size) + prior.step * (np.eye(size, k=1) + np.eye(size, k=-1)))
    smoother = _rows_to_one(np.exp(-np.abs(apart) / prior.spread))
    return Chain(emission, walk, smoother, prior.most_periods)


@cache
def _factors(prior: VolatilityPrior, size: int) -> Floats:
    """Equally likely variance factors in each hidden state (rows)."""
    reached = chain_of(prior).emission.cumsum(axis=1)
    return np.exp(LOG_VARIANCE_GRID)[np.array([row.searchsorted(strata(size)) for row in reached])]


@dataclass(frozen=True, eq=False)
class Volatility:
    """The chain's ``long_run`` probabilities, and the ``predicted`` ones of the next period."""

    prior: VolatilityPrior
    long_run: Floats
    predicted: Floats
    evidence: float

    @classmethod
    def fit(cls, prior: VolatilityPrior, likelihoods: Floats) -> "Volatility":
        """From each period's likelihood (columns) at each point of the grid, by one step of EM."""
        chain = chain_of(prior)
        by_state = chain.by_state(likelihoods)
        power, guess = min(1.0, chain.most_periods / len(by_state)), np.empty(len(LOG_PRIOR))
        guess_long_run(by_state, power, LOG_PRIOR, chain.smoother, np.zeros(len(guess)), guess)
        visits = chain.filter(by_state, guess)[2]
        long_run = (visits + constants.LONG_RUN_PRIOR_PERIODS * guess) / (
            len(by_state) + constants.LONG_RUN_PRIOR_PERIODS
        )
        return cls._filtered(prior, long_run, by_state)

    @classmethod
    def filtered(cls, prior: VolatilityPrior, long_run: Floats, likelihoods: Floats) -> "Volatility":
        return cls._filtered(prior, long_run, chain_of(prior).by_state(likelihoods))

    @classmethod
    def _filtered(cls, prior: VolatilityPrior, long_run: Floats, by_state: Floats) -> "Volatility":
        evidence, predicted, _ = chain_of(prior).filter(by_state, long_run)
        return cls(prior, long_run, predicted, evidence)

    def path_variances(self, rng: np.random.Generator, usual: Floats, size: int) -> Floats:
        """About each period's (rows) ``usual`` one. A path keeps its rank, so a wild one stays wild."""
        steps = len(usual)
        probabilities = np.empty((steps, len(self.predicted)))
        probabilities[0], transition = self.predicted, chain_of(self.prior).transition(self.long_run)
        known = 1
        while known < steps:
            probabilities[known : 2 * known] = probabilities[: min(known, steps - known)] @ transition
            known, transition = 2 * known, transition @ transition
        table, variances = _factors(self.prior, size), np.empty((steps, size))
        draw_by_rank(probabilities, table, usual, orders(size), random_key(rng), variances)
        return variances
