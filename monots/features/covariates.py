"""Choosing covariates, categories and holidays, and fitting their effects in one regression."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.estimators.bounded_qp import bounded_mode
from monots.features.detrending import lump_size
from monots.features.domain import Domain
from monots.features.holiday import Holiday, HolidayColumns
from monots.features.local_level import LocalLevel
from monots.features.responses import Estimate, Response, Responses, covariate_values
from monots.features.stepwise import select, shrink
from monots.features.structural_zeros import is_shut, shut_indicators
from monots.features.tape import Known, Past
from monots.timeline import History


class Category(NamedTuple):
    column: str
    level: str


class Extreme(NamedTuple):
    """A known covariate at its lowest or highest value, such as no stock."""

    name: str
    value: float


Term = Category | Holiday | Response


class CovariateRegression:
    """The candidate terms of one series, ready to be fitted beside any calendar.

    ``shut`` marks the periods that a category, a holiday or an extreme value always makes zero.
    """

    def __init__(self, history: History, y: Floats, domain: Domain, place: str | None, period: float) -> None:
        self.history, self.domain, self.place, n = history, domain, place, len(y)
        seen = ~np.isnan(y)
        self.longest_lead = max(1, min(constants.LONGEST_LEAD, int(seen.sum()) // 10)) if history.past else 0
        self.rows = slice(max(int(np.flatnonzero(seen)[-constants.EFFECT_ROWS :][0]), self.longest_lead), n)
        self.levels = {name: Counter(x[:n][seen]) for name, x in sorted(history.factors.items())}
        known = {name: x[:n][seen & ~np.isnan(x[:n])] for name, x in sorted(history.known.items())}
        self.ranges = {name: (float(x.min()), float(x.max())) for name, x in known.items() if len(x)}
        self.holidays = HolidayColumns(place, history.timeline, n) if place else None
        self.period = period
        self.closures, self.shut = self._closures(y)
        self.y = np.where(self.shut, np.nan, y)
        used = ~np.isnan(self.y)
        open_levels = {name: Counter(history.factors[name][:n][used]) for name in self.levels}
        terms: dict[Term, float] = {
            Category(name, level): 0.0
            for name, counts in open_levels.items()
            for level, _ in counts.most_common(constants.MOST_CATEGORIES + 1)[1:]
        }
        terms.update(self.holidays.candidates().items() if self.holidays else ())
        terms.update(self._lines(used))
        x = self._columns(list(terms))[:, self.rows]
        usable = [self._is_usable(term, row[used[self.rows]]) for term, row in zip(terms, x, strict=True)]
        self.terms = [term for term, kept in zip(terms, usable, strict=True) if kept]
        self.x, self.log_odds = x[usable], np.array(list(terms.values()))[usable]
        self.effect = np.zeros(n)[self.rows]

    def fit(self, offset: Floats, harmonics: list[Floats], final: bool) -> Responses:
        """The effects, given ``offset``. A trend and the ``harmonics`` are refitted beside them.

        Only a ``final`` fit chooses its terms a second time, and lets its lines bend.
        """
        y, sizes = self.y[self.rows].copy(), dict[Term, Estimate]()
        if self.domain.proportional:
            y[is_shut(offset[self.rows])] = np.nan
        if self.terms and np.count_nonzero(~np.isnan(y)) >= constants.ROWS_PER_TERM:
            lump = lump_size(y, offset[self.rows] + self.effect, self.period, self.domain)
            sizes = self._regress(LocalLevel(y, offset[self.rows], self.domain, lump), harmonics, final)
        lines = [term for term in sizes if isinstance(term, Response)]
        categories: dict[str, dict[str, Estimate]] = {}
        holidays: dict[Holiday, Estimate] = {}
        for term, size in [
            *sizes.items(),
            *((term, Estimate(constants.SHUT, 0.0)) for term in self.closures),
        ]:
            if isinstance(term, Category):
                categories.setdefault(term.column, {})[term.level] = size
            elif isinstance(term, Holiday):
                holidays[term] = size
            elif isinstance(term, Extreme):
                lines = self._with_closure(lines, term)
        levels = {name: frozenset(counts) for name, counts in self.levels.items()}
        return Responses(tuple(lines), categories, self.place, holidays, self.ranges, levels)

    def _regress(self, errors: LocalLevel, harmonics: list[Floats], final: bool) -> dict[Term, Estimate]:
        always = np.array([np.linspace(-1, 1, len(errors.y)), *(each[self.rows] for each in harmonics)])
        fixed = len(always)
        x, log_odds = np.vstack([always, self.x]), np.append(np.full(fixed, np.inf), self.log_odds)
        families, quotas = _families([*[None] * fixed, *self.terms])
        effect = (
            self.effect
            + shrink(*errors.whiten(always, self.effect, self.effect), log_odds[:fixed])[0] @ always
        )
        most = fixed + max(int(errors.seen.sum()) // constants.ROWS_PER_TERM, 1)
        taken = list(range(fixed))
        for step in range(4 if final else 2):
            if step < 3:
                errors.tune(effect)
            if step % 2 == 0:  # a large effect looks like a run of outliers until it is chosen
                taken = select(*errors.whiten(x, effect), log_odds, families, quotas, most)
            sizes, standard_errors = shrink(*errors.whiten(x[taken], effect), log_odds[taken])
            sizes = sizes.clip(-errors.largest_effect, errors.largest_effect)
            errors.update(effect := sizes @ x[taken])
        self.effect = sizes[fixed:] @ x[taken[fixed:]]
        found: dict[Term, Estimate] = {}
        for i, size, error in list(zip(taken, sizes, standard_errors, strict=True))[fixed:]:
            if isinstance(term := self.terms[i - fixed], Response):
                if not abs(size) > 1e-6 * error:
                    continue
                line = replace(term, heights=size * term.heights, relative_error=error / abs(size))
                term = self._bend(line, errors, x[[j for j in taken if j != i]], effect) if final else line
                effect = effect + (term.over(self.history, len(self.y))[self.rows] - size * x[i])
                x[i] = term.over(self.history, len(self.y))[self.rows] / size
            found[term] = Estimate(float(size), float(error))
        return found

    def _bend(self, line: Response, errors: LocalLevel, others: Floats, effect: Floats) -> Response:
        """Let each segment of a line have its own slope, of the same sign, around the overall one."""
        values = covariate_values(line.feature, self.history, len(self.y))[self.rows]
        steps = np.diff(line.heights)[:, None] * np.tri(len(line.knots), k=-1).T[:-1]
        ramps = [_centred(replace(line, heights=heights), values[errors.seen]) for heights in steps]
        size = len(ramps)
        slopes: Floats = np.ones(size)
        if size > 1:
            x, z, _ = errors.whiten(np.vstack([[ramp(values) for ramp in ramps], others]), effect)
            precision = x @ x.T
            precision += np.diag(1e-6 * precision.diagonal() + 1e-200)
            precision[:size, :size] += (np.eye(size) * (1 + 1e-6) - 1 / size) / constants.BEND_SD**2
            target, total = x @ z, np.append(np.ones(size), np.zeros(len(others)))
            start = np.linalg.solve(precision, target)
            lowest = np.where(total > 0, 0.0, -np.inf)
            slopes = bounded_mode(precision, target, np.maximum(start, lowest), lowest)[:size]
        heights: Floats = slopes @ [ramp.heights for ramp in ramps]
        # Bending changes the shape. The overall size stays as the prior has shrunk it.
        plain, bent = line(values[errors.seen]), replace(line, heights=heights)(values[errors.seen])
        along = float(plain @ bent / (plain @ plain + 1e-300))
        heights = heights / max(along, 1) if along > 1e-3 else line.heights
        slope = (heights[-1] - heights[0]) / np.ptp(line.scaled(line.knots))
        return replace(line, heights=heights, slope=float(slope))

    def _lines(self, used: Bools) -> Iterator[tuple[Response, float]]:
        """A line from 0 to 1 for each covariate at each lag and on each scale, with its prior log odds."""
        history, n = self.history, len(used)
        leads = range(1, self.longest_lead + 1)
        options: list[tuple[list[Known] | list[Past], Floats, float]] = [
            *(([Known(name)], x[:n][used], 1.0) for name, x in sorted(history.known.items())),
            *(
                ([Past(name, k) for k in leads], x, constants.LAG_ODDS / len(leads))
                for name, x in sorted(history.past.items())
            ),
        ]
        for features, values, odds in options:
            values = values[~np.isnan(values)]
            if not len(values) or not np.ptp(values):
                continue
            knots = np.unique(np.quantile(values, constants.KNOT_LEVELS, method="nearest"))
            shifts: list[float | None] = [None]
            if self.domain.proportional and knots[0] >= 0 and len(knots) > 2:
                shifts.append(float(values[values > 0].min()) * (1.0 if knots[0] == 0 else 1e-3))
            for shift in shifts:
                line = Response(features[0], knots, knots, shift)
                line = _centred(
                    replace(line, heights=line.scaled(knots) / np.ptp(line.scaled(knots))), values
                )
                yield from (
                    (replace(line, feature=each), float(np.log(odds / len(shifts)))) for each in features
                )

    def _columns(self, terms: list) -> Floats:
        history, n = self.history, len(self.history)
        x = np.empty((len(terms), n))
        for row, term in zip(x, terms, strict=True):
            if isinstance(term, Category):
                row[:] = history.factors[term.column][:n] == term.level
            elif isinstance(term, Extreme):
                row[:] = history.known[term.name][:n] == term.value
            elif isinstance(term, Response):
                row[:] = term.over(history, n)
            elif self.holidays:
                row[:] = self.holidays.columns([term])[0]
        return x

    def _is_usable(self, term: Term, column: Floats) -> bool:
        """A day far from a holiday must have come twice, or any outlier would find a holiday to blame."""
        if isinstance(term, Holiday) and term.distance > 1:
            return int(np.count_nonzero(np.diff(column, prepend=0) > 0)) > 1
        return bool(len(column) and np.ptp(column))

    def _closures(self, y: Floats) -> tuple[list[Category | Holiday | Extreme], Bools]:
        """The terms that mark only zeros, the widest first, and the periods that they mark."""
        found: list[Category | Holiday | Extreme] = []
        shut = np.zeros(len(y), bool)
        if not (self.domain.proportional and (y == 0).any() and (y > 0).any()):
            return found, shut
        terms: dict[Category | Holiday | Extreme, float] = {
            Category(name, level): -np.log(len(counts))
            for name, counts in self.levels.items()
            for level, _ in counts.most_common(constants.MOST_CATEGORIES + 1)
        }
        terms |= {Extreme(name, end): -np.log(2) for name, ends in self.ranges.items() for end in ends}
        if self.holidays:
            terms |= {term: odds for term, odds in self.holidays.candidates().items() if term.distance <= 1}
        lump = self.domain.small + lump_size(y, np.zeros(len(y)), self.period, self.domain)
        names, x, log_odds = list(terms), self._columns(list(terms)) > 0, np.array(list(terms.values()))
        while (sure := shut_indicators(np.where(shut, np.nan, y), x, log_odds, lump)).any():
            best = int((sure * (x & ~shut & (y == 0)).sum(axis=1)).argmax())
            found.append(names[best])
            shut |= x[best]
        return found, shut

    def _with_closure(self, lines: list[Response], extreme: Extreme) -> list[Response]:
        """The covariate's line gains a knot at which it shuts the series, if that keeps it monotone."""
        feature, n = Known(extreme.name), len(self.y)
        values = self.history.known[extreme.name][:n]
        values = values[~np.isnan(values) & (values != extreme.value)]
        knots = np.unique([values.min(), values.max()])
        line = Response(feature, knots, np.zeros(len(knots)))
        low = extreme.value < knots[0]
        line = next((each for each in lines if each.feature == feature and (each.direction > 0) == low), line)
        at = 0 if low else len(line.knots)
        shift = None if line.shift is None or extreme.value < 0 else line.shift
        knots, heights = (
            np.insert(line.knots, at, extreme.value),
            np.insert(line.heights, at, constants.SHUT + line.heights.min()),
        )
        closed = replace(line, knots=knots, heights=heights, shift=shift, slope=0.0)
        return [*(each for each in lines if each.feature != feature), closed]


def _centred(line: Response, values: Floats) -> Response:
    """So that an unknown value has the average effect."""
    return replace(line, heights=line.heights - line(values[~np.isnan(values)]).mean())


def _families(terms: list[Term | None]) -> tuple[Bools, Ints]:
    """Each covariate has one line at a lag, and only so many lags."""
    features = [term.feature if isinstance(term, Response) else None for term in terms]
    columns = [feature.column if isinstance(feature, Past) else None for feature in features]
    marks, quotas = [], []
    for labels, quota in ((features, 1), (columns, constants.LAGS_EACH)):
        for label in set(labels) - {None}:
            marks.append([each == label for each in labels])
            quotas.append(quota)
    return np.array(marks, bool).reshape(-1, len(terms)), np.array(quotas, np.int64)
