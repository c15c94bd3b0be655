"""Noise whose size wanders on a ladder of variances, and now and then jumps for a single period.

That one mechanism gives heavy tails, wide intervals after a wild spell, and doubt on short series.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import Distribution, NegativeBinomial, Scale, Smooth
from monots.features.domain import Domain
from monots.kernels.volatility import count_likelihoods, filter_rungs, interval_likelihoods

RECENT = 300  # periods that the noise is learned from
RUNG = 0.9  # the step in log variance
LADDER = RUNG * np.arange(-5, 8)
JITTER = 0.6  # the deviation of one period's log variance from its spell's
OUTLIERS = 0.02
WANDER = 0.03  # the chance of a step up, and of one down
RETURN = 0.08  # the chance of a fresh start from the long-run mix
COUNT_PREFERENCE = 2.0  # log odds for a true count distribution over a rounded one
DECAYS = (0.0, 0.7)
LARGEST_DISPERSION = 50.0


def _rows_to_one(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


_APART = LADDER - LADDER[:, None]
_TAILS = _rows_to_one(
    np.exp(-0.5 * (_APART / JITTER) ** 2) + OUTLIERS * np.exp(-np.abs(_APART) / 2) * (_APART > 0)
)
_WALK = _rows_to_one(np.eye(len(LADDER)) + WANDER * np.isclose(np.abs(_APART), RUNG))
_BLUR = _rows_to_one(np.exp(-2 * np.abs(_APART)))
_JUMP_ODDS = np.linspace(0, 1, 1024, endpoint=False) + 1 / 2048
_JUMPS = np.array([row.searchsorted(_JUMP_ODDS) for row in _TAILS.cumsum(axis=1)])


@dataclass(frozen=True)
class CountNoise:
    """Negative binomial, with a dispersion that falls as the mean to the power ``decay``."""

    decay: float

    @property
    def description(self) -> str:
        return f"negative binomial, with extra variance as the mean to the power {2 - self.decay:g}"

    def typical_variance(self, y: Floats, mean: Floats) -> float:
        unit = (mean + 0.1) ** -self.decay
        if np.median(mean) > 3:
            size = np.median(4 * (np.sqrt((y + 1) / (mean + 1)) - 1) ** 2 / unit) / 0.455
        else:
            size = 0.5 / np.average(mean * unit, weights=np.sqrt(mean))
        return float(min(max(size, 1e-14), 1 / unit.mean()))

    def likelihoods(self, y: Floats, mean: Floats, variances: Floats) -> Floats:
        out = np.empty((len(y), len(variances)))
        dispersions = np.maximum(self._dispersion(mean[:, None], variances), 1e-4 / mean[:, None])
        count_likelihoods(y, mean, dispersions, out)
        return out

    def distribution(self, mean: Floats, variance: Floats) -> Distribution:
        return NegativeBinomial(mean, self._dispersion(mean, variance))

    def _dispersion(self, mean: Floats, variance: Floats) -> Floats:
        return np.minimum(
            variance * (mean + 0.1) ** -self.decay if self.decay else variance, LARGEST_DISPERSION
        )


@dataclass(frozen=True)
class ScaleNoise:
    """Normal on a scale. A value stands for all within ``grain`` of it, so that likelihoods compare."""

    scale: Scale
    grain: float
    whole: bool

    @property
    def description(self) -> str:
        scale = {0.0: "log", 0.5: "square-root", 1.0: "plain"}[self.scale.power]
        return f"heavy-tailed on the {scale} scale" + (", rounded to counts" if self.whole else "")

    def typical_variance(self, y: Floats, mean: Floats) -> float:
        centre = self.scale.forward(mean)
        squares = (self.scale.forward(y) - centre) ** 2
        least = np.mean(self.scale.forward(mean + self.grain) - centre) ** 2
        return float(max(np.median(squares) / 0.455, 0.02 * squares.mean(), 0.1 * least))

    def likelihoods(self, y: Floats, mean: Floats, variances: Floats) -> Floats:
        out, centre = np.empty((len(y), len(variances))), self.scale.forward(mean)
        with np.errstate(invalid="ignore", divide="ignore"):
            low, high = (self.scale.forward(y + side * self.grain) - centre for side in (-1, 1))
        low[np.isnan(low) | (self.whole & (y == 0))] = -np.inf
        interval_likelihoods(low, np.where(np.isnan(high), -1e300, high), self._spread(variances), out)
        return out

    def distribution(self, mean: Floats, variance: Floats) -> Distribution:
        return Smooth(self.scale.forward(mean), self._spread(variance), scale=self.scale, whole=self.whole)

    def _spread(self, variance: Floats) -> Floats:
        """Capped on the log scale, where one wild draw would otherwise rule the mean."""
        return np.sqrt(variance if self.scale.power else np.minimum(variance, 1.5))


@dataclass(frozen=True, eq=False)
class Noise:
    """A family, its ladder of variances, their long-run ``mix``, and the ``belief`` about the next period."""

    family: CountNoise | ScaleNoise
    variances: Floats
    mix: Floats
    belief: Floats

    @cached_property
    def transition(self) -> Floats:
        return (1 - RETURN) * _WALK + RETURN * self.mix

    def after(self, y: Floats, mean: Floats) -> "Noise":
        """The same parameters, with the belief that these periods lead to."""
        likelihoods = _spell_likelihoods(self.family, y[-RECENT:], mean[-RECENT:], self.variances)
        return Noise(self.family, self.variances, self.mix, _filter(likelihoods, self.mix)[1])

    def path_variances(self, rng: np.random.Generator, size: int) -> Iterator[Floats]:
        """Period after period, each path's variance. A path keeps its rank, so a wild one stays wild."""
        ranks, belief = rng.permutation((np.arange(size) + 0.5) / size), self.belief
        jumps = self.variances[_JUMPS].ravel()
        while True:
            rungs = belief.cumsum()[:-1].searchsorted(ranks)
            yield jumps.take(rungs * len(_JUMP_ODDS) + rng.integers(len(_JUMP_ODDS), size=size))
            belief = belief @ self.transition


