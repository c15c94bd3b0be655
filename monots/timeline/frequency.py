"""Find the calendar that an index lies on."""

from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError, Option, PythonOnly
from monots.limits import MAX_PERIODS
from monots.timeline.base import Timeline
from monots.timeline.counter import YEARS, Counter
from monots.timeline.date_frequency import fit_calendar
from monots.timeline.dates import Style, period_starts
from monots.timeline.gaps import may_be_thinned
from monots.timeline.indexes import clean_index
from monots.timeline.offsets import Frequency, frequency_of, parse_frequency
from monots.timeline.opening_hours import seldom_open
from monots.timeline.scales import DAY_SECONDS, PER_SECOND
from monots.timeline.spacing import Labels


def infer_timeline(index: Any, freq: Any = None) -> Timeline:
    """The regular calendar that some labels lie on, in whatever order and with whatever gaps.

    Parameters
    ----------
    index : pandas.Index
        Dates, periods, durations or whole numbers.
    freq : str, pandas offset or int, optional
        The step, where the labels do not show it. The weekday or day of the month comes from the labels.

    Returns
    -------
    Timeline
        Its position 0 is the earliest label.
    """
    return place(index if isinstance(index, pd.Index) else pd.Index(index), freq)[0]


def place(
    index: pd.Index, freq: Any = None, missing: str | None = None, values: Floats | None = None
) -> tuple[Timeline, Ints]:
    """The calendar of an index, and the position of each of its rows."""
    index = clean_index(index)
    if not len(index):
        raise DataError("The series is empty.")
    if isinstance(freq, Timeline):
        positions = freq.positions(index)
        first = int(positions.min())
        return freq.shifted(first), positions - first
    dates = period_starts(index) if isinstance(index, pd.PeriodIndex) else index
    stamps = dates.to_numpy() if dates.dtype.kind == "i" else dates.asi8
    rows = inverse = None
    if not (stamps[1:] > stamps[:-1]).all():
        stamps, rows, inverse = np.unique(stamps, return_index=True, return_inverse=True)
    labels = Labels(index, rows, stamps, missing, values)
    timeline: Timeline
    if isinstance(dates, pd.DatetimeIndex):
        period = None if dates is index else index.freq
        timeline, positions = fit_calendar(labels, Style(dates.unit, dates.tz, index.name, period), freq)
    else:
        timeline, positions = _counted(labels, freq)
    check_length(int(positions[-1]) + 1, timeline)
    return timeline, positions if inverse is None else positions[inverse]


def place_usual(
    index: pd.Index, freq: Any = None, missing: str | None = None, values: Floats | None = None
) -> tuple[Timeline, Ints, Bools]:
    """As :func:`place`, with the times that are seldom open closed; it marks the rows at the usual times.

    Kept open for the sake of one Sunday, every Sunday would be unknown, and forecast as a full day.
    """
    timeline, positions = place(index, freq, missing, values)
    n, every = int(positions.max()) + 1, np.ones(len(positions), bool)
    if freq is not None or missing == "zero" or (timeline.step_seconds or np.inf) > DAY_SECONDS:
        return timeline, positions, every
    present = np.bincount(positions, minlength=n) > 0
    if present.all():
        return timeline, positions, every
    usual = ~seldom_open(np.asarray(timeline.clock(0, n)).view(np.int64), present)[positions]
    # Small counts may lack rows for being 0, at times that are open.
    if usual.all() or (values is not None and may_be_thinned(values[~usual])):
        return timeline, positions, every
    with suppress(DataError):
        narrower, kept = place(index[usual], None, missing, None if values is None else values[usual])
        if narrower.locate(index[~usual]).closed.all():
            positions[usual] = kept
            return narrower, positions, usual
    return timeline, positions, every


def check_length(periods: int, timeline: Timeline) -> None:
    if periods > MAX_PERIODS:
        raise DataError(
            f"From {timeline.name_of(0)} to {timeline.name_of(periods - 1)} there are {periods:,} "
            f"periods ({timeline.description}), past the limit of {MAX_PERIODS:,}. Keep the latest "
            "part, or coarsen it with ",
            Option("freq"),
            PythonOnly(" of monots.read_series"),
            ".",
        )


def _counted(labels: Labels, freq: Any) -> tuple[Counter, Ints]:
    numbers, unit = labels.stamps, getattr(labels.index, "unit", None)
    first = int(numbers[0])
    if not labels.even and unit is None:
        _refuse_packed_dates(numbers)
    labels.refuse_stray(1 if int(numbers[len(numbers) // 2]) in YEARS else np.inf)
    if freq is not None:
        step = _counter_step(freq, unit, first in YEARS)
        if (off := (numbers - first) % step != 0).any():
            raise labels.off_frequency(int(np.argmax(off)), freq)
    elif labels.even:
        step = int(labels.steps[0]) if len(labels.steps) else 1
    else:
        step = labels.common_step(numbers, () if unit else (1,))
        labels.check_spacing((numbers - first) // step, sparse=True)
    return Counter(first, step, labels.index.name, unit), (numbers - first) // step


def _counter_step(freq: Any, unit: str | None, years: bool) -> int:
    if isinstance(freq, Integral) and int(freq) > 0 and unit is None:
        return int(freq)
    stated = frequency_of(parse_frequency(freq)) or Frequency()
    if unit and (step := stated.nanoseconds * PER_SECOND[unit] // 10**9):
        return step
    if years and stated.months and stated.months % 12 == 0:
        return stated.months // 12
    raise DataError(
        Option("freq", freq),
        " needs an index of dates. For whole numbers, give the step, as in ",
        Option("freq", 1),
        ".",
    )


def _refuse_packed_dates(numbers: Ints) -> None:
    """202012 is followed by 202101, which as a counter would leave 88 periods unknown."""
    for size, layout, largest in ((100, "a year with its month or week", 53), (10_000, "a date", 1231)):
        years, rest = np.divmod(numbers, size)
        packed = ((years >= 1800) & (years <= 2300) & (rest >= 1) & (rest <= largest)).all()
        if packed and (rest % 100 <= 53).all() and numbers[0] // 100 != numbers[-1] // 100:
            raise DataError(
                f"The index holds numbers such as {numbers[0]}, which look like {layout}. Convert it with "
                "pandas.to_datetime(index.astype(str), format=...), or read the file with monots.read_series."
            )


def calendar_of(times: pd.Index, missing: str | None = None) -> tuple[Timeline, Ints] | None:
    """The calendar and each time's position on it, if there is one."""
    try:
        return place(times, missing=missing)
    except DataError:
        return None


def coverage(times: pd.Index) -> float:
    """The share of their calendar that distinct times fill; 0 if they have none."""
    found = calendar_of(times)
    return len(times) / (int(found[1].max()) + 1) if found else 0
