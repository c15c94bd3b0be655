"""The calendar's effects in layers: short cycles, special dates, trading days and the year."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.detrending import Detrended, lump_size
from monots.features.domain import Domain
from monots.features.phases import DATE_KINDS, MONTH_DAY_KINDS, Grouping, PhaseTable, months_per_period
from monots.features.seasonality import SeasonalMean, Tables, blend, pattern_break, without_one_offs
from monots.features.special_dates import choose_dates, date_effects
from monots.features.structural_zeros import is_shut, shut_phases
from monots.features.trading_days import trading_days
from monots.timeline import History, Timeline
from monots.timeline.scales import DAY_SECONDS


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
    phases = PhaseTable(history.timeline, stop)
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
) -> list[CalendarEffect]:
    """Fit each layer to what ``offset`` and the layers before it leave of ``y``."""
    timeline, n = history.timeline, int(np.count_nonzero(~np.isnan(y)))
    step = timeline.step_seconds or np.inf
    year = next((period for period in periods[::-1] if step < np.inf and _is_year(period, timeline)), 0.0)
    short = [period for period in periods if period != year and n >= constants.FEWEST_CYCLES * period]
    fit = _Layers(y, offset, PhaseTable(timeline, len(y)), domain, periods[0] if periods else 0.0)
    if short:
        candidates = _short_candidates(short, step, n)
        fit.season(" and ".join(_name(period, timeline) for period in short), short[-1], candidates)
    if year and step <= DAY_SECONDS:
        fit.closed_dates()
        if dates and n > 0.28 * year:
            fit.special_dates(year, yearly=n > 1.05 * year)
    if year and months_per_period(timeline):
        fit.trading_days(round(year))
    if year and n >= constants.FEWEST_CYCLES * year:
        if step > DAY_SECONDS:
            candidates = _cycle_candidates(
                year, constants.YEAR_DISCOUNTS, [year / parts for parts in constants.CYCLE_WINDOWS]
            )
        else:
            windows = [round(year / parts) for parts in constants.DAILY_YEAR_WINDOWS]
            candidates = [
                SeasonalMean(Grouping("cycle", year), constants.DAILY_YEAR_DISCOUNT, each) for each in windows
            ]
        fit.season("year", year, candidates)
    return fit.effects


class _Layers:
    """Fits one layer after another. ``y`` is unknown wherever an earlier one has found it always zero."""

    def __init__(self, y: Floats, offset: Floats, table: PhaseTable, domain: Domain, period: float) -> None:
        self.table, self.domain, self.offset = table, domain, offset
        self.y = np.where(is_shut(offset), np.nan, y) if domain.proportional else y
        self.effects: list[CalendarEffect] = []
        self.lump = lump_size(self.y, offset, period, domain)
        self.zeros = domain.proportional and bool((self.y == 0).any())

    def season(self, name: str, period: float, candidates: list[SeasonalMean]) -> None:
        """A season; after a change of pattern, the periods on each side have their own."""
        whole, start = slice(None), 0
        data = self._detrend(self.y, self.offset, period)
        if min(each.window for each in candidates) == 1 and data.weights.any():
            start = pattern_break(data, self.table[Grouping("cycle", period)])
        if start:
            before, _ = self._season(slice(start), period, candidates, None)
            after, tables = self._season(slice(start, None), period, candidates, None)
            self._add(name, np.append(before, after), tables)
        else:
            self._add(name, *self._season(whole, period, candidates, data))

    def closed_dates(self) -> None:
        if (
            self.zeros
            and (
                shut := shut_phases(self.y, self.table[Grouping("date")], self.domain.small + self.lump)
            ).any()
        ):
            self._add_tables("dates", {Grouping("date"): constants.SHUT * shut})

    def special_dates(self, year: float, yearly: bool) -> None:
        """Those that stand out by themselves, and then a blend for the many small ones."""
        width = year / constants.DATE_LEVEL_PARTS
        data = self._detrend(self.y, self.offset, width)
        if not data.weights.any():
            return
        if chosen := choose_dates(data, self.table, MONTH_DAY_KINDS + DATE_KINDS * yearly):
            for grouping, rough in chosen.items() if self.zeros else ():
                if (
                    shut := (rough < 0)
                    & shut_phases(self.y, self.table[grouping], self.domain.small + self.lump)
                ).any():
                    self._add_tables("dates", {grouping: constants.SHUT * shut})
            detrend = partial(Detrended, self.y, width=width, domain=self.domain, lump=self.lump)
            self._add("dates", *date_effects(detrend, self.offset, self.table, chosen))
            data = self._detrend(self.y, self.offset, width)
        candidates = [SeasonalMean(Grouping("day of month"))]
        if yearly:
            kinds = ("date by kind of day", "weekday from start", "weekday from end")
            candidates += [SeasonalMean(Grouping(kind), sparse=True) for kind in kinds]
            candidates += [
                SeasonalMean(Grouping("date")),
                SeasonalMean(Grouping("cycle", year), 1.0, year / 52),
            ]
        if data.weights.any():
            self._add(
                "dates", *self._centred(*blend(data, {c: self.table[c.grouping] for c in candidates}, 0.0))
            )

    def trading_days(self, year: int) -> None:
        self._add_tables("trading days", trading_days(self.y, self.offset, self.table, year, self.domain))

    def _season(
        self, rows: slice, period: float, candidates: list[SeasonalMean], data: Detrended | None
    ) -> tuple[Floats, Tables]:
        y, offset, grouping = self.y[rows], self.offset[rows], Grouping("cycle", period)
        phases, shut = self.table[grouping].cut(rows), np.zeros(round(period), bool)
        sharp = min(each.window for each in candidates) == 1
        if self.zeros and sharp and (shut := shut_phases(y, phases, self.domain.small + self.lump)).any():
            y, data = np.where(shut[phases.phase], np.nan, y), None
        data = data or self._detrend(y, offset, period)
        if _is_year(period, self.table.timeline) and 2 * period < len(y) < constants.ONE_OFF_CYCLES * period:
            data = without_one_offs(data, y, phases, lambda cleaned: self._detrend(cleaned, offset, period))
        fitted: Floats = np.zeros(len(y))
        tables = Tables()
        if data.weights.any():
            grouped = {each: self.table[each.grouping].cut(rows) for each in candidates}
            fitted, tables = blend(data, grouped, constants.BLEND_PRIOR_MEAN * data.clarity)
        if shut.any():
            fitted, tables[grouping] = (
                fitted + constants.SHUT * shut[phases.phase],
                tables.get(grouping, 0.0) + constants.SHUT * shut,
            )
        return self._centred(fitted, tables)

    def _centred(self, fitted: Floats, tables: Tables) -> tuple[Floats, Tables]:
        """So that factors average 1, and differences 0."""
        centre = np.log(np.exp(fitted).mean()) if self.domain.proportional else fitted.mean()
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
    first = periods[0]
    candidates = _cycle_candidates(
        first, constants.CYCLE_DISCOUNTS, [first / parts for parts in constants.CYCLE_WINDOWS]
    )
    for period in periods[1:]:
        windows = [first / 8, min(first, period / 5)] if period > 15 else []
        candidates += _cycle_candidates(period, constants.CYCLE_DISCOUNTS[::2], windows)
    if first * step == DAY_SECONDS and n > 7 * first:
        candidates.append(SeasonalMean(Grouping("kind of day", first), constants.DAILY_YEAR_DISCOUNT))
    return candidates


def _cycle_candidates(
    period: float, discounts: tuple[float, ...], windows: list[float]
) -> list[SeasonalMean]:
    grouping, widths = Grouping("cycle", period), sorted({round(each) for each in windows if each >= 1.5})
    sharp = [SeasonalMean(grouping, discount) for discount in discounts]
    return sharp + [SeasonalMean(grouping, discounts[1], width) for width in widths]


def _is_year(period: float, timeline: Timeline) -> bool:
    """Whether this is the calendar's year, which has fewer periods where some are closed."""
    longest = max(timeline.seasons, default=0.0)
    return abs(period - longest) < 0.01 * longest


def _name(period: float, timeline: Timeline) -> str:
    step = timeline.step_seconds
    if step and period in timeline.seasons:
        return "day" if period * step <= DAY_SECONDS else "week"
    return f"cycle of {period:g}"
