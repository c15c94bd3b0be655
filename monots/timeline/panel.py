"""The series that a forecast or a backtest works on. A single series is a panel of one."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools
from monots.errors import DataError, DataNotice, Option
from monots.timeline.columns import as_pandas
from monots.timeline.cutoffs import cutoff_of, is_settled, read_until
from monots.timeline.history import History, is_counts
from monots.timeline.indexes import clean_index
from monots.timeline.prepare import read_values
from monots.timeline.reader import Reader, ReadOptions, one_series
from monots.timeline.roles import Roles, as_long_table
from monots.timeline.rows import Rows
from monots.timeline.survey import Survey
from monots.timeline.update import extend


class Panel(ABC):
    """Series in order of id. ``single`` says that the input was one series with no column of ids."""

    single: bool

    @staticmethod
    def of(data: Any, roles: Roles, options: ReadOptions) -> "Panel":
        """Read a series, a long table or a wide one."""
        data = as_pandas(data)
        check_versions(data, roles, options)
        if isinstance(data, pd.Series) and data.index.nlevels > 1:
            data = data.to_frame("y")
        if isinstance(data, pd.DataFrame):
            data, roles = as_long_table(data, roles, options.aggregate)
            if roles.id is not None:
                rows = Rows.of(data, roles)
                return Panel.of_rows(rows, Survey.of(rows), options)
            if roles.as_of is not None:
                rows = Rows.of(data.assign(unique_id=str(roles.value)), replace(roles, id="unique_id"))
                survey = Survey.of(rows)
                return _ManySeries(rows, Reader.of(survey, options), survey, single=True)
        y, covariates = one_series(data, roles)
        return _OneSeries(options.read(y, covariates), y, options)

    @staticmethod
    def of_rows(rows: Rows, survey: Survey, options: ReadOptions) -> "Panel":
        """Some of the series of a table, on the calendar that a survey of all of them gives."""
        return _ManySeries(rows, Reader.of(survey, options), survey)

    def __len__(self) -> int:
        return len(self.ids)

    def position(self, unique_id: Any) -> int:
        """Where a series is, by its id exactly as it was given."""
        position = int(self.ids.get_indexer(pd.Index([unique_id], tupleize_cols=False))[0])
        if position < 0:
            raise KeyError(f"There is no series {unique_id!r}. The first is {self.ids[0]!r}.")
        return position

    @property
    @abstractmethod
    def ids(self) -> pd.Index: ...

    @property
    def groups(self) -> pd.DataFrame:
        """The columns that are fixed within a series, indexed by :attr:`ids`."""
        return pd.DataFrame(index=self.ids)

    @property
    @abstractmethod
    def series(self) -> int:
        """How many series the whole table has, of which this panel may be a part."""

    @property
    @abstractmethod
    def counts(self) -> bool:
        """Whether every value of the whole table is a count."""

    @abstractmethod
    def part(self, start: int, stop: int) -> "Panel":
        """Some of the series, with no more than their own rows to send to a worker."""

    @abstractmethod
    def history(self, position: int, up_to_date: bool = False) -> History:
        """One series. With ``up_to_date``, one that stops short for no stated reason is refused."""

    @abstractmethod
    def scored_periods(self) -> pd.Index:
        """The periods from the first value to the last that is scored, which hold a backtest's cutoffs."""

    @property
    @abstractmethod
    def last_observed(self) -> Any:
        """The latest date at which any series of the whole table has a value; None if there is none."""

    @abstractmethod
    def until(self, position: int, whole: History, stop: int) -> History:
        """What a forecaster had of ``whole``, the series at ``position``, after its period ``stop - 1``.

        It has the timeline of ``whole``, unless the rows up to then showed another calendar. Of versions,
        it has those that were published when that period first came out.
        """

    def up_to(self, position: int, cutoff: Any) -> History:
        """One series from its rows up to a cutoff alone, whatever may be wrong with its later ones."""
        whole = self.history(position)
        return self.until(position, whole, int(whole.timeline.positions(pd.Index([cutoff]))[0]) + 1)

    def were_newest(self, periods: pd.Index) -> Bools:
        """Marks the periods that came out before any later one did; without versions, all."""
        return np.ones(len(periods), bool)

    def unsettled(self, periods: pd.Index) -> int:
        """How many of the last periods are still far from complete; without versions, none."""
        return 0


def check_versions(data: Any, roles: Roles, options: ReadOptions) -> None:
    """Refuse what cannot go with ``as_of=``."""
    if roles.as_of is None:
        return
    if not hasattr(data, "columns"):
        raise DataError(Option("as_of"), " names a column of a table, and this is a single series.")
    if options.incomplete:
        raise DataError(
            "Versions show which periods are incomplete, so leave out ", Option("incomplete"), "."
        )
    if options.aggregate:
        raise DataError(
            "Each version is a period's whole value, so leave out ",
            Option("aggregate"),
            ". To add up events by their date of report, use count_events.",
        )


