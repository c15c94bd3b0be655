"""From the rows of one series to its :class:`History`, on the calendar of its panel."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError, Option, notice
from monots.limits import check_whole
from monots.timeline.base import Timeline
from monots.timeline.exposure import Steady, read_exposure
from monots.timeline.frequency import infer_timeline
from monots.timeline.history import History
from monots.timeline.indexes import clean_index, label_text
from monots.timeline.prepare import check_options, prepare
from monots.timeline.reports import Reports
from monots.timeline.roles import Roles
from monots.timeline.rows import Rows, without_partial_periods
from monots.timeline.survey import Survey, span_of
from monots.timeline.versions import on_calendar

# A series keeps a calendar of its own if it has this many rows, and they fill this share of it.
OWN_CALENDAR_ROWS = 12
OWN_CALENDAR_FILL = 0.9


@dataclass(frozen=True)
class ReadOptions:
    """How every series is to be read, for a forecast of ``ahead`` periods."""

    missing: str | None
    aggregate: str | None
    freq: Any
    incomplete: int
    ahead: int = 0

    def __post_init__(self) -> None:
        check_whole("incomplete", self.incomplete, 0)
        check_options(self.missing, self.aggregate)

    def read(self, y: Any, covariates: dict[str, Any], calendar: Timeline | None = None) -> History:
        """A series with its incomplete periods unknown, on its own calendar unless it is given one."""
        exposure = covariates["exposure"]
        history = prepare(
            y,
            **covariates | ({"exposure": None} if isinstance(exposure, Steady) else {}),
            missing=self.missing,
            aggregate=self.aggregate,
            freq=calendar or self.freq,
        )
        if self.incomplete >= len(history):
            raise DataError(
                Option("incomplete", self.incomplete), f" leaves none of the periods of {history.name!r}."
            )
        if isinstance(exposure, Steady):
            history = exposure.onto(history, self.ahead)
        return history.without_last(self.incomplete)


def one_series(y: Any, roles: Roles) -> tuple[Any, dict[str, Any]]:
    """A series by itself, or the only one of a table that ``roles`` describes, with its covariates."""
    if not isinstance(y, pd.DataFrame):
        if roles.groups:
            raise DataError(Option("groups"), " names the columns of a table, and this is a single series.")
        if (roles.id, roles.time, roles.value) != (None, None, None):
            raise DataError(
                Option("id"),
                ", ",
                Option("time"),
                " and ",
                Option("value"),
                " name the columns of a table, and this is a single series.",
            )
        return y, roles.covariates
    dates, given = clean_index(pd.Index(y[roles.time])), y[roles.value].notna().to_numpy()
    table = without_partial_periods(y, roles).set_axis(dates)
    series = table[roles.value]
    if roles.has_future_rows and given.any():
        series = series[dates <= dates[given].max()]
    return series, _covariates(roles, table)


@dataclass(frozen=True, eq=False)
class Reader:
    """``periods`` are those of the shared ``timeline``, if there is one, and series should reach ``end``.

    A table of versions is read as it stood at ``now``.
    """

    options: ReadOptions
    timeline: Timeline | None
    periods: pd.Index
    end: int | None
    now: float
    _located: list[tuple[pd.Index, Ints]] = field(default_factory=list, init=False)

    @classmethod
    def of(cls, survey: Survey, options: ReadOptions) -> "Reader":
        timeline, periods = survey.calendar(options.freq, options.missing)
        timeline = timeline if survey.series > 1 else None  # by itself, a series is read as a Series is
        explained = options.missing is not None or survey.first_published is not None
        return cls(options, timeline, periods, survey.end(periods, explained), survey.now)

    def scored_periods(self, survey: Survey) -> pd.Index:
        """The periods from the first value to the last that is scored, which hold a backtest's cutoffs."""
        with_values = np.flatnonzero(survey.dates["values"].reindex(self.periods, fill_value=0))
        end = len(self.periods) - 1 if self.end is None else self.end
        stop = min(int(with_values.max(initial=-1)), end - self.options.incomplete) + 1
        return self.periods[int(with_values.min(initial=stop)) : max(stop, 0)]

    def history(self, table: Rows, position: int, up_to_date: bool = False) -> History:
        """One series. With ``up_to_date``, one that stops short for no stated reason is refused."""
        rows = slice(table.bounds[position], table.bounds[position + 1])
        if table.published is None:
            complete = self._complete(table, position, rows)
            return self._history(table, position, rows, up_to_date) if complete is None else complete
        codes = table.codes[rows]
        history = self._history(
            table, position, rows.start + np.flatnonzero(np.diff(codes, append=-1)), False
        )
        values = np.asarray(pd.to_numeric(table.y[rows], errors="coerce"), np.float64)
        # A version that repeats the one before adds nothing.
        kept = np.append(True, (np.diff(codes) != 0) | (values[1:] != values[:-1]))
        positions, on, _ = history.timeline.locate(table.dates.take(codes[kept]))
        on &= (positions >= 0) & (positions < len(history))
        times = on_calendar(
            np.append(table.published[rows][kept][on], self.now), history.timeline, len(history)
        )
        return replace(history, reports=Reports(positions[on], times[:-1], values[kept][on], times[-1]))

    def _complete(self, table: Rows, position: int, rows: slice) -> History | None:
        """A series with one number for each period up to the end, and no covariates, needs no repair."""
        options, values = self.options, table.y[rows]
        plain = values.dtype.kind in "biu" or values.dtype == np.float64
        if self.timeline is None or options.aggregate or options.incomplete or not plain:
            return None
        if any(covariate is not None for covariate in table.roles.covariates.values()):
            return None
        if not self._located or self._located[0][0] is not table.dates:
            positions, on, _ = self.timeline.locate(table.dates)
            self._located[:] = [(table.dates, np.where(on & (positions < len(self.periods)), positions, -1))]
        positions, y = self._located[0][1].take(table.codes[rows]), values.astype(np.float64)
        first, last = int(positions[0]), int(positions[-1])
        if first < 0 or last < (self.end or 0) or np.count_nonzero(positions[1:] - positions[:-1] != 1):
            return None
        if np.count_nonzero(np.isfinite(y)) < len(y):
            return None
        name, timeline = str(table.ids[position]), self.timeline.shifted(first)
        return History(name, timeline, y, absent_is_zero=options.missing == "zero")

    def _history(self, table: Rows, position: int, rows: slice | Ints, up_to_date: bool) -> History:
        dates, values, name = table.dates.take(table.codes[rows]), table.y[rows], str(table.ids[position])
        columns = table.covariates.iloc[rows].set_axis(dates) if table.roles.covariate_columns else None
        covariates = _covariates(table.roles, columns)
        if table.roles.has_future_rows and (given := np.flatnonzero(table.given[rows])).size:
            last = dates[given[-1]] if self.end is None else max(dates[given[-1]], self.periods[self.end])
            dates = dates[: dates.searchsorted(last, side="right")]
            values = values[: len(dates)]

        if self.options.aggregate in ("sum", "mean") and values.dtype.kind == "f":
            values = values[np.lexsort((values, table.codes[rows][: len(values)]))]  # rounding follows order

        positions = self.positions(dates)
        if positions is None:
            history = self.options.read(pd.Series(values, dates, name=name), covariates)
            if self.timeline and history.timeline.description != self.timeline.description:
                notice(
                    f"{name!r} is read as {history.timeline.description}, though the table as a whole is "
                    f"{self.timeline.description}. Give ",
                    Option("freq"),
                    " if it only lacks rows.",
                )
            return history
        last = int(positions[-1])
        if self.end is not None and last < self.end:
            # Among versions, a last period with no row is yet to be reported.
            if self.options.missing is not None or table.published is not None:
                last = self.end
            elif up_to_date:
                raise DataError(
                    f"{name!r} ends at {label_text(dates, -1)}, before the other series' "
                    f"{label_text(self.periods, self.end)}. Give ",
                    Option("missing", "zero"),
                    " if nothing happened since, or ",
                    Option("missing", "unknown"),
                    " to forecast it across the gap.",
                )
        return self._on_calendar(name, positions, values, last, covariates)

    def positions(self, dates: pd.Index) -> Ints | None:
        """Where the rows are on the shared calendar; None if the series has another."""
        if self.timeline is None:
            return None
        positions, on, _ = self.timeline.locate(dates)
        if not on.all() or positions[0] < 0 or positions[-1] >= len(self.periods):
            return None
        rows = np.count_nonzero(np.diff(positions)) + 1
        stated = self.options.missing is not None or self.options.freq is not None
        if (
            stated
            or rows < OWN_CALENDAR_ROWS
            or rows >= OWN_CALENDAR_FILL * (positions[-1] - positions[0] + 1)
        ):
            return positions
        try:
            return None if rows >= OWN_CALENDAR_FILL * span_of(infer_timeline(dates), dates) else positions
        except DataError:
            return positions

    def _on_calendar(
        self, name: str, positions: Ints, values: np.ndarray, last: int, covariates: dict[str, Any]
    ) -> History:
        """A series on the shared calendar, up to position ``last``."""
        options, stops_short = self.options, last > positions[-1]
        if stops_short:
            fill = 0.0 if options.missing == "zero" and options.aggregate != "count" else np.nan
            positions, values = np.append(positions, last), np.append(values, fill)
        series = pd.Series(values, self.periods.take(positions), name=name)
        history = options.read(series, covariates, self.timeline)
        if stops_short and options.missing == "unknown":
            history.y[-1] = np.nan  # aggregate="count" made it 0
        return history


def _covariates(roles: Roles, table: Any) -> dict[str, Any]:
    named = {role: table[names] if names else None for role, names in roles.named.items()}
    if (exposure := named.get("exposure")) is not None:
        named["exposure"] = read_exposure(exposure.iloc[:, 0])
    return roles.covariates | named