def fit_noise(y: Floats, mean: Floats, domain: Domain) -> Noise:
    """The family with the best evidence on the recent one-step errors."""
    families = list(_families(y, mean, domain))
    y, mean = y[-RECENT:], mean[-RECENT:]
    scored = []
    for family in families:
        variances = family.typical_variance(y, mean) * np.exp(LADDER)
        likelihoods = _spell_likelihoods(family, y, mean, variances)
        fit = np.log(likelihoods).sum(axis=0) * min(1, 20 / len(y)) - 0.5 * (LADDER / 3) ** 2
        mix = _rows_to_one(np.exp(fit - fit.max())) @ _BLUR
        mix = _rows_to_one(_filter(likelihoods, mix)[2] + 5 * mix)
        evidence, belief, _ = _filter(likelihoods, mix)
        evidence += COUNT_PREFERENCE * isinstance(family, CountNoise)
        scored.append((evidence, Noise(family, variances, mix, belief)))
    return max(scored, key=lambda pair: pair[0])[1]


def _families(y: Floats, mean: Floats, domain: Domain) -> Iterator[CountNoise | ScaleNoise]:
    if domain.counts:
        yield from map(CountNoise, DECAYS)
        if mean[-RECENT:].mean() > 3:
            yield from (ScaleNoise(scale, 0.5, True) for scale in (Scale(0.0, 1.0), Scale(0.5)))
        return
    grain = 1e-4 * float(np.abs(y - mean).mean()) + 1e-10 * domain.typical
    if not domain.proportional:
        powers = [1.0]
    else:  # only the square root can give a zero, and never less
        powers = [0.0, 0.5, 1.0] if y.min() > 0 else [0.5]
    yield from (ScaleNoise(Scale(power), grain, False) for power in powers)


def _spell_likelihoods(family: CountNoise | ScaleNoise, y: Floats, mean: Floats, variances: Floats) -> Floats:
    return family.likelihoods(y, mean, variances) @ _TAILS.T + 1e-30


def _filter(likelihoods: Floats, mix: Floats) -> tuple[float, Floats, Floats]:
    """The log evidence, the belief about the next period, and the time spent on each rung."""
    belief, visits = mix.copy(), np.zeros((2, len(mix)))
    evidence = filter_rungs(likelihoods, (1 - RETURN) * _WALK + RETURN * mix, belief, visits)
    return evidence, belief, visits[0]
