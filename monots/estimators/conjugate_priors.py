"""Conjugate priors for the heights of a step function.

Every method takes each step's total weight and its weighted sum of ``y - centre``, with steps on the last
axis. A step of zero weight adds nothing to any score, so partitions of unequal length can be padded.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from monots.arrays import Floats

LEAST_VARIANCE = 1e-300  # keeps the logarithms of a constant y finite


@dataclass(frozen=True)
class NormalHeights:
    """Heights that are ``N(centre, sigma**2 / prior_weight)`` a priori, under normal errors."""

    centre: float
    prior_weight: float
    n: int
    squares: float  # the weighted sum of (y - centre)**2
    sigma: Literal["plugin", "inverse_gamma", "known"]
    variance: float  # sigma**2 where it is known, and otherwise a first guess
    sigma_prior: tuple[float, float]
    least_variance: float = 0.0  # a floor on the sigma**2 behind the heights
    centre_is_estimated: bool = False
    dispersion = 0.0

    def misfit(self, weights: Floats, sums: Floats) -> Floats:
        """The quadratic form in the paper's (2.5) and (2.6)."""
        explained = (sums**2 / (weights + self.prior_weight)).sum(axis=-1)
        return np.maximum(self.squares - explained, 1e-14 * self.squares + LEAST_VARIANCE)

    def scores(self, weights: Floats, sums: Floats) -> Floats:
        """Each step's share of the log marginal likelihood, with sigma**2 held at ``variance``."""
        fit = sums**2 / (weights + self.prior_weight) / self.variance
        return 0.5 * (fit - np.log1p(weights / self.prior_weight))

    def log_marginal(self, weights: Floats, sums: Floats) -> Floats:
        """The log marginal likelihood of a partition, up to a constant."""
        if self.sigma == "known":
            return self.scores(weights, sums).sum(axis=-1)
        shape, scale = self.sigma_prior if self.sigma == "inverse_gamma" else (0.0, 0.0)
        log_determinant = np.log1p(weights / self.prior_weight).sum(axis=-1)
        return -log_determinant / 2 - (shape + self.n / 2) * np.log(scale + self.misfit(weights, sums) / 2)

    def draw(
        self, weights: Floats, sums: Floats, size: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Heights of shape (size, steps), and the sigma**2 behind each row."""
        misfit = np.maximum(self.misfit(weights, sums), self.n * self.least_variance)
        if self.sigma == "inverse_gamma":
            shape, scale = self.sigma_prior
            noise = (scale + misfit / 2) / rng.standard_gamma(shape + self.n / 2, size)
        else:
            noise = np.full(size, self.variance if self.sigma == "known" else misfit / self.n)
        precision = weights + self.prior_weight
        heights = rng.standard_normal((size, weights.shape[-1]))
        heights *= precision**-0.5
        if self.centre_is_estimated:
            # Shrinking towards the mean of y as if it were known would hide that mean's own error.
            pull = self.prior_weight / precision
            heights += pull * (rng.standard_normal(size) / np.sqrt((weights * pull).sum(axis=-1)))[:, None]
        heights *= np.sqrt(noise)[:, None]
        heights += self.centre + sums / precision
        return heights, noise


@dataclass(frozen=True)
class GammaHeights:
    """Rates that are gamma with shape 1/2 a priori, under a Poisson likelihood tempered by ``dispersion``."""

    mean: float
    dispersion: float
    centre = 0.0
    shape = 0.5

    @property
    def rate(self) -> float:
        return self.shape / self.mean

    @property
    def prior_weight(self) -> float:
        return self.rate * self.dispersion

    def scores(self, weights: Floats, sums: Floats) -> Floats:
        """Each step's share of the log marginal likelihood."""
        shape, rate = self._update(weights, sums)
        prior = special.gammaln(self.shape) - self.shape * np.log(self.rate)
        return special.gammaln(shape) - shape * np.log(rate) - prior

    def log_marginal(self, weights: Floats, sums: Floats) -> Floats:
        """The log marginal likelihood of a partition, up to a constant."""
        return self.scores(weights, sums).sum(axis=-1)

    def draw(
        self, weights: Floats, sums: Floats, size: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Rates of shape (size, steps), and zeros: all of a count's variance comes from its mean."""
        shape, rate = self._update(weights, sums)
        # Overdispersion usually grows with the mean, as the negative binomial's does: widen the high steps.
        widening = np.maximum(1 + (1 - 1 / self.dispersion) * (shape / rate / self.mean - 1), 1)
        rates = rng.standard_gamma(shape / widening, (size, weights.shape[-1])) * (widening / rate)
        return rates, np.zeros(size)

    def _update(self, weights: Floats, sums: Floats) -> tuple[Floats, Floats]:
        return self.shape + sums / self.dispersion, self.rate + weights / self.dispersion


Heights = NormalHeights | GammaHeights
