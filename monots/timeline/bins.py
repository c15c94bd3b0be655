"""The periods that ``freq=`` asks for."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Ints
from monots.errors import DataError, Option
from monots.timeline.offsets import frequency_of, parse_frequency
from monots.timeline.scales import DAY_SECONDS, PER_SECOND, YEAR_DAYS

_FIRST_MONDAY = 4  # 5 January 1970


@dataclass(frozen=True)
class Bins:
    """Periods of ``size`` units, numbered from the one that starts ``origin`` units into 1970.

    The unit is seconds, days, working days or months. A period is labelled by its start or, with
    ``by_end``, by its last day.
    """

    unit: str
    size: int
    origin: int = 0
    by_end: bool = False

    @property
    def within_day(self) -> bool:
        return self.unit == "s"

    @property
    def seconds(self) -> float:
        """The usual length of a period."""
        return (
            self.size
            * {"s": 1, "D": DAY_SECONDS, "B": DAY_SECONDS, "M": YEAR_DAYS / 12 * DAY_SECONDS}[self.unit]
        )

    def numbers(self, times: pd.DatetimeIndex) -> Ints:
        """The period that each time falls in."""
        clock = self.clock(times)
        if self.unit == "B":
            days = np.busday_offset(clock.astype("datetime64[D]"), 0, roll="backward")
            return np.busday_count(np.datetime64("1970-01-01"), days) // self.size
        if self.unit != "M":
            unit = (1 if self.within_day else DAY_SECONDS) * PER_SECOND[times.unit]
            ticks = clock.view(np.int64)
            return (ticks - self.origin * unit if self.origin else ticks) // (self.size * unit)
        return (clock.astype("datetime64[M]").view(np.int64) - self.origin) // self.size

    def clock(self, times: pd.DatetimeIndex) -> NDArray[np.datetime64]:
        """The times on the clock that cuts the periods, which for hours and less is never put back."""
        if times.tz is not None and self._is_steady:
            return times.tz_convert(None).to_numpy() + _part_hour(times.tz)
        return (times.tz_localize(None) if times.tz else times).to_numpy()

    def starts(self, numbers: Ints) -> NDArray[np.datetime64]:
        """When each period starts, on that clock."""
        units = numbers * self.size + self.origin
        if self.unit == "B":
            return np.busday_offset(np.datetime64("1970-01-01"), units).astype("datetime64[s]")
        return units.astype(f"datetime64[{self.unit}]").astype("datetime64[s]")

    def labels(self, numbers: Ints, zone: Any) -> pd.DatetimeIndex:
        """The periods as they appear in the table. Days and longer periods are plain dates."""
        if self.by_end:
            return pd.DatetimeIndex(self.starts(numbers + 1) - np.timedelta64(1, "D"))
        return self.instants(self.starts(numbers), zone)

    def instants(self, clock: NDArray[np.datetime64], zone: Any) -> pd.DatetimeIndex:
        """Times on the clock that cuts the periods, in the zone if the periods are shorter than a day."""
        starts = pd.DatetimeIndex(clock.astype("datetime64[s]"))
        if zone is None or not self.within_day:
            return starts
        if self._is_steady:
            return (starts - _part_hour(zone)).tz_localize("UTC").tz_convert(zone)
        return starts.tz_localize(zone, ambiguous=np.ones(len(starts), bool), nonexistent="shift_forward")

    @property
    def _is_steady(self) -> bool:
        return self.within_day and self.size <= 3600


def _part_hour(zone: Any) -> np.timedelta64:
    """In India the hours start at half past UTC's."""
    return np.timedelta64(int(pd.Timestamp("2020-01-01", tz=zone).utcoffset().total_seconds()) % 3600, "s")


def parse_bins(freq: Any) -> Bins:
    """Read a pandas alias of any vintage, or a word such as ``"weekly"``."""
    # In Q-DEC and A-JUN, the month is the period's last.
    offset = parse_frequency(re.sub(r"[QYA](?=-)", _ending, freq) if isinstance(freq, str) else freq)
    step = frequency_of(offset)
    if isinstance(offset, pd.offsets.Week):
        last_day = 6 if offset.weekday is None else offset.weekday
        return Bins("D", 7 * offset.n, _FIRST_MONDAY + last_day + 1, by_end=True)
    if step and step.open_days == (0, 1, 2, 3, 4):
        return Bins("B", offset.n)
    if step and step.months and not offset.rule_code.startswith("B"):
        by_end = type(offset).__name__.endswith("End")
        month = getattr(offset, "startingMonth", getattr(offset, "month", 12 if by_end else 1))
        return Bins("M", step.months, month - 1 + by_end, by_end)
    if step and step.nanoseconds and step.nanoseconds % 10**9 == 0 and not step.open_days:
        seconds = step.nanoseconds // 10**9
        return Bins("s", seconds) if seconds % DAY_SECONDS else Bins("D", seconds // DAY_SECONDS)
    raise DataError(
        Option("freq", freq), " is not a period to count by. Try '15min', 'h', 'D', 'W-SAT', 'M' or 'Y'."
    )


def _ending(code: re.Match[str]) -> str:
    return "QE" if code[0] == "Q" else "YE"
