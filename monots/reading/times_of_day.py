"""Times of day and time zones."""

import re
from collections.abc import Sequence
from datetime import timedelta, timezone
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Floats, Ints
from monots.errors import DataError, Message, Option, notice
from monots.reading.cell_types import CLOCK
from monots.reading.date_formats import Refuse
from monots.reading.options import Options
from monots.timeline.scales import DAY_SECONDS

_ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "jst": 9},
    **{"cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}
# By winter offset, a zone with the usual summer time. If it showed the same times, it cuts the same days.
_SUMMER_TIME_ZONES = {
    **{0: "Europe/London", 1: "Europe/Berlin", 2: "Europe/Athens", 10: "Australia/Sydney"},
    **{-5: "America/New_York", -6: "America/Chicago", -7: "America/Denver", -8: "America/Los_Angeles"},
}


def parse_times_of_day(texts: Sequence[str], refuse: Refuse) -> tuple[Ints, Floats]:
    """Microseconds since midnight, and seconds ahead of UTC (NaN if not stated). No text is midnight."""
    since, ahead = np.zeros(len(texts), np.int64), np.full(len(texts), np.nan)
    for i, text in enumerate(texts):
        if not text:
            continue
        clock = CLOCK.fullmatch(text)
        if not clock:
            raise refuse(i, "is not a time of day.")
        hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
        second = float((clock["second"] or "0").replace(",", "."))
        if clock["half"] and hour <= 12:
            hour = hour % 12 + 12 * (clock["half"][0] in "pP")
        seconds = hour * 3600 + minute * 60 + second
        if seconds > DAY_SECONDS or minute > 59 or second >= 61:
            raise refuse(i, "has no such time of day.")
        since[i] = round(seconds * 1e6)
        if clock["zone"]:
            ahead[i] = _offset(clock["zone"].lower())
    return since, ahead


def _offset(zone: str) -> int:
    if found := re.search(r"([-+])(\d\d?):?(\d\d)?$", zone):
        return int(f"{found[1]}1") * (int(found[2]) % 24 * 3600 + int(found[3] or 0) % 60 * 60)
    return _ZONE_HOURS[zone] * 3600


def with_offsets(wall: pd.DatetimeIndex, ahead: Floats, options: Options, refuse: Refuse) -> pd.DatetimeIndex:
    """Apply each row's stated offset from UTC."""
    stated = ~np.isnan(ahead)
    if not stated.any():
        return wall
    if not stated.all():
        odd = stated.argmax() if stated.mean() < 0.5 else stated.argmin()
        raise refuse(
            int(odd), "differs from the other times in whether it states a zone. Give all one, or none."
        )
    instants = (wall - ahead.astype("timedelta64[s]")).tz_localize("UTC")
    if options.tz is not None:
        return instants
    if (ahead == ahead[0]).all():
        return instants.tz_convert(timezone(timedelta(seconds=ahead[0])))
    if (wall == wall.normalize()).all():
        return wall
    if options.freq is None or options.freq.within_day:
        notice(
            "The times have several offsets from UTC, and are given in UTC. Set ",
            Option("tz"),
            " to keep the local clock.",
        )
        return instants
    zone = _SUMMER_TIME_ZONES.get(ahead.min() / 3600)
    if zone is None or (instants.tz_convert(zone).tz_localize(None) != wall).any():
        fault = Message(
            "has another offset from UTC than the first row. Set ", Option("tz"), " to say whose days count."
        )
        raise refuse(int((ahead != ahead[0]).argmax()), fault)
    return instants.tz_convert(zone)


def localized(wall: pd.DatetimeIndex, series: Ints, zone: Any, *, one_each: bool) -> pd.DatetimeIndex:
    """Put wall-clock times in a zone. The order of the rows tells apart the hour that autumn repeats.

    ``one_each`` says that a series has each time once, so that seeing it again means the clock went back.
    """
    early = wall.tz_localize(zone, ambiguous=np.ones(len(wall), bool), nonexistent="NaT")
    if early.hasnans:
        raise DataError(
            f"{wall[early.isna()][0]} never showed on a clock in {zone}. Check ", Option("tz"), "."
        )
    late = wall.tz_localize(zone, ambiguous=np.zeros(len(wall), bool))
    twice = np.flatnonzero(early != late)[:: 1 if wall[0] <= wall[-1] else -1]
    rows = pd.DataFrame(
        {"series": series[twice] * one_each, "day": wall[twice].normalize(), "at": wall[twice]}
    )
    if one_each:
        again = rows.duplicated()
    else:
        again = (rows.groupby("day")["at"].diff() < pd.Timedelta(0)).groupby(rows["day"]).cummax()
    is_late = np.zeros(len(wall), bool)
    is_late[twice] = again
    return early.where(~is_late, late)
