"""The posterior of the linear predictor's coefficients: a mixture, with a mode for each prior component."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats
from monots.distributions.families import noise_quantiles, shuffled
from monots.features.domain import Domain
from monots.kernels.coefficients import antithetic_pairs, held_root
from monots.kernels.regimes import EWMAS, Dynamics, Link, link_slope
from monots.models.auto.inputs import Inputs

GROWTHS = 3  # each is an EWMA less the next slower one
GROWTH = slice(EWMAS, EWMAS + GROWTHS)
SOURCES = np.array(constants.SEASONAL_RESIDUALS_FROM)


def ewma_weights(coefficients: Floats) -> Floats:
    """Each EWMA's weight in the linear predictor, once the growth terms are written out."""
    weights = coefficients[:EWMAS].copy()
    weights[:GROWTHS] += coefficients[GROWTH]
    weights[1 : GROWTHS + 1] -= coefficients[GROWTH]
    return weights


def make_dynamics(link: Link, coefficients: Floats, inputs: Inputs) -> Dynamics:
    lags = np.array(inputs.context.lags, np.int64)
    signed = len(coefficients) - len(inputs.deterministic)
    seasonal = coefficients[GROWTH.stop : signed].reshape(len(lags), len(SOURCES))
    deterministic = coefficients[signed:] @ inputs.deterministic
    return Dynamics(link, ewma_weights(coefficients), seasonal, lags, SOURCES, deterministic)


def covariance_root(coefficients: Floats, gram: Floats, prior: Floats, moving: Bools) -> Floats:
    """A root of the posterior covariance, with a row for each coefficient, where only some may move."""
    leader = int(coefficients[:EWMAS].argmax())  # the largest share gives way to the others
    moving[leader] = False
    size = len(others := moving.nonzero()[0])
    if not held_root(
        gram, prior, others, EWMAS, leader, np.empty((size, size)), root := np.zeros((size, len(prior)))
    ):
        raise np.linalg.LinAlgError("Matrix is not positive definite")
    return root.T


@dataclass(frozen=True, eq=False)
class Predictor:
    """The posterior: for each prior component, its probability, its mode and its prior precisions."""

    link: Link
    probabilities: Floats
    modes: Floats
    priors: Floats
    gram: Floats
    lowest: Floats

    @cached_property
    def coefficients(self) -> Floats:
        return self.probabilities @ self.modes

    @property
    def seasonal_rows(self) -> slice:
        return slice(GROWTH.stop, int(np.count_nonzero(self.lowest == 0)))

    def root(self) -> Floats:
        """Of the covariance of the coefficients that are not at their bounds."""
        prior = 1 / (self.probabilities @ (1 / self.priors))
        return covariance_root(self.coefficients, self.gram, prior, self.coefficients > self.lowest)

    def draw(self, rng: np.random.Generator, size: int, periods: int, domain: Domain) -> Floats:
        """Coefficients (rows) for each path (columns), in antithetic pairs, with the fitted signs."""
        likely = self.probabilities * (self.probabilities > constants.UNLIKELY_COMPONENT)
        ends = [0, *(round(end) for end in (likely.cumsum() * (size // 2 / likely.sum())).tolist())]
        constant = self.seasonal_rows.stop  # the coefficients before it have signs
        coefficients = np.empty((self.modes.shape[1], size))
        for mode, prior, (first, stop) in zip(self.modes, self.priors, pairwise(ends), strict=True):
            if not (count := stop - first):
                continue
            room = mode - self.lowest
            root = covariance_root(mode, self.gram, prior, room > constants.NEAR_ZERO)
            noise = constants.POSTERIOR_SCALE * root @ rng.standard_normal((root.shape[1], count))
            antithetic_pairs(mode, room[:constant], noise, first, np.ones(count), coefficients)
        # A drift too small to be believed may be there, within its standard error, where the level wanders.
        error = coefficients[:2].sum(axis=0) / np.sqrt(self.gram[constant, constant] + 1e-300)
        error *= np.sqrt(1 + constants.DRIFT_PERIODS / periods)
        if (
            domain.proportional
        ):  # where noise is as large as the series, so wide a drift would inflate the mean
            unit = constants.WIDEST_DRIFT_ERROR * domain.typical * link_slope(self.link, domain.typical)
            error /= 1 + periods / (self.gram[constant, constant] * unit**2 + 1e-300)
        coefficients[constant] += error * shuffled(rng, noise_quantiles(np.inf, size))
        return coefficients
