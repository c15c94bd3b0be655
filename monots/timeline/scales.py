"""Rulers for time. A stamp is a count of some unit since 1970, and a tick is a numbered mark on a ruler."""

from calendar import day_name
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monots.arrays import Ints

PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
DAY_SECONDS = 86_400
YEAR_DAYS = 365.2425


def weekdays(days: Ints) -> Ints:
    """Monday is 0; the first day of 1970 was a Thursday."""
    return (days + 3) % 7


def months_of(days: Ints) -> Ints:
    return days.astype("M8[D]").astype("M8[M]").view(np.int64)


def first_days(months: Ints) -> Ints:
    return months.astype("M8[M]").astype("M8[D]").view(np.int64)


@dataclass(frozen=True)
class Steps:
    """A tick at ``phase``, and at every ``size`` units from it."""

    size: int
    phase: int

    def stamps(self, ticks: Ints) -> Ints:
        return ticks * self.size + self.phase

    def nearest(self, stamps: Ints) -> Ints:
        return (stamps + (self.size // 2 - self.phase)) // self.size


class MonthDay(NamedTuple):
    """The ``number``-th day of a month among those on the weekdays ``among``; -1 is the last."""

    number: int
    among: tuple[int, ...] = ()

    def days(self, months: Ints) -> Ints:
        if not self.among:
            last = first_days(months + 1) - 1
            return last if self.number < 0 else np.minimum(first_days(months) + self.number - 1, last)
        mask = [weekday in self.among for weekday in range(7)]
        start = first_days(months + (self.number < 0)).astype("M8[D]")
        return np.busday_offset(start, self.number - (self.number > 0), "forward", mask).view(np.int64)

    def __str__(self) -> str:
        if not self.among:
            return {1: "the first day", -1: "the last day"}.get(self.number, f"day {self.number}")
        kind = day_name[self.among[0]] if len(self.among) == 1 else "business day"
        return f"the {('last', '', 'first', 'second', 'third', 'fourth')[self.number + 1]} {kind}"


@dataclass(frozen=True)
class Months:
    """A tick on each of some days of every month, ``time`` units after midnight; a day has ``day`` units."""

    rules: tuple[MonthDay, ...]
    time: int
    day: int

    @property
    def size(self) -> float:
        return self.day * YEAR_DAYS / 12 / len(self.rules)

    def stamps(self, ticks: Ints) -> Ints:
        if len(self.rules) == 1:
            return self.rules[0].days(ticks) * self.day + self.time
        months, which = np.divmod(ticks, len(self.rules))
        return np.choose(which, [rule.days(months) for rule in self.rules]) * self.day + self.time

    def nearest(self, stamps: Ints) -> Ints:
        days = stamps // self.day
        months = months_of(days)
        later = sum(days > rule.days(months) for rule in self.rules[:-1])
        return months * len(self.rules) + later


@dataclass(frozen=True)
class Opening:
    """Of every ``cycle`` ticks, which make a week, only ``slots`` are open. A rank counts open ticks.

    ``holidays`` are the sorted ticks that are closed although their slots are open.
    """

    cycle: int
    slots: tuple[int, ...]
    holidays: tuple[int, ...] = ()

    @cached_property
    def _slots(self) -> Ints:
        return np.array(self.slots, np.int64)

    @cached_property
    def _holidays(self) -> Ints:
        return np.array(self.holidays, np.int64)

    def ticks(self, ranks: Ints) -> Ints:
        weeks, slot = np.divmod(ranks + self.holidays_before(ranks), len(self.slots))
        return weeks * self.cycle + self._slots[slot]

    def ranks(self, ticks: Ints) -> Ints:
        """A closed tick has the rank of the next open one."""
        weeks, slot = np.divmod(ticks, self.cycle)
        return weeks * len(self.slots) + self._slots.searchsorted(slot) - self._holidays.searchsorted(ticks)

    def holidays_before(self, ranks: Ints) -> Ints:
        return self.ranks(self._holidays).searchsorted(ranks, side="right")
