"""Which column of a frame is which."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from monots.errors import DataError, Option
from monots.timeline.dates import period_starts
from monots.timeline.fields import CellType, Field, cells_of
from monots.timeline.indexes import sorted_codes
from monots.timeline.layout import Layout, find_layout
from monots.timeline.names import name_series
from monots.timeline.partial import PARTIAL_COLUMN
from monots.timeline.versions import version_keys

TIME_NAMES = {
    "ds",
    "date",
    "datetime",
    "timestamp",
    "time",
    "period",
    "day",
    "week",
    "month",
    "quarter",
    "year",
}


@dataclass(frozen=True, eq=False)
class Roles:
    """Column names. A covariate is a list of them, or data of its own that every series shares."""

    id: Hashable = None
    time: Hashable = None
    value: Hashable = None
    known: Any = None
    past: Any = None
    exposure: Any = None
    groups: Any = ()
    as_of: Hashable = None
    partial: Hashable = None

    def __post_init__(self) -> None:
        for option in ("id", "time", "value", "as_of"):
            if not isinstance(name := getattr(self, option), Hashable):
                raise DataError(f"{option}= names one column, not {name!r:.60}.")
        object.__setattr__(self, "groups", column_names("groups", self.groups))

    @property
    def covariates(self) -> dict[str, Any]:
        return {"known": self.known, "past": self.past, "exposure": self.exposure}

    @property
    def named(self) -> dict[str, list[str]]:
        """The columns of each kind of covariate that is given by name."""
        lists = {role: [x] if isinstance(x, str) else x for role, x in self.covariates.items()}
        return {
            role: list(names)
            for role, names in lists.items()
            if isinstance(names, list | tuple | pd.Index) and all(isinstance(name, str) for name in names)
        }

    @property
    def covariate_columns(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.named.values() for name in names))

    @property
    def columns(self) -> list[Hashable]:
        """Every column that has a role."""
        keys = [self.id, self.time] if self.as_of is None else [self.id, self.time, self.as_of]
        marks = [] if self.partial is None else [self.partial]
        return list(dict.fromkeys([*keys, self.value, *self.covariate_columns, *self.groups, *marks]))

    @property
    def has_future_rows(self) -> bool:
        """Whether rows after the last value carry future covariates, rather than being unknown periods."""
        return bool(self.named.get("known") or self.named.get("exposure"))


def column_names(option: str, given: Any) -> tuple[Hashable, ...]:
    """None, one name or a list of them, as a tuple."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    names = [] if given is None else list(given) if several else [given]
    is_data = isinstance(given, pd.Series | pd.DataFrame | dict | bool)
    if is_data or not all(isinstance(name, Hashable) for name in names):
        raise DataError(Option(option), f" takes names of the table's columns, not a {type(given).__name__}.")
    return tuple(dict.fromkeys(names))


def as_long_table(frame: pd.DataFrame, given: Roles, aggregate: Any) -> tuple[pd.DataFrame, Roles]:
    """Any frame as one row a series and period. The roles's ``id`` is None for a single series."""
    if frame.columns.nlevels > 1 or frame.columns.has_duplicates:
        raise DataError("Each column needs one name of its own.")
    if frame.empty:
        raise DataError("The table is empty.")
    if sum(isinstance(name, date | pd.Period) for name in frame.columns) > 1:
        raise DataError(
            "The dates run across the columns. Index the rows by series, and give the transpose, .T."
        )
    tidy = "ds" in frame and "y" in frame
    frame, given = _index_as_columns(frame, given)
    roles = _with_id_and_time(frame, given)
    if roles.time is None:
        if roles.id is not None:
            raise DataError(f"Name the column of dates with time=. {_columns_are(frame)}")
        frame, roles = frame.assign(ds=frame.index), replace(roles, time="ds")
    if roles.value is None and "y" in frame and (tidy or roles.id is not None):
        roles = replace(roles, value="y")
    spare = _spare_columns(frame, roles)
    # aggregate= with no id= combines all the rows of a date.
    may_have_ids = roles.id is None and aggregate is None
    settled = len(spare) < 1 + (roles.value is None) or (roles.value is not None and not may_have_ids)
    if settled and (roles.id is not None or not roles.groups):
        return frame, _with_value(frame, roles)
    return _as_found(frame, roles, spare, aggregate)


