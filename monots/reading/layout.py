"""Decide what each column is for, and whether the rows are periods or events."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError, Option, notice
from monots.reading.cell_types import CellType, cell_type
from monots.reading.dates import parse_times
from monots.reading.ids import candidates_among, ids_of_rows, is_id_by_name, separating_ids
from monots.reading.measures import is_label, measures_among
from monots.reading.merged_cells import filled_down
from monots.reading.non_data_rows import data_rows
from monots.reading.numbers import NumberReader
from monots.reading.several_tables import one_table
from monots.reading.table import CellColumn, CellTable, listed
from monots.reading.time_columns import TimeColumns, find_time_columns, is_unknown_week, with_colons
from monots.reading.words import COUNT_NAMES, ID_NAMES, PART_NAMES, is_named, mentions
from monots.timeline.frequency import calendar_of, place
from monots.timeline.records import ticks_of, written
from monots.timeline.scales import DAY_SECONDS

_NAMED_STEPS = (7, 28, 90, 365)


@dataclass(frozen=True)
class Layout:
    """The columns that name series and hold values. Events without values are counted."""

    ids: list[CellColumn]
    values: list[CellColumn]
    is_log: bool = False


class Sense(NamedTuple):
    """The rows of data, with their times and what the other columns are for."""

    table: CellTable
    when: TimeColumns
    times: pd.Index
    layout: Layout


def as_plain_grid(table: CellTable) -> CellTable:
    """The table with each cell standing for itself; the same object if that changes nothing."""
    return with_colons(filled_down(one_table(table)))


def dated_rows(table: CellTable) -> tuple[CellTable, TimeColumns, pd.Index]:
    """The rows of data, where their times are, and the times."""
    if not len(table) or all(column.kind is CellType.EMPTY for column in table.columns):
        raise DataError("The table has no rows of data.")
    table = as_plain_grid(table)
    when = find_time_columns(table)
    table = data_rows(table, when)
    return table, when, parse_times(table, when)


def understand(table: CellTable) -> Sense:
    table, when, times = dated_rows(table)
    if table.options.freq and not isinstance(times, pd.DatetimeIndex):
        if times.min() < 1000 or times.max() > 9999:
            raise DataError(
                Option("freq"), f" needs dates, and the periods ({when.description}) are only numbered."
            )
        times = pd.DatetimeIndex((times.to_numpy() - 1970).astype("datetime64[Y]").astype("datetime64[s]"))
    return Sense(table, when, times, _find_layout(table, when, times))


def _find_layout(table: CellTable, when: TimeColumns, times: pd.Index) -> Layout:
    options = table.options
    ids, values = table.named("id"), table.named("value")
    taken = [*ids, *values, *table.named("covariates"), *(table[name] for name in when.parts.values())]
    across = set(when.across)
    free = [column for column in table.columns if column not in taken and column.name not in across]
    ids = ids or [column for column in free if column.name.lower() == "unique_id"]
    if when.across:
        return _across(table, when, ids, free)
    has_tidy_names = when.anchor in ("ds", "DS", "Ds") or (bool(ids) and not options.id)
    values = values or [column for column in free if column.name.lower() == "y" and has_tidy_names]
    free = [column for column in free if column not in (*ids, *values)]
    numbers = [] if values else measures_among(free, times)
    # With one row for each time, a column called Store or Hospital may be a series.
    measures = [
        c
        for c in numbers
        if not is_id_by_name(c)
        or (is_named(c.name, ID_NAMES) and times.is_unique and not is_label(c, [], is_wide=True))
    ]
    if options.layout == "events" or (
        options.freq and options.layout is None and not values and not measures
    ):
        return _log(table, ids, values)
    if not values and not measures:
        raise _nothing_to_read(table, free)

    moments, distinct = times.factorize(sort=True)
    # A week or an hour that did not join the time is no name of a series.
    time_parts = frozenset().union(*PART_NAMES.values(), ["time"])
    candidates = candidates_among(
        [c for c in free if (values or measures != [c]) and not is_named(c.name, time_parts)]
    )
    if options.freq and options.layout is None:
        found = _table_ids(moments, distinct, ids, candidates)
        if found is None:
            _require_no_counts(values, measures, distinct)
            return _log(table, ids, values)
        ids = ids or found
    elif not ids:
        ids = _likeliest_ids(table, moments, candidates)
    if not options.freq and not has_tidy_names:
        _require_calendar(distinct, options.missing, several_series=bool(ids))
    is_wide = not ids and times.is_unique
    measures = [c for c in numbers if c not in ids and not is_label(c, ids, is_wide=is_wide)]
    values = values or _choose_values(table, measures, free, is_long=bool(ids))
    if not ids and len(values) == 1:
        ids = [
            c
            for c in candidates
            if c.kind is CellType.TEXT and is_id_by_name(c) and _names_few(c, len(table))
        ][:1]
    return Layout(ids, values)


def _names_few(column: CellColumn, rows: int) -> bool:
    """Whether a column that is not needed to tell rows apart names series even so."""
    count = len(set(column.distinct[1]))
    return count == 1 or (count <= rows / 2 and column.name.lower() in ("id", "series"))


def _across(table: CellTable, when: TimeColumns, ids: list[CellColumn], free: list[CellColumn]) -> Layout:
    if when.parts:
        moments = table[next(iter(when.parts.values()))].distinct[0]
        ids = ids or separating_ids(moments, [], candidates_among(free), 0.1) or []
    else:
        position = {column.name: i for i, column in enumerate(table.columns)}
        for column in free:
            if is_unknown_week(column.name):
                if column.sample:
                    notice(f"Column {column.name!r} stands for an unknown week, and is left out.")
            elif (
                position[when.across[0]] < position[column.name] < position[when.across[-1]] and column.sample
            ):
                notice(f"Column {column.name!r} lies among the dates but is not one, and is left out.")
        ids = ids or ids_of_rows([c for c in free if not is_unknown_week(c.name)], len(table))
    across = set(when.across)
    return Layout(ids, [column for column in table.columns if column.name in across])


def _log(table: CellTable, ids: list[CellColumn], values: list[CellColumn]) -> Layout:
    if table.options.freq is None:
        raise DataError(
            "Events are counted by period. Give one with ",
            Option("freq"),
            ", such as ",
            Option("freq", "D"),
            ".",
        )
    return Layout(ids, values, is_log=True)


def _table_ids(
    moments: Ints, distinct: pd.Index, ids: list[CellColumn], candidates: list[CellColumn]
) -> list[CellColumn] | None:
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


def _require_no_counts(values: list[CellColumn], measures: list[CellColumn], times: pd.Index) -> None:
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


def _likeliest_ids(table: CellTable, moments: Ints, candidates: list[CellColumn]) -> list[CellColumn]:
    found = separating_ids(moments, [], candidates, 0.1)
    if found is not None:
        return found
    # Dates repeat whatever is chosen, and the rule for repeats will have its say.
    texts = [c for c in candidates if c.kind is CellType.TEXT and 1 < len(c.distinct[1]) <= len(table) / 2]
    return [column for column in texts if is_id_by_name(column)] or ([] if table.options.aggregate else texts)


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


def _choose_values(
    table: CellTable, measures: list[CellColumn], free: list[CellColumn], *, is_long: bool
) -> list[CellColumn]:
    options = table.options
    if not measures:
        raise _nothing_to_read(table, free)
    if options.layout == "wide" or (options.layout is None and not is_long):
        _point_out_unread(free, table)
        return measures
    likely = [column for column in measures if column.name.lower() in ("y", "value")] or measures
    if len(likely) == 2:
        likely = _counts_or_totals(table, *likely)
    if len(likely) > 1:
        raise DataError(
            f"Several columns hold numbers: {listed(measures)}. Choose with ",
            Option("value"),
            ", or set ",
            Option("layout", "wide"),
            " to make a series of each.",
        )
    return likely


def _counts_or_totals(table: CellTable, first: CellColumn, second: CellColumn) -> list[CellColumn]:
    """Of a column and its running total, the one that was asked for; otherwise both."""
    texts = [column for column in table.columns if column.kind is CellType.TEXT]
    groups = [column.distinct[0] for column in texts] or [np.zeros(len(table), np.int64)]
    read = NumberReader(table)
    for counts, totals in ((first, second), (second, first)):
        steps = pd.Series(read(totals)).groupby(groups).diff().to_numpy()
        known = ~np.isnan(steps)
        if steps[known].any() and (steps[known] == read(counts)[known]).all():
            return [totals if table.options.cumulative else counts]
    return [first, second]


def _point_out_unread(columns: Sequence[CellColumn], table: CellTable) -> None:
    """In a wide table, a column that gives no series should not vanish unseen."""
    unread = [
        column
        for column in columns
        if (column.kind is CellType.EMPTY and not column.name.startswith("column "))
        or (
            column.kind is CellType.TEXT
            and any(cell_type(text, table.options) is CellType.NUMBER for text in column.sample)
        )
    ]
    if unread:
        notice(f"Left out, as empty or mostly text: {listed(unread)}.")


def _nothing_to_read(table: CellTable, free: list[CellColumn]) -> DataError:
    examples = "".join(
        f" Column {c.name!r} has cells like {c.sample[0][:40]!r}." for c in free[-2:] if c.sample
    )
    return DataError(
        f"No column holds values; the columns are {listed(table.columns, 20)}.{examples} Name one with ",
        Option("value"),
        " or, if each row is an event, count the rows with ",
        Option("freq"),
        ", such as ",
        Option("freq", "D"),
        ".",
    )
