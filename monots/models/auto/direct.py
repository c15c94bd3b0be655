"""A panel's direct forecast: for each step, a regression over all series, and its isotonic bend."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.estimators.bounded_qp import bounded_mode
from monots.models.auto.isotonic import IsotonicCorrection, ResidualGrid
from monots.models.auto.tracks import (
    LATEST_GROWTHS,
    PANEL_GROWTHS,
    SEASON_COLUMNS,
    PanelMeans,
    Track,
    features,
)


class StepRegression(NamedTuple):
    """The regression for one number of ``steps``, fitted to origins in so many ``periods``.

    ``whitener`` gives a leverage of 1 at the edge of the fitted features. ``spread`` is the mean absolute
    error, in units of a series' volatility. ``weight`` is the prior mean of a series' stacking weight.
    """

    steps: int
    periods: int
    slopes: Floats
    correction: IsotonicCorrection | None
    whitener: Floats
    spread: float = 1.0
    weight: float = constants.STACKING_PRIOR[0]

    def predict(self, base: Floats, x: Floats) -> Floats:
        eta = base + self.slopes @ x
        return eta + self.correction.at(eta, base) if self.correction else eta

    def leverage(self, x: Floats) -> Floats:
        return ((self.whitener @ x) ** 2).sum(axis=0)


@dataclass(frozen=True, eq=False)
class DirectModel:
    """Regressions at some steps; those between are interpolated."""

    panel: PanelMeans
    regressions: tuple[StepRegression, ...]
    least_volatility: float

    @classmethod
    def of(cls, tracks: Sequence[Track], seasons: tuple[float, ...], isotonic: bool) -> "DirectModel | None":
        track, lengths = Track.joined(tracks), [len(each.z) for each in tracks]
        left = np.repeat(lengths, lengths) - 1 - track.age
        panel = PanelMeans.of(track, seasons)
        usable = ~np.isnan(track.z + track.volatility) & (track.age >= constants.TRACK_BURN_IN)
        if (
            not usable.any()
            or not (least := constants.LEAST_VOLATILITY * track.volatility[usable].mean()) > 0
        ):
            return None
        regressions = []
        for steps in constants.DIRECT_STEPS:
            t = np.flatnonzero(usable & (left >= steps))
            t = t[~np.isnan(track.z[t + steps])]
            periods = len(np.unique(track.ordinal[t]))
            if len(t) < constants.FEWEST_DIRECT_ROWS or periods < constants.PERIODS_PER_STEP * steps:
                break
            if len(t) > constants.DIRECT_ROWS:
                t = t[np.random.default_rng(steps).random(len(t)) * len(t) < constants.DIRECT_ROWS]
            regressions.append(_regress(track, panel, t, steps, periods, least, isotonic))
        return cls(panel, tuple(regressions), least) if regressions else None


def _regress(
    track: Track, panel: PanelMeans, t: Ints, steps: int, periods: int, least: float, isotonic: bool
) -> StepRegression:
    base, x = features(track, panel, t, steps)
    target, scale = track.z[t + steps] - base, track.volatility[t] + least
    ordinal = track.ordinal[t]
    recency = np.exp2((ordinal - ordinal.max()) / max(periods, constants.SHORTEST_HALF_LIFE))
    slopes: Floats = np.zeros(len(x))
    lowest = np.full(len(x), -np.inf)
    lowest[LATEST_GROWTHS] = 0
    # Series share their shocks, so it is periods and not rows that measure the evidence.
    prior_periods = np.full(len(x), constants.OWN_RIDGE * np.sqrt(steps))
    prior_periods[PANEL_GROWTHS] = constants.PANEL_RIDGE * np.sqrt(steps)
    cycles = np.repeat(panel.seasons, SEASON_COLUMNS)
    prior_periods[len(x) - len(cycles) :] += constants.SEASONAL_RIDGE * cycles
    errors = target
    for _ in range(constants.IRLS_STEPS):
        squares = (errors / scale) ** 2
        variance = np.sqrt(squares).mean() ** 2 * np.pi / 2 + 1e-200
        weights = recency / (scale**2 * (variance + squares / constants.DIRECT_DF))
        gram = (x * weights) @ x.T
        ridge = (gram.diagonal() + 1e-9 * gram.trace() + 1e-200) * prior_periods / periods
        slopes = bounded_mode(gram + np.diag(ridge), x @ (weights * target), slopes, lowest)
        errors = target - slopes @ x
    correction = None
    if isotonic:
        discount = min(1.0, constants.BEND_ROWS * periods / len(t)) / np.sqrt(steps)
        grid = ResidualGrid(base + slopes @ x, base, 1.0, errors, discount * weights, constants.BEND_BINS)
        prior = constants.BEND_PRIOR._replace(sd=constants.BEND_PRIOR.sd * np.sqrt(discount))
        correction = grid.correction(prior) if grid.usable else None
    moments = x @ x.T
    moments += np.diag(0.01 * moments.diagonal() + 1e-9 * moments.trace() + 1e-200)
    regression = StepRegression(
        steps, periods, slopes, correction, np.linalg.inv(np.linalg.cholesky(moments))
    )
    edge = np.quantile(regression.leverage(x), constants.LEVERAGE_LEVEL) + 1e-200
    return regression._replace(
        whitener=regression.whitener / np.sqrt(edge), spread=float(np.abs(errors / scale).mean())
    )
