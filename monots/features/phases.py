"""Ways to group periods: by their place in a cycle, by their date, or by the days that they hold."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from dateutil.easter import easter

from monots import constants
from monots.arrays import Ints
from monots.timeline import Timeline
from monots.timeline.scales import DAY_SECONDS, YEAR_DAYS, weekdays

DATE_KINDS = ("date", "weekday from start", "weekday from end", "Easter", "Thanksgiving")
PARTIAL_KINDS = ("Easter", "Thanksgiving", "working day of month")  # the last phase holds all other days
MONTH_DAY_KINDS = ("day of month", "working day of month", "weekday of month")
WORKING_WEEKS = ("Mon Tue Wed Thu Fri", "Mon Tue Wed Thu Fri Sat", "Sun Mon Tue Wed Thu")
ONE_DAY, ONE_MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")
EVERY_DAY = "Mon Tue Wed Thu Fri Sat Sun"
EASTER_SPAN = (-48 - constants.HOLIDAY_REACH, 60 + 1)  # from the week before Carnival to Corpus Christi
THANKSGIVING_SPAN = (-1, 4 + 1)  # from its eve to Cyber Monday


class Grouping(NamedTuple):
    """A ``"cycle"`` or ``"kind of day"`` with its period, a kind of date, or a working week to count."""

    kind: str
    period: float = 0.0


class Phases(NamedTuple):
    """Each period's group, below ``size``, and the cycle that it belongs to."""

    phase: Ints
    cycle: Ints
    size: int

    def cut(self, rows: slice | Ints) -> "Phases":
        return Phases(self.phase[rows], self.cycle[rows], self.size)


def cycle_phases(timeline: Timeline, stop: int, period: float) -> Ints:
    """Each period's place in a cycle, below ``round(period)``."""
    ticks, step, size = timeline.seasonal_positions(0, stop), timeline.step_seconds, round(period)
    if step and step < DAY_SECONDS and (period * step) % DAY_SECONDS == 0:
        clock = timeline.clock(0, stop)
        if clock is not None:  # habits follow the wall clock when it changes
            drift = (clock - clock[0]).astype(np.int64) - ticks * step
            within_a_day = (drift + DAY_SECONDS / 2) % DAY_SECONDS - DAY_SECONDS / 2
            ticks = ticks + np.rint(within_a_day / step).astype(np.int64)
    return ticks % size if period == size else np.rint(ticks * (size / period)).astype(np.int64) % size


class PhaseTable(dict[Grouping, Phases]):
    """The phases of the first ``stop`` periods under any grouping, each worked out once."""

    def __init__(self, timeline: Timeline, stop: int) -> None:
        self.timeline, self.stop = timeline, stop
        self._day_groups: dict[tuple[str, ...], tuple[Ints, Ints]] = {}

    @cached_property
    def days(self) -> np.ndarray:
        return np.asarray(self.timeline.clock(0, self.stop)).astype("datetime64[D]")

    @cached_property
    def day_starts(self) -> Ints:
        """The first period of each day."""
        return np.flatnonzero(np.append(True, self.days[1:] != self.days[:-1]))

    def day_groups(self, kinds: tuple[str, ...]) -> tuple[Ints, Ints]:
        """Each day's group under each kind of date (rows), numbered on; and each kind's first number."""
        if kinds not in self._day_groups:
            each = [self[Grouping(kind)] for kind in kinds]
            starts = np.cumsum([0, *(phases.size for phases in each)])
            groups = np.array([phases.phase[self.day_starts] for phases in each]) + starts[:-1, None]
            self._day_groups[kinds] = groups, starts
        return self._day_groups[kinds]

    @cached_property
    def _weeks_and_days(self) -> tuple[Ints, Ints]:
        """The week, and the day in it from Monday, on which each period of whole months begins."""
        return np.divmod(month_bounds(self.days, months_per_period(self.timeline)).view(np.int64) + 3, 7)

    def __missing__(self, grouping: Grouping) -> Phases:
        kind, period = grouping
        if kind == "cycle":
            phase = cycle_phases(self.timeline, self.stop, period)
            cycle = np.zeros(self.stop, np.int64)
            np.cumsum(phase[1:] < phase[:-1], out=cycle[1:])
            self[grouping] = Phases(phase, cycle, round(period))
        elif kind == "kind of day":
            phase, cycle, size = self[Grouping("cycle", period)]
            self[grouping] = Phases(phase + size * (weekdays(self.days.view(np.int64)) >= 5), cycle, 2 * size)
        elif kind in (*WORKING_WEEKS, EVERY_DAY):
            self[grouping] = self._day_counts(kind)
        else:
            self.update({Grouping(name): phases for name, phases in _date_phases(self.days).items()})
        return self[grouping]

    def _day_counts(self, week: str) -> Phases:
        """Periods of whole months, grouped by how many days of a working week they hold."""
        length = months_per_period(self.timeline)
        weeks, day = self._weeks_and_days
        before = np.cumsum([0, *(name in week for name in EVERY_DAY.split())])
        counts = np.diff(weeks * before[-1] + before[day])
        return Phases(counts.astype(np.int64), np.arange(self.stop), 31 * length + 1)


