"""A history as the guide reads it, the same way for a fit, an update and a forecast."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from monots.arrays import Floats, Ints
from monots.features.calendar import CalendarEffect, calendar_effects
from monots.features.domain import Domain
from monots.features.offsets import Cycle
from monots.features.responses import Responses
from monots.features.tape import carry_forward
from monots.models.auto.memory import Memory
from monots.models.auto.sample import SLOTS, Sample
from monots.timeline import History

MOST_ROWS = 20_000


def first_active(y: Floats, counts: bool) -> int:
    """The first known period or, after more zeros than chance allows, the first that is not zero."""
    known, first = int(np.isnan(y).argmin()), int((np.abs(y) > 0).argmax())
    later = y[first:][~np.isnan(y[first:])]
    zeros = np.count_nonzero(y[:first] == 0)
    return first if len(later) >= 8 and zeros * np.mean(later != 0) > (8 if counts else 2) else known


@dataclass(frozen=True, eq=False)
class Context:
    """What was learned about a series apart from its dynamics.

    ``first`` is where the series starts in earnest and ``n`` its training length, so the trend runs from 0 to
    1 between them. ``exposure`` is the mean one, ``season`` the shortest period or 0, and ``lags`` the
    seasonal lags.
    """

    domain: Domain
    first: int
    n: int
    exposure: float
    season: float
    lags: tuple[int, ...]
    calendar: list[CalendarEffect] = field(default_factory=list)
    responses: Responses = field(default_factory=Responses)


class Inputs:
    """The arrays for the first ``stop`` periods of a history; those before ``start`` are observed."""

    def __init__(self, context: Context, history: History, start: int, stop: int) -> None:
        self.context, self.history, self.start, self.stop = context, history, start, stop
        self.y = history.y[:start].copy()
        self.y[: context.first] = np.nan
        self.size = np.ones(stop)  # a series with negative values is modelled as a rate, and scaled back
        self.offset = context.responses.total(history, stop)
        if history.exposure is not None:
            exposure = history.exposure[:stop]
            relative = np.maximum(carry_forward(exposure, ~np.isnan(exposure)) / context.exposure, 1e-12)
            if context.domain.proportional:
                self.offset += np.log(relative)
            else:
                self.size = relative
                self.y /= relative[:start]

    @cached_property
    def calendar(self) -> dict[str, Floats]:
        return calendar_effects(self.context.calendar, self.history, self.stop)

    @cached_property
    def effect(self) -> Floats:
        return sum(self.calendar.values(), self.offset)

    @cached_property
    def memory(self) -> Memory:
        domain = self.context.domain
        return Memory(
            domain.remove(self.y, self.effect[: self.start]), self.effect, self.context.lags, domain
        )

    @cached_property
    def clock(self) -> Floats:
        """A constant; the trend, which stops at the end of training; and the year's height and slope."""
        first, n = self.context.first, self.context.n
        trend = np.minimum((np.arange(self.stop) + 1 - first) / (n - first), 1)
        columns = [np.ones(self.stop), trend - 0.5]
        if (year := self.calendar.get("year")) is not None:
            for column in (year, np.diff(year, prepend=year[0])):
                centred = column - column[first:n].mean()
                columns.append((centred / (centred[first:n].std() + 1e-100)).clip(-5, 5))
        return np.array(columns)

    @cached_property
    def slots(self) -> Ints:
        slots, period = np.zeros(self.stop, np.int64), self.context.season
        if period:
            slots = (
                Cycle(period).groups(self.history, self.stop) * min(round(period), SLOTS - 1) // round(period)
            )
        if (dates := self.calendar.get("dates")) is not None:
            slots[np.abs(dates) > 2 * dates[: self.context.n].std()] = SLOTS - 1
        return slots

    @cached_property
    def sample(self) -> Sample:
        rows = np.flatnonzero(~np.isnan(self.y))[1:][-MOST_ROWS:]
        recall, clock = self.memory.before(rows), self.clock.take(rows, axis=1)
        return Sample(
            rows, self.y[rows], self.effect[rows], recall, clock, self.slots[rows], self.context.domain
        )
