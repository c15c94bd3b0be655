"""How far the paths of a sub-daily series are drawn toward the forecast from similar days."""

from typing import TYPE_CHECKING

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.structural_zeros import is_shut
from monots.kernels.root_blend import blend_roots
from monots.models.auto.inputs import Inputs

if TYPE_CHECKING:
    from monots.features.analogs import AnalogForecast


class SimilarDays:
    """For the first ``reach`` periods ahead: that forecast's centre and spread, with every effect in them.

    ``shifts`` records the log factor by which each period's mean was moved.
    """

    def __init__(self, forecast: "AnalogForecast", inputs: Inputs, rest: Floats) -> None:
        prior, steps, unit = constants.SIMILAR_DAYS, len(rest), np.sqrt(inputs.domain.typical)
        self.reach, self.shifts = len(forecast.means), np.zeros(steps)
        scale = unit * np.exp(rest[: self.reach] / 2)
        self.centres, self.spreads = forecast.means * scale, forecast.deviations * scale
        self.shut, self.padding = is_shut(inputs.effect[inputs.start :]), prior.least_spread * unit
        self.odds = prior.odds * forecast.signal**prior.signal  # days that differ by noise alone say little

    @classmethod
    def of(cls, inputs: Inputs) -> "SimilarDays | None":
        if not inputs.days:
            return None
        from monots.features.analogs import analog_forecast  # scipy.ndimage would slow every start

        rest, n = inputs.beside_days(inputs.calendar), inputs.start
        y = np.where(is_shut(rest[:n]), np.nan, inputs.y * np.exp(-rest[:n]) / inputs.domain.typical)
        forecast = analog_forecast(y, inputs.days, inputs.stop - n)
        return cls(forecast, inputs, rest[n:]) if forecast else None

    def reaches(self, step: int) -> bool:
        return step < self.reach and not self.shut[step]

    def blend(self, step: int, means: Floats, draws: Floats, variances: Floats) -> Floats:
        """What each path adds to its effect, given its mean and a draw. The noise's ``variances`` follow."""
        stretch = blend_roots(
            means, draws, self.centres[step], self.spreads[step], self.odds,
            constants.SIMILAR_DAYS.disagreement, self.padding, factors := np.empty(len(means)),
        )  # fmt: skip
        variances *= stretch**2
        self.shifts[step] = np.log(factors @ means / means.sum())
        return np.log(factors)
