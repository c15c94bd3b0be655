"""A series as it stood at a backtest's cutoff, on the calendar that its rows showed by then."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from monots.errors import DataNotice
from monots.timeline.base import Timeline
from monots.timeline.dates import Calendar
from monots.timeline.frequency import place_usual
from monots.timeline.history import History
from monots.timeline.prepare import prepare
from monots.timeline.reader import OWN_CALENDAR_ROWS, ReadOptions


def is_settled(whole: History, stop: int, rows: int) -> bool:
    """Whether ``rows`` distinct dates up to a cutoff can show no calendar but that of the whole series."""
    has_closures = isinstance(whole.timeline, Calendar) and whole.timeline.opening is not None
    return rows == stop > OWN_CALENDAR_ROWS and not has_closures


def cutoff_of(whole: History, stop: int) -> pd.Index:
    return whole.timeline.labels(stop - 1, stop)


def read_until(
    whole: History, stop: int, rows: pd.Series, options: ReadOptions, shared: Timeline | None = None
) -> History:
    """The series from its ``rows`` up to the cutoff alone, on their own calendar or the ``shared`` one."""
    freq: Any = shared or options.freq
    timeline, _, usual = place_usual(rows.index, freq, options.missing, rows.to_numpy())
    if timeline == whole.timeline:
        return whole.window(0, stop)
    cutoff = cutoff_of(whole, stop)
    near = int(timeline.locate(cutoff).positions[0])
    n = near + int(timeline.labels(near, near + 1)[0] <= cutoff[0])
    _, known, past, exposure = whole.to_pandas()
    with warnings.catch_warnings(action="ignore", category=DataNotice):  # the whole series has given them
        seen = prepare(
            rows[usual], missing=options.missing or "unknown", aggregate=options.aggregate, freq=timeline
        )
        y = np.append(seen.y, np.full(n - len(seen), 0 if seen.absent_is_zero else np.nan))
        seen = prepare(
            pd.Series(y, timeline.labels(0, n), name=whole.name),
            known=known,
            past=past,
            exposure=whole.constant_exposure or exposure,
            freq=timeline,
        )
    return replace(seen, absent_is_zero=whole.absent_is_zero, events=whole.events)
