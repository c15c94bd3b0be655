"""Lay records out period by period: count events, coarsen tables, and fill absent rows."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots import limits
from monots.arrays import Bools, Ints
from monots.errors import DataError, Message, Option, notice
from monots.timeline.bins import Bins
from monots.timeline.cumulative import from_totals
from monots.timeline.duplicates import reduce, reduce_covariates, without_repeats
from monots.timeline.frequency import calendar_of, place
from monots.timeline.gaps import carry_over_zeros, refuse_stray
from monots.timeline.partial import partial_edges
from monots.timeline.records import Records, written
from monots.timeline.scales import DAY_SECONDS, YEAR_DAYS

_RECENT = 10
_REGULAR_STEPS = 10


def to_periods(
    records: Records,
    *,
    is_log: bool = False,
    freq: Bins | None = None,
    aggregate: str | None = None,
    missing: str | None = None,
    cumulative: bool = False,
    end: Any = None,
    versions: str | None = None,
) -> Records:
    """Sorted records, one for each series and period, from a log's events or a table's rows.

    The options are those of :func:`monots.read_series`; for ``versions``, see :func:`without_repeats`.
    """
    if is_log and cumulative:
        raise DataError(
            Option("cumulative", True),
            " needs one row for each series and period, and these rows look like events. Tell the "
            "series apart with ",
            Option("id"),
            ", or set ",
            Option("layout", "long"),
            ".",
        )
    if is_log:
        assert freq is not None
        records = count_by_period(records, freq, aggregate, end)
    elif end is not None:
        raise DataError(
            Option("end"),
            " is for a log, and these rows look like periods. If each is an event, set ",
            Option("layout", "events"),
            ".",
        )
    else:
        records = without_repeats(records.sorted(), aggregate, versions)
        if cumulative:
            calendar = calendar_of(records.times)
            records = from_totals(records, calendar[1] if calendar else records.times.factorize(sort=True)[0])
        if missing == "zero":
            records = fill_zeros(records, freq)
        if freq:
            records = coarsen(records, freq, aggregate, missing, cumulative=cumulative)
    return records


def count_by_period(events: Records, freq: Bins, how: str | None, end: Any = None) -> Records:
    """Add up the events of each series, or combine them by ``how``, from the log's start to its ``end``."""
    last = None if end is None else last_instant(end, events.times)
    if last is not None and (is_later := np.asarray(events.times > last[0])).any():
        if is_later.all():
            raise DataError(Option("end", end), f" is before the first event, {written(events.times.min())}.")
        notice(f"Events after the end ({is_later.sum():,}) are left out.")
        events = events.take(~is_later)
    if freq.within_day and events.times.is_normalized:
        raise DataError(
            "The events have dates but no times of day. Give ",
            Option("freq", "D"),
            " or longer, or name both in ",
            Option("time"),
            ".",
        )
    if how in ("first", "last"):
        events = events.take(np.argsort(events.times.asi8, kind="stable"))
    periods = freq.numbers(events.times)
    first = int(periods.min())
    periods -= first
    count = int(periods.max() if last is None else freq.numbers(last)[0] - first) + 1
    if last is None:
        _require_plausible_span(len(events.names), events.times, periods, freq)
    else:
        _require_plausible_span(
            len(events.names), events.times.append(last), np.append(periods, count - 1), freq
        )
    if (blank := np.isnan(events.y)).any():
        notice(
            f"Events without a value ({blank.sum():,}, first at {events.place(int(blank.argmax()))}) "
            "are left out."
        )
    groups = events.series * count + periods if len(events.names) > 1 else periods
    labels = freq.labels(np.arange(first, first + count), events.times.tz)
    result = _grid(events, groups, labels, how or "sum", quiet=0 if how in (None, "sum") else np.nan)
    result = replace(result, covariates=_shared(result.covariates, len(events.names)))
    if how in (None, "sum"):
        result = _carried(result, groups)
    edges = partial_edges(events.times, periods, freq, first, count, last)
    if last is None and _may_end_quietly(periods, freq):
        notice(
            f"The log is taken to end with its last event, {written(events.times.max())}. If there have "
            "been quiet periods since, set ",
            Option("end"),
            ".",
        )
    # An hour that the clocks skip is no period.
    if labels.tz is not None and not labels.is_unique:
        result = result.take(~np.tile(labels.duplicated("last"), len(events.names)))
    return replace(result, partial=tuple(labels[edges]))


def _may_end_quietly(periods: Ints, freq: Bins) -> bool:
    """Whether the latest periods are quiet more often than weekends and holidays explain."""
    if freq.within_day or periods.max() + 1 < _RECENT:
        return False
    quiet = np.bincount(periods)[-_RECENT:] == 0
    return bool(quiet.mean() > (0.4 if freq.seconds <= DAY_SECONDS else 0))


