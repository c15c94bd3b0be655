"""The steps of a reading, in order."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Bools, Ints
from monots.errors import DataError, notice
from monots.reading.cell_types import is_missing
from monots.reading.dates import parse_times
from monots.reading.delimited import DelimitedText
from monots.reading.description import describe_columns
from monots.reading.large_files import load
from monots.reading.layout import dated_rows, understand
from monots.reading.log_columns import log_columns
from monots.reading.numbers import NumberReader
from monots.reading.options import Options
from monots.reading.sources import open_source
from monots.reading.table import CellColumn, CellTable
from monots.reading.time_columns import TimeColumns
from monots.reading.times_of_day import localized
from monots.timeline.blanks import with_blanks_as_absent
from monots.timeline.fields import CellType
from monots.timeline.groups import groups_of
from monots.timeline.layout import Layout
from monots.timeline.names import labels_of, name_series
from monots.timeline.partial import marked_rows
from monots.timeline.records import Records, ticks_of, written
from monots.timeline.resampling import to_periods
from monots.timeline.spellings import merge_spellings
from monots.timeline.version_tables import to_versions
from monots.timeline.versions import version_keys
from monots.timeline.words import VERSION_NAMES, mentions


def read_records(source: Any, options: Options) -> tuple[Records, list[str]]:
    """The sorted records, and notes on where they were found."""
    table, when, times, layout = understand(_open(source, options))
    records = _gather(table, when, times, layout)
    groups = records.groups
    how = {name: getattr(options, name) for name in ("freq", "aggregate", "missing", "cumulative", "end")}
    if options.as_of:
        records = to_versions(records, is_log=layout.is_log, **how)
    else:
        versions = None if layout.is_log else _versions(table, when)
        records = to_periods(records, is_log=layout.is_log, versions=versions, **how)
    if records.partial:
        periods = " and ".join(map(written, records.partial))
        notice(f"Not a whole period: {periods}. Such values are read as they stand, and are not fitted.")
    records = replace(records, groups=groups.reindex(records.names))
    last = "the last report" if options.as_of else "the last event"
    ends = [f"as of: {column.name}" for column in table.named("as_of")]
    ends += [f"end: {written(options.end or last)}"] if layout.is_log or options.end else []
    return records, [*describe_columns(when, layout, options), *ends, *table.notes]


def read_covariates(source: Any, options: Options) -> pd.DataFrame:
    """The ``covariates`` of a table that has a row a period, or else all its columns, indexed by time."""
    table, when, times = dated_rows(_open(source, options))
    if when.across or not when.parts:
        raise DataError("A table of covariates needs a column of dates.")
    dates = [table[name] for name in when.parts.values()]
    others = [column for column in table.columns if column not in dates and column.kind is not CellType.EMPTY]
    columns = table.named("covariates") or others
    names = options.covariates or [column.name for column in columns]
    read = NumberReader(table, dates)
    values = {name: _covariate(column, name, read) for name, column in zip(names, columns, strict=True)}
    return pd.DataFrame(values, times)


def _open(source: Any, options: Options) -> CellTable:
    opened = open_source(source, options)
    return load(opened, log_columns) if isinstance(opened, DelimitedText) else opened


def _gather(table: CellTable, when: TimeColumns, times: pd.Index, layout: Layout[CellColumn]) -> Records:
    """One record for each cell that holds a value, column by column."""
    options = table.options
    read = NumberReader(table, [table[name] for name in when.parts.values()])
    values = [read(column) for column in layout.values] or [np.ones(len(table))]
    copies = len(values)
    y = np.concatenate(values) if copies > 1 else values[0]
    if when.across or not layout.values:
        series, names = name_series(layout.ids, ["events" if layout.is_log else "y"], len(table))
        series = np.tile(series, copies) if copies > 1 else series
    else:
        series, names = name_series(layout.ids, [column.name for column in layout.values], len(table))
        times = times[np.tile(np.arange(len(table)), copies)] if copies > 1 else times
    covariates = {
        name: np.tile(_covariate(column, name, read), copies)
        for name, column in zip(options.covariates, table.named("covariates"), strict=True)
    }
    if options.tz is not None and _needs_zone(times, options, layout):
        times = localized(times, series, options.tz, one_each=not layout.is_log)
    if np.isnan(y).all():
        raise DataError(f"Column {layout.values[0].name!r} holds no values.")
    published, moments = None, ticks_of(times)
    for column in table.named("as_of"):
        published = parse_times(table, TimeColumns({"date": column.name}))[
            np.resize(np.arange(len(table)), len(y))
        ]
        moments = ticks_of(version_keys(times.factorize()[0], ticks_of(published)))
    if layout.ids:
        series, kept = merge_spellings(series, names, None if layout.is_log else moments)
        names = [names[i] for i in kept]
    records = Records(
        names, series, times, y, covariates, groups=_groups(table, series, names), published=published
    )
    for column in table.partial_marks:
        is_marked = np.resize(marked_rows(column.cells), len(times))
        records = replace(records, partial=tuple(times[is_marked].unique().sort_values()))
    if layout.values and not layout.is_log and not options.cumulative and np.isnan(y).any():
        is_blank = np.concatenate([_blanks(column) for column in layout.values])
        records = with_blanks_as_absent(records, is_blank, options.missing)
    if when.across and when.parts:
        # The cells that only square off a grid are no periods of the series.
        known = times[~np.isnan(y)]
        return records.take(np.asarray((records.times >= known.min()) & (records.times <= known.max())))
    return records


def _groups(table: CellTable, series: Ints, names: list[str]) -> pd.DataFrame:
    """Each series' groups, as text. ``series`` runs through the rows once for each column of values."""
    columns = {}
    for name, column in zip(table.options.groups, table.named("groups"), strict=True):
        if name in ("ds", "y"):
            raise DataError(f"A group cannot be called {name!r}, as the long table has such a column.")
        codes, labels = labels_of(column)
        columns[name] = pd.Categorical.from_codes(np.resize(codes, len(series)), labels)
    return groups_of(pd.DataFrame(columns), series, pd.Index(names)) if columns else pd.DataFrame()


