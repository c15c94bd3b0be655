"""From the rows of one series to its :class:`History`, on the calendar of its panel."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError, notice
from monots.evaluation.plan import check_whole
from monots.panel.layout import Layout
from monots.panel.rows import Panel, without_partial_periods
from monots.panel.survey import Survey, span_of
from monots.timeline import History, Timeline, infer_timeline, prepare
from monots.timeline.gaps import settle_absent
from monots.timeline.indexes import clean_index, label_text

# A series keeps a calendar of its own if it has this many rows, and they fill this share of it.
OWN_CALENDAR_ROWS = 12
OWN_CALENDAR_FILL = 0.9
# This many periods show any calendar, even one of opening hours.
TELLING_PERIODS = 1000


@dataclass(frozen=True)
class Options:
    """How every series is to be read."""

    missing: str | None
    aggregate: str | None
    freq: Any
    incomplete: int

    def __post_init__(self) -> None:
        check_whole("incomplete", self.incomplete, 0)
        prepare([0], missing=self.missing, aggregate=self.aggregate)  # refuses a bad option before any work

    def prepare(self, y: Any, covariates: dict[str, Any]) -> History:
        return prepare(y, **covariates, missing=self.missing, aggregate=self.aggregate, freq=self.freq)

    def complete(self, history: History) -> History:
        if self.incomplete >= len(history):
            raise DataError(f"incomplete={self.incomplete} leaves none of the periods of {history.name!r}.")
        return history.without_last(self.incomplete)


def read_one(y: Any, layout: Layout, options: Options) -> History:
    """A series by itself, or the only one of a table that ``layout`` describes."""
    if not isinstance(y, pd.DataFrame):
        if (layout.id, layout.time, layout.value) != (None, None, None):
            raise DataError("id=, time= and value= name the columns of a table, and this is a single series.")
        return options.complete(options.prepare(y, layout.covariates))
    dates, given = clean_index(pd.Index(y[layout.time])), y[layout.value].notna().to_numpy()
    table = without_partial_periods(y, layout).set_axis(dates)
    series = table[layout.value]
    if layout.has_future_rows and given.any():
        series = series[dates <= dates[given].max()]
    return options.complete(options.prepare(series, _covariates(layout, table)))


@dataclass(frozen=True, eq=False)
class Reader:
    """``periods`` are those of the shared ``timeline``, if there is one, and series should reach ``end``."""

    options: Options
    timeline: Timeline | None
    periods: pd.Index
    end: int | None

    @classmethod
    def of(cls, survey: Survey, options: Options) -> "Reader":
        timeline, periods = survey.calendar(options.freq, options.missing)
        timeline = timeline if survey.series > 1 else None  # by itself, a series is read as a Series is
        return cls(options, timeline, periods, survey.end(periods, options.missing is not None))

    def scored_periods(self, survey: Survey) -> pd.Index:
        """The periods from the first value to the last that is scored, which hold a backtest's cutoffs."""
        with_values = np.flatnonzero(survey.dates["values"].reindex(self.periods, fill_value=0))
        end = len(self.periods) - 1 if self.end is None else self.end
        stop = min(int(with_values.max(initial=-1)), end - self.options.incomplete) + 1
        return self.periods[int(with_values.min(initial=stop)) : max(stop, 0)]

    def history(self, panel: Panel, position: int, up_to_date: bool = False) -> History:
        """One series. With ``up_to_date``, one that stops short for no stated reason is refused."""
        rows = slice(panel.bounds[position], panel.bounds[position + 1])
        dates, values, name = panel.dates.take(panel.codes[rows]), panel.y[rows], str(panel.ids[position])
        columns = panel.covariates.iloc[rows].set_axis(dates) if panel.layout.covariate_columns else None
        covariates = _covariates(panel.layout, columns)
        if panel.layout.has_future_rows and (given := np.flatnonzero(panel.given[rows])).size:
            last = dates[given[-1]] if self.end is None else max(dates[given[-1]], self.periods[self.end])
            dates = dates[: dates.searchsorted(last, side="right")]
            values = values[: len(dates)]

        if self.options.aggregate in ("sum", "mean") and values.dtype.kind == "f":
            values = values[np.lexsort((values, panel.codes[rows][: len(values)]))]  # rounding follows order

        positions = self._positions(dates)
        if positions is None:
            history = self.options.prepare(pd.Series(values, dates, name=name), covariates)
            if self.timeline and history.timeline.description != self.timeline.description:
                notice(
                    f"{name!r} is read as {history.timeline.description}, though the table as a whole is "
                    f"{self.timeline.description}. Give freq= if it only lacks rows."
                )
            return self.options.complete(history)
        last = int(positions[-1])
        if self.end is not None and last < self.end:
            if self.options.missing is not None:
                last = self.end
            elif up_to_date:
                raise DataError(
                    f"{name!r} ends at {label_text(dates, -1)}, before the other series' "
                    f'{label_text(self.periods, self.end)}. Give missing="zero" if nothing happened since, '
                    'or missing="unknown" to forecast it across the gap.'
                )
        return self.options.complete(self._on_calendar(name, positions, values, last, covariates))

    def _positions(self, dates: pd.Index) -> Ints | None:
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
        """Give every period a row, so that a short or sparse series shows the same calendar as the rest."""
        options, first = self.options, int(positions[0])
        start = max(min(first, last - TELLING_PERIODS), 0)
        absent = np.ones(last + 1 - start, dtype=bool)
        absent[positions - start] = False
        if absent.any():
            added = start + np.flatnonzero(absent)
            is_zero = (added > first) & (options.missing == "zero" and options.aggregate != "count")
            fill = np.where(is_zero, 0, np.nan).astype(np.result_type(values.dtype, np.float32))
            positions, values = np.append(positions, added), np.append(values, fill)
        history = options.prepare(pd.Series(values, self.periods.take(positions), name=name), covariates)
        history, absent = history.window(first - start, len(history)), absent[first - start :]
        if options.missing != "zero" and absent.any():
            history.y[absent] = np.nan
            if options.missing is None:
                settle_absent(history.y, absent, name, history.timeline)
        return history


def _covariates(layout: Layout, table: Any) -> dict[str, Any]:
    named = {role: table[names] if names else None for role, names in layout.named.items()}
    # A population that never changes needs no rows for the future.
    if (exposure := named.get("exposure")) is not None and len(
        sizes := exposure.iloc[:, 0].dropna().unique()
    ) == 1:
        named["exposure"] = sizes[0] if pd.api.types.is_number(sizes[0]) else exposure
    return layout.covariates | named
