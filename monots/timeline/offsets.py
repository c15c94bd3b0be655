"""What a stated frequency says. It gives the step; the weekday or day of the month comes from the data."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas import offsets

from monots.errors import DataError, Option
from monots.timeline.scales import DAY_SECONDS, MonthDay

BUSINESS_DAYS = (0, 1, 2, 3, 4)
_DAY = DAY_SECONDS * 10**9
# Spellings that one version of pandas or another refuses or warns about, and plain words.
_SPELLINGS = {
    "MS": "M m month monthly",
    "QS": "Q q quarter quarterly",
    "YS": "Y y A AS year yearly annual",
    "W": "w week weekly",
    "D": "d day daily",
    "B": "b",
    "h": "H hour hourly",
    "min": "T minute",
    "s": "S second",
    "ms": "L",
    "us": "U",
    "BME": "BM",
    "BQE": "BQ",
    "SME": "SM",
}
_ALIASES = {old: new for new, olds in _SPELLINGS.items() for old in olds.split()}
_MONTHS = {"Month": 1, "Quarter": 3, "HalfYear": 6, "Year": 12}


class Frequency(NamedTuple):
    """A step in ``nanoseconds`` or in ``months``, on ``open_days`` only; ``stride`` of them make a period."""

    nanoseconds: int = 0
    months: int = 0
    rule: MonthDay | None = None
    open_days: tuple[int, ...] = ()
    stride: int = 1
    elapsed: bool = False
    holidays: tuple[int, ...] = ()  # in days since 1970


def parse_frequency(freq: Any) -> offsets.BaseOffset:
    """The user's ``freq=`` as a pandas offset."""
    text = freq
    if isinstance(freq, str) and (parts := re.fullmatch(r"(\d*) ?([A-Za-z]+)(-\w+)?", freq.strip())):
        count, code, anchor = parts.groups("")
        code = _ALIASES.get(code, code)
        text = count + code + anchor.upper()
    try:
        offset = pd.tseries.frequencies.to_offset(text)
    except (ValueError, TypeError):
        offset = None
    if offset is None or offset.n < 1:
        raise DataError(
            Option("freq", freq), ' is not a frequency. Try "h", "D", "B", "W", "MS", "QS" or "YS".'
        )
    return offset


def frequency_of(offset: offsets.BaseOffset | None) -> Frequency | None:
    """None where the offset says nothing that the dates do not say better."""
    if offset is None:
        return None
    count = abs(offset.n)
    if isinstance(offset, offsets.Day):
        return Frequency(count * _DAY)
    if isinstance(offset, offsets.Tick):
        return Frequency(abs(offset.nanos), elapsed=True)
    if isinstance(offset, offsets.Week):
        return Frequency(7 * count * _DAY)
    if isinstance(offset, offsets.BusinessDay):
        days = offset.calendar if isinstance(offset, offsets.CustomBusinessDay) else np.busdaycalendar()
        open_days, holidays = np.flatnonzero(days.weekmask).tolist(), days.holidays.view(np.int64).tolist()
        return Frequency(_DAY, open_days=tuple(open_days), stride=count, holidays=tuple(holidays))
    if parts := re.fullmatch(r"(B|Business)?(Month|Quarter|HalfYear|Year)(Begin|End)", type(offset).__name__):
        business, length, side = parts.groups()
        rule = MonthDay(1 if side == "Begin" else -1, BUSINESS_DAYS if business else ())
        return Frequency(months=count * _MONTHS[length], rule=rule)
    return None
