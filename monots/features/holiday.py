"""Public holidays as columns on a calendar."""

from functools import lru_cache
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.errors import DataError
from monots.timeline import Timeline
from monots.timeline.scales import DAY_SECONDS


def holiday_calendar(place: str, years: range | None = None) -> Any:
    """The holidays of a country such as ``"US"``, or of a part of one such as ``"DE-BY"``."""
    import holidays

    country, _, part = str(place).upper().partition("-")
    try:
        return holidays.country_holidays(country, subdiv=part or None, years=years, language="en_US")
    except NotImplementedError:
        raise DataError(
            f'No holidays are known for {place!r}. Give a code such as "US" or "DE-BY".'
        ) from None


@lru_cache(maxsize=32)
def _dates_by_name(place: str, first_year: int, last_year: int) -> dict[str, np.ndarray]:
    calendar = holiday_calendar(place, range(first_year, last_year + 1))
    dates: dict[str, list[object]] = {}
    for date in sorted(calendar):
        for name in calendar.get_list(date):
            dates.setdefault("a day in lieu" if "observed" in name else name, []).append(date)
    return {name: np.array(days, dtype="datetime64[D]") for name, days in dates.items()}


def holiday_columns(place: str, timeline: Timeline, stop: int) -> dict[str, Floats]:
    """For each holiday, and each kind of day around one, how often it falls in each period."""
    clock, step = timeline.clock(0, stop + 1), timeline.step_seconds
    if clock is None or step is None:
        raise DataError("holidays= needs a series with dates, and this one has a plain counter.")
    days = clock.astype("datetime64[D]")
    first, last = (int(day.astype("datetime64[Y]").astype(np.int64)) + 1970 for day in days[[0, -1]])
    dates = dict(_dates_by_name(place, first, last + 1))
    if not dates:
        return {}
    every = np.unique(np.concatenate(list(dates.values())))
    if step > DAY_SECONDS:
        # A week may be labelled by its start or by its end, so both neighbours get a column.
        starts, ends = days[:-1], days[1:]
        within = {name: 1.0 * (x.searchsorted(ends) - x.searchsorted(starts)) for name, x in dates.items()}
        return within | {f"after {name}": np.append(0.0, column[:-1]) for name, column in within.items()}
    working = np.is_busday(every)
    for name, x in list(dates.items()):
        dates |= {f"the day before {name}": x - 1, f"the day after {name}": x + 1}
        dates[f"{name} at a weekend"] = x[~np.is_busday(x)]
    dates |= {"any holiday on a working day": every[working], "any holiday at a weekend": every[~working]}
    return {name: 1.0 * np.isin(days[:-1], x) for name, x in dates.items()}
