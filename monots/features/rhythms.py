"""The ways in which a series may repeat itself, as candidates for the calendar to weigh."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monots.arrays import Ints
from monots.features.offsets import Cycle
from monots.timeline import History
from monots.timeline.scales import DAY_SECONDS

FADING = (1.0, 0.93, 0.7)  # how much of a short cycle is remembered one cycle later
FADING_YEARS = (1.0, 0.65)
FEWEST_CYCLES = 1.5


class Phases(NamedTuple):
    """Each period's place in its cycle, below ``size``, and which cycle that is."""

    phase: Ints
    cycle: Ints
    size: int


def _in_cycle(history: History, stop: int, period: float) -> Phases:
    cycle = Cycle(period)
    phase = cycle.groups(history, stop)
    return Phases(phase, np.cumsum(np.diff(phase, prepend=0) < 0), cycle.size)


def _days(history: History, stop: int) -> tuple[np.ndarray, Ints]:
    """Dates, and weekdays from 0 for Monday."""
    days = np.asarray(history.timeline.clock(0, stop)).astype("datetime64[D]")
    return days, (days.astype(np.int64) + 3) % 7


def _in_kind_of_day(history: History, stop: int, period: float) -> Phases:
    """The time of day, on working days and at weekends apart."""
    phase, cycle, size = _in_cycle(history, stop, period)
    return Phases(phase + size * (_days(history, stop)[1] >= 5), cycle, 2 * size)


def date_phases(history: History, stop: int) -> dict[str, Phases]:
    """Dates such as the 1st of any month, 4 July, the third Monday of January and the last one of May."""
    days, weekday = _days(history, stop)
    months = days.astype("datetime64[M]")
    gone, left = (days - months).astype(np.int64), (months + 1 - days).astype(np.int64) - 1
    year, month = np.divmod(months.astype(np.int64), 12)
    year -= year[0]
    return {
        "day of month": Phases(np.where(left < 3, 30 - left, gone), 12 * year + month, 31),
        "date": Phases(31 * month + gone, year, 372),
        "date by kind of day": Phases(31 * month + gone + 372 * (weekday >= 5), year, 744),
        "weekday from start": Phases(35 * month + gone // 7 * 7 + weekday, year, 420),
        "weekday from end": Phases(35 * month + left // 7 * 7 + weekday, year, 420),
    }


@dataclass(frozen=True)
class Rhythm:
    """One guess at a period's effect: the mean at its phase in the other cycles.

    Cycles fade by ``decay``, ``blur`` neighbouring periods are pooled, and a ``sparse`` rhythm keeps only
    the phases that stand out.
    """

    kind: str
    period: float = 0.0
    decay: float = 1.0
    blur: float = 1.0
    sparse: bool = False


def phase_finder(history: History, stop: int) -> Callable[[Rhythm], Phases]:
    """The phases of any rhythm, each worked out once."""
    found: dict[tuple[str, float], Phases] = {}

    def phases(rhythm: Rhythm) -> Phases:
        key = rhythm.kind, rhythm.period
        if key in found:
            return found[key]
        if rhythm.period:
            found[key] = (_in_cycle if rhythm.kind == "cycle" else _in_kind_of_day)(
                history, stop, rhythm.period
            )
        else:
            found.update({(kind, 0.0): each for kind, each in date_phases(history, stop).items()})
        return found[key]

    return phases


class Layer(NamedTuple):
    """Rhythms that compete to explain the departures from a moving level of this ``width``."""

    name: str
    width: float
    rhythms: list[Rhythm]


def plan_layers(history: History, n: int, periods: tuple[float, ...], dates: bool) -> list[Layer]:
    """What is worth trying on ``n`` known periods: short cycles, then special dates, then the year."""
    step = history.timeline.step_seconds
    year = next((period for period in periods[::-1] if step and _is_year(period, history)), 0.0)
    short = [period for period in periods if period != year and n >= FEWEST_CYCLES * period]
    layers = []
    if short:
        first = short[0]
        rhythms = _cycle_rhythms(first, FADING, (first / 16, first / 5) if first > 7 else ())
        for period in short[1:]:
            rhythms += _cycle_rhythms(
                period, FADING[::2], (first / 8, min(first, period / 5)) if period > 15 else ()
            )
        if step and first * step == DAY_SECONDS and n > 7 * first:
            rhythms.append(Rhythm("kind of day", first, 0.9))
        layers.append(Layer(" and ".join(_name(period, history) for period in short), short[-1], rhythms))
    if dates and year and step and step <= DAY_SECONDS and n > 0.28 * year:
        rhythms = [Rhythm("day of month")]
        if n > 1.05 * year:
            rhythms += [
                Rhythm(kind, sparse=True)
                for kind in ("date by kind of day", "weekday from start", "weekday from end")
            ]
            rhythms += [Rhythm("date"), Rhythm("cycle", year, blur=year / 52)]
        layers.append(Layer("dates", year / 13, rhythms))
    if year and n >= FEWEST_CYCLES * year:
        if year < 60:
            rhythms = _cycle_rhythms(year, FADING_YEARS, (year / 16, year / 5))
        else:
            rhythms = [Rhythm("cycle", year, 0.9, round(year / parts)) for parts in (24, 6)]
        layers.append(Layer("year", year, rhythms))
    return layers


def _cycle_rhythms(period: float, decays: tuple[float, ...], blurs: tuple[float, ...]) -> list[Rhythm]:
    sharp = [Rhythm("cycle", period, decay) for decay in decays]
    widths = sorted({round(blur) for blur in blurs if blur >= 1.5})
    return sharp + [Rhythm("cycle", period, decays[1], width) for width in widths]


def _is_year(period: float, history: History) -> bool:
    """Whether this is the calendar's year, which has fewer periods where some are closed."""
    longest = max(history.timeline.seasons, default=0.0)
    return abs(period - longest) < 0.01 * longest


def _name(period: float, history: History) -> str:
    step = history.timeline.step_seconds
    if step and period in history.timeline.seasons:
        return "day" if period * step <= DAY_SECONDS else "week"
    return f"cycle of {period:g}"
