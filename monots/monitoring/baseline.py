"""What a series would be without an outbreak: a regression, a slow level, and the noise about them.

The noise is measured on errors from a level that is ``GUARD`` periods old, as the one for an alarm is. So it
includes the level's own error, and a series that wanders gets a wider band.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats
from monots.distributions.families import count_log_pmf
from monots.kernels.baseline import ExcursionRule, lagged_level
from monots.models.noise.families import MEDIAN_SQUARE, NegativeBinomialNoise, upper_median
from monots.monitoring.regression import BaselineDesign, BaselineRegression, recency

GUARD = 7  # the latest periods, which the level leaves out
PEAK, EDGE, PLATEAU = 3.3, 1.0, 0.75  # see ExcursionRule
HALF_LIVES = (np.inf, 60, 15, 4)  # tried for the level, in periods
LEVEL_PENALTY = 2.0  # the log likelihood that a moving level must gain
DECAYS = np.array([0.0, 0.5, 1.0])  # tried for the power of the mean by which the dispersion falls
DISPERSION_RATE = 0.2  # of its exponential prior, which matters only where there are hardly any cases
LEAST_VARIANCE = 1e-12
LAGS = 3  # of the autocorrelation: one fewer than the periods in a test
ROUNDS = 2  # of finding the excursions and fitting the rest
SCORING_STEPS = 2  # of Fisher scoring for the dispersion, in each
TRIMMED = np.array([0.04, 0.12])  # the variance that is lost with excursions: always, and per autocorrelation
CHOICES = 7  # per autocorrelation, the terms that choosing a level, a year and dates is worth
FEWEST_DF = 12  # fewer would make the band of a smooth wave many times its height
MOST_PERSISTENT = 0.97  # the cap on a correlation


class BaselineNoise(NamedTuple):
    """The variance; for ``counts``, the dispersion times the mean to the power ``decay``."""

    counts: bool
    spread: float
    decay: float = 0.0

    @classmethod
    def rough(cls, y: Floats, mean: Floats, counts: bool) -> "BaselineNoise":
        """From the median error, which outbreaks hardly move."""
        if not counts:
            squares = (y - mean) ** 2
            return cls(False, max(upper_median(squares) / MEDIAN_SQUARE, LEAST_VARIANCE))
        if np.count_nonzero(busy := mean > constants.LOW_COUNT) >= constants.NEAR_WINDOW:
            y, mean = y[busy], mean[busy]  # the zeros between seasons say nothing of how seasons differ
        return cls(True, NegativeBinomialNoise(0.5).squares(y, mean)[1], 0.5)

    def at(self, mean: Floats) -> Floats:
        """The dispersion of counts, or the variance."""
        if not self.counts:
            return np.full(len(mean), self.spread)
        return self.spread * (mean + constants.MEAN_PADDING) ** -self.decay

    def refitted(self, y: Floats, mean: Floats, recency: Floats) -> "BaselineNoise":
        """By maximum likelihood, from this one. The decay is its posterior mean."""
        squares = (y - mean) ** 2
        if not self.counts:
            return BaselineNoise(False, max(float(squares @ recency / recency.sum()), LEAST_VARIANCE))
        units = (mean + constants.MEAN_PADDING) ** -DECAYS[:, None]
        spreads = self.at(mean) @ mean / (units @ mean)
        for _ in range(SCORING_STEPS):
            spreads = np.maximum(spreads, 1e-3 / (units * mean).max(axis=1))
            scores, information = _dispersion_scores(y, mean, spreads[:, None] * units)
            prior = DISPERSION_RATE * spreads * units.min(axis=1)
            spreads = spreads * np.maximum(
                1 + (scores @ recency - prior) / (information @ recency + prior), 0.1
            )
        fits = count_log_pmf(y, mean, spreads[:, None] * units) @ recency
        shares = np.exp(fits - fits.max())
        shares /= shares.sum()
        return BaselineNoise(True, float(np.exp(shares @ np.log(spreads))), float(shares @ DECAYS))


@dataclass(frozen=True, eq=False)
class Baseline:
    """``correlations`` are those of the noise beyond Poisson's, at lags 1 and ``LAGS``.

    ``df`` is how many independent errors the noise was measured on.
    """

    regression: BaselineRegression
    noise: BaselineNoise
    discount: float
    rule: ExcursionRule
    correlations: tuple[float, float] = (0.0, 0.0)
    df: float = np.inf

    @classmethod
    def of(cls, design: BaselineDesign, longest: int) -> "Baseline":
        """Find the excursions and fit the rest, in turn."""
        y, n = design.y, len(design.y)
        guard = max(min(GUARD, n // 4), 1)
        rule = ExcursionRule(guard, max(longest, guard), PEAK, EDGE, PLATEAU, constants.MEAN_PADDING)
        regression = BaselineRegression.start(design)
        fitted = regression.mean(design)
        baseline = cls(regression, BaselineNoise.rough(y, fitted, design.counts), 1.0, rule)
        for _ in range(ROUNDS):
            baseline = baseline._with_level(design, fitted)
            baseline, kept = baseline._with_noise(y, fitted)
            regression = baseline.regression.refitted(design, kept, baseline.noise.at)
            baseline, fitted = replace(baseline, regression=regression), regression.mean(design)
        return baseline._with_noise(y, fitted)[0]

    def filter(self, y: Floats, fitted: Floats) -> tuple[Floats, Floats, Bools]:
        """Each period's mean and residual, and whether it is left out."""
        return lagged_level(y, fitted, *self.noise, self.discount, self.rule)

    def _with_level(self, design: BaselineDesign, fitted: Floats) -> "Baseline":
        """With the half-life that predicts best."""
        y, weights = design.y, recency(len(design.y))
        options = [replace(self, discount=0.5 ** (1 / each)) for each in HALF_LIVES]
        runs = [each.filter(y, fitted) for each in options]
        squares = np.minimum(np.array([run[1] for run in runs]) ** 2, PEAK**2) @ (weights / weights.mean())
        # Without a level, the regression is judged on its own training periods, and then extrapolated.
        end = design.take(slice(-1, None))
        usual = (
            self.noise.at(fitted[-1:]) + design.counts / fitted[-1:] if design.counts else self.noise.spread
        )
        squares[0] += len(y) * (self.regression.variances(end) / usual).item()
        losses = len(y) / 2 * np.log(squares + 1e-9) + LEVEL_PENALTY * np.isfinite(HALF_LIVES)
        return options[int(losses.argmin())]

    def _with_noise(self, y: Floats, fitted: Floats) -> tuple["Baseline", Bools]:
        """With the noise of the periods outside excursions, which are marked too."""
        mean, residuals, skipped = self.filter(y, fitted)
        # Excursions that fill half of a series are its ordinary noise.
        kept = ~skipped if skipped.mean() < 0.5 else np.ones(len(y), bool)
        weights = recency(len(y))[kept]
        noise, n = self.noise.refitted(y[kept], mean[kept], weights), weights.sum() ** 2 / (weights @ weights)
        seen = _autocorrelations(residuals, kept)
        decay = min(np.sqrt(seen[-1] / max(seen[0], 1e-9)), MOST_PERSISTENT)
        # The regression has fitted some of the slowest noise, and some of the excursions were noise too.
        terms = self.regression.terms + CHOICES * seen[0]
        lost = min(terms * (1 + 2 * seen[0] / (1 - decay)) / n, 0.3) + TRIMMED @ [1, seen[0]]
        share = max(float(extra_share(mean, noise.at(mean), noise.counts)[kept].mean()), 0.1)
        near, far = np.minimum((seen + lost * (seen > 0.1)) / (1 + lost) / share, MOST_PERSISTENT)[[0, -1]]
        noise = noise._replace(spread=float(noise.spread * (1 + lost / share)))
        df = max(n / (1 + 2 * seen[0] ** 2 / (1 - decay**2)), min(n, FEWEST_DF))
        rule = self.rule._replace(correlation=float(seen[0]))
        return Baseline(self.regression, noise, self.discount, rule, (near, min(far, near)), df), kept


