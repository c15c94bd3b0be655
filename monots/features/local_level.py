"""A regression whose errors are a local level, so that a drifting series is not mistaken for an effect.

    y[t] has the mean  exp(offset[t] + x[t] @ b + level[t]),  and  level[t] = level[t - 1] + noise

A series with negative values has the sum in place of its exponential. The fit is IRLS, with each weighted
least-squares step done by the Kalman filter.
"""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.detrending import capped_mean
from monots.features.domain import Domain
from monots.features.windows import moving_average
from monots.kernels.kalman import innovations, kalman_gains, smoothed_level


class LocalLevel:
    """The working response of ``y``, which is NaN where unknown, and the filter that whitens it."""

    def __init__(self, y: Floats, offset: Floats, domain: Domain, lump: float) -> None:
        self.seen, self.offset, self.domain = ~np.isnan(y), offset, domain
        self.y, self.lump, self.inlying = np.where(self.seen, y, 0.0), domain.small + lump, np.ones(len(y))
        # A run of zeros would otherwise push an effect without end.
        self.largest_effect = np.inf
        if domain.proportional:
            self.largest_effect = (
                float(np.ptp(np.log(y[self.seen] + 0.1 * self.lump) - offset[self.seen])) + 1
            )
        self.noise = constants.OVERDISPERSIONS[1], 0.01
        near = moving_average(self.y, constants.NEAR_WINDOW) / np.maximum(
            moving_average(1.0 * self.seen, constants.NEAR_WINDOW), 1e-9
        )
        self._linearise(np.log((self.y + near) / 2 + 0.1 * self.lump) if domain.proportional else self.y)

    def _linearise(self, predictor: Floats) -> None:
        self.response, self.poisson = self.y - self.offset, np.zeros(len(self.y))
        if self.domain.proportional:
            mean = np.exp(predictor.clip(np.log(1e-4 * self.lump), np.log(self.y.max() + self.lump) + 3))
            padded = mean + constants.LINEAR_LUMPS * self.lump
            error = np.log1p((self.y - mean) / padded) * padded / mean
            self.response, self.poisson = np.log(mean) + error - self.offset, self.lump / mean
        self.response = np.where(self.seen, self.response, 0.0)

    def _filter(self, overdispersion: float, ratio: float) -> tuple[Floats, Floats, Floats]:
        variances = overdispersion + self.poisson
        typical = overdispersion + self.domain.proportional * self.lump / self.domain.typical
        return kalman_gains(np.where(self.seen, variances / self.inlying, np.inf), ratio * typical)

    def _deviance(self, rest: Floats, noise: tuple[float, float]) -> float:
        gains, precisions, _ = self._filter(*noise)
        errors, used = innovations(rest[None], gains, precisions)[0], precisions[precisions > 0]
        return float(len(used) * np.log(errors @ errors + 1e-200) - np.log(used).sum())

    def tune(self, effect: Floats) -> None:
        """Choose the variances by maximum likelihood, one and then the other."""
        rest = self.response - effect
        options = [(self.noise[0], each) for each in constants.LEVEL_RATIOS]
        self.noise = min(options, key=lambda noise: self._deviance(rest, noise))
        if self.domain.proportional:
            options = [(each, self.noise[1]) for each in constants.OVERDISPERSIONS]
            self.noise = min(options, key=lambda noise: self._deviance(rest, noise))

    def whiten(
        self, columns: Floats, effect: Floats, removed: Floats | float = 0.0
    ) -> tuple[Floats, Floats, float]:
        """The columns and the response with errors of unit variance, and one period's noise variance."""
        gains, precisions, _ = self._filter(*self.noise)
        x = innovations(columns, gains, precisions)
        z, errors = innovations(
            np.array([self.response - removed, self.response - effect]), gains, precisions
        )
        # Momentum, as in an epidemic, leaves the errors autocorrelated.
        carried = max(errors[1:] @ errors[:-1] / (errors @ errors + 1e-200), 0)
        for each in (x, z, errors):
            each[..., 1:] -= carried * each[..., :-1]
        used = precisions > 0
        variance = max(capped_mean(errors[used] ** 2), 1e-10 * float(z @ z) / len(z), 1e-200)
        if self.domain.counts:  # errors are seldom much smaller than Poisson's, and then only by chance
            poisson = np.mean((self.poisson / (self.noise[0] + self.poisson))[used]) / self.lump
            variance = max(variance, constants.LEAST_DISPERSION * float(poisson))
        x /= np.sqrt(variance)
        return x, z / np.sqrt(variance), variance / float(precisions[used].mean())

    def update(self, effect: Floats) -> None:
        """Take the next step of IRLS from this fitted ``effect``."""
        gains, _, backward = self._filter(*self.noise)
        fitted = effect + smoothed_level(self.response - effect, gains, backward)
        self._linearise(self.offset + fitted)
        squares = (self.response - fitted) ** 2 / (self.noise[0] + self.poisson)
        gains, precisions, _ = self._filter(*self.noise)
        errors = innovations((self.response - effect)[None], gains, precisions)[0]
        df = constants.EFFECT_TAIL_DF + constants.BURST_DF * self.poisson
        self.inlying = (df + 1) / (df + squares / (capped_mean(errors[precisions > 0] ** 2) + 1e-200))
