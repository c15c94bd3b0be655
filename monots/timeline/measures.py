"""Tell measurements from the numbers that only say where and when a row lies.

A name alone never decides: LON may be London and Day a shift, so the cells must bear the name out.
"""

import re

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.timeline.fields import AnyField, CellType, Field, counts_up
from monots.timeline.ids import is_id_by_name
from monots.timeline.words import (
    CALENDAR_NAMES,
    ID_NAMES,
    LATITUDE_NAMES,
    LONGITUDE_NAMES,
    PART_NAMES,
    is_named,
)

_UNNAMED = re.compile(r"column 1|unnamed: 0", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"index|row|rownames|no\.?|nr\.?|#|_?id", re.IGNORECASE)
_PARTS_OF_A_YEAR = {"quarter": 4, "month": 12, "week": 53}
_CALENDAR_FIELDS = ("year", "quarter", "month", "day", "day_of_year", "hour", "minute")


def measures_among(columns: list[AnyField], times: pd.Index, *, resampled: bool) -> list[AnyField]:
    """The columns of numbers, less row numbers, coordinates and parts of the time."""
    numbers = [column for column in columns if column.kind is CellType.NUMBER]
    coordinates = _coordinates(numbers, times, resampled)
    # The weeks of a season, which did not join its time.
    parts = {} if isinstance(times, pd.DatetimeIndex) or times.is_unique else _PARTS_OF_A_YEAR
    unjoined = [
        column
        for part, most in parts.items()
        for column in numbers
        if is_named(column.name, PART_NAMES[part]) and np.mean(column.numbers() <= most) > 0.5
    ]
    return [
        column
        for column in numbers
        if column not in (*coordinates, *unjoined)
        and not _numbers_rows(column)
        and not (is_named(column.name, CALENDAR_NAMES) and _restates_time(column.numbers(), times))
    ]


def is_label(column: Field, ids: list[AnyField], *, is_wide: bool, cumulative: bool = False) -> bool:
    """Whether numbers with a name such as Store or order_id label the rows, and are no series."""
    if not is_id_by_name(column):
        return False
    is_code = not is_named(column.name, ID_NAMES - {"id", "code", "fips", "zip", "sku"})
    values = pd.Series(column.numbers())
    # Running totals rise too, and ID may be Idaho.
    is_serial = values.is_unique and values.is_monotonic_increasing and not cumulative
    if is_code and (not is_wide or (is_serial and not is_named(column.name, ID_NAMES))):
        return True
    series = [c.distinct[0] for c in ids] or np.zeros(len(values))
    return bool(values.any() and values.groupby(series).nunique().max() <= 1)


def _numbers_rows(column: Field) -> bool:
    if _UNNAMED.fullmatch(column.name):
        return counts_up(column)
    if not _ROW_NUMBER.fullmatch(column.name) or not counts_up(column):
        return False
    steps = np.diff(column.numbers())
    return bool(max(np.mean(steps == 1), np.mean(steps == -1)) > 0.7)


def _coordinates(numbers: list[AnyField], times: pd.Index, resampled: bool) -> list[AnyField]:
    """Angles that are spelled out, or a pair of them that places each event or each series."""
    found = [
        [
            column
            for column in numbers
            if is_named(column.name, names) and not (abs(column.numbers()) > most).any()
        ]
        for names, most in ((LATITUDE_NAMES, 90), (LONGITUDE_NAMES, 360))
    ]
    angles = [*found[0], *found[1]]
    places = pd.DataFrame({column.name: column.numbers() for column in angles})
    may_be_events = not times.is_unique or (len(angles) == len(numbers) and resampled)
    is_scattered = may_be_events and (places % 1 > 0).any(axis=None)
    if all(found) and (is_scattered or len(places.drop_duplicates()) <= times.value_counts().max()):
        return angles
    return [column for column in angles if is_named(column.name, frozenset(["latitude", "longitude"]))]


def _restates_time(values: Floats, times: pd.Index) -> bool:
    """Whether the values are a field of the calendar, or count periods as fiscal years and their weeks do."""
    by_time = pd.Series(values, times).dropna().groupby(level=0)
    if not len(by_time) or by_time.nunique().max() > 1:
        return False
    firsts = by_time.first()
    values, index = firsts.to_numpy(), firsts.index
    if isinstance(index, pd.DatetimeIndex):
        fields = [getattr(index, name) for name in _CALENDAR_FIELDS] + [index.isocalendar()["week"]]
        days = (index.tz_localize(None).normalize() - pd.Timestamp(0)).days
        if any(np.ptp(values - np.asarray(field, float)) == 0 < np.ptp(values) for field in [*fields, days]):
            return True
        if any((values == np.asarray(field, float)).all() for field in fields):
            return True
        # Weekdays are numbered from any day, and yyyyww and yyyymm begin with the year.
        is_weekday = values.max() <= 7 and np.ptp((values - days) % 7) == 0 < values.max()
        if is_weekday or (abs(values // 100 - index.year) <= 1).all():
            return True
    steps = np.diff(values)
    starts_again = (steps <= -3) & (values[1:] <= 1) & (values[:-1] >= values.max() - 3)
    return bool(values.any() and ((steps == 0) | (steps == 1) | starts_again).all())
