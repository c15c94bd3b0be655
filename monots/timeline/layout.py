"""Decide what each column is for, and whether the rows are periods or events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

import numpy as np
import pandas as pd

from monots.arrays import Floats, Ints
from monots.errors import DataError, Message, Option, notice
from monots.timeline.fields import AnyField, CellType, Field, listed, plain_numbers
from monots.timeline.frequency import calendar_of, place
from monots.timeline.ids import candidates_among, is_id_by_name, separating_ids, within_groups
from monots.timeline.measures import is_label, measures_among
from monots.timeline.records import ticks_of, written
from monots.timeline.scales import DAY_SECONDS
from monots.timeline.words import COUNT_NAMES, ID_NAMES, PART_NAMES, is_named, mentions

_NAMED_STEPS = (7, 28, 90, 365)


@dataclass(frozen=True)
class Layout(Generic[AnyField]):
    """The columns that name series and hold values. Events without values are counted."""

    ids: list[AnyField]
    values: list[AnyField]
    is_log: bool = False


class Resampling(NamedTuple):
    """The options that only :func:`monots.read_series` has. ``is_tidy``: the columns have monots' names."""

    freq: bool = False
    layout: str | None = None
    cumulative: bool = False
    missing: str | None = None
    is_tidy: bool = True


def find_layout(
    columns: Sequence[AnyField],
    free: list[AnyField],
    times: pd.Index,
    named: Layout[AnyField],
    aggregate: str | None,
    resampling: Resampling | None = None,
    read: Callable[[AnyField], Floats] = Field.numbers,
    groups: Sequence[AnyField] = (),
) -> Layout[AnyField]:
    """Complete the ``named`` roles from the ``free`` columns. Every file and every frame is read by this.

    Unless the ids are named, rows in different ``groups`` are in different series.
    """
    options, ids, values = resampling or Resampling(), named.ids, named.values
    numbers = [] if values else measures_among(free, times, resampled=options.freq)
    # With one row for each time, a column called Store or Hospital may be a series.
    measures = [
        c
        for c in numbers
        if not is_id_by_name(c)
        or (
            is_named(c.name, ID_NAMES)
            and times.is_unique
            and not is_label(c, [], is_wide=True, cumulative=options.cumulative)
        )
    ]
    if options.layout == "events" or (
        options.freq and options.layout is None and not values and not measures
    ):
        return _log(options, ids or [*groups], values)
    if not values and not measures:
        raise _nothing_to_read(columns, free, resampling)

    moments, distinct = times.factorize(sort=True)
    # A week or an hour that did not join the time is no name of a series.
    time_parts = frozenset().union(*PART_NAMES.values(), ["time"])
    candidates = candidates_among(
        [*groups, *(c for c in free if (values or measures != [c]) and not is_named(c.name, time_parts))]
    )
    if options.freq and options.layout is None:
        found = _table_ids(moments, distinct, ids, candidates)
        if found is None:
            _require_no_counts(values, measures, distinct)
            return _log(options, ids or [*groups], values)
        ids = ids or found
    elif not ids:
        ids = _likeliest_ids(moments, candidates, aggregate)
    if not named.ids:
        ids = within_groups(ids, groups)
    if not options.freq and not options.is_tidy:
        _require_calendar(distinct, options.missing, several_series=bool(ids))
    is_wide = not ids and times.is_unique
    measures = [
        c
        for c in numbers
        if c not in ids and not is_label(c, ids, is_wide=is_wide, cumulative=options.cumulative)
    ]
    if not values and not measures:
        raise _nothing_to_read(columns, free, resampling)
    if not values and (options.layout == "wide" or (options.layout is None and not ids)):
        _point_out_unread(free)
        values = measures
    values = values or _one_value(columns, measures, resampling, read)
    if not ids and len(values) == 1:
        ids = [
            c
            for c in candidates
            if c.kind is CellType.TEXT and is_id_by_name(c) and _names_few(c, len(times))
        ][:1]
    return Layout(ids, values)


def _names_few(column: Field, rows: int) -> bool:
    """Whether a column that is not needed to tell rows apart names series even so."""
    count = len(set(column.distinct[1]))
    return count == 1 or (count <= rows / 2 and column.name.lower() in ("id", "series"))


def _log(options: Resampling, ids: list[AnyField], values: list[AnyField]) -> Layout[AnyField]:
    if not options.freq:
        raise DataError(
            "Events are counted by period. Give one with ",
            Option("freq"),
            ", such as ",
            Option("freq", "D"),
            ".",
        )
    return Layout(ids, values, is_log=True)


