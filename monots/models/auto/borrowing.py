"""How far a series' paths are drawn toward its panel's direct forecast."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.random_effects import posterior_mean
from monots.kernels.regimes import MULTIPLIER, WEIGHT
from monots.models.auto.direct import DirectModel
from monots.models.auto.inputs import Inputs
from monots.models.auto.posterior import Predictor
from monots.models.auto.regimes import Regimes
from monots.models.auto.stacking import Stacking, own_forecasts
from monots.models.auto.tracks import Scaled, Track, transform


class Borrowing:
    """For each period ahead: the direct forecast's centre and spread on the common scale, and its weight.

    The weight is the posterior mean of the stacking weight between the two forecasts, on the series' own
    past. It falls where the features are unlike any that the regression was fitted to. ``shifts`` records
    what was added to the paths' effects.
    """

    def __init__(self, direct: DirectModel, inputs: Inputs, predictor: Predictor, regimes: Regimes) -> None:
        self.inputs, self.scaled = inputs, (scaled := Scaled.of(regimes, inputs))
        track = Track.of(scaled.rows, scaled.padding, inputs.history.timeline.ordinal + scaled.first)
        ahead = np.arange(inputs.start, inputs.stop) - inputs.rows[-1]
        knots = np.array([each.steps for each in direct.regressions])
        knots = knots[: knots.searchsorted(ahead[-1]) + 1]
        self.shifts, ahead = np.zeros(len(ahead)), ahead[ahead <= knots[-1]]
        stacking = Stacking(direct, track, own_forecasts(inputs, predictor, regimes, scaled, knots), ahead)
        weights = np.array(
            [
                [posterior_mean(regression.weight, constants.STACKING_SD, own)]
                for regression, own in zip(direct.regressions, stacking.estimates, strict=False)
            ]
        ).clip(0, constants.MOST_STACKING)
        shares = np.array([np.interp(ahead, knots, row) for row in np.eye(len(knots))])
        self.reach, self.centres = len(ahead), (shares * stacking.centres).sum(axis=0)
        self.spreads = (shares * stacking.spreads).sum(axis=0)
        self.weights = (shares * weights / np.maximum(stacking.leverages, 1)).sum(axis=0)
        if lags := inputs.context.lags:  # errors about a season of few cycles mirror each other
            self.weights /= 1 + constants.SEASON_CYCLES * lags[-1] / (inputs.start - scaled.first)
        # As the other terms do, it fades back in after a level shift.
        self.weights *= np.average(regimes.hypotheses[:, MULTIPLIER], weights=regimes.hypotheses[:, WEIGHT])

    def reaches(self, t: int) -> bool:
        """Whether period ``t`` has a direct forecast."""
        return t - self.inputs.start < self.reach

    def blend(self, t: int, means: Floats, draws: Floats) -> tuple[Floats, float]:
        """What to add to each path's effect, and the factor of its noise's standard deviation.

        Given each path's adjusted mean and a draw from it, that takes the centre and the spread of the draws
        part of the way to the direct forecast's.
        """
        scaled, step = self.scaled, t - self.inputs.start
        z = transform(scaled.standard(draws), 0.0, scaled.padding)
        centre = z.sum() / len(z)
        spread, gap = np.abs(z - centre).sum() / len(z) + 1e-100, self.centres[step] - centre
        weight = (
            self.weights[step] * self.inputs.information[t] / (1 + (gap / (constants.CONFLICT * spread)) ** 2)
        )
        # The padding flattens the scale near zero, where the spread is that of counting and not of the level.
        slope = max(1 - scaled.padding * np.exp(-centre), constants.FLATTEST_SCALE) if scaled.padding else 1.0
        stretch = 1 + weight * slope**2 * (min(self.spreads[step] / spread, constants.MOST_STRETCH) - 1)
        apart, shift = transform(scaled.standard(means), 0.0, scaled.padding), weight * gap / slope
        apart -= apart.sum() / len(apart)
        unit = 1.0 if scaled.padding else scaled.unit
        self.shifts[step] = shift * unit
        self._last = (shift + (stretch - 1) * apart) * unit
        return self._last, stretch

    def beyond(self, t: int) -> Floats | float:
        """Past the last direct forecast, its effect fades."""
        if not self.reach:
            return 0.0
        step = t - self.inputs.start
        self.shifts[step] = self.shifts[self.reach - 1] * (share := self.reach / (step + 1))
        return self._last * share
