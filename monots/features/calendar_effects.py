"""The calendar's effects in layers: short cycles, special dates, trading days and the year."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats
from monots.features.detrending import Detrended, lump_size
from monots.features.domain import Domain
from monots.features.phases import (
    DATE_KINDS,
    MONTH_DAY_KINDS,
    Grouping,
    Phases,
    PhaseTable,
    months_per_period,
    phase_table,
)
from monots.features.seasonal_breaks import pattern_break, without_one_offs
from monots.features.seasonality import SeasonalMean, Tables, blend
from monots.features.special_dates import choose_dates, date_effects
from monots.features.structural_zeros import is_shut, shut_phases, without_outages
from monots.features.trading_days import trading_days
from monots.timeline import History, Timeline
from monots.timeline.scales import DAY_SECONDS, YEAR_DAYS


@dataclass(frozen=True, eq=False)
class CalendarEffect:
    """One layer: its effect on each training period, and its effects by phase for later ones.

    ``variances`` are those of estimation, where they are large enough to matter.
    """

    name: str
    fitted: Floats
    tables: Tables
    variances: Tables


def calendar_effects(effects: list[CalendarEffect], history: History, stop: int) -> dict[str, Floats]:
    """Each layer's effect on the first ``stop`` periods."""
    phases = phase_table(history.timeline, stop)
    columns: dict[str, Floats] = {}
    for effect in effects:
        n = len(effect.fitted)
        column = columns.setdefault(effect.name, np.zeros(stop))
        column[:n] += effect.fitted[:stop]
        for grouping, table in effect.tables.items() if stop > n else ():
            column[n:] += table[phases[grouping].phase[n:]]
    return columns


def fit_calendar(
    history: History,
    y: Floats,
    offset: Floats,
    periods: tuple[float, ...],
    domain: Domain,
    dates: bool = True,
    plain: float | None = None,
) -> list[CalendarEffect]:
    """Fit each layer to what ``offset`` and the layers before it leave of ``y``.

    With ``plain``, the prior probability of a season, there are only seasons, and they do not change.
    """
    timeline, n = history.timeline, int(np.count_nonzero(~np.isnan(y)))
    step = timeline.step_seconds or np.inf
    year = next((period for period in periods[::-1] if _is_year(period, timeline)), 0.0)
    short = [period for period in periods if period != year and n >= constants.FEWEST_CYCLES * period]
    layers = _Layers(y, offset, phase_table(timeline, len(y)), domain, periods[0] if periods else 0.0, plain)
    if short:
        layers.season(season_name(short, timeline), short[-1], _short_candidates(short, step, n))
    if year and step <= DAY_SECONDS and not plain:
        layers.shut_dates(Grouping("date"))
        if dates and n > constants.MONTH_DAYS_FROM * year:
            layers.special_dates(year, yearly=n > constants.YEARLY_DATES_FROM * year)
    if year and months_per_period(timeline) and not plain:
        layers.trading_days(round(year))
    if year and n >= constants.FEWEST_CYCLES * year:
        layers.season("year", year, _year_candidates(year, step))
    return layers.effects


