"""A history as the dynamics read it, the same way for a fit, an update and a forecast."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.distributions.explanation import unique
from monots.features.calendar_effects import CalendarEffect, calendar_effects
from monots.features.day_profiles import DayProfiles
from monots.features.day_types import day_type_effect
from monots.features.domain import Domain
from monots.features.exposure import exposure_offset, mean_exposure, relative_exposure
from monots.features.phases import Grouping, phase_table
from monots.features.responses import Responses
from monots.features.shared_calendar import SharedCalendar
from monots.kernels.ewma import ewma_gains
from monots.models.auto.priors import Priors
from monots.models.auto.returns import Returns, are_returns
from monots.timeline import History
from monots.timeline.scales import DAY_SECONDS


def first_active(y: Floats, counts: bool) -> int:
    """The first known period or, after more zeros than chance allows, the first that is not zero."""
    known, first = int(np.isnan(y).argmin()), int((np.abs(y) > 0).argmax())
    if not (zeros := np.count_nonzero(y[:first] == 0)):
        return known
    later = y[first:][~np.isnan(y[first:])]
    return (
        first
        if len(later) >= constants.FEWEST_ACTIVE
        and zeros * np.mean(later != 0) > constants.LEADING_ZERO_EVIDENCE[counts]
        else known
    )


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
    returns: Returns | None
    season: float = 0.0
    lags: tuple[int, ...] = ()
    priors: Priors = field(default_factory=Priors)
    shared: SharedCalendar | None = None
    calendar: list[CalendarEffect] = field(default_factory=list)
    responses: Responses = field(default_factory=Responses)

    @classmethod
    def of(cls, history: History, counts: bool, family: str) -> "Context":
        """As far as it takes no fitting."""
        first = first_active(history.y, counts)
        known = history.y[first:][~np.isnan(history.y[first:])]
        returns = Returns.of(known) if are_returns(known) else None
        if returns:
            known = known[known >= 0]
        whole = counts or (returns is not None and family == "auto" and not (known % 1).any())
        return cls(Domain.of(known, whole), first, len(history), mean_exposure(history), returns)


class Inputs:
    """The arrays for the first ``stop`` periods of a history; those before ``start`` are observed."""

    def __init__(self, context: Context, history: History, start: int, stop: int) -> None:
        self.context, self.history, self.start, self.stop = context, history, start, stop
        self.domain = context.domain
        self.y = history.y[:start].copy()
        self.y[: context.first] = np.nan
        if self.domain.proportional:
            self.y[self.y < 0] = np.nan  # a return hides that period's sales
        self.size = np.ones(stop)  # a series with negative values is modelled as a rate, and scaled back
        self._offsets = list(context.responses.calendar(history, stop).items())
        self._offsets += [(line.feature.name, line.over(history, stop)) for line in context.responses.numeric]
        if history.exposure is not None:
            relative = relative_exposure(history, context.exposure, stop)
            self.y, offset = exposure_offset(self.y, relative, self.domain.proportional)
            if self.domain.proportional:
                self._offsets.append(("exposure", offset))
            else:
                self.size = np.maximum(relative, 1e-12)
        self.offset = sum((effect for _, effect in self._offsets), np.zeros(stop))

    @cached_property
    def calendar(self) -> dict[str, Floats]:
        effects = calendar_effects(self.context.calendar, self.history, self.stop)
        shared = self.context.shared
        effects = shared.with_own(effects, self.history, self.stop) if shared else effects
        if self.days:
            change = day_type_effect(self.days, self.y, self.beside_days(effects), self.domain)
            if change is not None:
                effects["day type"] = change
        return effects

    @cached_property
    def days(self) -> DayProfiles | None:
        """Of a series that is never negative."""
        if not (self.context.calendar and self.domain.proportional):
            return None
        return DayProfiles.of(self.context.calendar[0], self.history.timeline, self.stop)

    def beside_days(self, calendar: dict[str, Floats]) -> Floats:
        """All effects but those of the shortest season."""
        names = (self.context.calendar[0].name, "day type")
        return sum((effect for name, effect in calendar.items() if name not in names), self.offset)

    @cached_property
    def regime_prior(self) -> constants.RegimePrior:
        """Changes that last are not as many times likelier a day as it has periods."""
        prior, step = constants.REGIMES, self.history.timeline.step_seconds or DAY_SECONDS
        if (rarer := (DAY_SECONDS / step) ** constants.SUB_DAILY_POWER) <= 1:
            return prior
        return prior._replace(
            temporary=1 - (1 - prior.temporary) / rarer,
            duration=prior.duration * rarer,
            growth=prior.growth / rarer,
            quiet=constants.SUB_DAILY_QUIET,
        )

    @property
    def prior_tables(self) -> tuple[Floats, Floats, Floats]:
        return self.context.priors.tables(len(self.context.lags), len(self.deterministic))

    @cached_property
    def effect(self) -> Floats:
        return sum(self.calendar.values(), self.offset)

    def named_effects(self) -> dict[str, Floats]:
        """The parts of ``effect``: the calendar's layers, the holidays, each covariate and the exposure."""
        effects = dict(self.calendar)
        for name, effect in self._offsets:  # a panel's holidays and the series' own make one column
            name = name if name == "holidays" else unique(name, effects)
            effects[name] = effects.get(name, 0.0) + effect
        return effects

    @cached_property
    def factor(self) -> Floats:
        """How much ``y`` moves with the adjusted mean."""
        return np.exp(self.effect) if self.domain.proportional else np.ones(self.stop)

    @cached_property
    def adjusted(self) -> Floats:
        """The observed periods with every effect taken out."""
        return self.domain.remove(self.y, self.effect[: self.start])

    @cached_property
    def information(self) -> Floats:
        """How much each period says about the level: 1 as a rule, near 0 if closed, and NaN if unused."""
        noise = constants.RELATIVE_NOISE + constants.COUNT_NOISE / self.domain.typical * self.domain.counts
        information = np.minimum(
            1.0, (1 + constants.RELATIVE_NOISE) * (1 + noise) / (1 + noise / self.factor)
        )
        information[information < constants.LEAST_INFORMATION] = 0
        observed = information[: self.start]
        observed[np.isnan(self.y)] = np.nan
        if not (observed > 0).any():
            observed[observed == 0] = 1
        observed[: (observed > 0).nonzero()[0][-constants.MOST_ROWS :][0]] = np.nan
        return information

    @cached_property
    def rows(self) -> Ints:
        """The observed periods that the dynamics use. The first only starts the EWMAs."""
        return (self.information[: self.start] > 0).nonzero()[0]

    @cached_property
    def zeros(self) -> float:
        """The share of those that are zero, in a series that is never negative."""
        return np.count_nonzero(self.y[self.rows] == 0) / len(self.rows) * self.domain.proportional

    @cached_property
    def recency(self) -> Floats:
        """The weight of each of ``rows[1:]`` in a fit."""
        n = len(self.rows) - 1
        return np.exp2(np.arange(1 - n, 1) / max(constants.HALF_LIFE * n, constants.SHORTEST_HALF_LIFE))

    @cached_property
    def gains(self) -> Floats:
        gains = np.empty((self.stop, len(constants.EWMA_WEIGHTS)))
        ewma_gains(self.information, np.array(constants.EWMA_WEIGHTS), gains)
        return gains

    @cached_property
    def deterministic(self) -> Floats:
        """A constant, the trend, and the year's height and slope."""
        first, n = self.context.first, self.context.n
        trend = (np.arange(self.stop) + 1 - first) / (n - first)
        trend[n:] = 2 - 1 / trend[n:]
        columns = [np.ones(self.stop), trend]
        year = self.calendar.get("year")  # a panel's may be longer than the series
        if year is not None and n - first >= max(self.history.timeline.seasons, default=0):
            for column in (year, np.concatenate([[0.0], year[1:] - year[:-1]])):
                centred = column - column[first:n].sum() / (n - first)
                deviation = np.sqrt(centred[first:n] @ centred[first:n] / (n - first))
                columns.append(np.minimum(np.maximum(centred / (deviation + 1e-100), -5.0), 5.0))
        return np.array(columns)

    @cached_property
    def slots(self) -> Ints:
        slots, period = np.zeros(self.stop, np.int64), self.context.season
        if period:
            slots = (
                phase_table(self.history.timeline, self.stop)[Grouping("cycle", period)].phase
                * min(round(period), constants.VARIANCE_SLOTS - 1)
                // round(period)
            )
        if (dates := self.calendar.get("dates")) is not None:
            slots[np.abs(dates) > 2 * dates[: self.context.n].std()] = constants.VARIANCE_SLOTS - 1
        return slots
