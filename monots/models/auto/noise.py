"""Noise whose size wanders on a ladder of variances, and now and then jumps for a single period.

That one mechanism gives heavy tails, wide intervals after a wild spell, and doubt on short series.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.volatility import filter_rungs
from monots.models.auto.noise_families import CountNoise, NoiseFamily, noise_families
from monots.models.auto.sample import SLOTS, Sample

RECENT = 300  # periods that the noise is learned from
RUNG = 0.9  # the step in log variance
LADDER = RUNG * np.arange(-5, 8)
RETURN = 0.08  # the chance of a fresh start from the long-run mix
STEADY_EVIDENCE = 1.0  # the log Bayes factor that it takes to give up heavy tails
COUNT_PREFERENCE = 2.0  # log odds for a true count distribution over a rounded one


def _rows_to_one(weights: Floats) -> Floats:
    return weights / weights.sum(axis=-1, keepdims=True)


_APART = np.abs(LADDER - LADDER[:, None])
_JUMP_LEVELS = (np.arange(1024) + 0.5) / 1024


class Temper(NamedTuple):
    """How unruly noise is. Each has a row for each rung of a spell.

    ``tails`` has the chances of one period's rung, and ``jumps`` those as equally likely rungs; ``walk`` has
    the chances of the next spell's rung; ``blur`` spreads the first guess at the long-run mix, in which the
    data count for at most ``telling`` periods.
    """

    tails: Floats
    jumps: Ints
    walk: Floats
    blur: Floats
    telling: int

    @classmethod
    def of(cls, jitter: float, outliers: float, wander: float, blur: float, telling: int) -> "Temper":
        higher = LADDER[:, None] < LADDER
        tails = _rows_to_one(np.exp(-0.5 * (_APART / jitter) ** 2) + outliers * np.exp(-_APART / 2) * higher)
        jumps = np.array([row.searchsorted(_JUMP_LEVELS) for row in tails.cumsum(axis=1)])
        walk = _rows_to_one(np.eye(len(LADDER)) + wander * np.isclose(_APART, RUNG))
        return cls(tails, jumps, walk, _rows_to_one(np.exp(-_APART / blur)), telling)

    def transition(self, mix: Floats) -> Floats:
        return (1 - RETURN) * self.walk + RETURN * mix

    def filter(self, likelihoods: Floats, mix: Floats) -> tuple[float, Floats, Floats]:
        """The log evidence, the belief about the next period, and the time spent on each rung."""
        belief, visits = mix.copy(), np.zeros((2, len(mix)))
        spells = likelihoods @ self.tails.T + 1e-30
        return filter_rungs(spells, self.transition(mix), belief, visits), belief, visits[0]


UNRULY = Temper.of(jitter=0.6, outliers=0.02, wander=0.015, blur=0.5, telling=20)
STEADY = Temper.of(jitter=0.3, outliers=0.002, wander=0.001, blur=0.15, telling=200)


@dataclass(frozen=True, eq=False)
class Noise:
    """A family, its ladder of variances, their long-run ``mix``, and the ``belief`` about the next period.

    ``unrest`` multiplies the variance in each slot of the calendar.
    """

    family: NoiseFamily
    variances: Floats
    unrest: Floats
    temper: Temper
    mix: Floats
    belief: Floats

    def after(self, sample: Sample, mean: Floats) -> "Noise":
        """The same parameters, with the belief that these periods lead to."""
        likelihoods = _likelihoods(self.family, self.variances, self.unrest, sample, mean)
        return replace(self, belief=self.temper.filter(likelihoods, self.mix)[1])

    def path_variances(self, rng: np.random.Generator, size: int, slots: Ints) -> Iterator[Floats]:
        """Period after period, each path's variance. A path keeps its rank, so a wild one stays wild."""
        belief: Floats = self.belief
        order, transition = rng.permutation(size), self.temper.transition(self.mix)
        rung_starts = np.arange(len(LADDER)) * len(_JUMP_LEVELS)
        jumps = self.variances[self.temper.jumps].ravel()
        for slot in slots:
            paths_below = (belief.cumsum() * size + 0.5).astype(np.int64)
            paths_below[1:] -= paths_below[:-1].copy()
            chosen = rung_starts.repeat(paths_below) + (rng.random(size) * len(_JUMP_LEVELS)).astype(np.int64)
            yield jumps.take(chosen).take(order) * self.unrest[slot]
            belief = belief @ transition


def fit_noise(sample: Sample, mean: Floats) -> Noise:
    """The family, and then the temper, with the best evidence on the recent one-step errors."""
    options = []
    for family in noise_families(sample.y, mean, sample.domain):
        squares, usual = family.squares(sample.y, mean)
        parts = family, usual * np.exp(LADDER), _unrest(squares, sample.slots)
        likelihoods = _likelihoods(*parts, sample, mean)
        evidence, mix, belief = _fit_mix(likelihoods, UNRULY)
        preference = COUNT_PREFERENCE * isinstance(family, CountNoise)
        options.append((evidence + preference, evidence, likelihoods, Noise(*parts, UNRULY, mix, belief)))
    _, evidence, likelihoods, noise = max(options, key=lambda option: option[0])
    steady, mix, belief = _fit_mix(likelihoods, STEADY)
    return (
        replace(noise, temper=STEADY, mix=mix, belief=belief)
        if steady > evidence + STEADY_EVIDENCE
        else noise
    )


def _fit_mix(likelihoods: Floats, temper: Temper) -> tuple[float, Floats, Floats]:
    """The log evidence, the long-run mix of rungs, and the belief about the next period."""
    fit = np.log(likelihoods @ temper.tails.T + 1e-30).sum(axis=0) * min(1, temper.telling / len(likelihoods))
    fit -= 0.5 * (LADDER / 3) ** 2
    guess = _rows_to_one(np.exp(fit - fit.max())) @ temper.blur
    mix = _rows_to_one(temper.filter(likelihoods, guess)[2] + 5 * guess)
    evidence, belief, _ = temper.filter(likelihoods, mix)
    return evidence, mix, belief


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
    family: NoiseFamily, variances: Floats, unrest: Floats, sample: Sample, mean: Floats
) -> Floats:
    """Of each recent period, on each rung."""
    return family.likelihoods(sample.y[-RECENT:], mean[-RECENT:], unrest[sample.slots[-RECENT:]], variances)
