"""Public holidays, and the days around them, as columns on a calendar."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.errors import DataError, Option
from monots.features.phases import month_bounds, months_per_period
from monots.timeline import Timeline
from monots.timeline.scales import DAY_SECONDS

ANY_WORKING, ANY_WEEKEND, IN_LIEU = (
    "any holiday on a working day",
    "any holiday at a weekend",
    "a day in lieu",
)
WORKED_WEEKEND = "a weekend day worked in lieu"
_ESTIMATED = re.compile(r"\s*\(estimated\)|,\s*estimated(?=\))")
_IN_LIEU = re.compile(r"observed|substitut|in lieu|alternative holiday|day off|bridge", re.IGNORECASE)


def holiday_calendar(place: str, years: range | None = None) -> Any:
    """The holidays of a country such as ``"US"``, or of a part of one such as ``"DE-BY"``, in any case."""
    import holidays

    country, _, part = str(place).partition("-")
    try:
        if part:
            whole = holidays.country_holidays(country.upper())
            parts = (*whole.subdivisions, *whole.subdivisions_aliases)
            part = next((each for each in parts if each.casefold() == part.casefold()), part)
        return holidays.country_holidays(country.upper(), subdiv=part or None, years=years, language="en_US")
    except NotImplementedError:
        raise DataError(
            f'No holidays are known for {place!r}. Give a code such as "US" or "DE-BY".'
        ) from None


class Holiday(NamedTuple):
    """The days from ``first`` to ``last`` after a holiday, or before it if negative; (0, 0) is itself.

    Periods longer than a day count such days. One that is dated by its last day is ``ending``.
    """

    name: str
    first: int = 0
    last: int = 0
    ending: bool = False

    @property
    def distance(self) -> int:
        return max(-self.first, self.last)


@lru_cache(maxsize=32)
def _dates_by_name(place: str, first_year: int, last_year: int) -> dict[str, np.ndarray]:
    """Under names that are the same in every year, whether or not the date is an estimate."""
    calendar = holiday_calendar(place, range(first_year, last_year + 1))
    dates: dict[str, list[object]] = {}
    for date in sorted(calendar):
        weekend = date.weekday() in calendar.weekend
        for label in calendar.get_list(date):
            name = IN_LIEU if _IN_LIEU.search(label) else _ESTIMATED.sub("", label)
            for each in (name, *[f"{name} at a weekend"] * weekend, ANY_WEEKEND if weekend else ANY_WORKING):
                dates.setdefault(each, []).append(date)
    dates[WORKED_WEEKEND] = list(calendar.weekend_workdays)
    return {name: np.unique(np.array(days, "datetime64[D]")) for name, days in dates.items() if days}


class HolidayColumns:
    """A place's holidays over the first ``stop`` periods."""

    def __init__(self, place: str, timeline: Timeline, stop: int) -> None:
        clock, step = timeline.clock(-1, stop + 1), timeline.step_seconds
        if clock is None or step is None:
            raise DataError(
                Option("holidays"), " needs a series with dates, and this one has a plain counter."
            )
        self.days, self.span = clock.astype("datetime64[D]"), step / DAY_SECONDS
        self.months = months_per_period(timeline)
        first, last = (int(day.astype("datetime64[Y]").astype(np.int64)) + 1970 for day in self.days[[0, -1]])
        self.dates = _dates_by_name(place, first - 1, last + 1)

    def candidates(self) -> dict[Holiday, float]:
        """Each effect that is worth trying, with its prior log odds."""
        odds: dict[Holiday, float] = {}
        for name in self.dates:
            named = not name.endswith("at a weekend") and name not in (IN_LIEU, WORKED_WEEKEND)
            if self.span <= 1:
                odds[Holiday(name)] = 1.0
                for k in range(1, 1 + named * (1 if name == ANY_WORKING else constants.HOLIDAY_REACH)):
                    for first, last in sorted({(k, k), (-k, -k), (1, k), (-k, -1)}):
                        odds[Holiday(name, first, last)] = constants.NEAR_HOLIDAY_ODDS / k**2
            elif named:  # a week may be dated by its first day or by its last
                for ending in (False,) if self.months else (True, False):
                    odds[Holiday(name, 0, 0, ending)] = 1.0
                    for shift in (-7, 7):
                        odds[Holiday(name, shift, shift, ending)] = constants.NEAR_HOLIDAY_ODDS
        return {holiday: float(np.log(each)) for holiday, each in odds.items()}

    def columns(self, holidays: Iterable[Holiday]) -> Floats:
        """A row for each, with how many of its days fall in each period; 1 or 0 up to daily periods."""
        return np.array([self._column(holiday) for holiday in holidays]).reshape(-1, len(self.days) - 2)

    def _column(self, holiday: Holiday) -> Floats:
        dates, days = self.dates.get(holiday.name, self.days[:0]).view(np.int64), self.days.view(np.int64)
        if self.span > 1:
            bounds = days[:-1] + 1 if holiday.ending else days[1:]
            if self.months:
                bounds = month_bounds(self.days[1:-1], self.months).view(np.int64)
            return 1.0 * np.diff((dates + holiday.first).searchsorted(bounds))
        if holiday.distance and holiday.name != ANY_WORKING:  # from the first day of one that lasts several
            dates = np.append(dates[:1], dates[1:][np.diff(dates) > 1])
        begun, ended = (
            (dates + holiday.first).searchsorted(days, "right"),
            (dates + holiday.last).searchsorted(days),
        )
        return 1.0 * (begun > ended)[1:-1]
