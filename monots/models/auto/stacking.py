"""A series' own forecasts beside its panel's direct ones, at its latest origins."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.features.random_effects import RandomEffect, long_run_ratio, posterior_mean, row_products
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
    first = max(last + 1 - constants.STACKING_ROWS, min(scaled.first + constants.TRACK_BURN_IN, last))
    dynamics, gains = make_dynamics(link, predictor.coefficients, inputs), regimes.gains
    run_ewmas(to_link(link, regimes.cleaned), gains, trace := np.empty((EWMAS, n)))
    residuals = np.zeros((len(dynamics.sources), max(inputs.context.lags, default=0) + last + 1))
    residuals[:, int(inputs.rows[0]) - last - 1 :] = regimes.residuals[:, : last + 1 - inputs.rows[0]]
    out, later = np.zeros((knots[-1], last + 1 - first)), slice(first + 1, last + 1)
    mean_paths(
        trace[:, first : last + 1].copy(), gains[later].T.copy(), dynamics.weights,
        dynamics.deterministic[later], dynamics.seasonal, dynamics.lags, dynamics.sources, residuals,
        np.empty((len(out), len(residuals), out.shape[1])), out,
    )  # fmt: skip
    own = scaled.standard(link_mean(link, out[knots - 1]))
    return own if np.isfinite(own).all() else np.nan_to_num(own)


class Stacking:
    """For each of the regressions that ``own`` has a row for, and the periods ``ahead`` of the last value.

    ``estimates`` are of the direct forecast's stacking weight. ``centres`` and ``spreads`` are that
    forecast, on the common scale, and ``leverages`` say how new its features are.
    """

    def __init__(self, direct: DirectModel, track: Track, own: Floats, ahead: Ints) -> None:
        knots, size = direct.steps[: len(own), None], own.shape[1]
        origin = int((~np.isnan(track.z)).nonzero()[0][-1])
        t = np.minimum(np.arange(origin + 1 - size, origin + 1 + len(ahead)), origin)
        steps, ordinal = knots * (t + knots <= origin), track.ordinal[t]
        steps[:, size:], ordinal[size:] = ahead, np.iinfo(np.int64).max
        base, x = features(track, direct.panel, t, steps)
        predicted, u = direct.predict(base, x, ordinal), t + steps
        own, z = transform(own[: len(knots)], track.effect[u[:, :size]], track.padding), track.z[u[:, :size]]
        known = (steps[:, :size] > 0) & ~np.isnan(z + track.z[t[:size]])
        counts = known.sum(axis=1)
        # The mean of a logarithm lies lower by an amount of the series' own, which its next steps measure.
        own += (z[0] - own[0])[known[0]].sum() / max(counts[0], 1)
        predicted += (z[0] - predicted[0, :size])[known[0]].sum() / (counts[0] + constants.OFFSET_PRIOR_ROWS)

        scales = (np.fmax(track.volatility[t], 0.0) + direct.least_volatility) * track.noise[u]
        gaps, errors, packed = np.zeros(z.shape), np.zeros(z.shape), np.arange(size) < counts[:, None]
        gaps[packed] = ((predicted[:, :size] - own) / scales[:, :size])[known]
        errors[packed] = ((z - own) / scales[:, :size])[known]
        prior_rows = constants.SPREAD_PRIOR_ROWS * knots[:, 0]
        prior = prior_rows * [each.spread for each in direct.regressions[: len(knots)]]
        spreads = (np.abs(errors - gaps).sum(axis=1) + prior) / (counts + prior_rows)
        self.centres, self.estimates = predicted[:, size:], _slopes(gaps, errors, counts)
        self.spreads = constants.SPREAD_MARGIN * spreads[:, None] * scales[:, size:]
        self.leverages = direct.leverages(x[:, :, size:])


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


def _slopes(gaps: Floats, errors: Floats, counts: Ints) -> list[EffectSize | None]:
    """Of the own forecasts' errors on their gaps to the direct ones, with a robust standard error.

    Each row has so many values, and then zeros.
    """
    squares = row_products(gaps, gaps)
    usable = (counts >= constants.ROWS_PER_TERM) & (squares > 0)
    squares[~usable] = 1
    slopes = row_products(gaps, errors) / squares
    left = errors - slopes[:, None] * gaps
    scores = gaps * left
    variances = np.maximum(
        row_products(scores, scores) / squares, row_products(left, left) / np.maximum(counts, 1)
    )
    deviations = np.sqrt(variances / squares * long_run_ratio(scores))
    rows = zip(usable.tolist(), slopes.tolist(), deviations.tolist(), strict=True)
    return [EffectSize(slope, deviation) if use else None for use, slope, deviation in rows]
