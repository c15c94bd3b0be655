"""The default model's noise: the family and the volatility with the best evidence, and the outliers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.distributions.families import Scale
from monots.features.domain import Domain
from monots.kernels.seasonal_sums import shrunk_means
from monots.models.auto.outliers import Outliers
from monots.models.auto.residuals import OneStep
from monots.models.auto.returns import Returns
from monots.models.noise.families import NegativeBinomialNoise, NoiseFamily, NormalNoise, VarianceFamily
from monots.models.noise.hurdle import HurdleNoise
from monots.models.noise.volatility import Volatility

GRID = np.exp(constants.LOG_VARIANCE_GRID)[:, None]


@dataclass(frozen=True, eq=False)
class Noise:
    """A period's variance parameter is that of its slot of the calendar, times the volatility's factor."""

    family: NoiseFamily
    variances: Floats
    volatility: Volatility
    outliers: Outliers
    returns: Returns | None = None

    def after(self, errors: OneStep) -> "Noise":
        """The same parameters, with the volatility filtered over these periods."""
        if not isinstance(self.family, VarianceFamily):
            return self
        usual = errors.without(errors.outliers | errors.shifts)
        likelihoods = _likelihoods(self.family, self.variances, usual)
        return replace(
            self, volatility=Volatility.filtered(self.volatility.prior, self.volatility.long_run, likelihoods)
        )

    @property
    def description(self) -> str:
        varies = isinstance(self.family, VarianceFamily) and self.volatility.prior == constants.HEAVY_TAILED
        return self.family.description + ("; stochastic volatility with heavy tails" if varies else "")


def fit_noise(errors: OneStep) -> Noise:
    """Families are compared on the recent periods that are neither outliers nor the start of a new level."""
    outliers, usual = Outliers.of(errors), errors.without(errors.outliers | errors.shifts)
    options, periods = [], np.bincount(usual.slots, minlength=constants.VARIANCE_SLOTS)
    for family, log_odds in _families(usual):
        squares, variance = family.squares(usual.y, usual.mean)
        variances = variance * _slot_factors(squares, usual.slots, periods)
        likelihoods = _likelihoods(family, variances, usual)
        volatility = Volatility.fit(constants.HEAVY_TAILED, likelihoods)
        options.append(
            (volatility.evidence + log_odds, likelihoods, Noise(family, variances, volatility, outliers))
        )
    _, likelihoods, noise = max(options, key=lambda option: option[0])
    light = Volatility.fit(constants.LIGHT_TAILED, likelihoods)
    if light.evidence + constants.LIGHT_TAIL_LOG_ODDS > noise.volatility.evidence:
        noise = replace(noise, volatility=light)
    hurdle = HurdleNoise.fit(usual.y, usual.mean, usual.recency, usual.domain, _grain(usual))
    if hurdle and hurdle[1] + constants.HURDLE_LOG_ODDS > noise.volatility.evidence:
        return replace(noise, family=hurdle[0])
    return noise


def _grain(errors: OneStep) -> float:
    """Half the width of the interval that a value stands for."""
    domain: Domain = errors.domain
    return (
        0.5 if domain.counts else 1e-4 * float(np.abs(errors.y - errors.mean).mean()) + 1e-10 * domain.typical
    )


def _families(errors: OneStep) -> Iterator[tuple[VarianceFamily, float]]:
    """Those that suit the values, with prior log odds. Only a rounded one can be smoother than Poisson."""
    y, domain, grain = errors.y, errors.domain, _grain(errors)
    if domain.counts:
        for decay in constants.DISPERSION_DECAYS:
            yield NegativeBinomialNoise(decay, constants.LARGEST_DISPERSION), constants.COUNT_LOG_ODDS
        scales = [Scale(0.0, 1.0), Scale(0.5)] if errors.mean.sum() > constants.LOW_COUNT * len(y) else []
    else:
        # Only the square root gives zeros, and neither scale gives less.
        powers = [0.0, 0.5] if y.min() > 0 else [0.5]
        scales = [Scale(power) for power in (powers if domain.proportional else [1.0])]
    for scale in scales:
        if scale.power:
            widest = 2 * scale.power * scale.forward(max(np.abs(y).max(), domain.typical))
            yield NormalNoise(scale, grain, domain.counts, float(widest)), 0.0
        elif len(y) >= constants.FEWEST_FOR_LOG:
            yield NormalNoise(scale, grain, domain.counts, constants.WIDEST_LOG_SD), 0.0


def _slot_factors(squares: Floats, slots: Ints, periods: Ints) -> Floats:
    """Each slot's variance over the usual one, by empirical Bayes on the log squared errors."""
    logs, means = np.log(squares + constants.LOG_SQUARE_PADDING), np.zeros(len(periods))
    shrunk_means(logs, slots, periods, 2.0, means)  # the variance is doubled, as errors come in spells
    return np.exp(constants.LOG_SQUARE_STRETCH * means)


def _likelihoods(family: VarianceFamily, variances: Floats, errors: OneStep) -> Floats:
    """Of each recent period (columns), at each point of the volatility's grid."""
    recent = slice(-constants.NOISE_ROWS, None)
    grid = variances[errors.slots[recent]] * GRID
    return family.likelihoods(errors.y[recent], errors.mean[recent], grid)
