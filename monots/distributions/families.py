"""The distribution of one period on each path. A parameter is one number, or one number a path."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from monots.arrays import Floats
from monots.distributions.strata import gamma_factors, noise_quantiles, orders, random_key, shuffled, strata
from monots.errors import FitError
from monots.kernels.sampling import LARGEST_MEAN, SMALLEST_MEAN, gamma_rates, poisson_quantiles

Parameter = float | Floats

WIDEST_TABLE = 20_000


class Distribution(ABC):
    """An equal mixture over paths: each method averages over them."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """One value for each path."""

    @abstractmethod
    def cdf(self, x: float) -> float:
        """The probability of ``x`` or less."""

    @abstractmethod
    def sf(self, x: float) -> float:
        """The probability of more than ``x``, accurate far into the tail."""

    @abstractmethod
    def log_density(self, x: float) -> float:
        """The log probability of a count, or the log density of a continuous value."""

    def expectation(self, draws: Floats) -> float:
        """The mean, from the draws where it has no closed form."""
        return float(draws.mean())


def _average(values: Parameter) -> float:
    """``np.mean``, without the overhead that would rule the cost of a first step."""
    array = np.asarray(values)
    return float(array.item() if array.size == 1 else np.add.reduce(array, None) / array.size)


def _log_average(logs: Parameter) -> float:
    array = np.asarray(logs)
    if array.size == 1:
        return float(array.item())
    top = float(array.max())
    return top + math.log(_average(np.exp(array - top))) if math.isfinite(top) else top


def _positive(dispersion: Parameter, mean: Parameter) -> Floats:
    """A dispersion that can be divided by, with the same variance to seven digits."""
    return np.maximum(dispersion, 1e-7 / np.maximum(mean, 1.0))


def count_log_pmf(y: Parameter, mean: Parameter, dispersion: Parameter) -> Floats:
    """Log probabilities under the negative binomial with variance ``mean + dispersion * mean**2``."""
    mean = np.maximum(mean, SMALLEST_MEAN)
    if not np.count_nonzero(dispersion):
        return special.xlogy(y, mean) - mean - special.gammaln(y + 1)
    size = 1 / _positive(dispersion, mean)
    odds = mean / size
    ways = -special.betaln(size, y + 1) - np.log(size + y)
    return ways - size * np.log1p(odds) - y * np.log1p(1 / odds)


@dataclass(frozen=True, eq=False)
class NegativeBinomial(Distribution):
    """Counts with variance ``mean + dispersion * mean**2``: Poisson where the dispersion is 0."""

    mean: Parameter
    dispersion: Parameter = 0.0

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        mean, dispersion = np.asarray(self.mean, float), np.asarray(self.dispersion, float)
        if mean.size == dispersion.size == 1 and mean.item() < LARGEST_MEAN:
            return shuffled(rng, self._shared_quantiles(self._rate.item(), dispersion.item(), size))
        mean = mean if mean.shape == (size,) else np.full(size, mean)
        dispersion = dispersion if dispersion.shape == (size,) else np.full(size, dispersion)
        table, rates, work, draws = orders(size), np.empty(size), np.empty(size), np.empty(size)
        # Series share a seed, so a sampling error in the mean would repeat in each, and bias their sum.
        if not gamma_rates(mean, dispersion, gamma_factors(), table, random_key(rng), work, rates):
            raise FitError(f"The model's mean grew past {LARGEST_MEAN:g}. Shorten the horizon.")
        poisson_quantiles(
            rates, noise_quantiles(np.inf, size), table, random_key(rng), work, np.empty(size), draws
        )
        return draws

    def cdf(self, x: float) -> float:
        if x < 0:
            return 0.0
        if not np.count_nonzero(self.dispersion):
            return _average(special.pdtr(np.floor(x), self._rate))
        size = self._size
        return _average(special.betainc(size, np.floor(x) + 1, size / (size + self._rate)))

    def sf(self, x: float) -> float:
        if x < 0:
            return 1.0
        if not np.count_nonzero(self.dispersion):
            return _average(special.pdtrc(np.floor(x), self._rate))
        size, rate = self._size, self._rate
        return _average(special.betainc(np.floor(x) + 1, size, rate / (size + rate)))

    def log_density(self, x: float) -> float:
        return _log_average(count_log_pmf(x, self.mean, self.dispersion)) if x >= 0 else -np.inf

    def expectation(self, draws: Floats) -> float:
        return _average(self.mean)

    @property
    def _rate(self) -> Floats:
        return np.maximum(self.mean, SMALLEST_MEAN)

    @property
    def _size(self) -> Floats:
        return 1 / _positive(self.dispersion, self.mean)

    @staticmethod
    def _shared_quantiles(mean: float, dispersion: float, size: int) -> Floats:
        """Where all paths agree, as on a first step, the draws are the distribution's own quantiles."""
        odds = dispersion * mean
        deviation = math.sqrt(mean * (1 + odds))
        low, high = max(0, int(mean - 6 * deviation)), int(mean + 6 * deviation + 14 * (1 + odds))
        if high - low > WIDEST_TABLE:
            # So wide a distribution is a shifted gamma with the same three moments, to well within a stratum.
            scale = 0.5 + odds
            shape = (deviation / scale) ** 2
            return np.maximum(mean + scale * (special.gammaincinv(shape, strata(size)) - shape), 0).round()
        below = np.arange(low, high, dtype=np.float64)
        mass = np.ones(len(below) + 1)  # relative to the first: within the table that cannot overflow
        ((mean + odds * below) / ((1 + odds) * (below + 1))).cumprod(out=mass[1:])
        mass = mass.cumsum()
        return mass.searchsorted(strata(size) * mass[-1]) + float(low)