def _blanks(column: CellColumn) -> Bools:
    """The cells that are empty or a dash. NaN in a column of numbers is always unknown."""
    if column.typed is not None:
        return np.zeros(len(column.cells), bool)
    codes, texts = column.distinct
    return np.array([not text.strip("-–—") and text not in column.options.na_values for text in texts])[codes]


def _versions(table: CellTable, when: TimeColumns) -> str | None:
    """Another column that varies and may say when a row was published."""
    others = [column for column in table.columns if column.name not in (*when.parts.values(), *when.across)]
    found = (c for c in others if c.kind is CellType.DATE or mentions(c.name, VERSION_NAMES))
    return next((column.name for column in found if len(set(column.sample)) > 1), None)


def _covariate(column: CellColumn, name: str, read: NumberReader) -> NDArray:
    """Numbers, with true and false as 1 and 0, or else labels."""
    if name in ("unique_id", "ds", "y") or (name == "as_of" and column.options.as_of):
        raise DataError(
            f"A covariate cannot be called {name!r}, as the long table has such a column. Rename it."
        )
    if column.kind in (CellType.NUMBER, CellType.EMPTY):
        return read(column)
    codes, texts = column.distinct
    known = [text.lower() for text in texts if not is_missing(text, column.options)]
    if set(known) <= {"true", "false"}:
        return np.array([{"true": 1.0, "false": 0.0}.get(text.lower(), np.nan) for text in texts])[codes]
    return np.array(
        [None if not text or text in column.options.na_values else text for text in texts], dtype=object
    )[codes]


def _needs_zone(times: pd.Index, options: Options, layout: Layout[CellColumn]) -> bool:
    """Times without a zone are already on the local clock, which is all that dates and daily counts need."""
    if not isinstance(times, pd.DatetimeIndex) or times.tz is not None:
        return False
    if layout.is_log and options.freq and not options.freq.within_day:
        return False
    return not times.is_normalized
