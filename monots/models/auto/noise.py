"""Noise whose size wanders on a ladder of variances, and now and then jumps for a single period.

That one mechanism gives heavy tails, wide intervals after a wild spell, and doubt on short series.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.volatility import filter_rungs
from monots.models.auto.noise_families import CountNoise, NoiseFamily, noise_families
from monots.models.auto.sample import SLOTS, Sample

RECENT = 300  # periods that the noise is learned from
RUNG = 0.9  # the step in log variance
LADDER = RUNG * np.arange(-5, 8)
JITTER = 0.6  # the deviation of one period's log variance from its spell's
OUTLIERS = 0.02
WANDER = 0.015  # the chance of a step up, and of one down
RETURN = 0.08  # the chance of a fresh start from the long-run mix
COUNT_PREFERENCE = 2.0  # log odds for a true count distribution over a rounded one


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


@dataclass(frozen=True, eq=False)
class Noise:
    """A family, its ladder of variances, their long-run ``mix``, and the ``belief`` about the next period.

    ``unrest`` multiplies the variance in each slot of the calendar.
    """

    family: NoiseFamily
    variances: Floats
    unrest: Floats
    mix: Floats
    belief: Floats

    def after(self, sample: Sample, mean: Floats) -> "Noise":
        """The same parameters, with the belief that these periods lead to."""
        likelihoods = _likelihoods(self.family, sample, mean, self.unrest, self.variances)
        return replace(self, belief=_filter(likelihoods, self.mix)[1])

    def path_variances(self, rng: np.random.Generator, size: int, slots: Ints) -> Iterator[Floats]:
        """Period after period, each path's variance. A path keeps its rank, so a wild one stays wild."""
        belief: Floats = self.belief
        order, transition = rng.permutation(size), _transition(self.mix)
        rung_starts = np.arange(len(LADDER)) * len(_JUMP_ODDS)
        jumps = self.variances[_JUMPS].ravel()
        for slot in slots:
            paths_below = (belief.cumsum() * size + 0.5).astype(np.int64)
            paths_below[1:] -= paths_below[:-1].copy()
            chosen = rung_starts.repeat(paths_below) + (rng.random(size) * len(_JUMP_ODDS)).astype(np.int64)
            yield jumps.take(chosen).take(order) * self.unrest[slot]
            belief = belief @ transition


def fit_noise(sample: Sample, mean: Floats) -> Noise:
    """The family with the best evidence on the recent one-step errors."""
    scored = []
    for family in noise_families(sample.y, mean, sample.domain):
        squares, usual = family.squares(sample.y, mean)
        variances, unrest = usual * np.exp(LADDER), _unrest(squares, sample.slots)
        likelihoods = _likelihoods(family, sample, mean, unrest, variances)
        fit = np.log(likelihoods).sum(axis=0) * min(1, 20 / len(likelihoods)) - 0.5 * (LADDER / 3) ** 2
        mix = _rows_to_one(np.exp(fit - fit.max())) @ _BLUR
        mix = _rows_to_one(_filter(likelihoods, mix)[2] + 5 * mix)
        evidence, belief, _ = _filter(likelihoods, mix)
        evidence += COUNT_PREFERENCE * isinstance(family, CountNoise)
        scored.append((evidence, Noise(family, variances, unrest, mix, belief)))
    return max(scored, key=lambda pair: pair[0])[1]


def _unrest(squares: Floats, slots: Ints) -> Floats:
    """Each slot's variance over the usual one, shrunk toward it as far as chance explains the differences."""
    logs = np.log(squares + 0.1)
    logs -= logs.sum() / len(logs)
    sizes = np.bincount(slots, minlength=SLOTS)
    means = np.bincount(slots, logs, SLOTS) / np.maximum(sizes, 1)
    noise = 2 * logs @ logs / len(logs)  # doubled, as errors come in spells
    signal = (sizes @ means**2 - np.count_nonzero(sizes) * noise) / len(logs)
    # The padding in the logs flattens differences by about this factor.
    return np.exp(1.3 * means * sizes / (sizes + noise / signal)) if signal > 0 else np.ones(SLOTS)


def _likelihoods(
    family: NoiseFamily, sample: Sample, mean: Floats, unrest: Floats, variances: Floats
) -> Floats:
    """Of each recent period, were its spell on each rung."""
    recent = sample.y[-RECENT:], mean[-RECENT:], unrest[sample.slots[-RECENT:]]
    return family.likelihoods(*recent, variances) @ _TAILS.T + 1e-30


def _transition(mix: Floats) -> Floats:
    return (1 - RETURN) * _WALK + RETURN * mix


def _filter(likelihoods: Floats, mix: Floats) -> tuple[float, Floats, Floats]:
    """The log evidence, the belief about the next period, and the time spent on each rung."""
    belief, visits = mix.copy(), np.zeros((2, len(mix)))
    return filter_rungs(likelihoods, _transition(mix), belief, visits), belief, visits[0]
