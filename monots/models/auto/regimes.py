"""Outliers, level shifts and growth: what the filter makes of a history."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.features.windows import window_sums
from monots.kernels import regimes as k
from monots.kernels.ewma import ewma_gains
from monots.models.auto.inputs import Inputs
from monots.models.noise.families import MEDIAN_SQUARE, upper_median
from monots.models.noise.hurdle import fit_zero_rate


@dataclass(frozen=True)
class FilterStart:
    """Rough estimates that the filter needs before it starts: the rate of zeros, and its errors' variance."""

    zeros: k.ZeroRate
    variance: float

    @classmethod
    def of(cls, inputs: Inputs) -> "FilterStart":
        domain, rows, width = inputs.domain, inputs.rows, constants.VARIANCE_WINDOW
        y, factor, values = inputs.y[rows], inputs.factor[rows], inputs.adjusted[rows]
        zeros = (inputs.zeros - constants.ZERO_ALLOWANCE) * len(y)
        mean = np.maximum(window_sums(y, width), 0) / window_sums(factor, width) * factor if zeros > 0 else y
        if domain.proportional:
            values = np.log(values[y > 0] + 0.5 * domain.small)
        squares = np.diff(values[: 3 * width]) ** 2 / 2
        variance = (
            max(upper_median(squares) / MEDIAN_SQUARE, constants.LEAST_VARIANCE_SHARE * squares.mean())
            if len(squares)
            else 0.0
        )
        unknown = 0.05 if domain.counts else 1e-4 * (1.0 if domain.proportional else domain.small**2)
        return cls(fit_zero_rate(mean, zeros, domain), float(variance or unknown))


def restarted_gains(information: Floats, starts: Ints) -> Floats:
    """The gains of EWMAs that forget everything at each of ``starts``."""
    gains = np.empty((len(information), len(constants.EWMA_WEIGHTS)))
    for start, stop in pairwise([0, *starts, len(information)]):
        ewma_gains(information[start:stop], np.array(constants.EWMA_WEIGHTS), gains[start:stop])
    return gains


class Regimes:
    """The hypotheses after the last observed period, and the likeliest one's account of ``inputs.rows``."""

    def __init__(self, inputs: Inputs, dynamics: k.Dynamics, start: FilterStart) -> None:
        domain, first = inputs.domain, inputs.rows[0]
        span, n = slice(first, inputs.start), inputs.start - first
        data = k.Observations(
            inputs.adjusted[span], inputs.factor[span], inputs.information[span], inputs.gains[span],
            domain.proportional, domain.small, domain.typical, start.zeros,
        )  # fmt: skip
        pool, lineage = np.zeros((constants.HYPOTHESES, k.COLUMNS)), np.zeros((k.TRACED, n))
        self.inputs, self.residuals = inputs, np.zeros((len(dynamics.sources), n))
        dynamics = dynamics._replace(deterministic=dynamics.deterministic[span])
        trace = np.empty((n, len(pool), k.TRACED))
        k.filter_regimes(
            data, dynamics, inputs.regime_prior, start.variance, pool, self.residuals, trace, lineage
        )
        self.hypotheses = pool[pool[:, k.WEIGHT] > 0]
        self.lineage = lineage.take(inputs.rows[1:] - first, axis=1)

    @cached_property
    def cleaned(self) -> Floats:
        """The adjusted series with its outliers replaced."""
        cleaned = self.inputs.adjusted.copy()
        cleaned[self.inputs.rows[1:]] = self.lineage[k.CLEANED]
        return cleaned

    @cached_property
    def restarts(self) -> Bools:
        event = self.lineage[k.ITS_EVENT]
        begins = self.lineage[k.ITS_AGE] == 0
        shifts = begins & (event == k.SHIFT) & (self.lineage[k.SQUARE] > constants.RESTART_Z**2)
        return shifts | (begins & (event == k.RETURN) & (shifts.cumsum() > 0))

    @cached_property
    def gains(self) -> Floats:
        """The EWMAs' gains, which start afresh at each level shift."""
        inputs = self.inputs
        starts = inputs.rows[1:][self.restarts]
        return restarted_gains(inputs.information, starts) if len(starts) else inputs.gains

    @cached_property
    def outliers(self) -> Bools:
        return self.lineage[k.P_OUTLIER] > 0.5

    @cached_property
    def shifts(self) -> Bools:
        return ((self.lineage[k.ITS_EVENT] == k.SHIFT) | (self.lineage[k.ITS_EVENT] == k.JUMP)) & (
            self.lineage[k.ITS_AGE] == 0
        )

    @cached_property
    def growing(self) -> Bools:
        return self.lineage[k.ITS_EVENT] == k.GROWTH