@dataclass(frozen=True)
class Scale:
    """The scale on which noise is symmetric: ``(y + shift) ** power``, or ``log(y + shift)`` at power 0."""

    power: float = 1.0
    shift: float = 0.0

    def forward(self, y: Parameter) -> Floats:
        shifted = np.add(y, self.shift)
        if self.power == 1:
            return shifted
        return shifted**self.power if self.power else np.log(shifted)

    def backward(self, z: Parameter) -> Floats:
        if self.power == 1:
            return np.subtract(z, self.shift)
        return (np.maximum(z, 0) ** (1 / self.power) if self.power else np.exp(z)) - self.shift

    def log_slope(self, y: float) -> float:
        if self.power == 1:
            return 0.0
        return float(np.log(self.power or 1) + (self.power - 1) * np.log(y + self.shift))


@dataclass(frozen=True, eq=False)
class Smooth(Distribution):
    """Student's t (normal when ``df`` is infinite) on a scale; rounded and cut at zero when ``whole``."""

    centre: Parameter
    spread: Parameter
    df: float = np.inf
    scale: Scale = Scale()
    whole: bool = False

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        values = self.scale.backward(
            self.centre + self.spread * shuffled(rng, noise_quantiles(self.df, size))
        )
        return np.floor(np.maximum(values, 0) + 0.5) if self.whole else values

    def cdf(self, x: float) -> float:
        return _average(self._below(self._standardise(x)))

    def sf(self, x: float) -> float:
        return _average(self._below(-self._standardise(x)))

    def log_density(self, x: float) -> float:
        if self.whole and x < 0:
            return -np.inf
        if not self.whole and 0 < self.scale.power < 1 and x == -self.scale.shift:
            return _log_average(
                self._log_below(np.asarray(-self.centre / self.spread))
            )  # all below is cut to it
        if not self.whole:
            z = self._standardise(x)
            if np.isinf(z).all():
                return -np.inf
            return _log_average(self._log_noise_density(z) - np.log(self.spread)) + self.scale.log_slope(x)
        low, high = self._standardise(x - 1), self._standardise(x)
        # Differences of probabilities keep their digits only in the lower tail, so reflect the upper one.
        low, high = np.where(low > 0, -high, low), np.where(low > 0, -low, high)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_low, log_high = self._log_below(low), self._log_below(high)
            exact = log_high + np.log(-np.expm1(log_low - log_high))
            sliver = self._log_noise_density(high) + np.log(high - low)
        return _log_average(np.where(np.isfinite(exact) & (high - low > 1e-7), exact, sliver))

    def expectation(self, draws: Floats) -> float:
        if self.scale.power == 1 and not self.whole:
            return _average(self.scale.backward(self.centre))
        return float(draws.mean())

    def _standardise(self, x: float) -> Floats:
        edge = np.floor(x) + 0.5 if self.whole else x
        impossible = x < 0 if self.whole else self.scale.power != 1 and x + self.scale.shift <= 0
        return np.asarray(((-np.inf if impossible else self.scale.forward(edge)) - self.centre) / self.spread)

    def _below(self, z: Floats) -> Floats:
        return special.ndtr(z) if np.isinf(self.df) else special.stdtr(self.df, z)

    def _log_below(self, z: Floats) -> Floats:
        return special.log_ndtr(z) if np.isinf(self.df) else np.log(self._below(z))

    def _log_noise_density(self, z: Floats) -> Floats:
        if np.isinf(self.df):
            return -0.5 * (z * z + np.log(2 * np.pi))
        constant = special.betaln(0.5, self.df / 2) + 0.5 * np.log(self.df)
        return -constant - (self.df + 1) / 2 * np.log1p(z * z / self.df)


def around(draws: Floats, whole: bool) -> Smooth:
    """A narrow, heavy-tailed kernel on each draw, for forecasts that are known only by their paths."""
    floor = 0.05 if whole else 1e-9 * max(float(np.abs(draws).max()), 1e-100)
    low, high = np.quantile(draws, [0.16, 0.84])
    return Smooth(draws, max(0.25 * (high - low) * len(draws) ** -0.2, floor), df=4.0, whole=whole)
