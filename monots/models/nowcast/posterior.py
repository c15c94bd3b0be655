"""The final values of a series' last periods, given their reports and what a model expected."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import count_log_pmf
from monots.estimators.completeness import GRID, WHOLE, quantiles
from monots.models.nowcast.delays import Delays, Revisions
from monots.protocol import ArrayFitted
from monots.timeline import History

# A model's forecast enters as a negative binomial, with heavier tails in case the model is wrong.
PRIOR_WIDTHS = np.array([1.0, 3.0, 9.0])  # multiples of its dispersion
PRIOR_WEIGHTS = np.array([0.7, 0.25, 0.05])
VAGUE_DISPERSION = 0.5  # where a report is so nearly complete that the model is not asked
NEARLY_COMPLETE = 0.8  # at its 10% quantile
ENOUGH_TO_SCALE = 0.5, 20  # a report is fitted if it is this complete, or has this many counts
CORRELATION = 0.5  # of the errors of neighbouring periods, which wait for the same releases
OVERSAMPLING = 2


@dataclass(frozen=True, eq=False)
class Unsettled:
    """The periods from ``start`` that have been reported, each with the distribution of its completeness."""

    history: History
    start: int
    completeness: Floats
    unit: float

    @classmethod
    def of(cls, history: History, delays: Delays | None) -> Self | None:
        revisions = Revisions.of(history)
        completeness = revisions.completeness(delays)[::-1]
        if not len(completeness):
            return None
        start = revisions.newest + 1 - len(completeness)
        reported = np.flatnonzero(~np.isnan(history.y[: revisions.newest + 1]))
        # A model needs something to start from.
        first, stop = max(start, int(reported[:2].max(initial=0)) + 1), int(reported.max(initial=-1)) + 1
        if first >= stop:
            return None
        return cls(history, first, completeness[first - start : stop - start], revisions.unit)

    @property
    def stop(self) -> int:
        return self.start + len(self.completeness)

    @cached_property
    def reported(self) -> Floats:
        return self.history.y[self.start : self.stop]

    @cached_property
    def completed(self) -> History:
        """Each report over its median completeness; unknown where that would be too rough to fit."""
        typical, (share, count) = quantiles(self.completeness, 0.5), ENOUGH_TO_SCALE
        usable = (typical >= share) | ((self.reported >= count * self.unit) & (typical > 0))
        return self.with_values(
            self.reported / np.where(usable, np.where(self.reported < 0, 1, typical), np.nan)
        )

    def with_values(self, values: Floats) -> History:
        """The series with those values for these periods, and unknown after them."""
        values = np.where(np.isnan(self.reported), np.nan, values)
        if self.unit == 1:  # whole numbers with the same running total
            totals = np.nancumsum(values).round()
            values = np.where(np.isnan(values), np.nan, np.diff(totals, prepend=0))
        y = np.concatenate(
            [self.history.y[: self.start], values, np.full(len(self.history) - self.stop, np.nan)]
        )
        return replace(self.history, y=y, reports=None)

    def draws(self, fitted: ArrayFitted, seed: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Periods by paths; and the draws of the model's forecast of the last period, before its report.

        Each forecast starts from the posterior means of the periods before, and takes on their variance.
        """
        reported, means = self.reported / self.unit, self.reported.copy()
        asks = (quantiles(self.completeness, 0.1) < NEARLY_COMPLETE) | np.isnan(reported)
        asks[-1] = True
        level = np.nanmean(self.completed.y[max(self.start - 2, 0) :].clip(0)) / self.unit
        posteriors: list[Floats] = []
        for i, completeness in enumerate(self.completeness):
            mean, dispersion = max((reported[i] + level) / 2, 0.1), VAGUE_DISPERSION
            if asks[i]:
                seen = self.with_values(means).window(0, self.start + i)
                expected = fitted.on(seen).forecast_history(1, seed).draws[0]
                mean, dispersion = _moments(expected / self.unit)
                if posteriors:
                    dispersion += _moments(posteriors[-1] / self.unit)[1]
            if np.isnan(reported[i]):
                posteriors.append(np.sort(expected))
            elif reported[i] < 0:
                posteriors.append(self.reported[i : i + 1])
            else:
                changes = revisions(reported[i], completeness, mean, dispersion, 1000, rng)
                posteriors.append(self.reported[i] + self.unit * changes)
            means[i] = posteriors[-1].mean()
        return _joined(posteriors, len(expected), rng), expected


def _moments(draws: Floats) -> tuple[float, float]:
    """The mean and dispersion of a negative binomial like the bulk of the draws."""
    ordered = np.sort(draws)
    bulk = ordered.clip(*ordered[[len(draws) // 20, -1 - len(draws) // 20]])
    mean = max(min(ordered.mean(), 1.05 * bulk.mean() + 0.2), 0.02)
    variance = 1.2 * bulk.var()  # what the clipping takes from a normal's
    return mean, max(variance - mean, 0.1 * variance, 1e-8 * mean**2) / mean**2


def revisions(
    reported: float, completeness: Floats, mean: float, dispersion: float, size: int, rng: np.random.Generator
) -> Floats:
    """Draws of what will be added to a report, in increasing order, under a prior for its final count.

    The prior's gamma rate is conjugate to the report, so each node of completeness has an exact weight.
    """
    dispersions = dispersion * PRIOR_WIDTHS[:, None]
    logs = count_log_pmf(reported, mean * GRID, dispersions) + np.log(completeness * PRIOR_WEIGHTS[:, None])
    weights, draws = np.exp(logs - logs.max()).cumsum(), OVERSAMPLING * size
    which, nodes = np.divmod(
        weights.searchsorted((np.arange(draws) + 0.5) * (weights[-1] / draws)), len(GRID)
    )
    jitter = (rng.random(draws) - 0.5) * ((nodes != WHOLE) & (nodes > 0))
    p, shape = np.interp(nodes + jitter, np.arange(len(GRID)), GRID), 1 / dispersions[which, 0]
    rate = rng.standard_gamma(shape + reported) / (shape / mean + p)
    late = rng.poisson((rate * (1 - p)).clip(0, 1e18))
    withdrawn = rng.binomial(int(reported), 1 - 1 / p.clip(1))
    return np.sort(late - withdrawn)[OVERSAMPLING // 2 :: OVERSAMPLING].astype(np.float64)


def _joined(posteriors: list[Floats], size: int, rng: np.random.Generator) -> Floats:
    """Paths through each period's sorted draws, by a Gaussian copula that is autoregressive."""
    paths, normals = np.empty((len(posteriors), size)), rng.standard_normal(size)
    for path, ordered in zip(paths, posteriors, strict=True):
        normals = CORRELATION * normals + np.sqrt(1 - CORRELATION**2) * rng.standard_normal(size)
        path[normals.argsort()] = ordered[((np.arange(size) + 0.5) * len(ordered) / size).astype(np.int64)]
    return paths