def _as_found(
    frame: pd.DataFrame, roles: Roles, spare: list[Any], aggregate: Any
) -> tuple[pd.DataFrame, Roles]:
    """The long table, with the ids and values that :func:`monots.read_series` finds in these columns."""
    given = [[] if name is None else [name] for name in (roles.id, roles.value)]
    fields = {
        name: Field(str(name), cells_of(frame[name]))
        for name in (*spare, *roles.groups, *given[0], *given[1])
    }
    label = {field: name for name, field in fields.items()}
    codes, dates = sorted_codes(frame[roles.time], as_dates=True)
    times = period_starts(dates) if isinstance(dates, pd.PeriodIndex) else dates
    named = Layout([fields[name] for name in given[0]], [fields[name] for name in given[1]])
    free, groups = ([fields[name] for name in names] for names in (spare, roles.groups))
    times = times.take(codes) if roles.as_of is None else version_keys(codes, frame[roles.as_of])
    found = find_layout(list(label), free, times, named, aggregate, groups=groups)
    if roles.value is None and not found.ids:
        # An empty column of a wide frame is a series too, which is listed among the failures.
        empty = {field for field in label if field.kind is CellType.EMPTY and field.typed is not None}
        if len(wide := empty.union(found.values)) > 1:
            return _stacked(frame, roles, [name for name in spare if fields[name] in wide])
    roles = replace(roles, value=label[found.values[0]])
    ids = [field for field in found.ids if len(field.distinct[1]) > 1] if aggregate is None else []
    ids = ids or groups
    if roles.id is None and len(ids) == 1:
        roles = replace(roles, id=label[ids[0]])
    elif roles.id is None and ids:
        series, names = name_series(ids, [], len(frame))
        frame, roles = frame.assign(unique_id=pd.Index(names).take(series)), replace(roles, id="unique_id")
    return frame, _with_value(frame, roles)


def long_roles(frame: pd.DataFrame, given: Roles) -> Roles:
    """The roles of a table that must be long already, from its column names and types alone."""
    roles = _with_id_and_time(frame, given)
    if roles.id is None or roles.time is None:
        raise DataError(f"Name the columns of series and dates with id= and time=. {_columns_are(frame)}")
    return _with_value(frame, roles)


def _index_as_columns(frame: pd.DataFrame, given: Roles) -> tuple[pd.DataFrame, Roles]:
    index = frame.index
    if index.nlevels == 2 and not {*index.names} & {given.id or "unique_id", given.time or "ds"} - {None}:
        # An index of series and period needs no names: the level that holds dates is the period.
        time = 0 if _is_dated(index.levels[0].dtype) else 1
        names = ["ds" if level == time else "unique_id" for level in (0, 1)]
        if given.id is None and given.time is None and not {*names} & {*frame.columns}:
            return frame.rename_axis(index=names).reset_index(), given
    wanted = {given.id or "unique_id", given.time or "ds"} - {*frame.columns}
    if index.nlevels > 1 or index.name in wanted:
        return frame.reset_index([name for name in index.names if name and name not in frame.columns]), given
    if given.time is None and "ds" not in frame and _is_dated(index.dtype):
        return frame.assign(ds=index), given
    return frame, given


