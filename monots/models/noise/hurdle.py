"""Noise for intermittent and lumpy series: zero, or else a size like those that the series has had."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from monots import constants
from monots.arrays import Floats
from monots.distributions.families import Parameter
from monots.distributions.hurdle import Hurdle, Sizes
from monots.features.domain import Domain
from monots.kernels.regimes import ZeroRate, zero_rate
from monots.models.noise.families import NoiseFamily

BINS = 48  # of the kernel density estimate
BISECTIONS = 12


def fit_zero_rate(mean: Floats, zeros: float, domain: Domain) -> ZeroRate:
    """The rate at which these means give so many zeros."""
    power = constants.HURDLE_POWER
    if zeros <= 0:
        return ZeroRate(1e150, 1.0, domain.counts)
    low, high = (math.log(end / domain.typical**power) for end in (1e-3, 1e3))
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        too_many = np.exp(-zero_rate(ZeroRate(math.exp(middle), power, domain.counts), mean)).sum() > zeros
        low, high = (middle, high) if too_many else (low, middle)
    return ZeroRate(math.exp(high), power, domain.counts)


@dataclass(frozen=True, eq=False)
class HurdleNoise(NoiseFamily):
    """Sizes are relative to their mean, and follow a kernel density estimate on the log scale."""

    rate: ZeroRate
    sizes: Sizes

    @property
    def description(self) -> str:
        return "hurdle: zero, or a size from a kernel density of those seen"

    def distribution(self, mean: Floats, variance: Parameter) -> Hurdle:
        chance = _chance(self.rate, mean)
        return Hurdle(chance, mean / chance, self.sizes, self.rate.counts)

    @classmethod
    def fit(
        cls, y: Floats, mean: Floats, weights: Floats, domain: Domain, grain: float
    ) -> "tuple[HurdleNoise, float] | None":
        """With the recent periods' leave-one-out log likelihood; None for a series that is not lumpy."""
        positive, recent = y > 0, slice(-constants.NOISE_ROWS, None)
        if not domain.proportional or np.count_nonzero(positive) < constants.FEWEST_SIZES:
            return None
        if ((y - mean) ** 2 - mean * domain.counts).sum() < constants.LUMPY_VARIATION**2 * mean @ mean:
            return None
        # What robust weights took from the means, the sizes give back.
        shortfall = np.clip(
            weights @ y / (weights @ mean), 1 / constants.MOST_CALIBRATION, constants.MOST_CALIBRATION
        )
        rate = fit_zero_rate(mean[recent], float((y[recent] == 0).sum()), domain)
        chance = _chance(rate, mean)
        scale, values, weights = (mean / chance)[positive], y[positive], weights[positive]
        logs, n = np.log(values / scale), len(values)
        step = (np.ptp(logs) + 0.1) / (BINS - 1)
        bins, centres = (
            np.rint((logs - logs.min()) / step).astype(np.int64),
            logs.min() + step * np.arange(BINS),
        )
        scored = slice(n - np.count_nonzero(positive[recent]), None)
        high = np.log((values + grain) / scale)[scored]
        low = np.log(np.where(values > 2 * grain, values - grain, 1e-9 * values) / scale)[scored]
        own_centre, own_share = centres[bins[scored]], weights[scored] / weights.sum() * n / (n + 1)
        options = []
        for multiple in constants.BANDWIDTHS:
            bandwidth = max(multiple * logs.std() * n**-0.2, constants.NARROWEST_BANDWIDTH, step / 2)
            sizes = Sizes.smooth(centres, 1.0 * np.bincount(bins, weights, BINS), bandwidth, 1 / (n + 1))
            own = special.ndtr((high - own_centre) / bandwidth) - special.ndtr((low - own_centre) / bandwidth)
            others = (sizes.above(low) - sizes.above(high) - own_share * own) / (1 - own_share)
            options.append((np.log(np.maximum(others, 1e-3 * (high - low) / n + 1e-300)).sum(), sizes))
        score, sizes = max(options, key=lambda option: option[0])
        score += np.log(np.where(positive, chance, 1 - chance)[recent] + 1e-30).sum()
        return cls(
            rate, sizes.with_mean(float(shortfall) ** (n / (n + constants.CALIBRATION_PRIOR_SIZES)))
        ), float(score)


def _chance(rate: ZeroRate, mean: Floats) -> Floats:
    return np.maximum(-np.expm1(-zero_rate(rate, mean)), 1e-300)