def phase_table(timeline: Timeline, stop: int) -> PhaseTable:
    """Short ones are shared, and only to be read: the series of a panel all ask for the same."""
    return (_kept_table if stop <= constants.MOST_ROWS else PhaseTable)(timeline, stop)


_kept_table = lru_cache(maxsize=4)(PhaseTable)


def months_per_period(timeline: Timeline) -> int:
    """0 unless periods are whole months."""
    months = (timeline.step_seconds or 0) * 12 / (YEAR_DAYS * DAY_SECONDS)
    return round(months) if abs(months - round(months)) < 1e-6 else 0


def month_bounds(days: np.ndarray, length: int) -> np.ndarray:
    """The first day of each period of ``length`` months, and of the next, whichever end dates them."""
    first = days[0].astype("datetime64[M]")
    by_end = days[0] - first >= 15 * ONE_DAY
    return (first + (length * np.arange(len(days) + 1) - by_end * (length - 1)) * ONE_MONTH).astype(
        days.dtype
    )


def _date_phases(days: np.ndarray) -> dict[str, Phases]:
    """Such as 4 July, the third Monday of January, Good Friday, and the last working day of any month."""
    months, number = days.astype("datetime64[M]"), days.view(np.int64)
    starts = np.arange(months[0], months[-1] + 2 * ONE_MONTH).astype("datetime64[D]").view(np.int64)
    serial = (months - months[0]).astype(np.int64)
    gone, left, weekday = number - starts[serial], starts[serial + 1] - 1 - number, weekdays(number)
    year, month = np.divmod(months.view(np.int64), 12)
    years = np.arange(year[0], year[-1] + 1)
    easters = np.array([easter(min(max(1970 + each, 1), 9999)) for each in years.tolist()], "datetime64[D]")
    thanksgivings = np.busday_offset((12 * years + 10).view("datetime64[M]"), 3, "forward", weekmask="Thu")
    year = year - year[0]

    def around(feasts: np.ndarray, first: int, stop: int) -> Phases:
        place, size = number - feasts.view(np.int64)[year] - first, stop - first
        return Phases(np.where((place >= 0) & (place < size), place, size), year, size + 1)

    worked, to_work = _weekdays_among(gone, 4 - weekday), _weekdays_among(left, weekday)
    working_day = np.where(weekday >= 5, 23, np.where(to_work < 3, 22 - to_work, worked))
    return {
        "date": Phases(31 * month + gone, year, 372),
        "date by kind of day": Phases(31 * month + gone + 372 * (weekday >= 5), year, 744),
        "weekday from start": Phases(35 * month + gone // 7 * 7 + weekday, year, 420),
        "weekday from end": Phases(35 * month + left // 7 * 7 + weekday, year, 420),
        "Easter": around(easters, *EASTER_SPAN),
        "Thanksgiving": around(thanksgivings, *THANKSGIVING_SPAN),
        "day of month": Phases(np.where(left < 3, 30 - left, gone), serial, 31),
        "working day of month": Phases(working_day, serial, 24),
        "weekday of month": Phases(np.where(left < 7, 4, gone // 7) * 7 + weekday, serial, 35),
    }


def _weekdays_among(days: Ints, place: Ints) -> Ints:
    """Mondays to Fridays among the ``days`` that follow the one at ``place`` in a working week."""
    weeks, rest = np.divmod(days + place, 7)
    return 5 * weeks + np.minimum(rest, 4) - place
