"""A series against its moving average, which is what seasons and special dates are measured on."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.domain import Domain
from monots.features.windows import cycle_level, moving_average, window_sums

SQUARED_QUARTILE = 1.32  # the upper quartile of a squared standard normal


def capped_mean(squares: Floats) -> float:
    """The mean with the largest few capped: a mistyped value is left out, and recurring ones are not."""
    rank = max(len(squares) - 1 - max(2, int(constants.TRIMMED * len(squares))), len(squares) // 2)
    return float(np.minimum(squares, float(np.partition(squares, rank)[rank])).sum()) / len(squares)


def robust_variance(squares: Floats) -> float:
    """From the upper quartile of squared errors; never 0."""
    rank = 3 * len(squares) // 4
    return (
        float(np.partition(squares, rank)[rank]) / SQUARED_QUARTILE
        + 1e-3 * float(squares.sum()) / len(squares)
        + 1e-200
    )


def lump_size(y: Floats, offset: Floats, period: float, domain: Domain) -> float:
    """The variance over the mean that comes of sales in lumps, beyond Poisson's; near 0 for a smooth series.

    A lumpy series is then treated as low counts of lumps, whose large values belong to the mean.
    """
    seen, lag = ~np.isnan(y), round(period)
    if not domain.proportional or np.count_nonzero(seen) < constants.NEAR_WINDOW:
        return 0.0
    mean = float((known := y[seen]).sum()) / len(known)
    if known @ known / len(known) - mean * domain.counts <= (1 + constants.SMOOTH_VARIATION) * mean * mean:
        return 0.0
    y, width = np.where(seen, y, 0.0), constants.LUMP_WINDOW
    factor = np.exp(offset)
    level = factor * moving_average(y, width, factor * seen) + domain.small
    variations = []
    for step in {1, lag or 1}:  # noise is what neither the last period nor the last cycle predicts
        pairs = seen[step:] & seen[:-step]
        if np.count_nonzero(pairs) > constants.NEAR_WINDOW / 2:
            now, before = y[step:] / level[step:], y[:-step] / level[:-step]
            poisson = domain.counts * (now / level[step:] + before / level[:-step])
            variations.append((capped_mean(((now - before) ** 2)[pairs]) - poisson[pairs].mean()) / 2)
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
        y, seen = np.where(unknown, 0.0, y), 1.0 - unknown
        self.count = float(seen.sum())
        if not domain.proportional:
            self.level = cycle_level((y - offset - hidden) * seen, seen, width, False)
            self.base = offset + self.level
            self.values = self.stabilised = (y - self.base) * seen
            self.weights = self.precision = seen
            self.tail_df = constants.EFFECT_TAIL_DF
            return
        factor, small, discrete = np.exp(offset), domain.small + lump, domain.counts + lump
        level = cycle_level(y, seen * factor * np.exp(hidden), width, True)
        usable = seen * (level * factor > 1e-9 * domain.typical)
        self.base = base = np.maximum(level * factor, 1e-9 * domain.typical)
        self.level = base / factor
        self.padded = (1 + constants.LEVEL_PADDING) * base + small
        self._share = base / self.padded
        self.values = (y / base - 1) * usable
        self.stabilised = self.stabilise(self.values)
        self.weights = usable * base / (base + constants.PRECISE_COUNT * small)
        self.precision = usable * self.padded / (self.padded + constants.PRECISE_COUNT * discrete)
        self.tail_df = constants.EFFECT_TAIL_DF + constants.BURST_DF * discrete / base

    def steadiness(self) -> float:
        """Near 0 where a few cycles lie on a steep trend, whose bends would pass for a season."""
        ends = np.log(self.level[[0, -1]]) if self.proportional else self.level[[0, -1]]
        cycles = max(self.count / self.width, 1)
        spread = self.stabilised @ self.stabilised / self.count + 1e-200
        return float(spread / (spread + ((ends[1] - ends[0]) / cycles**2) ** 2))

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
        variance = self.error_variance(squares[self.precision > 0])
        squares /= variance
        width = max(self.width, constants.SPELL_WINDOW)
        local = window_sums(np.minimum(squares, constants.SPELL_CAP), width) / width
        spell = 1.0 if self.lumpy else 1 + constants.SPELL_SHARE * (local - 1)  # lumps make no volatile spell
        return (self.tail_df + 1) / (self.tail_df * spell + squares), variance