@dataclass(frozen=True, eq=False)
class _OneSeries(Panel):
    whole: History
    source: Any
    options: ReadOptions
    single = True

    @property
    def ids(self) -> pd.Index:
        return pd.Index([self.whole.name])

    @property
    def series(self) -> int:
        return 1

    @property
    def counts(self) -> bool:
        return is_counts(self.whole)

    def part(self, start: int, stop: int) -> Panel:
        return self

    def history(self, position: int, up_to_date: bool = False) -> History:
        return self.whole

    def scored_periods(self) -> pd.Index:
        return _observed_span(self.whole)

    @property
    def last_observed(self) -> Any:
        return next(iter(self.scored_periods()[-1:]), None)

    def until(self, position: int, whole: History, stop: int) -> History:
        if self._rows is None:
            return whole.window(0, stop)
        rows, distinct = self._rows
        cutoff = cutoff_of(whole, stop)[0]
        if is_settled(whole, stop, distinct.searchsorted(cutoff, "right")):
            return whole.window(0, stop)
        return read_until(whole, stop, rows.iloc[: rows.index.searchsorted(cutoff, "right")], self.options)

    @cached_property
    def _rows(self) -> tuple[pd.Series, pd.Index] | None:
        """The rows in order of date, and their distinct dates; None for values that came without any."""
        index, values, _ = (None, None, "") if self.source is self.whole else read_values(self.source, None)
        if index is None:
            return None
        rows = pd.Series(values, clean_index(index)).sort_index(kind="stable")
        return rows, rows.index.unique()


@dataclass(frozen=True, eq=False)
class _ManySeries(Panel):
    rows: Rows
    reader: Reader
    survey: Survey
    _earlier: dict[Any, Reader] = field(default_factory=dict)
    single: bool = False

    @property
    def ids(self) -> pd.Index:
        return self.rows.ids

    @property
    def groups(self) -> pd.DataFrame:
        return self.rows.groups

    @property
    def series(self) -> int:
        return self.survey.series

    @property
    def counts(self) -> bool:
        return self.survey.counts

    def part(self, start: int, stop: int) -> Panel:
        return replace(self, rows=self.rows.part(start, stop))

    def history(self, position: int, up_to_date: bool = False) -> History:
        return self.reader.history(self.rows, position, up_to_date)

    def scored_periods(self) -> pd.Index:
        if self.series == len(self) == 1:
            return _observed_span(self.history(0))
        return self.reader.scored_periods(self.survey)

    @property
    def last_observed(self) -> Any:
        return next(iter(self.survey.dates.index[self.survey.dates["values"] > 0][-1:]), None)

    def until(self, position: int, whole: History, stop: int) -> History:
        cutoff, (first, last) = cutoff_of(whole, stop)[0], self.rows.bounds[position : position + 2]
        if self.rows.published is not None:
            seen = self.up_to(position, cutoff)
            if seen.timeline.labels(len(seen) - 1, len(seen))[0] == cutoff:
                return seen
            return extend(seen, pd.Series(0.0 if seen.absent_is_zero else np.nan, cutoff_of(whole, stop)))
        codes = self.rows.codes[first:last]
        codes = codes[: codes.searchsorted(self.rows.dates.searchsorted(cutoff, "right"))]
        if is_settled(whole, stop, int(np.count_nonzero(np.diff(codes))) + 1):
            return whole.window(0, stop)
        reader, dates = self._reader_at(cutoff), self.rows.dates.take(codes)
        rows = pd.Series(read_values(self.rows.y[first : first + len(codes)], None)[1], dates)
        shared = None if reader.positions(dates) is None else reader.timeline
        return read_until(whole, stop, rows, reader.options, shared)

    def up_to(self, position: int, cutoff: Any) -> History:
        reader = self._reader_at(cutoff)
        with warnings.catch_warnings(action="ignore", category=DataNotice):  # the whole series gives them
            return reader.history(self.rows.known_at(position, cutoff, reader.now), 0)

    def were_newest(self, periods: pd.Index) -> Bools:
        return self.survey.were_newest(periods)

    def unsettled(self, periods: pd.Index) -> int:
        return self.survey.unsettled(periods)

    def _reader_at(self, cutoff: Any) -> Reader:
        if cutoff not in self._earlier:
            options = replace(self.reader.options, incomplete=0)
            self._earlier[cutoff] = Reader.of(self.survey.until(cutoff), options)
        return self._earlier[cutoff]


def _observed_span(history: History) -> pd.Index:
    known = np.flatnonzero(~np.isnan(history.y))
    return history.timeline.labels(*((int(known[0]), int(known[-1]) + 1) if len(known) else (0, 0)))