def last_instant(end: Any, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """The last instant that ``end`` covers, as an index like ``times``. A date covers its whole day."""
    try:
        stamp = pd.Timestamp(datetime.fromisoformat(str(end)))
    except ValueError:
        raise DataError(
            Option("end", end), " is not a date like 2024-12-29, with or without a time."
        ) from None
    is_day = stamp == stamp.normalize() and not (isinstance(end, str) and ":" in end)
    if stamp.tz is None:
        stamp = (stamp + pd.Timedelta(days=int(is_day))).tz_localize(times.tz, True, "shift_forward")
    else:
        stamp += pd.DateOffset(days=int(is_day))
        stamp = stamp.tz_convert(times.tz) if times.tz else stamp.tz_localize(None)
    return pd.DatetimeIndex([stamp - pd.Timedelta(int(is_day), times.unit)]).as_unit(times.unit)


def _shared(covariates: Mapping[str, NDArray], series: int) -> dict[str, NDArray]:
    """Where series always agree on a covariate, as on a promotion, a quiet one takes the others' value."""
    result = dict(covariates)
    for name, values in covariates.items():
        by_series = values.reshape(series, -1)
        given = pd.notna(by_series)
        common = by_series[given.argmax(axis=0), np.arange(by_series.shape[1])]
        if (given.sum(axis=0) > 1).any() and (by_series == common)[given].all():
            result[name] = np.tile(common, series)
    return result


def _carried(grid: Records, groups: Ints) -> Records:
    """The grid with its numeric covariates carried through the rows that no record went to."""
    covariates = dict(grid.covariates)
    for name, values in grid.covariates.items():
        if values.dtype != object:
            absent = (np.bincount(groups, minlength=len(grid)) == 0).reshape(len(grid.names), -1)
            covariates[name] = carry_over_zeros(values.reshape(absent.shape), absent, repr(name)).ravel()
    return replace(grid, covariates=covariates)


def coarsen(
    records: Records,
    freq: Bins,
    aggregate: str | None,
    missing: str | None,
    *,
    cumulative: bool,
    open_end: bool = False,
) -> Records:
    """Combine a sorted table's periods into longer ones. A sum with a part unknown is unknown.

    With ``open_end``, a last period that is under way is not marked as partial.
    """
    try:
        timeline, positions = place(records.times, missing=missing)
    except DataError as error:
        raise DataError(
            error,
            " To add up the rows wherever they fall, set ",
            Option("layout", "events"),
            " and ",
            Option("value"),
            ".",
        ) from None
    step = timeline.step_seconds
    assert step is not None
    if step > 1.1 * freq.seconds:
        raise DataError(
            f"The rows are {timeline.description}, so ",
            Option("freq"),
            " asks for shorter periods than they hold. Leave it out or, if each row is an event, set ",
            Option("layout", "events"),
            ".",
        )
    same_step = step > freq.seconds / 1.1 and not (freq.unit == "B" and records.times.day_of_week.max() > 4)
    if same_step and (step < DAY_SECONDS or (records.times == records.times.normalize()).all()):
        return records
    if (step < 28 * DAY_SECONDS and (DAY_SECONDS if freq.unit == "M" else freq.seconds) % step) != 0:
        notice(
            f"The rows are {timeline.description} and do not fit evenly in ",
            Option("freq"),
            ". Each counts where its date falls.",
        )
    numbers = freq.numbers(records.times)
    first, count = int(numbers.min()), int(np.ptp(numbers)) + 1
    span, margin = int(positions.max()) + 1, int(1.1 * freq.seconds / step) + 2
    _require_room(len(records.names), count, records.times)
    _require_room(1, span + 2 * margin, records.times)
    calendar = freq.numbers(timeline.labels(-margin, span + margin)) - first
    expected = np.bincount(calendar[margin:-margin], minlength=count)
    labels = freq.labels(np.arange(first, first + count), records.times.tz)
    edges = set(numbers[records.times.isin(records.partial)] - first)
    edges |= {0} if calendar[margin - 1] == 0 else set()
    edges |= {count - 1} if calendar[-margin] == count - 1 and not open_end else set()

    groups = records.series * count + (numbers - first)
    how = "sum" if cumulative else aggregate or "sum"
    result = _grid(records, groups, labels, how)
    if how == "sum":
        known = np.bincount(groups[~np.isnan(records.y)], minlength=len(result))
        # Running totals lose nothing over a gap.
        short = (known > 0) & (known < np.tile(expected, len(records.names))) & (not cumulative)
        if missing is None:
            lacks_rows = short & (np.bincount(groups, minlength=len(result)) == known)
            _require_few_lost(result, lacks_rows, known > 0, records.times, step)
        result.y[short] = np.nan
        if short.any():
            notice(
                f"Periods that lack some of their values ({short.sum():,}, first "
                f"{result.place(int(short.argmax()))}) are unknown. If absent rows mean zero, set ",
                Option("missing", "zero"),
                ".",
            )
    has_rows = np.bincount(groups, minlength=len(result)) > 0
    return replace(result.take(has_rows), partial=tuple(labels[sorted(edges)]))


def _require_few_lost(sums: Records, lost: Bools, used: Bools, times: pd.Index, step: float) -> None:
    """Working-day data have no rows on holidays, which would make most of their months unknown."""
    is_working_days = step == DAY_SECONDS and times.day_of_week.nunique() < 7
    if lost.sum() > max(1, 0 if is_working_days else used.sum() / 4):
        raise DataError(
            f"Rows are absent from {lost.sum():,} of the {used.sum():,} periods, first "
            f"{sums.place(int(lost.argmax()))}. If nothing happened on those dates, as on holidays, set ",
            Option("missing", "zero"),
            ". If nothing was recorded, set ",
            Option("missing", "unknown"),
            ", and the sums of those periods are unknown.",
        )


def fill_zeros(records: Records, freq: Bins | None) -> Records:
    """Give each sorted series a 0 for every absent row, from its own start to the table's last value.

    A series starts with its first row or, if it is to be coarsened, with that row's period of ``freq``.
    """
    timeline, positions = place(records.times, missing="zero")
    if freq == Bins("D", 1) and timeline.step_seconds == DAY_SECONDS:
        timeline, positions = place(records.times, "D", "zero")  # opens closed weekdays
    count = int(positions.max()) + 1
    _require_room(len(records.names), count, records.times)
    groups = records.series * count + positions
    labels = timeline.labels(0, count)
    filled = _carried(_grid(records, groups, labels, "sum", quiet=0), groups)
    periods = freq.numbers(labels) if freq else np.arange(count)
    first_rows = records.bounds()[0]
    starts = np.full(len(records.names), np.inf)
    starts[records.series[first_rows]] = periods[positions[first_rows]]
    # Periods after the last value of all are the future, which has no zeros.
    reached = np.arange(count) <= positions[~np.isnan(records.y)].max(initial=-1)
    if freq is None:
        reached &= ~_off_earlier_calendars(labels, np.bincount(positions) > 0, timeline.step_seconds)
    keep = ((periods >= starts[:, None]) & reached).ravel()
    keep[groups] = True
    return filled.take(keep)


def _off_earlier_calendars(labels: pd.Index, has_rows: Bools, step: float | None) -> Bools:
    """The periods that only a later row put on the calendar, by a new weekday or a shorter step.

    Filling them would let that row add earlier zeros.
    """
    rows, off = np.flatnonzero(has_rows), np.zeros(len(labels), bool)
    shortest = np.minimum.accumulate(np.diff(rows))
    changes = set(np.flatnonzero(np.diff(shortest) < 0) + 2)
    if step == DAY_SECONDS:
        changes |= set(np.flatnonzero(~labels[rows].day_of_week.duplicated()))
    for count in changes:
        stop = rows[count]
        if stop >= 7 and (earlier := calendar_of(labels[rows[:count]], "zero")):
            timeline, positions = earlier
            places = timeline.locate(labels[:stop])
            # A few scattered rows may lie on a coarser calendar by chance.
            is_regular = np.count_nonzero(np.diff(positions) == 1) >= _REGULAR_STEPS
            off[:stop] |= ~places.on if is_regular else places.closed
    return off


def _grid(records: Records, groups: Ints, labels: pd.Index, how: str, quiet: float = np.nan) -> Records:
    """A row for each series and label; ``groups`` says which of them each record goes to.

    A row to which none goes has the value ``quiet``.
    """
    series = np.arange(len(records.names)).repeat(len(labels))
    return replace(
        records,
        series=series,
        times=labels[np.tile(np.arange(len(labels)), len(records.names))],
        y=reduce(records.y, groups, len(series), how, quiet),
        covariates=reduce_covariates(records.covariates, groups, len(series)),
    )


def _require_room(series: int, periods: int, times: pd.Index) -> None:
    if series * periods > limits.MAX_ROWS_OUT:
        span = f"{written(times.min())} to {written(times.max())}"
        what = f"{series:,} series of {periods:,} periods, from {span}, make {{}} rows"
        limits.require_within(
            series * periods,
            limits.MAX_ROWS_OUT,
            what,
            Message("Check those dates, or give a longer ", Option("freq"), "."),
        )


def _require_plausible_span(series: int, times: pd.Index, periods: Ints, freq: Bins) -> None:
    """A mistyped year would otherwise be read as a very long quiet spell."""
    _require_room(series, int(periods.max()) + 1, times)
    year = YEAR_DAYS * DAY_SECONDS / freq.seconds
    busy = np.flatnonzero(np.bincount(periods))
    if np.diff(busy, prepend=0).max() > max(year, 1000):
        refuse_stray(busy, 1, year, lambda i: written(times[(periods == busy[i]).argmax()]))
