"""How far a series' paths are drawn toward its panel's direct forecast."""

import math

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.random_effects import posterior_mean
from monots.kernels.paths import blend_paths
from monots.kernels.regimes import MULTIPLIER, WEIGHT
from monots.models.auto.direct import DirectModel
from monots.models.auto.inputs import Inputs
from monots.models.auto.posterior import Predictor
from monots.models.auto.regimes import Regimes
from monots.models.auto.stacking import Stacking, own_forecasts
from monots.models.auto.tracks import Scaled, Track, transform
from monots.models.simulator import PATHS


class Borrowing:
    """For each period ahead: the direct forecast's centre and spread, in logs for factors, and its weight.

    The weight is the posterior mean of the stacking weight between the two forecasts, on the series' own
    past. It falls where the features are unlike any that the regression was fitted to. ``shifts`` records
    what was added to the paths' effects.
    """

    def __init__(self, direct: DirectModel, inputs: Inputs, predictor: Predictor, regimes: Regimes) -> None:
        scaled = Scaled.of(regimes, inputs)
        self._both, self._last = np.empty((2, PATHS)), np.empty(PATHS)
        track = Track.of(scaled.rows, scaled.padding, inputs.history.timeline.ordinal + scaled.first)
        ahead = np.arange(inputs.start, inputs.stop) - inputs.rows[-1]
        knots = direct.steps[: direct.steps.searchsorted(ahead[-1]) + 1]
        self.shifts, ahead = np.zeros(len(ahead)), ahead[ahead <= knots[-1]]
        stacking = Stacking(direct, track, own_forecasts(inputs, predictor, regimes, scaled, knots), ahead)
        means = (
            posterior_mean(regression.weight, constants.STACKING_SD, own)
            for regression, own in zip(direct.regressions, stacking.estimates, strict=False)
        )
        weights = np.array([min(max(mean, 0.0), constants.MOST_STACKING) for mean in means])[:, None]
        place = np.interp(ahead, knots, numbers := np.arange(len(knots)))
        shares = np.maximum(1 - np.abs(place - numbers[:, None]), 0)  # of linear interpolation
        self.reach, self.centres = len(ahead), (shares * stacking.centres).sum(axis=0)
        self.spreads = (shares * stacking.spreads).sum(axis=0)
        self.padding = scaled.padding * scaled.unit  # from here on, in the series' own units
        if self.padding:
            self.centres += math.log(scaled.unit)
        else:
            self.centres, self.spreads = (
                scaled.centre + scaled.unit * self.centres,
                scaled.unit * self.spreads,
            )
        self.weights = (shares * weights / np.maximum(stacking.leverages, 1)).sum(axis=0)
        if lags := inputs.context.lags:  # errors about a season of few cycles mirror each other
            self.weights /= 1 + constants.SEASON_CYCLES * lags[-1] / (inputs.start - scaled.first)
        self.weights *= inputs.information[inputs.start :][: self.reach]
        chances = regimes.hypotheses[:, WEIGHT]
        # As the other terms do, it fades back in after a level shift.
        self.weights *= regimes.hypotheses[:, MULTIPLIER] @ chances / chances.sum()

    def blend(self, step: int, means: Floats, draws: Floats, effects: Floats, variances: Floats) -> None:
        """Move each path's effect and its noise's variance, ``step`` periods ahead.

        Given each path's adjusted mean and a draw from it, that takes the centre and the spread of the draws
        part of the way to the direct forecast's.
        """
        both = self._both
        both[0], both[1] = draws, means
        self.shifts[step] = blend_paths(
            transform(both, None, self.padding),
            self.centres[step],
            self.spreads[step],
            self.weights[step],
            self.padding,
            (constants.CONFLICT, constants.FLATTEST_SCALE, constants.MOST_STRETCH),
            self._last,
            effects,
            variances,
        )

    def beyond(self, step: int) -> Floats | float:
        """Past the last direct forecast, its effect fades."""
        if not self.reach:
            return 0.0
        self.shifts[step] = self.shifts[self.reach - 1] * (share := self.reach / (step + 1))
        return self._last * share
