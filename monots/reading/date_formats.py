"""Turn written dates into days. One format holds for a whole column."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.errors import DataError, Message, Option
from monots.reading.cell_types import DateFields, date_fields
from monots.reading.options import Options
from monots.timeline.frequency import coverage
from monots.timeline.words import PART_NAMES, mentions, plain

Days = NDArray[np.datetime64]
Refuse = Callable[[int, str], DataError]

_ISO_DAYS = re.compile(r"(?:[12]\d{3}-\d\d-\d\d\n)*")
_ISO_WEEK = re.compile(r"\d{4}-?W\d\d?(-?\d)?", re.IGNORECASE)
_ORDERS = {
    "Ynn": ("ymd",),
    "nnY": ("dmy", "mdy"),
    "nnn": ("dmy", "mdy", "ymd"),
    "nMY": ("dmy",),
    "MnY": ("mdy",),
    "YMn": ("ymd",),
    "nMn": ("dmy", "ymd"),
    "Mnn": ("mdy",),
}
_REGULAR = 0.6


def parse_days(
    texts: Sequence[str], name: str, options: Options, refuse: Refuse, *, timed: bool = False
) -> NDArray:
    """The day on which each date, week, month or quarter is filed; for spans like 2019/20, the first year.

    ``texts`` are distinct and in order of appearance, ``name`` is their column's, and ``refuse`` makes
    the error for one of them. ``timed`` says that the days are split into several times of day.
    """
    if _ISO_DAYS.fullmatch("\n".join([*texts, ""])):
        try:
            return np.array(texts, dtype="datetime64[D]")
        except ValueError:
            pass  # the slow way finds the day that does not exist
    fields = _one_form(texts, refuse)
    pattern, unit = fields[0].pattern, fields[0].unit
    numbers = np.array([field.numbers for field in fields])
    if unit == "week" and pattern in ("Yn", "nY", "Ynn"):
        is_iso = all(map(_ISO_WEEK.fullmatch, texts))
        return _weeks(numbers[:, ::-1] if pattern == "nY" else numbers, name, is_iso, options, refuse)
    if pattern in _ORDERS:
        return _likeliest(_readings(numbers, _ORDERS[pattern], options, refuse), timed, refuse)
    if pattern == "Mn":
        numbers[:, 1] = _years_after_months(numbers, refuse)
    years, counts = (numbers if pattern[0] == "Y" else numbers[:, ::-1]).T
    if not unit and "M" not in pattern:
        is_span = (counts % 100 == (years + 1) % 100).all()
        if is_span and (len(years) > 1 or pattern == "YY" or not 1 <= counts[0] <= 12):
            return years
        # One month 13 is a slip, not a sign of weeks.
        if options.weeks or mentions(name, PART_NAMES["week"]) or ((counts > 12) & (counts <= 53)).sum() > 1:
            return _weeks(np.column_stack([years, counts]), name, False, options, refuse)
    if unit == "quarter" or (not unit and mentions(name, PART_NAMES["quarter"]) and counts.max() <= 4):
        counts = counts * 3 - 2
    days = _days(years, counts, np.ones_like(years))
    _require(~np.isnat(days), refuse, f"is not a {unit or 'month'}.")
    return days


def _require(valid: NDArray[np.bool_], refuse: Refuse, fault: str) -> None:
    if not valid.all():
        raise refuse(int(valid.argmin()), fault)


def _one_form(texts: Sequence[str], refuse: Refuse) -> list[DateFields]:
    fields = []
    for i, text in enumerate(texts):
        if (field := date_fields(text)) is None:
            raise refuse(
                i,
                Message(
                    "is not a date in a known form. Mend it, or give the form with ",
                    Option("date_format"),
                    ".",
                ),
            )
        fields.append(field)
    forms = [field[1:] for field in fields]
    usual = forms.index(Counter(forms).most_common(1)[0][0])
    fault = f"is not written like the other dates, such as {texts[usual]!r}. Write them all in one way."
    _require(np.array([form == forms[usual] for form in forms]), refuse, fault)
    return fields


def _days(years: NDArray, months: NDArray, days: NDArray) -> Days:
    """NaT where there is no such day."""
    month = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    day = month.astype("datetime64[D]") + (days - 1).astype("timedelta64[D]")
    exists = (months >= 1) & (months <= 12) & (day.astype("datetime64[M]") == month) & (years > 0)
    return np.where(exists, day, np.datetime64("NaT", "D"))


def _full_years(years: NDArray) -> NDArray:
    """Give two-digit years the shortest span that holds them, ending between 1950 and 2049."""
    if years.max() >= 100:
        return years
    found = np.unique(years)
    last = found[np.diff(found, append=found[0] + 100).argmax()]
    return (1900 if last >= 50 else 2000) + last - (last - years) % 100


def _years_after_months(numbers: NDArray, refuse: Refuse) -> NDArray:
    """In Jan-20, Feb-20 the number is a year. In Jan 20, Jan 21 it is a day."""
    new_months = sum(a != b for a, b in pairwise(numbers[:, 0]))
    if 2 * new_months < len(numbers):
        raise refuse(
            0,
            Message(
                "has no year, or has one that could be a day. Add the year, or set ",
                Option("date_format"),
                ".",
            ),
        )
    return _full_years(numbers[:, 1])


def _readings(numbers: NDArray, orders: Sequence[str], options: Options, refuse: Refuse) -> dict[str, Days]:
    """The days in each order that fits all the dates."""
    if options.date_order in orders:
        orders = [str(options.date_order)]
    readings = {}
    for order in orders:
        years, months, days = (numbers[:, order.index(part)] for part in "ymd")
        readings[order] = _days(_full_years(years), months, days)
    valid = {order: days for order, days in readings.items() if not np.isnat(days).any()}
    if not valid:
        order = min(readings, key=lambda order: np.isnat(readings[order]).sum())
        words = "-".join({"y": "year", "m": "month", "d": "day"}[part] for part in order)
        raise refuse(
            int(np.isnat(readings[order]).argmax()), f"is not a date in the column's order, {words}."
        )
    return valid


def _likeliest(valid: dict[str, Days], timed: bool, refuse: Refuse) -> Days:
    first, *others = valid.values()
    if all((days == first).all() for days in others):
        return first
    regular = [order for order, days in valid.items() if _is_regular(days)]
    if timed:
        # Hours that fill one day of each month are no regular calendar.
        regular = [order for order in regular if np.ptp(valid[order].view(np.int64)) < 7 * len(valid[order])]
    if not regular and "ymd" in valid:
        # A short year comes last unless that scatters the dates over many more years.
        spans = {order: int(np.ptp(days.view(np.int64))) for order, days in valid.items()}
        regular = [order for order, span in spans.items() if span <= max(5 * min(spans.values()), 366)]
    if regular and all((valid[order] == valid[regular[0]]).all() for order in regular):
        return valid[regular[0]]
    rivals = {order: valid[order] for order in regular or valid}
    a, b, *_ = rivals.values()
    i = int((a != b).argmax())
    choices = [Message(f"{days[i]} (", Option("date_order", order), ")") for order, days in rivals.items()]
    either = [part for choice in choices for part in (" or ", choice)][1:]
    raise refuse(
        i,
        Message(
            "could be ", *either, ", and the other dates do not settle it. Set ", Option("date_order"), "."
        ),
    )


def _is_regular(days: Days) -> bool:
    index = pd.DatetimeIndex(np.unique(days).astype("datetime64[s]"))
    # Days mistaken for years fall on the same odd date of every year, as real yearly data do not.
    if (
        len(index) > 1
        and index.day.nunique() == 1 < index.day[0] < 30
        and index.year.nunique() > len(index) / 4
    ):
        return False
    return coverage(index) >= _REGULAR


def _weeks(numbers: NDArray, name: str, is_iso: bool, options: Options, refuse: Refuse) -> Days:
    """ISO weeks are filed on their Monday and MMWR weeks on their Saturday, as their publishers do."""
    told = next(
        (system for system in ("mmwr", "iso") if re.search(rf"\b{system}|_{system}", plain(name))), None
    )
    system = options.weeks or told or ("iso" if is_iso else None)
    if system is None:
        # The two give a week 53 to different years.
        long_years = np.unique(numbers[numbers[:, 1] == 53, :2], axis=0).tolist()
        fitting = [s for s in ("iso", "mmwr") if all(_day_of_week(s, *week) for week in long_years)]
        system = fitting[0] if len(fitting) == 1 else None
    if system is None:
        raise refuse(
            0,
            Message(
                "is a week number, which can count ISO weeks (Monday to Sunday) or the US CDC's MMWR weeks "
                "(Sunday to Saturday). Set ",
                Option("weeks", "iso"),
                " or ",
                Option("weeks", "mmwr"),
                ".",
            ),
        )
    days = [_day_of_week(system, *week) for week in numbers.tolist()]
    if None in days:
        year, number = numbers[days.index(None), :2]
        raise refuse(
            days.index(None),
            Message(
                f"is no {system.upper()} week: {year} has no week {number}. Check ", Option("weeks"), "."
            ),
        )
    return np.array(days, dtype="datetime64[D]")


def _day_of_week(system: str, year: int, number: int, weekday: int = 1) -> date | None:
    from epiweeks import Week

    try:
        return (
            date.fromisocalendar(year, number, weekday)
            if system == "iso"
            else Week(year, number, "cdc").enddate()
        )
    except (ValueError, OverflowError):
        return None
