"""Tables in which a period has a row for each time that its value was published."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError, Option, PythonOnly
from monots.timeline.base import Timeline
from monots.timeline.dates import period_starts
from monots.timeline.history import History
from monots.timeline.indexes import label_text
from monots.timeline.scales import DAY_SECONDS

_FURTHEST = 1000  # periods after a series' end; later versions are all equally late


def instants(times: pd.Index, periods: pd.Index) -> Floats:
    """Times of publication on the scale of ``periods``: seconds on their clock, or their own numbers."""
    if isinstance(times, pd.PeriodIndex):
        times = period_starts(times + 1) - pd.Timedelta(seconds=1)
    is_dated = isinstance(periods, pd.DatetimeIndex | pd.PeriodIndex)
    if isinstance(times, pd.DatetimeIndex) and is_dated:
        zone = getattr(periods, "tz", None)
        return _ticks(times.tz_convert(zone) if zone and times.tz else times)
    if isinstance(times, pd.DatetimeIndex) and periods.dtype.kind == "i" and 1000 <= periods.min() <= 9999:
        return np.asarray(times.year + (times.day_of_year - 1) / 366, np.float64)
    if is_dated or times.dtype.kind != periods.dtype.kind:
        raise DataError(
            Option("as_of"),
            f" names the column of publication times, which must be of the periods' kind, like "
            f"{label_text(periods, 0)}. It holds {label_text(times, 0)}.",
        )
    return _ticks(times)


def version_keys(periods: Ints, published: pd.Series | Ints) -> pd.Index:
    """A number for each row's period and version, which stands for its time in finding the layout."""
    versions = pd.factorize(published, sort=True)[0]
    return pd.Index(versions * (periods.max() + 1) + periods)


def on_calendar(published: Floats, timeline: Timeline, n: int) -> Floats:
    """Those instants as positions, with fractions between labels, for a series of ``n`` periods."""
    last, step = _ticks(timeline.labels(n - 1, n + 1))[0], timeline.step_seconds
    beyond = min(max(published.max() - last, 0) / (step or 1), _FURTHEST)
    positions = np.arange(-1, n + 2 + int(1.2 * beyond))
    return np.interp(published, _ticks(timeline.labels(-1, len(positions) - 1)), positions)


def share_elapsed(history: History) -> float:
    """How much of a series' last week, month or the like had passed at its latest version; otherwise 1."""
    n, reports, days = len(history), history.reports, (history.timeline.step_seconds or 0) / DAY_SECONDS
    if reports is None or days <= 1:
        return 1.0
    (label,) = labels = history.timeline.labels(n - 1, n)
    is_by_start = isinstance(labels, pd.PeriodIndex) or (
        isinstance(labels, pd.DatetimeIndex)
        and (label.day == 1 if days > 27 else label.day_of_week == 0)
        and (reports.published >= reports.positions).all()
    )
    return min(reports.now - (n - 1) + (1 / days if is_by_start else 1), 1.0)


def require_begun(
    published: Floats,
    periods: pd.Index,
    codes: Ints,
    same_series: Bools,
    given: Bools,
    place: Callable[[int], str],
) -> None:
    """Refuse a value that was published before its period, ``periods[codes]``, can have begun."""
    starts = _ticks(periods)
    steps = np.diff(starts[codes])[same_series[1:]]
    step = np.median(steps[steps > 0]) if steps.any() else 0.0
    if isinstance(periods, pd.DatetimeIndex) and step > DAY_SECONDS:
        # Any other label may be its period's last day, even a Monday.
        if not (step > 27 * DAY_SECONDS and (periods.day == 1).all()):
            starts = starts - (step - DAY_SECONDS if step < 28 * DAY_SECONDS else step)
    elif isinstance(periods, pd.DatetimeIndex | pd.PeriodIndex) and not (published % DAY_SECONDS).any():
        starts = starts - starts % DAY_SECONDS  # a date covers its whole day
    if (early := (published < starts[codes]) & given).any():
        raise DataError(
            f"{place(int(early.argmax()))} is dated before its period began; {early.sum():,} in all. Correct "
            "the date, or check that ",
            Option("as_of"),
            " names the column of publication dates and ",
            Option("time"),
            " that of the periods.",
        )


def require_one_value(y: np.ndarray, is_repeat: Bools, place: Callable[[int], str]) -> None:
    """Refuse sorted rows that repeat the version before them with another value."""
    rows = np.flatnonzero(is_repeat)
    this, previous = y[rows], y[rows - 1]
    if (differs := (this != previous) & ~(pd.isna(this) & pd.isna(previous))).any():
        i = int(differs.argmax())
        first, second = (f"{x:.15g}" if isinstance(x, float) else str(x) for x in (previous[i], this[i]))
        raise DataError(
            f"{place(int(rows[i]))} occurs more than once, with conflicting values, {first} and {second}. "
            "Keep one row for each version, or tell the series apart with ",
            Option("id"),
            ". If each row is an event, count the rows first, with ",
            PythonOnly("count_events or "),
            Option("layout", "events"),
            ".",
        )


def _ticks(times: pd.Index) -> Floats:
    if isinstance(times, pd.PeriodIndex):
        times = period_starts(times)
    if isinstance(times, pd.DatetimeIndex):
        times = times.tz_localize(None)
    values = times.to_numpy()
    if values.dtype.kind in "Mm":
        return values.view(np.int64) / (np.timedelta64(1, "s") / np.timedelta64(1, times.unit))
    return values.astype(np.float64)
