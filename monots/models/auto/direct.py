"""A panel's direct forecast: for each step, a regression over all series, and its isotonic bend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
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
    """The regression for one number of ``steps``.

    ``slopes`` has a row fitted without each block of periods, which end at ``edges``, and a last one fitted
    to all. ``whitener`` gives a leverage of 1 at the edge of the fitted features. ``spread`` is the mean
    absolute error, over a series' volatility. ``weight`` is the prior mean of a series' stacking weight.
    """

    steps: int
    slopes: Floats
    edges: Ints
    correction: IsotonicCorrection | None = None
    whitener: Floats = np.empty((0, 0))
    spread: float = 1.0
    weight: float = constants.STACKING_PRIOR[0]


def _cross_validated(slopes: Floats, edges: Ints, x: Floats, ordinal: Ints) -> Floats:
    """Each regression's (rows) features at those ordinals, times the slopes fitted without them."""
    (regressions, folds, _), size = slopes.shape, len(ordinal)
    rows = np.array([each.searchsorted(ordinal) for each in edges]) + folds * np.arange(regressions)[:, None]
    return (slopes @ x.transpose(1, 0, 2)).take(rows * size + np.arange(size))


def _leverages(whiteners: Floats, x: Floats) -> Floats:
    whitened = whiteners @ x.transpose(1, 0, 2)
    return np.einsum("ijk,ijk->ik", whitened, whitened)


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

    def predict(self, base: Floats, x: Floats, ordinal: Ints) -> Floats:
        """A row for each of the first regressions; by cross-validation for origins that were fitted."""
        slopes, edges, _ = self._stacked
        eta = base + _cross_validated(slopes[: len(base)], edges[: len(base)], x, ordinal)
        for each, row, guess in zip(self.regressions, eta, base, strict=False):
            if each.correction:
                row += each.correction.at(row, guess)
        return eta

    def leverages(self, x: Floats) -> Floats:
        return _leverages(self._stacked[2][: x.shape[1]], x)

    @cached_property
    def steps(self) -> Ints:
        return np.array([each.steps for each in self.regressions])

    @cached_property
    def _stacked(self) -> tuple[Floats, Ints, Floats]:
        slopes, edges, whiteners = zip(
            *((x.slopes, x.edges, x.whitener) for x in self.regressions), strict=True
        )
        return np.array(slopes), np.array(edges), np.array(whiteners)


def _regress(
    track: Track, panel: PanelMeans, t: Ints, steps: int, periods: int, least: float, isotonic: bool
) -> StepRegression:
    t = t[track.ordinal[t].argsort(kind="stable")]
    (base,), stacked = features(track, panel, t, np.full((1, len(t)), steps))
    x = stacked[:, 0]
    z, scale, ordinal = (
        track.z[t + steps],
        (track.volatility[t] + least) * track.noise[t + steps],
        track.ordinal[t],
    )
    recency = np.exp2((ordinal - ordinal[-1]) / max(periods, constants.SHORTEST_HALF_LIFE))
    lowest, shares = np.full(len(x), -np.inf), _prior_periods(len(x), steps, panel.seasons) / periods
    lowest[LATEST_GROWTHS] = 0

    def weigh(errors: Floats) -> Floats:
        squares = (errors / scale) ** 2
        variance = np.sqrt(squares).mean() ** 2 * np.pi / 2 + 1e-200
        return recency / (scale**2 * (variance + squares / constants.DIRECT_DF))

    def solve(sums: Floats) -> Floats:
        gram = sums[:, :-1]
        ridge = (gram.diagonal() + 1e-9 * gram.trace() + 1e-200) * shares
        return bounded_mode(gram + np.diag(ridge), sums[:, -1].copy(), np.zeros(len(x)), lowest)

    columns = np.vstack([x, z - base]).T
    weights = weigh(z - base - solve((x * weigh(z - base)) @ columns) @ x)
    edges = ordinal[np.arange(1, constants.FOLDS + 1) * len(t) // constants.FOLDS - 1]
    weighted, ends = x * weights, [0, *ordinal.searchsorted(edges, "right")]
    blocks = np.array([weighted[:, start:stop] @ columns[start:stop] for start, stop in pairwise(ends)])
    total = blocks.sum(axis=0)
    slopes = np.array([solve(each) for each in (*total - blocks, total)])
    # Halfway, as the own forecasts that these are weighed against were fitted to every period.
    regression = StepRegression(steps, (slopes + slopes[-1]) / 2, edges)
    eta = base + _cross_validated(regression.slopes[None], edges[None], stacked, ordinal)[0]
    moments = x @ x.T
    moments += np.diag(0.01 * moments.diagonal() + 1e-9 * moments.trace() + 1e-200)
    regression = regression._replace(whitener=np.linalg.inv(np.linalg.cholesky(moments)))
    edge = np.quantile(_leverages(regression.whitener[None], stacked), constants.LEVERAGE_LEVEL) + 1e-200
    return regression._replace(
        correction=_bend(base + regression.slopes[-1] @ x, base, z, weights, steps, periods)
        if isotonic
        else None,
        whitener=regression.whitener / np.sqrt(edge),
        spread=float(np.abs((z - eta) / scale).mean()),
    )


def _prior_periods(columns: int, steps: int, seasons: tuple[float, ...]) -> Floats:
    """The weight of a slope of 0. Series share their shocks, so periods and not rows measure the evidence."""
    periods = np.full(columns, constants.OWN_RIDGE * np.sqrt(steps))
    periods[PANEL_GROWTHS] = constants.PANEL_RIDGE * np.sqrt(steps)
    cycles = np.repeat(seasons, SEASON_COLUMNS)
    periods[columns - len(cycles) :] += constants.SEASONAL_RIDGE * cycles
    return periods


def _bend(
    eta: Floats, base: Floats, z: Floats, weights: Floats, steps: int, periods: int
) -> IsotonicCorrection | None:
    """A surface that rises with the level and with the predicted move."""
    discount = min(1.0, constants.BEND_ROWS * periods / len(z)) / np.sqrt(steps)
    grid = ResidualGrid(eta, base, 1.0, z - eta, discount * weights, constants.BEND_BINS)
    prior = constants.BEND_PRIOR._replace(sd=constants.BEND_PRIOR.sd * np.sqrt(discount))
    return grid.correction(prior) if grid.usable else None
