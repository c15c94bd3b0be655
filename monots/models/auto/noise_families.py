"""The shapes that one period's noise may have, given its variance."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special

from monots.arrays import Floats
from monots.distributions.families import Distribution, NegativeBinomial, Scale, Smooth
from monots.features.domain import Domain
from monots.kernels.volatility import count_likelihoods, interval_likelihoods

MEDIAN_SQUARE = 0.455  # of a standard normal
LARGEST_DISPERSION = 50.0
FEWEST_FOR_LOG = 20
WIDEST_LOG = 1.2  # beyond this deviation on the log scale, one wild draw would rule the mean

# The mean square of a unit normal with each centre, once it is cut at zero.
_CENTRES = np.linspace(-6, 5, 441)
_CUT_SQUARES = (1 + _CENTRES**2) * special.ndtr(_CENTRES) + _CENTRES * np.exp(-(_CENTRES**2) / 2) / np.sqrt(
    2 * np.pi
)


def _median(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


@dataclass(frozen=True)
class CountNoise:
    """Negative binomial, with a dispersion that falls as the mean to the power ``decay``."""

    decay: float

    @property
    def description(self) -> str:
        return f"negative binomial, with extra variance as the mean to the power {2 - self.decay:g}"

    def squares(self, y: Floats, mean: Floats) -> tuple[Floats, float]:
        """Squared errors that are about 1 where the noise is as usual, and that usual variance."""
        unit = (mean + 0.1) ** -self.decay
        relative = 4 * (np.sqrt((y + 1) / (mean + 1)) - 1) ** 2
        if _median(mean) > 3:
            usual = _median(relative / unit) / MEDIAN_SQUARE
        else:
            usual = 0.5 * np.sqrt(mean).sum() / (mean * unit @ np.sqrt(mean))
        usual = float(min(max(usual, 1e-14), len(y) / unit.sum()))
        return relative / (usual * unit + 1 / (mean + 1)), usual

    def likelihoods(self, y: Floats, mean: Floats, unrest: Floats, variances: Floats) -> Floats:
        out = np.empty((len(y), len(variances)))
        dispersions = self._dispersion(mean[:, None], unrest[:, None] * variances)
        count_likelihoods(y, mean, np.maximum(dispersions, 1e-4 / mean[:, None]), out)
        return out

    def distribution(self, mean: Floats, variance: Floats) -> Distribution:
        return NegativeBinomial(mean, self._dispersion(mean, variance))

    def _dispersion(self, mean: Floats, variance: Floats) -> Floats:
        falling = variance * (mean + 0.1) ** -self.decay if self.decay else variance
        return np.minimum(falling, LARGEST_DISPERSION)


@dataclass(frozen=True)
class ScaleNoise:
    """Normal on a scale. A value stands for all within ``grain`` of it, so that likelihoods compare."""

    scale: Scale
    grain: float
    whole: bool
    widest: float

    @property
    def description(self) -> str:
        scale = {0.0: "log", 0.5: "square-root", 1.0: "plain"}[self.scale.power]
        return f"heavy-tailed on the {scale} scale" + (", rounded to counts" if self.whole else "")

    def squares(self, y: Floats, mean: Floats) -> tuple[Floats, float]:
        centre = self.scale.forward(mean)
        squares = (self.scale.forward(y) - centre) ** 2
        least = ((self.scale.forward(mean + self.grain) - centre).sum() / len(y)) ** 2
        usual = float(max(_median(squares) / MEDIAN_SQUARE, 0.02 * squares.sum() / len(y), 0.1 * least))
        return squares / usual, usual

    def likelihoods(self, y: Floats, mean: Floats, unrest: Floats, variances: Floats) -> Floats:
        centre, spread = self._parameters(mean[:, None], unrest[:, None] * variances)
        with np.errstate(invalid="ignore", divide="ignore"):
            low, high = (self.scale.forward(y + side * self.grain) for side in (-1, 1))
        low[np.isnan(low) | (self.whole & (y == 0))] = -np.inf
        high[np.isnan(high)] = -1e100  # an update brought a negative value
        out = np.empty(spread.shape)
        interval_likelihoods((low[:, None] - centre) / spread, (high[:, None] - centre) / spread, out)
        return out

    def distribution(self, mean: Floats, variance: Floats) -> Distribution:
        return Smooth(*self._parameters(mean, variance), scale=self.scale, whole=self.whole)

    def _parameters(self, mean: Floats, variance: Floats) -> tuple[Floats, Floats]:
        """The centre that keeps the mean, and the spread."""
        spread = np.minimum(np.sqrt(variance), self.widest)
        if not self.scale.power:
            return self.scale.forward(mean) - 0.5 * spread**2, spread
        if self.scale.power == 1:
            return self.scale.forward(mean), spread
        # Where values are often zero, that takes a centre below zero.
        ratio = mean / spread**2
        near_zero = np.interp(ratio, _CUT_SQUARES, _CENTRES)
        return spread * np.where(ratio < _CUT_SQUARES[-1], near_zero, np.sqrt(np.abs(ratio - 1))), spread


NoiseFamily = CountNoise | ScaleNoise


def noise_families(y: Floats, mean: Floats, domain: Domain) -> Iterator[NoiseFamily]:
    """Those that suit the values. Only a rounded one can be smoother than Poisson."""
    if domain.counts:
        yield from (CountNoise(0.0), CountNoise(0.7))
        grain, scales = 0.5, [Scale(0.0, 1.0), Scale(0.5)] if mean.mean() > 3 else []
    else:
        grain = 1e-4 * float(np.abs(y - mean).mean()) + 1e-10 * domain.typical
        powers = [0.0, 0.5, 1.0] if y.min() > 0 else [0.5]  # only the square root gives zeros, and never less
        scales = [Scale(power) for power in (powers if domain.proportional else [1.0])]
    for scale in scales:
        if not scale.power and len(y) < FEWEST_FOR_LOG:
            continue
        reach = scale.forward(max(np.abs(y).max(), domain.typical))
        yield ScaleNoise(
            scale, grain, domain.counts, float(2 * scale.power * reach if scale.power else WIDEST_LOG)
        )
