"""What past revisions say about the completeness of a series' latest reports."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from monots.arrays import Floats, Ints
from monots.estimators import completeness as c
from monots.kernels.pava import pava
from monots.timeline import History, is_counts
from monots.timeline.reports import Triangle
from monots.timeline.scales import DAY_SECONDS

RELEASES = 200  # that are learned from
DELAYS = 100  # the most periods that are nowcast
SETTLED = 0.001  # the expected change of a settled period, for each period of its age up to ten
HALF_LIFE = 52  # of a release's weight, in periods, or in weeks for daily data
RECENT_HALF_LIFE = 3
OTHER_WEEKDAY = 0.02  # the weight of a release on one, within a series
EXPERT_PRIOR = np.array([2.0, 2.0, 2.0, 2.0, 1.0])  # the panel; the series; lately; at this size; a year ago
PANEL_CASES = 0.5  # what the panel's distribution counts for within each of the series' own
STACKED_DELAYS = 3  # that learn their own shares of the five; later ones keep the last
OWN_BANDWIDTH = 0.3  # of the usual change in completeness between releases
FINEST = 1e-6  # the share of a continuous series' largest value that stands for one count
WEIGHT_UNITS = 4096  # weights are sent as whole numbers of these, which are quick to add up exactly


@dataclass(frozen=True, eq=False)
class Delays:
    """By weekday and age of the newest report, the panel's completeness at each unsettled delay."""

    completeness: Mapping[tuple[int, int], Floats]

    @classmethod
    def of(cls, totals: Mapping[Hashable, Floats]) -> Self:
        """From the sums of :attr:`Revisions.statistics`."""
        keys = [key[1:] for key in totals if isinstance(key, tuple) and key[0] == "revised"]
        return cls({key: _by_delay(*(totals[(kind, *key)] for kind in _KINDS)) for key in keys})


_KINDS = ("revised", "unrevised", "weights")


def _by_delay(revised: Floats, unrevised: Floats, weights: Floats) -> Floats:
    counts = np.zeros((len(unrevised), c.SIZES, len(c.GRID)))
    counts[: len(revised), : revised.shape[1]] = revised
    counts[:, :, c.WHOLE] = unrevised
    by_node = (2.0 ** np.arange(c.SIZES)).clip(max=256) @ counts
    seen = by_node.sum(axis=1)
    left = -pava(-(by_node @ c.REVISION) / (seen + 1e-300), seen + 1e-9)
    # Corrections that reach back any distance are no delay.
    background = left[seen > 0].min(initial=1)
    least = np.maximum(SETTLED * np.arange(1, len(left) + 1).clip(max=10), background / 2)
    delays = np.count_nonzero((left > background + least)[: len(revised)])
    sizes = weights[:delays, 0] ** 2 / (weights[:delays, 1] + 1e-300) + 1e-9
    rows = [c.mixing_distribution(counts[delay].ravel(), size) for delay, size in enumerate(sizes)]
    return c.ordered_by_delay(np.array(rows), sizes) if rows else np.zeros((0, len(c.GRID)))


