"""Lay records out as versions: a table that has them already, or a line list with dates of report."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from monots import limits
from monots.arrays import Bools, Ints
from monots.errors import DataError, Message, Option, notice
from monots.timeline.bins import Bins
from monots.timeline.duplicates import combine, reduce_covariates
from monots.timeline.records import Records, ticks_of, written
from monots.timeline.resampling import coarsen, count_by_period, last_instant
from monots.timeline.versions import instants, require_begun, require_one_value


def to_versions(
    records: Records,
    *,
    is_log: bool,
    freq: Bins | None,
    aggregate: str | None,
    missing: str | None,
    cumulative: bool,
    end: Any,
) -> Records:
    """Sorted records, one for each series, period and time of publication up to ``end``."""
    if cumulative:
        raise DataError(
            Option("cumulative", True),
            " cannot go with ",
            Option("as_of"),
            ". Take the differences within each version first.",
        )
    if aggregate not in (None, "sum") and freq:
        raise DataError("Versions can only be added up by period, so leave out ", Option("aggregate"), ".")
    assert records.published is not None
    instants(records.published[:1], records.times)  # refuses times of another kind
    if end is not None:
        records = _published_by(records, end)
    if is_log:
        assert freq is not None
        return _from_events(records, freq, end)
    records = _one_row_a_version(records, aggregate)
    return _coarsened(records, freq, missing) if freq else records


def _published_by(records: Records, end: Any) -> Records:
    if not isinstance(published := records.published, pd.DatetimeIndex):
        raise DataError(Option("end"), " needs dates, and the versions are only numbered.")
    if not (is_out := np.asarray(published <= last_instant(end, published)[0])).any():
        raise DataError(Option("end", end), f" is before the first report, {written(published.min())}.")
    if not is_out.all():
        notice(f"Reports after the end ({np.sum(~is_out):,}) are left out.")
    return records.take(is_out)


def _one_row_a_version(records: Records, aggregate: str | None) -> Records:
    assert records.published is not None
    records = records.take(np.lexsort((ticks_of(records.published), ticks_of(records.times), records.series)))
    assert records.published is not None
    codes, periods = records.times.factorize(sort=True)
    published, same_series = instants(records.published, periods), np.diff(records.series, prepend=-1) == 0
    require_begun(published, periods, codes, same_series, ~np.isnan(records.y), records.version)
    is_repeat = ~_starts(records) & (np.diff(published, prepend=np.nan) == 0)
    if not aggregate:
        require_one_value(records.y, is_repeat, records.version)
        return records.take(~is_repeat)
    groups = np.cumsum(~is_repeat) - 1
    covariates = reduce_covariates(records.covariates, groups, int(groups[-1]) + 1)
    return replace(records.take(~is_repeat), y=combine(records.y, groups, aggregate), covariates=covariates)


def _starts(records: Records) -> Bools:
    """Marks the first of each period's sorted versions."""
    return np.append(True, (np.diff(records.series) != 0) | (np.diff(ticks_of(records.times)) != 0))


def _coarsened(records: Records, freq: Bins, missing: str | None) -> Records:
    """Longer periods, to which each version adds its change. The last may be under way."""
    starts = _starts(records)
    latest = replace(records.take(np.roll(starts, -1)), published=None)
    if (grid := coarsen(latest, freq, None, missing, cumulative=False, open_end=True)) is latest:
        return records
    y = np.nan_to_num(records.y)
    changes = replace(records, y=y - np.where(starts, 0, np.roll(y, 1)))
    assert records.published is not None
    return _accumulated(changes, grid, freq, records.times.max(), records.published.max())


def _from_events(events: Records, freq: Bins, end: Any) -> Records:
    assert events.published is not None
    times, reported = events.times, _on_clock_of(events.published, events.times)
    starts = freq.starts(freq.numbers(times))
    is_dated = reported.is_normalized
    early = freq.clock(reported) < (starts.astype("M8[D]") if is_dated else starts)
    if early.any():
        raise DataError(
            f"The event of {events.place(int(early.argmax()))} is reported on "
            f"{written(reported[early.argmax()])}, before its period began; {early.sum():,} in all. Correct "
            "the date, or check that ",
            Option("as_of"),
            " names the dates of report and ",
            Option("time"),
            " those of the events.",
        )
    end = written(reported.max()) if end is None else end
    events = replace(events, published=reported)
    grid = count_by_period(replace(events, published=None), freq, None, end)
    now = last_instant(end, reported)[0]
    # A last period that is under way is short for want of reports, like any other.
    grid = replace(grid, partial=tuple(period for period in grid.partial if period != grid.times[-1]))
    return _accumulated(events.take(np.asarray(times <= now)), grid, freq, now, now)


def _on_clock_of(published: pd.Index, times: pd.Index) -> pd.DatetimeIndex:
    if published.tz is not None:
        return published.tz_convert(times.tz) if times.tz else published.tz_localize(None)
    return published.tz_localize(times.tz, np.ones(len(published), bool), "shift_forward")


def _accumulated(changes: Records, grid: Records, freq: Bins, reach: pd.Timestamp, now: Any) -> Records:
    """Each row of ``grid`` as the running total of its ``changes``, which go up to the time ``reach``.

    The last period first comes out ``now``, and every other when it was just as old, so that they compare.
    """
    assert changes.published is not None
    unit = "M8[s]" if freq.within_day else "M8[D]"
    published = freq.clock(_on_clock_of(changes.published, changes.times)).astype(unit)
    today = freq.clock(_on_clock_of(pd.DatetimeIndex([now]), changes.times)).astype(unit)[0]
    numbers, last = freq.numbers(grid.times), freq.numbers(pd.DatetimeIndex([reach]))
    begins, ends = (freq.starts(numbers + side).astype(unit) for side in (0, 1))
    last_begin, last_end = (freq.starts(last + side).astype(unit)[0] for side in (0, 1))
    # Months differ in length, so an age is counted from the nearer edge.
    tick = np.timedelta64(1, "s" if freq.within_day else "D")
    by_end = today + tick >= last_end
    first_out = (
        ends + (today - last_end) if by_end else np.minimum(begins + (today - last_begin), ends - tick)
    )
    first_out = np.maximum(first_out, published.min()).clip(max=today)

    span, first = int(np.ptp(numbers)) + 1, int(numbers.min())
    cells = (grid.series * span + numbers - first).searchsorted(
        changes.series * span + freq.numbers(changes.times) - first
    )
    cells = np.append(np.arange(len(grid)), cells)
    days = np.maximum(np.append(first_out, published), first_out[cells])
    amounts = pd.Series(np.append(np.zeros(len(grid)), np.nan_to_num(changes.y)))
    totals = amounts.groupby([cells, days.view(np.int64)]).sum()
    advice = Message("Give a longer ", Option("freq"), ".")
    limits.require_within(len(totals), limits.MAX_ROWS_OUT, "The versions make {} rows", advice)
    rows: Ints = totals.index.get_level_values(0).to_numpy()
    y = np.where(np.isnan(grid.y[rows]), np.nan, totals.groupby(level=0).cumsum())
    as_of = freq.instants(totals.index.get_level_values(1).to_numpy().view(unit), grid.times.tz)
    return replace(grid.take(rows), y=y, published=as_of)
