"""How far a series' paths are drawn toward its panel's direct forecast."""

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.features.random_effects import long_run_ratio, posterior_mean
from monots.features.responses import EffectSize
from monots.kernels.ewma import run_ewmas
from monots.kernels.mean_paths import mean_paths
from monots.kernels.regimes import EWMAS, link_mean, to_link
from monots.models.auto.direct import DirectModel
from monots.models.auto.inputs import Inputs
from monots.models.auto.posterior import Predictor, make_dynamics
from monots.models.auto.regimes import Regimes
from monots.models.auto.tracks import Scaled, Track, features, transform


class Borrowing:
    """For each period ahead: the direct forecast's centre and spread on the common scale, and its weight.

    The weight is the posterior mean of the stacking weight between the two forecasts, on the series' own
    past. It falls where the features are unlike any that the regression was fitted to. ``shifts`` records
    what was added to the paths' effects.
    """

    def __init__(self, direct: DirectModel, inputs: Inputs, predictor: Predictor, regimes: Regimes) -> None:
        self.inputs, self.scaled = inputs, (scaled := Scaled.of(regimes, inputs))
        track = Track.of(scaled.rows, scaled.padding, inputs.history.timeline.ordinal + scaled.first)
        seen = inputs.rows[inputs.rows >= scaled.first] - scaled.first
        origin, past = seen[-1], seen[constants.TRACK_BURN_IN :][-constants.STACKING_ROWS :]
        ahead = np.arange(inputs.start, inputs.stop) - scaled.first - origin
        knots = np.array([each.steps for each in direct.regressions])
        knots = knots[: knots.searchsorted(ahead[-1]) + 1]
        self.reach, self.shifts = int(np.count_nonzero(ahead <= knots[-1])), np.zeros(len(ahead))

        # A row for each knot, of the past origins and then of the periods ahead.
        t = np.tile(np.append(past, np.full(self.reach, origin)), (len(knots), 1))
        steps = np.tile(np.append(0 * past, ahead[: self.reach]), (len(knots), 1))
        steps[:, : len(past)] = knots[:, None] * (past + knots[:, None] <= origin)
        base, x = features(track, direct.panel, t.ravel(), steps.ravel())
        base, x = base.reshape(t.shape), x.reshape(-1, *t.shape)
        later, scale = (t + steps)[:, : len(past)], np.nan_to_num(track.volatility) + direct.least_volatility
        z = np.where(later > past, track.z[later], np.nan)
        own = _own_forecasts(inputs, predictor, regimes, past + scaled.first, knots[-1])[:, knots - 1].T
        own = transform(self._standard(own), track.effect[later], scaled.padding)
        if (known := ~np.isnan(z[0])).any():  # those are means, and the mean of a logarithm lies lower
            own += np.average((z[0] - own[0])[known], weights=scale[past][known] ** -2)

        self.centres, self.spreads, self.weights = np.zeros((3, self.reach))
        for j, regression in enumerate(direct.regressions[: len(knots)]):
            fitted, centres = np.split(regression.predict(base[j], x[:, j]), [len(past)])
            gaps, errors = (np.array([fitted - own[j], z[j] - own[j]]) / scale[past])[:, ~np.isnan(z[j])]
            prior_rows = constants.SPREAD_PRIOR_ROWS * regression.steps
            spread = (np.abs(errors - gaps).sum() + prior_rows * regression.spread) / (len(gaps) + prior_rows)
            novelty = np.maximum(regression.leverage(x[:, j, len(past) :]), 1)
            share = np.interp(ahead[: self.reach], knots, np.arange(len(knots)) == j)
            self.centres += share * centres
            self.spreads += share * constants.SPREAD_MARGIN * spread * scale[origin]
            self.weights += share * _stacking_weight(gaps, errors) / novelty

    def reaches(self, t: int) -> bool:
        """Whether period ``t`` has a direct forecast."""
        return t - self.inputs.start < self.reach

    def blend(self, t: int, means: Floats, draws: Floats) -> tuple[Floats, float]:
        """What to add to each path's effect, and the factor of its noise's standard deviation.

        Given each path's adjusted mean and a draw from it, that takes the centre and the spread of the draws
        part of the way to the direct forecast's.
        """
        scaled, step = self.scaled, t - self.inputs.start
        z = transform(self._standard(draws), 0.0, scaled.padding)
        centre, weight = z.sum() / len(z), self.weights[step] * self.inputs.information[t]
        ratio = self.spreads[step] * len(z) / (np.abs(z - centre).sum() + 1e-100)
        stretch = 1 + weight * (min(ratio, constants.MOST_STRETCH) - 1)
        apart, shift = (
            transform(self._standard(means), 0.0, scaled.padding),
            weight * (self.centres[step] - centre),
        )
        apart -= apart.sum() / len(apart)
        if scaled.padding:  # it flattens the scale near zero
            shift /= max(1 - scaled.padding * np.exp(-centre), constants.FLATTEST_SCALE)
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

    def _standard(self, values: Floats) -> Floats:
        return (values - self.scaled.centre) / self.scaled.unit


def _own_forecasts(
    inputs: Inputs, predictor: Predictor, regimes: Regimes, origins: Ints, steps: int
) -> Floats:
    """The adjusted means that the series' own dynamics give at each origin (rows), with no events."""
    link, n = predictor.link, inputs.start
    dynamics, gains = make_dynamics(link, predictor.coefficients, inputs), regimes.gains[:n]
    trace, residuals = np.empty((EWMAS, n)), np.zeros((len(dynamics.sources), n))
    run_ewmas(to_link(link, regimes.cleaned), gains, trace)
    residuals[:, inputs.rows[0] :] = regimes.residuals
    out, changes = np.zeros((len(origins), steps)), np.empty((len(residuals), steps))
    mean_paths(
        trace.T[origins], origins, gains, dynamics.weights, dynamics.deterministic, dynamics.seasonal,
        dynamics.lags, dynamics.sources, residuals, changes, out,
    )  # fmt: skip
    return link_mean(link, out)


def _stacking_weight(gaps: Floats, errors: Floats) -> float:
    """The slope of the own forecasts' errors on their gaps to the direct ones, under a normal prior."""
    own = None
    if len(gaps) >= constants.ROWS_PER_TERM and (squares := float(gaps @ gaps)) > 0:
        slope = float(gaps @ errors) / squares
        left = errors - slope * gaps
        scores = gaps * left
        variance = max(float(scores @ scores) / squares, float(left @ left) / len(left)) / squares
        own = EffectSize(slope, (variance * long_run_ratio(scores)) ** 0.5)
    return min(max(posterior_mean(*constants.STACKING_PRIOR, own), 0.0), constants.MOST_STACKING)
