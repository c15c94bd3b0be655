"""A table's rows of data with their times, and the layout that its other columns are found to have."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from monots.errors import DataError, Option, notice
from monots.reading.dates import parse_times
from monots.reading.merged_cells import filled_down
from monots.reading.non_data_rows import data_rows
from monots.reading.numbers import NumberReader
from monots.reading.several_tables import one_table
from monots.reading.table import CellColumn, CellTable
from monots.reading.time_columns import TimeColumns, find_time_columns, is_unknown_week, with_colons
from monots.timeline.fields import CellType
from monots.timeline.ids import candidates_among, ids_of_rows, separating_ids
from monots.timeline.layout import Layout, Resampling, find_layout
from monots.timeline.sparse_logs import is_sparse_log
from monots.timeline.versions import version_keys


class Sense(NamedTuple):
    """The rows of data, with their times and what the other columns are for."""

    table: CellTable
    when: TimeColumns
    times: pd.Index
    layout: Layout[CellColumn]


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
    return Sense(table, when, times, _layout(table, when, times))


def _layout(table: CellTable, when: TimeColumns, times: pd.Index) -> Layout[CellColumn]:
    options = table.options
    ids, values, groups = table.named("id"), table.named("value"), table.named("groups")
    taken = [
        *ids,
        *values,
        *groups,
        *table.named("covariates"),
        *table.named("as_of"),
        *table.partial_marks,
        *(table[name] for name in when.parts.values()),
    ]
    across = set(when.across)
    free = [column for column in table.columns if column not in taken and column.name not in across]
    ids = ids or [column for column in (*free, *groups) if column.name.lower() == "unique_id"]
    as_of = table.named("as_of")
    if when.across:
        found = _across(table, when, ids, [*as_of, *groups, *free])
        return replace(found, ids=[column for column in found.ids if column not in as_of])
    is_tidy = when.anchor in ("ds", "DS", "Ds") or (bool(ids) and not options.id)
    values = values or [column for column in free if column.name.lower() == "y" and is_tidy]
    ids = ids or _hub_codes([column for column in free if column not in values], options.hub_locations)
    free = [column for column in free if column not in (*ids, *values)]

    def find(times: pd.Index, ids: list[CellColumn], freq: bool) -> Layout[CellColumn]:
        resampling = Resampling(freq, options.layout, options.cumulative, options.missing, is_tidy)
        named, read = Layout(ids, values), lambda column: NumberReader(table)(column)
        return find_layout(table.columns, free, times, named, options.aggregate, resampling, read, groups)

    may_be_log = options.freq is not None and options.layout is None
    if not as_of:
        found = find(times, ids, options.freq is not None)
    elif (may_be_log or options.layout == "events") and find(
        times, [*ids, *as_of], bool(options.freq)
    ).is_log:
        found = Layout(ids or groups, values, is_log=True)
    else:
        found = find(version_keys(times.factorize(sort=True)[0], as_of[0].distinct[0]), ids, False)
    is_guessed = may_be_log and not (found.is_log or values or options.missing or options.aggregate)
    if is_guessed and is_sparse_log(found, free, times, as_of):
        return Layout(ids or groups, [], is_log=True)
    return found


def _hub_codes(free: list[CellColumn], locations: tuple[str, ...] | None) -> list[CellColumn]:
    """A hub wants its codes for places, where a file has their names too."""
    if locations is None:
        return []
    known = {code.lstrip("0") for code in locations}
    coded = [c for c in free if known and {text.lstrip("0") for text in c.distinct[1]} <= known]
    return ([c for c in coded or free if c.name.lower() == "location"] or coded)[:1]


def _across(
    table: CellTable, when: TimeColumns, ids: list[CellColumn], free: list[CellColumn]
) -> Layout[CellColumn]:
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
