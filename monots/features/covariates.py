"""Choosing covariates, categories and holidays, and fitting their effects in one regression."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.features.detrending import lump_size
from monots.features.domain import Domain
from monots.features.holiday import Holiday, HolidayColumns
from monots.features.local_level import LocalLevel
from monots.features.monotone_lines import bend, segments, straight_lines, with_closure
from monots.features.responses import EffectSize, Response, Responses, covariate_values
from monots.features.stepwise import select, shrink
from monots.features.structural_zeros import is_shut, shut_indicators
from monots.features.terms import Indicator, Known, Past, TermInputs, factor_terms
from monots.timeline import History


class Extreme(NamedTuple):
    """A known covariate at its lowest or highest value, such as no stock."""

    name: str
    value: float


Term = Indicator | Holiday | Response


class CovariateRegression:
    """The candidate terms of one series, ready to be fitted beside any calendar.

    ``shut`` marks the periods that a category, a holiday or an extreme value always makes zero.
    """

    def __init__(
        self,
        history: History,
        y: Floats,
        domain: Domain,
        place: str | None,
        period: float,
        directions: Mapping[str, int],
    ) -> None:
        self.directions = directions
        self.history, self.domain, self.place, n = history, domain, place, len(y)
        seen = ~np.isnan(y)
        leads = min(constants.LONGEST_LEAD, int(seen.sum()) // constants.ROWS_PER_LEAD)
        self.longest_lead = max(leads, 1) if history.past else 0
        self.rows = slice(max(int(np.flatnonzero(seen)[-constants.EFFECT_ROWS :][0]), self.longest_lead), n)
        self.levels = {name: Counter(x[:n][seen]) for name, x in sorted(history.factors.items())}
        known = {name: x[:n][seen & ~np.isnan(x[:n])] for name, x in sorted(history.known.items())}
        self.ranges = {name: (float(x.min()), float(x.max())) for name, x in known.items() if len(x)}
        self.holidays = HolidayColumns(place, history.timeline, n) if place else None
        self.period = period
        self.closures, self.shut = self._closures(y)
        self.y = np.where(self.shut, np.nan, y)
        used = ~np.isnan(self.y)
        terms: dict[Term, float] = {}
        for name in self.levels:
            levels = factor_terms(history, name, used, constants.MOST_CATEGORIES)
            terms.update((level, -np.log(len(levels))) for level in levels)
        terms.update(self.holidays.candidates().items() if self.holidays else ())
        terms.update(self._lines(used))
        x = np.empty((len(terms), len(y[self.rows])))
        for row, term in zip(x, terms, strict=True):
            row[:] = self._column(term)[self.rows]
        usable = [self._is_usable(term, row[used[self.rows]]) for term, row in zip(terms, x, strict=True)]
        self.terms = [term for term, kept in zip(terms, usable, strict=True) if kept]
        self.x, self.log_odds = x[usable], np.array(list(terms.values()))[usable]
        self.effect = np.zeros(n)[self.rows]

    def fit(self, offset: Floats, harmonics: list[Floats], final: bool) -> Responses:
        """The effects, given ``offset``. A trend and the ``harmonics`` are refitted beside them.

        Only a ``final`` fit chooses its terms a second time, and lets its lines bend.
        """
        y, sizes = self.y[self.rows].copy(), dict[Term, EffectSize]()
        if self.domain.proportional:
            y[is_shut(offset[self.rows])] = np.nan
        if self.terms and np.count_nonzero(~np.isnan(y)) >= constants.ROWS_PER_TERM:
            lump = lump_size(y, offset[self.rows] + self.effect, self.period, self.domain)
            sizes = self._regress(LocalLevel(y, offset[self.rows], self.domain, lump), harmonics, final)
        lines = [term for term in sizes if isinstance(term, Response)]
        categories: dict[str, dict[str, EffectSize]] = {}
        holidays: dict[Holiday, EffectSize] = {}
        for term, size in [
            *sizes.items(),
            *dict.fromkeys(self.closures, EffectSize(constants.SHUT, 0.0)).items(),
        ]:
            if isinstance(term, Indicator):
                categories.setdefault(term.column, {})[term.level] = size
            elif isinstance(term, Holiday):
                holidays[term] = size
            elif isinstance(term, Extreme):
                lines = with_closure(lines, *term, self.history.known[term.name][: len(self.y)])
        levels = {name: frozenset(counts) for name, counts in self.levels.items()}
        return Responses(tuple(lines), categories, self.place, holidays, self.ranges, levels)

    def _regress(self, errors: LocalLevel, harmonics: list[Floats], final: bool) -> dict[Term, EffectSize]:
        trend = np.linspace(-1, 1, len(errors.y))
        always = np.array([np.ones(len(trend)), trend, *(each[self.rows] for each in harmonics)])
        fixed = len(always)
        x, log_odds = np.vstack([always, self.x]), np.append(np.full(fixed, np.inf), self.log_odds)
        families, quotas = _families([*[None] * fixed, *self.terms])
        signs = np.append(np.zeros(fixed), [self._sign(term) for term in self.terms])
        most = fixed + max(int(errors.seen.sum()) // constants.ROWS_PER_TERM, 1)
        sizes, _ = shrink(*errors.whiten(always, self.effect, self.effect), log_odds[:fixed])
        effect, penalty = self.effect + sizes @ always, errors.unsettling(x)
        for _ in range(1 + final):  # a large effect looks like a run of outliers until it is chosen
            errors.tune(effect)
            taken = select(*errors.whiten(x, effect), log_odds, penalty, families, quotas, most, signs)
            for step in range(constants.IRLS_STEPS):
                if step:
                    errors.tune(effect)
                sizes, standard_errors = shrink(*errors.whiten(x[taken], effect), log_odds[taken])
                sizes[fixed:] = sizes[fixed:].clip(-errors.largest_effect, errors.largest_effect)
                sizes[sizes * signs[taken] < 0] = 0
                errors.update(effect := sizes @ x[taken])
        self.effect, chosen = sizes[fixed:] @ x[taken[fixed:]], x[taken]
        found: dict[Term, EffectSize] = {}
        for place in range(fixed, len(taken)):
            term, size, error = self.terms[taken[place] - fixed], sizes[place], standard_errors[place]
            if not abs(size) > 1e-6 * error:
                continue
            if isinstance(term, Response):
                term = replace(term, heights=size * term.heights, relative_error=error / abs(size))
                if final:
                    values = covariate_values(term.feature, self.history, len(self.y))[self.rows]
                    ramps = segments(term, values[errors.seen])
                    columns = np.vstack([[ramp(values) for ramp in ramps], np.delete(chosen, place, axis=0)])
                    term = bend(term, ramps, *errors.whiten(columns, sizes @ chosen)[:2])
                    chosen[place] = term(values) / size
            found[term] = EffectSize(float(size), float(error))
        return found

    def _sign(self, term: Term) -> int:
        """The one that a covariate's line was given, or 0."""
        if not isinstance(term, Response):
            return 0
        return self.directions.get(
            term.feature.column if isinstance(term.feature, Past) else term.feature.name, 0
        )

    def _lines(self, used: Bools) -> Iterator[tuple[Response, float]]:
        """Each covariate's lines, with their prior log odds."""
        logs, leads = self.domain.proportional, range(1, self.longest_lead + 1)
        for name, x in sorted(self.history.known.items()):
            for line, share in straight_lines([Known(name)], x[: len(used)][used], logs):
                yield line, np.log(share)
        for name, x in sorted(self.history.past.items()):
            for line, share in straight_lines([Past(name, lead) for lead in leads], x, logs):
                yield line, np.log(constants.LAG_ODDS * share)

    def _column(self, term: Term | Extreme) -> Floats:
        history, n = self.history, len(self.history)
        if isinstance(term, Indicator):
            return term.at(TermInputs(history, history.y), np.arange(n))
        if isinstance(term, Extreme):
            return 1.0 * (history.known[term.name][:n] == term.value)
        if isinstance(term, Response):
            return term.over(history, n)
        assert self.holidays
        return self.holidays.columns([term])[0]

    def _is_usable(self, term: Term, column: Floats) -> bool:
        """A day far from a holiday must have come twice, or any outlier would find a holiday to blame."""
        if isinstance(term, Holiday) and term.distance > 1:
            return int(np.count_nonzero(np.diff(column, prepend=0) > 0)) > 1
        return bool(len(column) and np.ptp(column))

    def _closures(self, y: Floats) -> tuple[list[Indicator | Holiday | Extreme], Bools]:
        """The terms that mark only zeros, the widest first, and the periods that they mark."""
        found: list[Indicator | Holiday | Extreme] = []
        shut = np.zeros(len(y), bool)
        if not (self.domain.proportional and (y == 0).any() and (y > 0).any()):
            return found, shut
        terms: dict[Indicator | Holiday | Extreme, float] = {
            Indicator(name, level): -np.log(len(counts))
            for name, counts in self.levels.items()
            for level, _ in counts.most_common(constants.MOST_CATEGORIES + 1)
        }
        terms |= {
            Extreme(name, end): -np.log(2)
            for name, ends in self.ranges.items()
            for end, sign in zip(ends, (1, -1), strict=True)
            if self.directions.get(name, sign) == sign
        }
        if self.holidays:
            terms |= {term: odds for term, odds in self.holidays.candidates().items() if term.distance <= 1}
        lump = self.domain.small + lump_size(y, np.zeros(len(y)), self.period, self.domain)
        names, log_odds = list(terms), np.array(list(terms.values()))
        x = np.array([self._column(term) > 0 for term in names], bool).reshape(-1, len(y))
        while (sure := shut_indicators(np.where(shut, np.nan, y), x, log_odds, lump)).any():
            best = int((sure * (x & ~shut & (y == 0)).sum(axis=1)).argmax())
            found.append(names[best])
            shut |= x[best]
        return found, shut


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
