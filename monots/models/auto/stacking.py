"""A series' own forecasts beside its panel's direct ones, at its latest origins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.features.random_effects import RandomEffect, long_run_ratio, posterior_mean
from monots.features.responses import EffectSize
from monots.kernels.ewma import run_ewmas
from monots.kernels.mean_paths import mean_paths
from monots.kernels.regimes import EWMAS, link_mean, to_link
from monots.models.auto.direct import DirectModel
from monots.models.auto.inputs import Inputs
from monots.models.auto.posterior import Predictor, make_dynamics
from monots.models.auto.regimes import Regimes
from monots.models.auto.tracks import Scaled, Track, features, transform


def own_forecasts(
    inputs: Inputs, predictor: Predictor, regimes: Regimes, scaled: Scaled, knots: Ints
) -> Floats:
    """The means that the series' dynamics give with no events, by step (rows) and origin, on its scale."""
    link, n, last = predictor.link, inputs.start, int(inputs.rows[-1])
    origins = np.arange(
        max(last + 1 - constants.STACKING_ROWS, min(scaled.first + constants.TRACK_BURN_IN, last)), last + 1
    )
    dynamics, gains = make_dynamics(link, predictor.coefficients, inputs), regimes.gains[:n]
    trace, residuals = np.empty((EWMAS, n)), np.zeros((len(dynamics.sources), n))
    run_ewmas(to_link(link, regimes.cleaned), gains, trace)
    residuals[:, inputs.rows[0] :] = regimes.residuals
    out, changes = np.zeros((len(origins), knots[-1])), np.empty((len(residuals), knots[-1]))
    mean_paths(
        trace.T[origins], origins, gains, dynamics.weights, dynamics.deterministic, dynamics.seasonal,
        dynamics.lags, dynamics.sources, residuals, changes, out,
    )  # fmt: skip
    return np.nan_to_num(scaled.standard(link_mean(link, out.T[knots - 1])))


class Stacking:
    """For each of the regressions that ``own`` has a row for, and the periods ``ahead`` of the last value.

    ``estimates`` are of the direct forecast's stacking weight. ``centres`` and ``spreads`` are that
    forecast, on the common scale, and ``leverages`` say how new its features are.
    """

    def __init__(self, direct: DirectModel, track: Track, own: Floats, ahead: Ints) -> None:
        regressions, origin = direct.regressions[: len(own)], np.flatnonzero(~np.isnan(track.z))[-1]
        knots, size = np.array([[each.steps] for each in regressions]), own.shape[1]
        past = np.arange(origin + 1 - size, origin + 1)
        t = np.tile(np.append(past, np.full(len(ahead), origin)), (len(knots), 1))
        steps = np.hstack([knots * (past + knots <= origin), np.tile(ahead, (len(knots), 1))])
        base, x = features(track, direct.panel, t.ravel(), steps.ravel())
        base, x, later = base.reshape(t.shape), x.reshape(-1, *t.shape), past + steps[:, :size]
        ordinal = np.append(track.ordinal[past], np.full(len(ahead), np.iinfo(np.int64).max))
        predicted = np.array([each.predict(base[j], x[:, j], ordinal) for j, each in enumerate(regressions)])
        own = transform(own[: len(knots)], track.effect[later], track.padding)
        z = np.where((later > past) & ~np.isnan(track.z[past]), track.z[later], np.nan)
        # The mean of a logarithm lies lower by an amount of the series' own, which its next steps measure.
        known = ~np.isnan(z[0])
        own += (z[0] - own[0])[known].sum() / max(known.sum(), 1)
        predicted += (z[0] - predicted[0, :size])[known].sum() / (known.sum() + constants.OFFSET_PRIOR_ROWS)

        scales = (np.nan_to_num(track.volatility[t]) + direct.least_volatility) * track.noise[t + steps]
        self.centres, self.estimates, self.spreads = predicted[:, size:], [], []
        for j, each in enumerate(regressions):
            gaps, errors = ((np.array([predicted[j, :size], z[j]]) - own[j]) / scales[j, :size])[
                :, ~np.isnan(z[j])
            ]
            prior_rows = constants.SPREAD_PRIOR_ROWS * each.steps
            spread = (np.abs(errors - gaps).sum() + prior_rows * each.spread) / (len(gaps) + prior_rows)
            self.spreads.append(constants.SPREAD_MARGIN * spread * scales[j, size:])
            self.estimates.append(_slope(gaps, errors))
        self.leverages = [each.leverage(x[:, j, size:]) for j, each in enumerate(regressions)]


def with_weights(direct: DirectModel, tracks: Sequence[Track], owns: Sequence[Floats]) -> DirectModel:
    """With the prior of each step's stacking weight, from some of the series."""
    pairs = list(zip(tracks, owns, strict=True))[:: -(-len(tracks) // constants.STACKING_SERIES)]
    estimates = [Stacking(direct, track, own, np.zeros(0, int)).estimates for track, own in pairs]
    regressions = []
    for regression, column in zip(direct.regressions, zip(*estimates, strict=True), strict=True):
        if len(found := [each for each in column if each]) > 1:
            effect = RandomEffect.of(*np.array(found).T)
            # Series share their shocks, and both forecasts were fitted to these periods.
            error = float(np.hypot(effect.standard_error, constants.STACKING_ERROR))
            weight = posterior_mean(*constants.STACKING_PRIOR, EffectSize(effect.mean, error))
            regression = regression._replace(weight=weight)
        regressions.append(regression)
    return replace(direct, regressions=tuple(regressions))


def _slope(gaps: Floats, errors: Floats) -> EffectSize | None:
    """Of the own forecasts' errors on their gaps to the direct ones, with a robust standard error."""
    if len(gaps) < constants.ROWS_PER_TERM or not (squares := float(gaps @ gaps)) > 0:
        return None
    slope = float(gaps @ errors) / squares
    left = errors - slope * gaps
    scores = gaps * left
    variance = max(float(scores @ scores) / squares, float(left @ left) / len(left)) / squares
    return EffectSize(slope, (variance * long_run_ratio(scores)) ** 0.5)
