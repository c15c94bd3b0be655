"""Each location's paths, by the last day of each week."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.errors import DataError, Message, Option

WEEK = pd.Timedelta(days=7)
NEEDS_WEEKS = Message(
    "Hub output needs weekly dates. Add the data up by week first, as with ", Option("freq", "W-SAT"), "."
)


@dataclass(frozen=True, eq=False)
class Weeks:
    """Paths of the weeks that end on ``ends``, the last ``h`` of them ahead.

    Before those come the ``late`` ones of a nowcast, and before those the settled values, on every path.
    ``is_running`` says that the last week of the data was still under way at its latest version.
    """

    ends: pd.DatetimeIndex
    draws: Floats
    h: int
    late: int
    counts: bool
    is_signed: bool
    is_running: bool

    @classmethod
    def of(cls, forecast: Forecast, back: int, weekday: int | None) -> Self:
        """From ``back`` weeks before the first step. ``weekday`` is the one on which the hub's weeks end."""
        observed = (
            pd.Series(index=forecast.index[:0], dtype=float)
            if forecast.observed is None
            else forecast.observed
        )
        ends = _last_days(observed.index[-1:].append(forecast.index), weekday)
        past = np.append(np.full(back, np.nan), observed.to_numpy())[-back:]
        draws = np.vstack([past[:, None].repeat(forecast.draws.shape[1], axis=1), forecast.draws])
        if late := min(len(forecast.nowcast or ()), back):
            assert forecast.nowcast is not None
            draws[back - late : back] = forecast.nowcast.draws[-late:]
        is_signed = bool((observed < 0).any()) or (not len(observed) and not forecast.counts)
        dates = pd.date_range(end=ends[-1], periods=len(draws), freq=WEEK, unit=ends.unit)
        is_running = False
        if reports := forecast._history and forecast._history.reports:
            label = observed.index[-1:]
            start = label.to_timestamp() if isinstance(label, pd.PeriodIndex) else label.tz_localize(None)
            is_running = bool(round(7 * (reports.now - len(observed) + 1), 3) < (ends[0] - start[0]).days)
        return cls(dates, draws, len(forecast), late, forecast.counts, is_signed, is_running)

    @classmethod
    def total(cls, parts: Mapping[str, Self]) -> Self:
        """The sum of joint paths."""
        (name, first), weeks = next(iter(parts.items())), parts.values()
        for other, each in parts.items():
            if not each.ends.equals(first.ends) or each.draws.shape != first.draws.shape:
                raise DataError(
                    f"{name!r} and {other!r} are forecast for different weeks, so they have no total."
                )
        draws, late = np.sum([each.draws for each in weeks], axis=0), max(each.late for each in weeks)
        counts, is_signed = all(each.counts for each in weeks), any(each.is_signed for each in weeks)
        return cls(first.ends, draws, first.h, late, counts, is_signed, first.is_running)

    @property
    def current(self) -> pd.Timestamp:
        """The end of the first week that was not over."""
        return self.ends[-self.h - self.is_running]

    def horizons(self, reference: pd.Timestamp) -> np.ndarray:
        if (end := self.ends[-self.h]).day_of_week != reference.day_of_week:
            raise DataError(
                f"The reference date, {reference:%A %Y-%m-%d}, is not a whole number of weeks from the "
                f"forecast for {end:%A %Y-%m-%d}. Date every week by the same weekday as ",
                Option("reference_date"),
                ".",
            )
        return np.asarray((self.ends - reference) // WEEK)


def _last_days(periods: Any, weekday: int | None) -> pd.DatetimeIndex:
    index = pd.Index(periods)
    is_by_date = isinstance(index, pd.DatetimeIndex)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp(how="end")
    if not isinstance(index, pd.DatetimeIndex):
        raise DataError(NEEDS_WEEKS)
    days = index.tz_localize(None).normalize()
    if (np.diff(days) != WEEK.to_timedelta64()).any():
        raise DataError(NEEDS_WEEKS)
    is_iso = is_by_date and days[0].day_of_week == 0 and weekday != 0  # dated by their first day
    return days + pd.Timedelta(days=6 * is_iso)
