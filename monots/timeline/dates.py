"""Calendars of dates and times."""

import datetime
from calendar import day_abbr, day_name
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Ints
from monots.errors import DataError
from monots.timeline.base import Places, Timeline
from monots.timeline.indexes import clean_index, label_text
from monots.timeline.scales import DAY_SECONDS, PER_SECOND, YEAR_DAYS, Months, Opening, Steps, weekdays

# The first and last day that pandas can both hold and print, in days since 1970.
_NANOSECOND_DAYS = (-106_750, 106_750)
_COARSER_DAYS = (-719_162, 2_932_896)


@dataclass(frozen=True)
class Style:
    """How an index writes its stamps."""

    unit: str
    zone: datetime.tzinfo | None = field(default=None, hash=False)  # dateutil's zones have no hash
    name: Hashable = None
    period: pd.offsets.BaseOffset | None = None

    @property
    def day(self) -> int:
        return DAY_SECONDS * PER_SECOND[self.unit]

    def dates(self, stamps: Ints) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(stamps.view(f"M8[{self.unit}]"), name=self.name, copy=False)

    def zoned(self, instants: Ints) -> pd.DatetimeIndex:
        dates = self.dates(instants)
        return dates if self.zone is None else dates.tz_localize("UTC").tz_convert(self.zone)

    def walls(self, instants: Ints) -> Ints:
        """What the local clock shows at those instants."""
        return instants if self.zone is None else self.zoned(instants).tz_localize(None).asi8

    def instants(self, walls: Ints) -> Ints:
        """When the local clock first shows those times, or jumps past them."""
        if self.zone is None:
            return walls
        first = np.ones(len(walls), bool)
        return self.dates(walls).tz_localize(self.zone, ambiguous=first, nonexistent="shift_forward").asi8


def period_starts(index: pd.PeriodIndex) -> pd.DatetimeIndex:
    """In seconds where that is exact, since nanoseconds reach back only to 1677."""
    unit = index.freq.rule_code if index.freq.rule_code in PER_SECOND else "s"
    return Style(unit).dates(index.asfreq(unit, how="start").asi8)