def _with_id_and_time(frame: pd.DataFrame, given: Roles) -> Roles:
    asked = [("id", given.id), ("time", given.time), ("value", given.value), ("as_of", given.as_of)]
    asked += [("groups", name) for name in given.groups]
    for option, name in asked + [(role, name) for role, names in given.named.items() for name in names]:
        if name is not None and name not in frame.columns:
            raise DataError(f"{option}={name!r} is not a column. {_columns_are(frame)}")
    roles = replace(given, id="unique_id") if given.id is None and "unique_id" in frame else given
    if PARTIAL_COLUMN in frame and PARTIAL_COLUMN not in roles.columns:
        roles = replace(roles, partial=PARTIAL_COLUMN)
    if roles.time is not None:
        return roles
    if "ds" in frame:
        return replace(roles, time="ds")
    spare = _spare_columns(frame, roles)
    dated = [name for name in spare if _is_dated(frame[name].dtype)]
    dated = dated or [name for name in spare if str(name).strip().lower() in TIME_NAMES]
    if not dated and roles.id is None and len(spare) == 2 and not _is_number(frame[spare[0]]):
        dated = spare[:1]
    if len(dated) > 1:
        raise DataError(
            f"Both {dated[0]!r} and {dated[1]!r} could be the dates. Name one with time= or, if they are "
            "parts of a date, pass the table through monots.read_series first."
        )
    return replace(roles, time=dated[0]) if dated and len(spare) + (roles.value is not None) > 1 else roles


def _with_value(frame: pd.DataFrame, roles: Roles) -> Roles:
    if roles.value is None:
        spare = _spare_columns(frame, roles)
        numbers = ["y"] if "y" in frame else [name for name in spare if _is_number(frame[name])] or spare
        if len(numbers) != 1:
            raise DataError(f"Name the column to forecast with value=. {_columns_are(frame)}")
        roles = replace(roles, value=numbers[0])
    if roles.as_of is not None and roles.as_of in (roles.id, roles.time, roles.value):
        raise DataError(Option("as_of", roles.as_of), " must be a column of its own, of publication dates.")
    if roles.value in roles.named.get("known", []) + roles.named.get("exposure", []):
        raise DataError(f"{roles.value!r} is what is forecast, so it cannot also be known ahead.")
    if len(roles.named.get("exposure", [None])) != 1:
        raise DataError(f"exposure must name one column, not {roles.exposure!r}.")
    return roles


def _stacked(wide: pd.DataFrame, roles: Roles, series: list[Any]) -> tuple[pd.DataFrame, Roles]:
    rows = np.tile(np.arange(len(wide)), len(series))
    shared = [*roles.covariate_columns, *filter(None, [roles.as_of, roles.partial])]
    long = wide[shared].take(rows).reset_index(drop=True)
    long = long.assign(unique_id=pd.Index(series).repeat(len(wide)), ds=wide[roles.time].array.take(rows))
    long["y"] = pd.concat([wide[name] for name in series], ignore_index=True)
    stacked = replace(roles, id="unique_id", time="ds", value="y")
    if not isinstance(roles.exposure, pd.DataFrame) or roles.exposure.shape[1] == 1:
        return long, stacked
    for name in pd.Index(series).difference(roles.exposure.columns, sort=False):
        raise DataError(f"The exposure has no column for the series {name!r}.")
    exposure = roles.exposure[series].rename_axis(index="ds", columns=None).reset_index()
    exposure = exposure.melt("ds", var_name="unique_id", value_name="exposure")
    return long.merge(exposure, "outer", on=["unique_id", "ds"]), replace(stacked, exposure="exposure")


def _spare_columns(frame: pd.DataFrame, roles: Roles) -> list[Any]:
    taken = set(roles.columns)
    return [name for name in frame.columns if name not in taken]


def _is_dated(dtype: Any) -> bool:
    return isinstance(dtype, pd.PeriodDtype) or dtype.kind == "M"


def _is_number(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column))


def _columns_are(frame: pd.DataFrame) -> str:
    names = [repr(name) for name in frame.columns[:12]]
    return f"The columns are {', '.join(names)}{', ...' * (frame.shape[1] > 12)}."
