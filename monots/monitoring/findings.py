"""The current trend in words."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from monots.features.periods import Season
from monots.monitoring.options import MonitorOptions
from monots.monitoring.trend import LEVEL, trends
from monots.timeline import History, Timeline
from monots.timeline.indexes import label_text
from monots.timeline.scales import DAY_SECONDS, YEAR_DAYS

CLEAR = 0.9  # the probability from which a series is called rising or falling
SLOWEST = 200  # a longer doubling time is not told
UNITS = {
    "year": YEAR_DAYS * DAY_SECONDS,
    "quarter": YEAR_DAYS * DAY_SECONDS / 4,
    "month": YEAR_DAYS * DAY_SECONDS / 12,
    "week": 7 * DAY_SECONDS,
    "day": DAY_SECONDS,
}


class CurrentTrend(NamedTuple):
    """The probability that a series is rising, and its trend in words."""

    rising: float
    sentence: str


def current_trend(history: History, season: Season = "auto") -> CurrentTrend:
    """At the last known value of a series that has one."""
    last = int(np.flatnonzero(~np.isnan(history.y))[-1])
    (trend,) = trends(history.window(0, last + 1), last, MonitorOptions(season=season), np.zeros(last + 1))
    return CurrentTrend(trend["rising"], trend_sentence(history.name, trend, history.timeline.shifted(last)))


def began_at(trend: np.void, timeline: Timeline) -> pd.Index:
    """The one period at which the trend at position 0 began."""
    start = -int(np.nan_to_num(trend["age"]))
    return timeline.labels(start, start + 1)


def trend_sentence(name: str, trend: np.void, timeline: Timeline) -> str:
    """The trend at position 0 in words. Periods shorter than a day are told by the day."""
    step = timeline.step_seconds or np.nan
    if np.isnan(trend["rising"]):
        return f"{name} has too few recent values to show a trend."
    periods = DAY_SECONDS / step if step < DAY_SECONDS and trend["by_day"] else 1
    unit = next((unit for unit, seconds in UNITS.items() if np.isclose(step * periods, seconds)), "period")
    lower, slope, upper = (periods * trend[field] for field in ("lower", "slope", "upper"))
    low, middle, high = (_change(each, trend["relative"]) for each in (lower, slope, upper))
    pace = f"{middle} a {unit} ({LEVEL:.0%} interval {low} to {high})"
    chance = max(trend["rising"], 1 - trend["rising"])
    if chance <= CLEAR:
        return f"{name} has no clear trend: {pace}, with probability {trend['rising']:.2f} that it is rising."
    way, verb = ("rising", "doubling") if slope > 0 else ("falling", "halving")
    sure = "over 0.99" if chance > 0.99 else f"{chance:.2f}"
    time = np.log(2) / abs(slope)
    doubling = f", {verb} every {time:,.{int(time < 10)}f} {unit}s" * bool(
        trend["relative"] and time < SLOWEST
    )
    since = label_text(began_at(trend, timeline), 0) + " or earlier" * bool(trend["censored"])
    return f"{name} is {way} (probability {sure}): {pace}{doubling}, since {since}."


def _change(slope: float, relative: bool) -> str:
    if not relative:
        return f"{slope:+z.2g}" if abs(slope) < 100 else f"{slope:+,.0f}"
    percent = 100 * special.expm1(slope)
    return f"{percent:+z,.{0 if abs(percent) >= 10 else 1 if abs(percent) >= 0.2 else 2}f}%"
