"""Say in a line what was understood."""

import numpy as np
import pandas as pd

from monots.reading.options import Options
from monots.reading.table import CellColumn
from monots.reading.time_columns import TimeColumns
from monots.timeline import Timeline
from monots.timeline.frequency import calendar_of
from monots.timeline.layout import Layout
from monots.timeline.records import Records, written


def describe(records: Records) -> str:
    """The series, frequency, span and gaps of sorted records."""
    versions = ""
    if records.published is not None:
        versions = f"{records.published.nunique():,} versions up to {written(records.published.max())}"
        is_latest = (np.diff(records.series) != 0) | (records.times[1:] != records.times[:-1])
        records = records.take(np.append(is_latest, True))
    moments, times = records.times.factorize(sort=True)
    calendar = calendar_of(times, missing="unknown")
    starts, stops = records.bounds()
    gaps = int(np.isnan(records.y).sum())
    if calendar:
        positions = calendar[1][moments]
        gaps += int((positions[stops - 1] - positions[starts] + 1).sum()) - len(records)
    facts = [
        f"{len(starts):,} series",
        _frequency(calendar[0], times)
        if calendar
        else "one period"
        if len(times) == 1
        else "no common calendar",
        f"{written(times[0])} to {written(times[-1])}",
        f"{gaps:,} missing value{'s' * (gaps > 1)}" if gaps else "no gaps" * bool(calendar),
        versions,
    ]
    return ", ".join(filter(None, facts))


def _frequency(timeline: Timeline, times: pd.Index) -> str:
    are_years = timeline.description == "numbered" and times[0] >= 1500 and times[-1] <= 2200
    return "yearly" if are_years else timeline.description


def describe_columns(when: TimeColumns, layout: Layout[CellColumn], options: Options) -> list[str]:
    """What each column was used for."""
    roles = [f"time: {when.description}"]
    if not layout.values:
        roles.append("value: the number of rows")
    elif not when.across:
        how = options.aggregate or ("sum" if layout.is_log else None)
        how = "changes" if options.cumulative else how
        roles.append(f"value: {f'{how} of ' if how else ''}{_few(layout.values)}")
    if layout.ids:
        roles.append(f"id: {_few(layout.ids)}")
    return roles


def _few(columns: list[CellColumn]) -> str:
    names = [column.name for column in columns]
    return ", ".join(names) if len(names) <= 4 else f"{len(names):,} columns, {names[0]} to {names[-1]}"
