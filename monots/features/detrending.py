"""A series against its moving average, which is what seasons and special dates are measured on."""

import math
from functools import cached_property

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.domain import Domain
from monots.features.windows import cycle_level, moving_average, window_sums
from monots.kernels.detrending import ratios

SQUARED_QUARTILE = 1.32  # the upper quartile of a squared standard normal


def capped_mean(squares: Floats) -> float:
    """The mean with the largest few capped: a mistyped value is left out, and recurring ones are not."""
    rank = max(len(squares) - 1 - max(2, int(constants.TRIMMED * len(squares))), len(squares) // 2)
    (squares := squares.copy()).partition(rank)
    return float(squares[:rank].sum() + squares[rank] * (len(squares) - rank)) / len(squares)


def robust_variance(squares: Floats) -> float:
    """From the upper quartile of squared errors; never 0."""
    rank = 3 * len(squares) // 4
    (squares := squares.copy()).partition(rank)
    return float(squares[rank]) / SQUARED_QUARTILE + 1e-3 * float(squares.sum()) / len(squares) + 1e-200


def lump_size(y: Floats, offset: Floats, period: float, domain: Domain) -> float:
    """The variance over the mean that comes of sales in lumps, beyond Poisson's; near 0 for a smooth series.

    A lumpy series is then treated as low counts of lumps, whose large values belong to the mean.
    """
    unknown = np.isnan(y)
    count = len(y) - (gaps := np.count_nonzero(unknown))
    if not domain.proportional or count < constants.NEAR_WINDOW:
        return 0.0
    known = np.where(unknown, 0.0, y) if gaps else y
    mean = float(known.sum()) / count
    if known @ known / count - mean * domain.counts <= (1 + constants.SMOOTH_VARIATION) * mean * mean:
        return 0.0
    factor = np.exp(offset)
    level = factor * moving_average(known, constants.LUMP_WINDOW, factor * ~unknown if gaps else factor)
    level += domain.small
    relative, variations = y / level, []
    sampling = relative / level
    for step in {1, round(period) or 1}:  # noise is what neither the last period nor the last cycle predicts
        changes, poisson = relative[step:] - relative[:-step], sampling[step:] + sampling[:-step]
        if gaps:
            changes, poisson = changes[pairs := ~np.isnan(changes)], poisson[pairs]
        if len(changes) > constants.NEAR_WINDOW / 2:
            variations.append(
                (capped_mean(changes * changes) - domain.counts * poisson.sum() / len(changes)) / 2
            )
    excess = max(min(variations, default=0.0), 0.0)
    return domain.typical * excess * excess / (1 + excess)


class Detrended:
    """``y`` against its centred moving average over ``width`` periods, given the effects in ``offset``.

    ``values`` are ratios less 1, or differences, and are averaged with ``weights``. ``stabilised`` are the
    same with a steadier variance (logarithms for high counts), and are fitted with ``precision``.
    An effect that is ``hidden`` from the moving average stays in both.
    """

    level: Floats
    base: Floats
    padded: Floats
    values: Floats
    stabilised: Floats
    weights: Floats
    precision: Floats
    tail_df: Floats | float

    def __init__(
        self,
        y: Floats,
        offset: Floats,
        width: float,
        domain: Domain,
        lump: float,
        hidden: Floats | float = 0.0,
    ) -> None:
        self.width, self.proportional = width, domain.proportional
        self.smoothness = domain.typical / (domain.typical + lump)
        self.lumpy = self.smoothness < constants.LUMPY
        unknown = np.isnan(y)
        self.count = float(len(y) - (gaps := np.count_nonzero(unknown)))
        known = np.where(unknown, 0.0, y) if gaps else y
        if not domain.proportional:
            seen = 1.0 - unknown
            self.level = cycle_level((known - offset - hidden) * seen, seen, width, False)
            self.base = offset + self.level
            self.values = self.stabilised = (known - self.base) * seen
            self.weights = self.precision = seen
            self.tail_df = constants.EFFECT_TAIL_DF
            return
        factor, small, discrete = np.exp(offset), domain.small + lump, domain.counts + lump
        masses = factor * np.exp(hidden) if isinstance(hidden, np.ndarray) else factor
        ratios(
            y,
            cycle_level(known, masses * ~unknown if gaps else masses, width, True) * factor,
            1e-9 * domain.typical,
            (1 + constants.LEVEL_PADDING, small),
            (constants.PRECISE_COUNT * small, constants.PRECISE_COUNT * discrete),
            rows := np.empty((6, len(y))),
        )
        self.base, self.padded, self._share, self.values, self.weights, self.precision = rows
        self.level, self.stabilised = self.base / factor, self.stabilise(self.values)
        self.tail_df = constants.EFFECT_TAIL_DF + constants.BURST_DF * discrete / self.base

    @cached_property
    def usable(self) -> int:
        """How many periods have any weight."""
        return int(np.count_nonzero(self.precision > 0))

    def steadiness(self) -> float:
        """Near 0 where a few cycles lie on a steep trend, whose bends would pass for a season."""
        first, last = self.level[0], self.level[-1]
        rise = math.log(last) - math.log(first) if self.proportional else last - first
        cycles = max(self.count / self.width, 1)
        spread = self.stabilised @ self.stabilised / self.count + 1e-200
        return float(spread / (spread + (rise / cycles**2) ** 2))

    def as_effect(self, values: Floats) -> Floats:
        """Predicted ``values`` as log factors, or differences."""
        return np.log1p(np.maximum(values, constants.LEAST_FACTOR - 1)) if self.proportional else values

    def stabilise(self, effects: Floats) -> Floats:
        """Predicted ``values`` on the scale of ``stabilised``."""
        return np.log1p(effects * self._share) if self.proportional else effects

    def restore(self, stabilised: Floats) -> Floats:
        """Those on the scale of ``y``."""
        if not self.proportional:
            return self.base + stabilised
        return np.maximum(self.base + self.padded * np.expm1(stabilised), 0)

    def error_variance(self, squares: Floats) -> float:
        """The error variance without outliers; but the large errors of a lumpy series are not outliers."""
        variance = robust_variance(squares)
        return max(variance, capped_mean(squares)) if self.lumpy else variance

    def robust_weights(self, errors: Floats) -> tuple[Floats, float]:
        """Student t weights, which are also low in volatile spells, and the error variance."""
        squares = errors * errors * self.precision
        variance = self.error_variance(
            squares if self.usable == len(squares) else squares[self.precision > 0]
        )
        squares /= variance
        spell: Floats | float = 1.0
        if not self.lumpy:  # lumps make no volatile spell
            width = max(self.width, constants.SPELL_WINDOW)
            local = window_sums(np.minimum(squares, constants.SPELL_CAP), width)
            spell = local * (constants.SPELL_SHARE / width) + (1 - constants.SPELL_SHARE)
        return (self.tail_df + 1) / (self.tail_df * spell + squares), variance
