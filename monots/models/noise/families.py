"""The distributions that one period may have, given its mean and a variance parameter."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import special

from monots import constants
from monots.arrays import Floats
from monots.distributions.families import Distribution, NegativeBinomial, Parameter, Scale, Smooth
from monots.kernels.volatility import FAR, count_terms, interval_likelihoods, root_centres

MEDIAN_SQUARE = 0.455  # of a standard normal
SCALE_NAMES = {0.0: "log", 0.5: "square-root", 1.0: "identity"}

# The mean square of a unit normal with each centre, once it is cut at zero; and the inverse, even in its log.
_CENTRES = np.linspace(-6, 5, 4401)
_CUT_SQUARES = (1 + _CENTRES**2) * special.ndtr(_CENTRES) + _CENTRES * np.exp(-(_CENTRES**2) / 2) / np.sqrt(
    2 * np.pi
)
_LOGS = np.linspace(np.log(_CUT_SQUARES[0]), np.log(_CUT_SQUARES[-1]), 2048)
_CUT_CENTRES = np.interp(_LOGS, np.log(_CUT_SQUARES), _CENTRES)


def upper_median(values: Floats) -> float:
    """A median without the overhead of ``np.median``."""
    (values := values.copy()).partition(len(values) // 2)
    return float(values[len(values) // 2])


@cache
def normal_tails() -> Floats:
    """Hermite cubics, highest power first, that are within 0.01% of the normal's upper tail."""
    z, step = np.linspace(-FAR, FAR, 1025, retstep=True)
    tails, slopes = special.ndtr(-z), -step * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    rise, first, last = np.diff(tails), slopes[:-1], slopes[1:]
    return np.column_stack([first + last - 2 * rise, 3 * rise - 2 * first - last, first, tails[:-1]])


def count_likelihoods(y: Floats, mean: Floats, dispersions: Floats) -> Floats:
    """Negative binomial probabilities, with a column of dispersions for each period."""
    bases, powers = np.empty((2, 4, *dispersions.shape))
    count_terms(y, mean, dispersions, bases, powers)
    np.log(bases[:2], out=bases[:2])
    np.log1p(bases[2:], out=bases[2:])
    logs = np.einsum("kij,kij->ij", bases, powers) - special.gammaln(y + 1.0)
    return np.exp(np.minimum(np.maximum(logs, -700.0), 0.0))  # to underflow is slow


class NoiseFamily(ABC):
    """The distribution of a value about its fitted mean."""

    @property
    @abstractmethod
    def description(self) -> str:
        """For a model's summary."""

    @abstractmethod
    def distribution(self, mean: Floats, variance: Parameter) -> Distribution:
        """One period on each path."""


@dataclass(frozen=True)
class StudentNoise(NoiseFamily):
    """Student's t, or the normal for an infinite ``df``; the variance parameter is its squared scale."""

    df: float

    @property
    def description(self) -> str:
        return "normal" if np.isinf(self.df) else f"Student's t with {self.df:g} degrees of freedom"

    def distribution(self, mean: Floats, variance: Parameter) -> Distribution:
        return Smooth(mean, np.sqrt(variance), self.df)


class VarianceFamily(NoiseFamily):
    """A family whose variance parameter can be filtered over time."""

    @abstractmethod
    def squares(self, y: Floats, mean: Floats) -> tuple[Floats, float]:
        """Squared errors that are about 1 where the noise is as usual, and that usual variance."""

    @abstractmethod
    def likelihoods(self, y: Floats, mean: Floats, variances: Floats) -> Floats:
        """The probability of each value (columns) under each of its ``variances``."""


@dataclass(frozen=True)
class NegativeBinomialNoise(VarianceFamily):
    """The variance parameter is the dispersion, which falls as the mean to the power ``decay``."""

    decay: float = 0.0
    largest: float = np.inf

    @property
    def description(self) -> str:
        return f"negative binomial, with extra variance as the mean to the power {2 - self.decay:g}"

    def squares(self, y: Floats, mean: Floats) -> tuple[Floats, float]:
        unit = self._unit(mean)
        relative = 4 * (np.sqrt((y + 1) / (mean + 1)) - 1) ** 2
        if upper_median(mean) > constants.LOW_COUNT:
            usual = upper_median(relative / unit) / MEDIAN_SQUARE
        else:  # too few distinct values for a median, so the grid is centred on a moderate dispersion
            usual = 0.5 * np.sqrt(mean).sum() / (mean * unit @ np.sqrt(mean))
        usual = float(min(max(usual, 1e-14), len(y) / unit.sum()))
        return relative / (usual * unit + 1 / (mean + 1)), usual

    def likelihoods(self, y: Floats, mean: Floats, variances: Floats) -> Floats:
        return count_likelihoods(y, mean, np.maximum(self._dispersion(mean, variances), 1e-4 / mean))

    def distribution(self, mean: Floats, variance: Parameter) -> Distribution:
        return NegativeBinomial(mean, self._dispersion(mean, variance))

    def _unit(self, mean: Floats) -> Floats:
        return (mean + constants.MEAN_PADDING) ** -self.decay

    def _dispersion(self, mean: Floats, variance: Parameter) -> Floats:
        return np.minimum(variance * self._unit(mean) if self.decay else variance, self.largest)


@dataclass(frozen=True)
class NormalNoise(VarianceFamily):
    """Normal on a scale. A value stands for all within ``grain`` of it, so that likelihoods compare."""

    scale: Scale
    grain: float
    whole: bool
    widest: float

    @property
    def description(self) -> str:
        return f"normal on the {SCALE_NAMES[self.scale.power]} scale" + (", rounded" if self.whole else "")

    def squares(self, y: Floats, mean: Floats) -> tuple[Floats, float]:
        centre = self.scale.forward(mean)
        squares = (self.scale.forward(y) - centre) ** 2
        least = ((self.scale.forward(mean + self.grain) - centre).sum() / len(y)) ** 2
        usual = max(
            upper_median(squares) / MEDIAN_SQUARE,
            constants.LEAST_VARIANCE_SHARE * squares.sum() / len(y),
            0.1 * least,
        )
        return squares / usual, float(usual)

    def likelihoods(self, y: Floats, mean: Floats, variances: Floats) -> Floats:
        centre, spread = self._parameters(mean, variances)
        with np.errstate(invalid="ignore", divide="ignore"):
            low, high = (self.scale.forward(y + side * self.grain) for side in (-1, 1))
        low[np.isnan(low) | (self.whole & (y == 0))] = -np.inf
        out = np.empty(spread.shape)
        centres = centre if centre.ndim == 2 else np.tile(centre, (len(out), 1))
        interval_likelihoods(low, high, centres, spread, normal_tails(), out)
        return out

    def distribution(self, mean: Floats, variance: Parameter) -> Distribution:
        return Smooth(*self._parameters(mean, variance), scale=self.scale, whole=self.whole)

    def _parameters(self, mean: Floats, variance: Parameter) -> tuple[Floats, Floats]:
        """The centre that keeps the mean, and the standard deviation."""
        spread = np.minimum(np.sqrt(variance), self.widest)
        if not self.scale.power:
            return self.scale.forward(mean) - 0.5 * spread**2, spread
        if self.scale.power == 1:
            return self.scale.forward(mean), spread
        ratio = mean / (spread * spread)
        centre = np.log(ratio + 1e-300)
        root_centres(ratio.ravel(), _LOGS[0], _LOGS[-1], _CUT_CENTRES, centre.ravel())
        return spread * centre, spread
