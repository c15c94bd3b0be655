"""A regression whose errors are a local level, so that a drifting series is not mistaken for an effect.

    y[t] has the mean  exp(offset[t] + x[t] @ b + level[t])
    level[t] = persistence * level[t - 1] + noise

A series with negative values has the sum in place of its exponential. The fit is IRLS, with each weighted
least-squares step done by the Kalman filter.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.detrending import capped_mean
from monots.features.domain import Domain
from monots.features.windows import moving_average
from monots.kernels.kalman import innovations, kalman_gains, smoothed_level


class Variances(NamedTuple):
    """The noise's squared coefficient of variation; the level's relative step variance and AR(1) slope."""

    overdispersion: float
    ratio: float
    persistence: float


class LocalLevel:
    """The working response of ``y``, which is NaN where unknown, and the filter that whitens it."""

    def __init__(self, y: Floats, offset: Floats, domain: Domain, lump: float) -> None:
        self.seen, self.offset, self.domain = ~np.isnan(y), offset, domain
        self.y, self.lump, self.inlying = np.where(self.seen, y, 0.0), domain.small + lump, np.ones(len(y))
        ratio = float(np.median(constants.LEVEL_RATIOS))
        self.noise = Variances(constants.OVERDISPERSIONS[1], ratio, max(constants.PERSISTENCES))
        self.largest_effect, start = np.inf, self.y
        if domain.proportional:
            padded = self.y + constants.LOG_PADDING * self.lump
            # A run of zeros would otherwise push an effect without end.
            self.largest_effect = float(np.ptp((np.log(padded) - offset)[self.seen])) + 1
            start = np.log((padded + moving_average(self.y, constants.NEAR_WINDOW, 1.0 * self.seen)) / 2)
        self.centre = float((start - offset)[self.seen].mean())
        self._linearise(start)

    def _linearise(self, predictor: Floats) -> None:
        self.response, self.poisson = self.y - self.offset, np.zeros(len(self.y))
        if self.domain.proportional:
            limits = np.multiply(constants.WORKING_MEANS, [self.lump, self.y.max() + self.lump])
            mean = np.exp(predictor.clip(*np.log(limits)))
            padded = mean + constants.LINEAR_LUMPS * self.lump
            error = np.log1p((self.y - mean) / padded) * padded / mean
            self.response, self.poisson = np.log(mean) + error - self.offset, self.lump / mean
        self.response = np.where(self.seen, self.response - self.centre, 0.0)

    def _filter(self, noise: Variances) -> tuple[Floats, Floats, Floats]:
        variances = np.where(self.seen, (noise.overdispersion + self.poisson) / self.inlying, np.inf)
        typical = noise.overdispersion + self.domain.proportional * self.lump / self.domain.typical
        return kalman_gains(variances, noise.ratio * typical, noise.persistence)

    def _deviance(self, rest: Floats, noise: Variances) -> float:
        """Of the restricted likelihood, for a constant and the rest in the two rows."""
        gains, precisions, _ = self._filter(noise)
        (ones, errors), used = (
            innovations(rest, gains, precisions, noise.persistence),
            precisions[precisions > 0],
        )
        errors -= ones * (ones @ errors) / (ones @ ones)
        return float(
            (len(used) - 1) * np.log(errors @ errors + 1e-200) - np.log(used).sum() + np.log(ones @ ones)
        )

    def tune(self, effect: Floats) -> None:
        """Choose the errors' parameters by likelihood, one after another."""
        rest = np.array([np.ones(len(effect)), self.response - effect])
        grids: dict[str, Iterable[float]] = {
            "ratio": constants.LEVEL_RATIOS,
            "overdispersion": constants.OVERDISPERSIONS * self.domain.proportional,
            "persistence": constants.PERSISTENCES,
        }
        for name, grid in grids.items():
            options = (self.noise._replace(**{name: each}) for each in grid)
            self.noise = min(options, key=lambda noise: self._deviance(rest, noise), default=self.noise)

    def whiten(
        self, columns: Floats, effect: Floats, removed: Floats | float = 0.0
    ) -> tuple[Floats, Floats, float]:
        """The columns and the response with errors of unit variance, and one period's noise variance."""
        gains, precisions, _ = self._filter(self.noise)
        responses = np.array([self.response - removed, self.response - effect])
        x, (z, errors) = (
            innovations(each, gains, precisions, self.noise.persistence) for each in (columns, responses)
        )
        # Momentum, as in an epidemic, leaves the errors autocorrelated.
        carried = max(errors[1:] @ errors[:-1] / (errors @ errors + 1e-200), 0)
        for each in (x, z, errors):
            each[..., 1:] -= carried * each[..., :-1]
        used = precisions > 0
        variance = max(capped_mean(errors[used] ** 2), 1e-10 * float(z @ z) / len(z), 1e-200)
        if self.domain.counts:  # errors are seldom much smaller than Poisson's, and then only by chance
            poisson = np.mean((self.poisson / (self.noise.overdispersion + self.poisson))[used]) / self.lump
            variance = max(variance, constants.LEAST_DISPERSION * float(poisson))
        x /= np.sqrt(variance)
        return x, z / np.sqrt(variance), variance / float(precisions[used].mean())

    def unsettling(self, columns: Floats) -> Callable[[Floats], Floats]:
        """A penalty on effects whose removal would leave the series more variable than it was.

        A price that changes as a stock-out ends would otherwise get a vast effect from that one jump.
        """
        values = np.log(self.y + self.lump) if self.domain.proportional else self.y
        values, x = (values - self.offset)[self.seen], columns[:, self.seen]
        values = values - values.mean()
        spreads, products = (
            each / (values.var() + 1e-200) for each in (x.var(axis=1), x @ values / len(values))
        )

        def penalty(sizes: Floats) -> Floats:
            with np.errstate(over="ignore"):
                added = np.clip(sizes * (sizes * spreads - 2 * products), 0, 1e300)
            return constants.UNSETTLING_PENALTY * np.log1p(added)

        return penalty

    def update(self, effect: Floats) -> None:
        """Take the next step of IRLS from this fitted ``effect``."""
        gains, _, backward = self._filter(self.noise)
        fitted = effect + smoothed_level(self.response - effect, gains, backward, self.noise.persistence)
        self._linearise(self.centre + self.offset + fitted)
        squares = (self.response - fitted) ** 2 / (self.noise.overdispersion + self.poisson)
        gains, precisions, _ = self._filter(self.noise)
        errors = innovations((self.response - effect)[None], gains, precisions, self.noise.persistence)[0]
        df = constants.EFFECT_TAIL_DF + constants.BURST_DF * self.poisson
        self.inlying = (df + 1) / (df + squares / (capped_mean(errors[precisions > 0] ** 2) + 1e-200))