def extra_share(mean: Floats, spread: Floats, counts: bool) -> Floats:
    """The share of the variance that is not Poisson's, and so may be autocorrelated."""
    return spread * mean / (1 + spread * mean) if counts else np.ones(len(mean))


def _dispersion_scores(y: Floats, mean: Floats, dispersion: Floats) -> tuple[Floats, Floats]:
    """Each period's score for the log dispersion, and about its information."""
    size, some = 1 / dispersion, np.minimum(y, 1)
    digammas = some * dispersion + np.log1p((y - some) / (size + 0.5))  # digamma(x) is near log(x - 1/2)
    scores = size * (np.log1p(mean * dispersion) + (y - mean) / (size + mean) - digammas)
    return scores, extra_share(mean, dispersion, True) ** 2 / 2


def _autocorrelations(residuals: Floats, kept: Bools) -> Floats:
    """At lags 1 to ``LAGS``. Weak ones are shrunk to 0, since their error would cost a test its power."""
    z, n = (residuals - residuals[kept].mean()) * kept, kept.sum()
    pairs = [z[lag:] @ z[:-lag] / max((kept[lag:] & kept[:-lag]).sum(), 1) for lag in range(1, LAGS + 1)]
    seen = np.array(pairs) / max(z @ z / n, 0.5)  # residuals far below Poisson's are only the mean's drift
    z_score = max(seen.sum(), 0) * np.sqrt(n / LAGS)
    return seen.clip(0, 1) * z_score**4 / (z_score**4 + constants.LEAST_Z**4)