@dataclass(frozen=True, eq=False)
class Revisions:
    """One series' reporting triangle in counts, of which ``unit`` is one.

    Reporting repeats itself every ``cycle`` periods, and the newest period is at ``phase`` in that.
    """

    triangle: Triangle
    unit: float
    cycle: int
    phase: int
    year: float

    @staticmethod
    @lru_cache(maxsize=1)  # the models of a backtest ask in turn
    def of(history: History) -> "Revisions":
        reports, timeline, largest = history.reports, history.timeline, np.nanmax(history.y, initial=0)
        unit = 1.0 if is_counts(history) or not largest else FINEST * float(largest)
        step = timeline.step_seconds or np.inf
        cycle = round(timeline.seasons[0]) if step <= DAY_SECONDS and timeline.seasons else 1
        if reports is None or not len(reports.values):
            triangle = Triangle(np.zeros((1, 1)), np.zeros((1, 1)), np.zeros(1, int), len(history) - 1, 0)
        else:
            triangle = reports.triangle(history.y, RELEASES, DELAYS, history.absent_is_zero, unit)
        reported = np.where(np.minimum(triangle.reported, triangle.final) >= 0, triangle.reported, np.nan)
        triangle = triangle._replace(reported=reported / unit, final=triangle.final / unit)
        clock, phase = timeline.clock(triangle.newest, triangle.newest + 1), 0
        if clock is not None and cycle > 1:
            phase = int(clock.view(np.int64)[0]) % (DAY_SECONDS * (7 if step == DAY_SECONDS else 1))
        return Revisions(triangle, unit, cycle, phase, timeline.year_periods)

    @property
    def newest(self) -> int:
        return self.triangle.newest

    @cached_property
    def statistics(self) -> dict[Hashable, Floats]:
        """By delay: weighted counts of each cell, and the sums that give their effective number."""
        cells, weights = self._examples
        weights = (WEIGHT_UNITS * weights * self._relevance[:, None]).round()
        sizes, nodes = np.divmod(cells, len(c.GRID))
        delays, revised = np.broadcast_to(np.arange(cells.shape[1]), cells.shape), nodes != c.WHOLE
        counts = np.zeros(
            (delays[revised].max(initial=-1) + 1, sizes[revised].max(initial=-1) + 1, len(c.GRID))
        )
        np.add.at(counts, (delays[revised], sizes[revised], nodes[revised]), weights[revised])
        unrevised = np.bincount(
            (delays * c.SIZES + sizes).ravel(), (weights * ~revised).ravel(), c.SIZES * cells.shape[1]
        )
        # A count of under ten says less about its completeness.
        informative = weights * np.nan_to_num(self.triangle.final[1:]).clip(0, 10) / 10
        sums = np.column_stack([informative.sum(axis=0), (informative**2).sum(axis=0)]).round()
        arrays = counts, unrevised.reshape(-1, c.SIZES), sums
        return {(kind, *self._key): x for kind, x in zip(_KINDS, arrays, strict=True) if x.size}

    def completeness(self, delays: Delays | None) -> Floats:
        """The distribution for each unsettled report, newest first: the panel's, mixed with its own."""
        pooled = None if delays is None else delays.completeness.get(self._key)
        cells, weights = self._examples
        pooled = (self._alone if pooled is None else pooled)[: cells.shape[1]]
        if not len(pooled) or self._is_never_revised(pooled[0]):
            return pooled[:0]
        own, shares = pooled.copy(), EXPERT_PRIOR / EXPERT_PRIOR.sum()
        for delay, prior in enumerate(pooled):
            rows = np.flatnonzero(weights[:, delay])
            if len(rows) <= self.cycle:
                continue
            likelihood, seen = c.likelihoods()[cells[rows, delay]], weights[rows, delay]
            base = likelihood @ prior
            posteriors = likelihood * prior / base[:, None]
            nodes = posteriors @ np.arange(len(c.GRID))
            bandwidth = OWN_BANDWIDTH * np.median(np.abs(nodes[self.cycle :] - nodes[: -self.cycle]))
            ages = np.append(0, rows + 1)
            kernels = self._kernels(ages, delay, len(ages) if delay < STACKED_DELAYS else 1) * seen
            totals = kernels.sum(axis=2) + PANEL_CASES
            if delay < STACKED_DELAYS:
                fits = np.einsum(
                    "eij,ij->ei", kernels[:, 1:], likelihood @ c.smoothed(posteriors, bandwidth).T
                )
                fits = (fits + PANEL_CASES * base) / totals[:, 1:]
                shares = _stack(np.vstack([base, fits]), seen * self._relevance[rows])
            scaled = shares[1:] / totals[:, 0]
            cases = c.smoothed(scaled @ kernels[:, 0] @ posteriors, bandwidth)
            own[delay] = cases + (shares[0] + PANEL_CASES * scaled.sum()) * prior
        return own

    @property
    def _key(self) -> tuple[int, int]:
        return self.phase, self.triangle.age

    @cached_property
    def _alone(self) -> Floats:
        return Delays.of(self.statistics).completeness.get(self._key, np.zeros((0, len(c.GRID))))

    def _is_never_revised(self, prior: Floats) -> bool:
        """Whether it has gone unrevised for too long to share the panel's delays."""
        cells, weights = self._examples
        chances = c.likelihoods()[cells[weights[:, 0] > 0, 0]] @ prior
        return bool((cells % len(c.GRID) == c.WHOLE).all() and np.log(chances).sum() < np.log(1e-3))

    def _kernels(self, ages: Ints, delay: int, rows: int) -> Floats:
        """By way of choosing like cases, the weight that the first releases give to each earlier one."""
        kernels = self._by_lag[:, (ages[1:] - ages[:rows, None]).clip(0)]
        sizes = np.log1p(np.nan_to_num(self.triangle.reported[ages, delay]))
        kernels[2] /= (1 + (sizes[1:] - sizes[:rows, None]) ** 2) ** 2
        return kernels

    @cached_property
    def _by_lag(self) -> Floats:
        lags = np.arange(len(self.triangle.reported))
        earlier = (lags > 0) * np.where(lags % self.cycle, OTHER_WEEKDAY, 1)
        long = earlier * 0.5 ** (lags / self.cycle / HALF_LIFE)
        recent = earlier * 0.5 ** ((lags / self.cycle - 1) / RECENT_HALF_LIFE)
        year = self.year if 2 <= self.year < len(lags) else 4.0 * len(lags)
        yearly = (lags > year / 2) * np.exp(-(((lags + year / 2) % year - year / 2) ** 2).clip(max=100))
        return np.stack([long, recent, long, yearly])

    @cached_property
    def _relevance(self) -> Floats:
        """Of each earlier release to the latest: less if it is old, and little if on another weekday."""
        ages = np.arange(1, len(self.triangle.reported))
        alike = ages % self.cycle == 0
        return np.where(alike, 1, 1 / max(alike.sum(), 1) ** 2) * 0.5 ** (ages / (HALF_LIFE * self.cycle))

    @cached_property
    def _examples(self) -> tuple[Ints, Floats]:
        """The cell of each earlier report, and a weight for how much of its revision has been seen.

        A period that is itself still changing is first completed by the chain ladder.
        """
        reported, final = self.triangle.reported[1:], self.triangle.final[1:]
        spans = self.triangle.spans[1:].clip(0, len(reported))
        (rows, delays), known = reported.shape, ~np.isnan(reported)
        reported, final = np.where(known, reported, 0), np.where(known, final, 0)
        factors, left = np.ones(rows + delays + 1), np.zeros(rows + delays + 1)
        weights, relevance = (known & (spans[:, None] > 0)).astype(np.float64), self._relevance
        changed = np.flatnonzero((reported != final).any(axis=0))
        for delay in range(int(changed.max(initial=-1)), -1, -1):
            later = delay + spans
            final[:, delay] *= factors[later]
            r, f = reported[:, delay], final[:, delay]
            larger = np.maximum(r, f)
            scale = weights[:, delay] * relevance / np.sqrt(larger + 1)
            left[delay] = max((scale @ np.abs(f - r)) / (scale @ larger + 1e-9), left[delay + 1])
            factors[delay] = (scale @ f + 1) / (scale @ r + 1)
            weights[:, delay] *= (1 - left[later] / (left[delay] + 1e-12)).clip(0.02)
        final = np.where(np.abs(final - reported) < 0.5, reported, final)  # half a count is no revision
        return c.cells_of(reported, final), weights * (reported + final > 0)


def _stack(fits: Floats, weights: Floats) -> Floats:
    """The shares of the experts (rows) whose mixture best predicted the past revisions (columns), by EM."""
    shares = EXPERT_PRIOR / EXPERT_PRIOR.sum()
    for _ in range(20):
        shares = shares * (fits @ (weights / (shares @ fits))) + EXPERT_PRIOR
        shares /= shares.sum()
    return shares
