"""A quick monotone fit, which gives the projection posterior the constants that the paper leaves open."""

from dataclasses import dataclass

import numpy as np

from monots.arrays import Floats
from monots.estimators.conjugate_priors import LEAST_VARIANCE, GammaHeights, Heights, NormalHeights
from monots.estimators.posterior_settings import Settings


def weighted_mean(y: Floats, weights: Floats) -> float:
    """Exact for a constant ``y``."""
    return float(y[0] + np.average(y - y[0], weights=weights))


@dataclass(frozen=True, eq=False)
class Pilot:
    """The data, and a monotone fit at each row; ``x`` is the argument, where there is only one."""

    y: Floats
    weights: Floats
    fitted: Floats
    x: Floats | None

    def variances(self) -> tuple[float, float]:
        """The noise variance at an average weight, and the variance of y over it (at least 1)."""
        weights = self.weights / self.weights.mean()
        total = float(np.mean(weights * (self.y - weighted_mean(self.y, weights)) ** 2))
        noise: float = (
            max(self._mean_square(weights), 1e-6 * total, LEAST_VARIANCE) if total else LEAST_VARIANCE
        )
        if len(self.y) == 2:
            noise = max(noise, total)  # nothing tells signal from noise
        return noise, max(1.0, total / noise)

    def heights(self, settings: Settings) -> Heights:
        """The prior of the heights, with the pilot's values wherever ``settings`` gives none."""
        given = settings.prior_mean
        mean = weighted_mean(self.y, self.weights) if given is None else given
        if settings.family == "poisson":
            # Rows fitted at zero, give or take rounding, say nothing about dispersion.
            variance = np.where(self.fitted > 1e-9 * self.fitted.max(), self.fitted, np.inf)
            pearson = self._mean_square(self.weights / variance)
            return GammaHeights(mean or 0.5 / float(self.weights.sum()), max(1.0, pearson))
        noise, ratio = self.variances()
        if self.x is None:
            ratio *= 4  # a grid has few rows to a cell, and would be shrunk enough to bias the bands
        squares = float(self.weights @ (self.y - mean) ** 2)
        known = not isinstance(settings.sigma, str)
        return NormalHeights(
            centre=mean,
            prior_weight=1 / (settings.prior_variance or ratio),
            n=len(self.y),
            squares=squares,
            sigma="known" if known else "plugin" if settings.sigma == "plugin" else "inverse_gamma",
            variance=float(settings.sigma) ** 2 if known else max(noise, 1e-6 * squares / len(self.y)),
            sigma_prior=(2.01, 1.01 * noise) if settings.sigma_prior is None else settings.sigma_prior,
            # With steps of few rows, (2.5) credits noise to the prior's spread, which is only a default.
            least_variance=noise if settings.prior_variance is None else 0.0,
            centre_is_estimated=given is None,
        )

    def _mean_square(self, weights: Floats) -> float:
        rows = weights > 0
        if not rows.any():
            return 0.0
        y, fitted, weights = self.y[rows], self.fitted[rows], weights[rows]
        levels = 1 + np.count_nonzero(np.diff(np.sort(fitted)) > 1e-7 * np.ptp(y))
        square = float(weights @ (y - fitted) ** 2) / max(len(y) - int(levels), 1)
        if 2 * levels < len(y):
            return square
        # A fit that passes through most of the points hides the noise.
        return max(square, 0.0 if self.x is None else _local_variance(self.x[rows], y, weights))


def _local_variance(x: Floats, y: Floats, weights: Floats) -> float:
    """The noise variance, from how far each point lies off the line through its neighbours."""
    places, cells = np.unique(x, return_inverse=True)
    if len(places) < 3:
        return 0.0
    variance = 1 / np.bincount(cells, weights)
    means = np.bincount(cells, weights * (y - y[0])) * variance
    share = (places[1:-1] - places[:-2]) / (places[2:] - places[:-2])
    misses = means[1:-1] - means[:-2] - share * (means[2:] - means[:-2])
    spreads = variance[1:-1] + (1 - share) ** 2 * variance[:-2] + share**2 * variance[2:]
    return float(np.mean(misses**2 / spreads))