class _Layers:
    """Fits one layer after another. ``y`` is unknown wherever an earlier one has found it always zero."""

    def __init__(
        self, y: Floats, offset: Floats, table: PhaseTable, domain: Domain, period: float, plain: float | None
    ) -> None:
        self.table, self.domain, self.offset, self.plain = table, domain, offset, plain
        self.y = np.where(is_shut(offset), np.nan, y) if domain.proportional else y
        self.effects: list[CalendarEffect] = []
        self.lump = lump_size(self.y, offset, period, domain)
        self.zeros = domain.proportional and bool((self.y == 0).any())

    def season(self, name: str, period: float, candidates: list[SeasonalMean]) -> None:
        """A season; after a change of pattern, the periods on each side have their own."""
        y = self.y
        if self.domain.proportional and name != "year":
            weekends = any(each.grouping.kind == "kind of day" for each in candidates)
            width = round(max(period, 7 * weekends * candidates[0].grouping.period))
            y = without_outages(y, width, self.domain.typical, self.domain.small + self.lump)
        data = self._detrend(y, self.offset, period)
        if self.plain:
            candidates = [each for each in candidates if each.discount == 1] or candidates
        sharp = any(each.window == 1 for each in candidates)
        if sharp and not self.plain and (start := pattern_break(data, self.table[Grouping("cycle", period)])):
            before, _ = self._season(y, slice(start), period, candidates, None)
            after, tables = self._season(y, slice(start, None), period, candidates, None)
            self._add(name, np.append(before, after), tables)
        else:
            self._add(name, *self._season(y, slice(None), period, candidates, data))

    def shut_dates(self, grouping: Grouping, allowed: Bools | bool = True) -> None:
        shut = self._shut(self.y, self.table[grouping])
        if shut is not None and (shut := shut & allowed).any():
            self._add_tables("dates", {grouping: constants.SHUT * shut})

    def special_dates(self, year: float, yearly: bool) -> None:
        """Those that stand out by themselves, and then a blend for the many small ones."""
        width = year / constants.DATE_LEVEL_PARTS
        data = self._detrend(self.y, self.offset, width)
        if data.usable and (chosen := choose_dates(data, self.table, MONTH_DAY_KINDS + DATE_KINDS * yearly)):
            for grouping, rough in chosen.items():
                self.shut_dates(grouping, rough < 0)
            detrend = partial(Detrended, self.y, width=width, domain=self.domain, lump=self.lump)
            self._add("dates", *date_effects(detrend, self.offset, self.table, chosen))
            data = self._detrend(self.y, self.offset, width)
        if data.usable:
            grouped = {each: self.table[each.grouping] for each in _date_candidates(year, yearly)}
            self._add("dates", *self._centred(*blend(data, grouped, 0.0, data.smoothness)))

    def trading_days(self, year: int) -> None:
        self._add_tables("trading days", trading_days(self.y, self.offset, self.table, year, self.domain))

    def _season(
        self, y: Floats, rows: slice, period: float, candidates: list[SeasonalMean], data: Detrended | None
    ) -> tuple[Floats, Tables]:
        y, offset, grouping = y[rows], self.offset[rows], Grouping("cycle", period)
        phases = self.table[grouping].cut(rows)
        shut = self._shut(y, phases) if any(each.window == 1 for each in candidates) else None
        if shut is not None:
            y, data = np.where(shut[phases.phase], np.nan, y), None
        data = data or self._detrend(y, offset, period)
        if 2 * period < len(y) < constants.ONE_OFF_CYCLES * period and _is_year(period, self.table.timeline):
            data = without_one_offs(data, y, phases, partial(self._detrend, offset=offset, width=period))
        fitted: Floats = np.zeros(len(y))
        tables = Tables()
        if data.usable:
            typical = self.domain.typical
            clarity = typical / (typical + self.domain.counts + self.lump)  # sparse counts hide a season
            grouped = {each: self.table[each.grouping].cut(rows) for each in candidates}
            chance = data.smoothness * data.steadiness() * (self.plain or 1)
            fitted, tables = blend(data, grouped, constants.BLEND_PRIOR_MEAN * clarity, chance)
        if self.plain:  # one pattern throughout, as a phase's own values keep its factor away from 0
            fitted = sum((table[self.table[each].phase] for each, table in tables.items()), np.zeros(len(y)))
        if shut is not None:
            fitted = fitted + constants.SHUT * shut[phases.phase]
            tables[grouping] = tables.get(grouping, 0.0) + constants.SHUT * shut
        return self._centred(fitted, tables)

    def _shut(self, y: Floats, phases: Phases) -> Bools | None:
        return shut_phases(y, phases, self.domain.small + self.lump) if self.zeros else None

    def _centred(self, fitted: Floats, tables: Tables) -> tuple[Floats, Tables]:
        """So that factors average 1, and differences 0."""
        if not tables:
            return fitted, tables
        centre = np.log(np.exp(fitted).sum() / len(fitted)) if self.domain.proportional else fitted.mean()
        return fitted - centre, {grouping: table - centre / len(tables) for grouping, table in tables.items()}

    def _detrend(self, y: Floats, offset: Floats, width: float) -> Detrended:
        return Detrended(y, offset, width, self.domain, self.lump)

    def _add_tables(self, name: str, tables: Tables) -> None:
        parts = (table[self.table[grouping].phase] for grouping, table in tables.items())
        self._add(name, sum(parts, np.zeros(len(self.y))), tables)

    def _add(self, name: str, fitted: Floats, tables: Tables, variances: Tables | None = None) -> None:
        if tables or fitted.any():
            self.effects.append(CalendarEffect(name, fitted, tables, variances or {}))
            self.offset = self.offset + fitted
            if self.zeros:
                self.y = np.where(is_shut(fitted), np.nan, self.y)


def _short_candidates(periods: list[float], step: float, n: int) -> list[SeasonalMean]:
    first, discounts = periods[0], constants.CYCLE_DISCOUNTS
    candidates = _cycle_candidates(first, discounts)
    candidates += [
        SeasonalMean(Grouping("cycle", period), each) for period in periods[1:] for each in discounts[::2]
    ]
    if first * step == DAY_SECONDS and n > 7 * first:
        candidates.append(SeasonalMean(Grouping("kind of day", first), constants.MILD_DISCOUNT))
    return candidates


def _year_candidates(year: float, step: float) -> list[SeasonalMean]:
    if step > DAY_SECONDS:
        return _cycle_candidates(year, constants.YEAR_DISCOUNTS)
    windows = [round(year / parts) for parts in constants.DAILY_YEAR_WINDOWS]
    return [SeasonalMean(Grouping("cycle", year), constants.MILD_DISCOUNT, window) for window in windows]


def _cycle_candidates(period: float, discounts: tuple[float, ...]) -> list[SeasonalMean]:
    grouping, windows = (
        Grouping("cycle", period),
        {round(period / parts) for parts in constants.CYCLE_WINDOWS},
    )
    sharp = [SeasonalMean(grouping, discount) for discount in discounts]
    return sharp + [SeasonalMean(grouping, discounts[1], window) for window in sorted(windows) if window > 1]


def _date_candidates(year: float, yearly: bool) -> list[SeasonalMean]:
    sparse = ("date by kind of day", "weekday from start", "weekday from end")
    by_year = [
        *(SeasonalMean(Grouping(kind), sparse=True) for kind in sparse),
        SeasonalMean(Grouping("date")),
        SeasonalMean(Grouping("cycle", year), window=7 * year / YEAR_DAYS),
    ]
    return [SeasonalMean(Grouping("day of month")), *by_year * yearly]


def _is_year(period: float, timeline: Timeline) -> bool:
    """Whether this is the calendar's year, which has fewer periods where some are closed."""
    longest = max(timeline.seasons, default=0.0)
    return bool(timeline.step_seconds) and abs(period - longest) < constants.YEAR_TOLERANCE * longest


def season_name(periods: Sequence[float], timeline: Timeline) -> str:
    """Such as "day and week"."""

    def name(period: float) -> str:
        if not timeline.step_seconds or period not in timeline.seasons:
            return f"cycle of {period:g}"
        return "day" if period * timeline.step_seconds <= DAY_SECONDS else "week"

    return " and ".join(map(name, periods))