@dataclass(frozen=True)
class Calendar(Timeline):
    """Every ``stride``-th open tick of a scale, from rank ``origin``.

    The scale runs on the local clock, unless ``elapsed``: then it runs through clock changes, so that
    no hour is lost or doubled.
    """

    style: Style
    scale: Steps | Months
    origin: int
    stride: int = 1
    opening: Opening | None = None
    elapsed: bool = False

    def labels(self, start: int, stop: int) -> pd.Index:
        stamps = self._stamps(start, stop)
        dates = self.style.zoned(stamps if self.elapsed else self.style.instants(stamps))
        return dates if self.style.period is None else dates.to_period(self.style.period)

    def locate(self, index: pd.Index) -> Places:
        instants, exact = self._instants_of(clean_index(index))
        stamps = instants if self.elapsed else self.style.walls(instants)
        ticks = self.scale.nearest(stamps)
        marks = self.scale.stamps(ticks)
        on = marks == stamps
        if not self.elapsed and not on.all():
            on |= self.style.instants(marks) == instants
        on &= exact
        ranks, closed = ticks, np.zeros(len(ticks), bool)
        if self.opening:
            ranks = self.opening.ranks(ticks)
            closed = on & (self.opening.ticks(ranks) != ticks)
        positions, remainder = np.divmod(ranks - self.origin, self.stride)
        return Places(positions, on & ~closed & (remainder == 0), closed)

    def shifted(self, periods: int) -> "Calendar":
        return replace(self, origin=self.origin + self.stride * int(periods))

    @property
    def ordinal(self) -> int:
        return self.origin // self.stride

    def clock(self, start: int, stop: int) -> NDArray[np.datetime64]:
        stamps = self._stamps(start, stop)
        walls = self.style.walls(stamps) if self.elapsed else stamps
        return (walls // PER_SECOND[self.style.unit]).view("M8[s]")

    def seasonal_positions(self, start: int, stop: int) -> Ints:
        positions = np.arange(start, stop)
        if not self.opening or self.stride > 1:
            return positions
        skipped = self.opening.holidays_before(self.origin + np.append(0, positions))
        return positions + skipped[1:] - skipped[0]

    @property
    def step_seconds(self) -> float:
        return self.scale.size * self.stride / PER_SECOND[self.style.unit]

    @cached_property
    def seasons(self) -> tuple[float, ...]:
        if isinstance(self.scale, Months):
            spans = [12 * len(self.scale.rules) / self.stride]
        else:
            day = self.style.day / self.scale.size
            week = 7 * day
            if self.opening:
                week = len(self.opening.slots)
                per_day = set(np.unique(self._open_weekdays, return_counts=True)[1].tolist())
                # Days of unequal length repeat only weekly.
                day = per_day.pop() if len(per_day) == 1 else 0
            spans = [span / self.stride for span in (day, week, week * YEAR_DAYS / 7)]
        return tuple(round(float(span), 6) for span in spans if span >= 2)

    @property
    def description(self) -> str:
        if isinstance(self.scale, Months):
            if len(self.scale.rules) > 1:
                return f"twice a month, on {' and '.join(map(str, self.scale.rules))}"
            often = {1: "monthly", 3: "quarterly", 12: "yearly"}.get(
                self.stride, f"every {self.stride} months"
            )
            rule = self.scale.rules[0]
            return often if rule == (1, ()) else f"{often} on {rule} of the month"
        often = _step_text(self.scale.size * self.stride * (10**9 // PER_SECOND[self.style.unit]))
        if self.opening:
            days = sorted(set(self._open_weekdays.tolist()))
            if len(self.opening.slots) * 7 < len(days) * self.opening.cycle:
                often += " in open hours"
            if 2 < len(days) == days[-1] - days[0] + 1:
                return often if len(days) == 7 else f"{often}, {day_name[days[0]]} to {day_name[days[-1]]}"
            return f"{often} on {', '.join(day_abbr[day] for day in days)}"
        if "week" in often and self.style.period is None:
            return f"{often} on {day_name[pd.Timestamp(self.clock(0, 1)[0]).weekday()]}s"
        return often

    @property
    def _open_weekdays(self) -> Ints:
        assert self.opening
        return weekdays(self.scale.stamps(np.array(self.opening.slots)) // self.style.day)

    def _stamps(self, start: int, stop: int) -> Ints:
        ranks = self.origin + self.stride * np.arange(start, stop, dtype=np.int64)
        ticks = self.opening.ticks(ranks) if self.opening else ranks
        if len(ticks):
            self._check_range(ticks[[0, -1]])
        return self.scale.stamps(ticks)

    def _check_range(self, ends: Ints) -> None:
        """Work in days, where nothing overflows."""
        if isinstance(self.scale, Months):
            first, last = Months(self.scale.rules, 0, 1).stamps(ends).tolist()
        else:
            first, last = (
                (end * self.scale.size + self.scale.phase) // self.style.day for end in ends.tolist()
            )
        nanoseconds = self.style.unit == "ns"
        low, high = _NANOSECOND_DAYS if nanoseconds else _COARSER_DAYS
        if first < low or last > high:
            raise DataError(
                f"The periods run outside {np.datetime64(low, 'D')} to {np.datetime64(high, 'D')}, the dates "
                "that pandas can hold in this index. Shorten the horizon"
                + (', or convert the index with .as_unit("s").' if nanoseconds else ".")
            )

    def _instants_of(self, index: pd.Index) -> tuple[Ints, NDArray[np.bool_] | bool]:
        """Labels in this calendar's unit, and whether each survived the change of unit."""
        if not len(index):
            return np.zeros(0, np.int64), True
        if isinstance(index, pd.PeriodIndex):
            index = period_starts(index)
        if not isinstance(index, pd.DatetimeIndex):
            raise DataError(
                f"The series is indexed by dates, such as {self.name_of(0)}, so {label_text(index, 0)} has "
                "no place in it. Index both by dates, or give a plain array."
            )
        one_zone = (index.tz is None) != (self.style.zone is None)
        if one_zone and self.step_seconds < DAY_SECONDS:
            raise DataError(
                f"Of {label_text(index, 0)} and the series' {self.name_of(0)}, only one has a time zone. "
                "Give both a zone with .tz_localize()."
            )
        if one_zone:
            index = index.tz_localize(None)
        try:
            converted = index.as_unit(self.style.unit)
        except pd.errors.OutOfBoundsDatetime as error:
            raise DataError(f"A date is too far from the series' own; is it mistyped? {error}") from None
        exact = index.unit == self.style.unit or converted == index
        return self.style.instants(converted.asi8) if one_zone else converted.asi8, exact


def _step_text(nanoseconds: int) -> str:
    second = 10**9
    units = {"week": 7 * DAY_SECONDS * second, "day": DAY_SECONDS * second, "hour": 3600 * second}
    units |= {"minute": 60 * second, "second": second, "millisecond": 10**6, "microsecond": 10**3}
    unit, size = next((item for item in units.items() if nanoseconds % item[1] == 0), ("nanosecond", 1))
    if nanoseconds > size:
        return f"every {nanoseconds // size} {unit}s"
    return {"week": "weekly", "day": "daily", "hour": "hourly"}.get(unit, f"every {unit}")