def _table_ids(
    moments: Ints, distinct: pd.Index, ids: list[AnyField], candidates: list[AnyField]
) -> list[AnyField] | None:
    """The further columns that make the rows one for each series and period; None for a log of events."""
    calendar = calendar_of(distinct)
    if calendar is None:
        # A table with a slip in its dates is still no log.
        return separating_ids(moments, ids, candidates, 0.5) if _is_mostly_even(distinct) else None
    step, coverage = calendar[0].step_seconds, len(distinct) / (calendar[1][-1] + 1)
    if step and isinstance(distinct, pd.DatetimeIndex):
        is_timed = bool((distinct != distinct.normalize()).any())
        # Anything else is a few events that happen to fall in step.
        is_usual = DAY_SECONDS % step == 0 or any(
            days <= step / DAY_SECONDS <= days + 3 for days in _NAMED_STEPS
        )
        if not is_usual or (is_timed and (len(distinct) < 8 or (step < 60 and coverage < 0.95))):
            return None
    return (
        separating_ids(moments, ids, candidates, 0.5)
        if coverage >= 0.5 or _is_mostly_even(distinct)
        else None
    )


def _is_mostly_even(times: pd.Index) -> bool:
    steps = np.diff(ticks_of(times))
    return len(steps) >= 8 and bool(np.mean(np.abs(steps / np.median(steps) - 1) < 0.11) >= 0.75)


def _require_no_counts(values: list[AnyField], measures: list[AnyField], times: pd.Index) -> None:
    """Counting the rows would be wrong if each already holds a count."""
    counts = [column for column in measures if mentions(column.name, COUNT_NAMES)]
    if (
        counts
        and not values
        and (not isinstance(times, pd.DatetimeIndex) or (times == times.normalize()).all())
    ):
        raise DataError(
            f"The rows look like events, yet column {counts[0].name!r} looks like counts. Set ",
            Option("value", counts[0].name),
            " to add it up, or ",
            Option("layout", "events"),
            " to count the rows.",
        )


def _likeliest_ids(moments: Ints, candidates: list[AnyField], aggregate: str | None) -> list[AnyField]:
    found = separating_ids(moments, [], candidates, 0.1)
    if found is not None:
        return found
    # Dates repeat whatever is chosen, and the rule for repeats will have its say.
    texts = [c for c in candidates if c.kind is CellType.TEXT and 1 < len(c.distinct[1]) <= len(moments) / 2]
    return [column for column in texts if is_id_by_name(column)] or ([] if aggregate else texts)


def _require_calendar(times: pd.Index, missing: str | None, *, several_series: bool) -> None:
    """Refuse a log of events that came without ``freq=``."""
    if len(times) < 3 or not isinstance(times, pd.DatetimeIndex):
        return
    # Series may each keep their own days.
    if several_series and (times == times.normalize()).all():
        return
    try:
        place(times, missing=missing)
    except DataError:
        if _is_mostly_even(times) or (times == times.normalize()).all():
            raise
        raise DataError(
            f"The times are not evenly spaced: they begin {', '.join(map(written, times[:3]))}. If each "
            "row is an event, count the rows by period with ",
            Option("freq"),
            ", such as ",
            Option("freq", "D"),
            ", or add up a column with ",
            Option("value"),
            " too.",
        ) from None


def _one_value(
    columns: Sequence[Field],
    measures: list[AnyField],
    resampling: Resampling | None,
    read: Callable[[AnyField], Floats],
) -> list[AnyField]:
    likely = [column for column in measures if column.name.lower() in ("y", "value")] or measures
    if len(likely) == 1:
        return likely
    if len(likely) == 2 and (pair := _counts_and_totals(columns, likely, read)):
        return [pair[bool(resampling and resampling.cumulative)]]
    each = Message(", or set ", Option("layout", "wide"), " to make a series of each") if resampling else ""
    raise DataError(
        f"Several columns hold numbers: {listed(measures)}. Choose with ", Option("value"), each, "."
    )


def _counts_and_totals(
    columns: Sequence[Field], pair: list[AnyField], read: Callable[[AnyField], Floats]
) -> list[AnyField] | None:
    """A column and its running total in that order, if the pair is such."""
    groups = [column.distinct[0] for column in columns if column.kind is CellType.TEXT]
    for counts, totals in (pair, pair[::-1]):
        values = pd.Series(read(totals))
        steps = (values.groupby(groups) if groups else values).diff().to_numpy()
        known = ~np.isnan(steps)
        if steps[known].any() and (steps[known] == read(counts)[known]).all():
            return [counts, totals]
    return None


def _point_out_unread(columns: Sequence[Field]) -> None:
    """In a wide table, a column that gives no series should not vanish unseen."""
    unread = [
        column
        for column in columns
        if (column.kind is CellType.EMPTY and not column.name.startswith("column "))
        or (column.kind is CellType.TEXT and np.isfinite(plain_numbers(column.sample)).any())
    ]
    if unread:
        notice(f"Left out, as empty or mostly text: {listed(unread)}.")


def _nothing_to_read(
    columns: Sequence[Field], free: Sequence[Field], resampling: Resampling | None
) -> DataError:
    examples = "".join(
        f" Column {c.name!r} has cells like {c.sample[0][:40]!r}." for c in free[-2:] if c.sample
    )
    return DataError(
        f"No column holds values; the columns are {listed(columns, 20)}.{examples} Name one with ",
        Option("value"),
        " or, if each row is an event, count the rows with ",
        Message(Option("freq"), ", such as ", Option("freq", "D")) if resampling else "monots.count_events",
        ".",
    )
