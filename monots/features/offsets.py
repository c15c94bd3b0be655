"""Fitted effects and the exposure, taken out of a series and put back."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats
from monots.errors import notice
from monots.features.calendar_effects import CalendarEffect, calendar_effects
from monots.features.domain import Domain
from monots.features.effects import fit_effects, fit_responses
from monots.features.exposure import exposure_offset, mean_exposure, relative_exposure
from monots.features.periods import Season, seasonal_periods
from monots.features.responses import Responses
from monots.features.structural_zeros import is_shut
from monots.features.terms import carry_forward
from monots.timeline import History
from monots.timeline.scales import DAY_SECONDS

WHOLE_CYCLES = 2  # that a season needs here
QUIET = 0.1  # a period with a smaller factor says too little about the level to serve as a lag


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Each period's ``y = scale * (adjusted + shift)``; ``quiet`` ones are closed, or nearly."""

    scale: Floats
    shift: Floats
    quiet: Bools

    def remove(self, y: Floats) -> Floats:
        """The adjusted series, with NaN in quiet periods."""
        n = len(y)
        return y / np.where(self.quiet[:n], np.nan, self.scale[:n]) - self.shift[:n]

    def bridge(self, adjusted: Floats) -> Floats:
        """The adjusted series as lags read it: a quiet period repeats the one before."""
        quiet = self.quiet[: len(adjusted)]
        return carry_forward(adjusted, ~quiet) if np.count_nonzero(quiet) else adjusted

    def remove_at(self, t: int, values: Any, before: Any) -> Any:
        """Both of those for one simulated period, given the adjusted value ``before`` it."""
        return before if self.quiet[t] else values / self.scale[t] - self.shift[t]


@dataclass(frozen=True, eq=False)
class Offsets:
    """Factors if ``proportional``, and otherwise shifts. An exposure of ``unit`` has a factor of 1."""

    proportional: bool = True
    unit: float = 1.0
    calendar: list[CalendarEffect] = field(default_factory=list)
    responses: Responses = field(default_factory=Responses)

    def over(self, history: History, stop: int) -> Adjustment:
        """The adjustment of the first ``stop`` periods, which the covariates must cover."""
        scale, responses = relative_exposure(history, self.unit, stop), self.responses
        if not (self.calendar or responses.numeric or responses.categories or responses.holidays):
            return Adjustment(scale, np.zeros(stop), scale == 0)
        effect = self._season(history, stop) + responses.total(history, stop)
        if not self.proportional:
            return Adjustment(scale, effect, scale == 0)
        factor = np.exp(effect) * ~is_shut(effect)
        return Adjustment(scale * factor, np.zeros(stop), (scale == 0) | (factor < QUIET))

    @property
    def periods(self) -> list[float]:
        """Of the seasons that were found."""
        return sorted({period for layer in self.calendar for _, period in layer.tables})

    def findings(self, history: History) -> dict[str, str]:
        """Lines for a model's summary."""
        n = len(history)
        lines = {f"{name} effect": self._span(x) for name, x in self._responses(history, n).items()}
        if self.calendar:
            periods = " and ".join(f"{period:.4g}" for period in self.periods)
            lines["season"] = f"{periods} periods, {self._span(self._season(history, n))}"
        return lines

    def _season(self, history: History, stop: int) -> Floats:
        return sum(calendar_effects(self.calendar, history, stop).values(), np.zeros(stop))

    def _responses(self, history: History, stop: int) -> dict[str, Floats]:
        numeric = {each.feature.name: each.over(history, stop) for each in self.responses.numeric}
        return self.responses.calendar(history, stop) | numeric

    def _span(self, effect: Floats) -> str:
        values, kind = (np.exp(effect).round(4), "factors") if self.proportional else (effect, "shifts")
        return f"{kind} from {values.min():.3g} to {values.max():.3g}"


def fit_offsets(
    history: History, season: Season, counts: bool, holidays: str | None = None, numeric: bool = False
) -> Offsets:
    """Seasons, holidays and categories, and ``numeric`` covariates if asked, at an exposure of 1."""
    periods = _periods(history, season)
    if not numeric and (history.known or history.past):
        history = replace(history, known={}, past={})
    if not (periods or holidays or history.factors or history.known or history.past):
        return Offsets()
    y, offset, domain = _without_exposure(history, counts, 1.0)
    chance = constants.PLAIN_SEASON_CHANCE if season == "auto" else 1.0
    return Offsets(
        domain.proportional, 1.0, *fit_effects(history, y, offset, periods, domain, holidays, chance)
    )


def fit_holiday_offsets(history: History, counts: bool, holidays: str | None) -> Offsets:
    """The holidays alone, at the mean exposure, for a model with seasons and covariates of its own."""
    unit = mean_exposure(history)
    if not holidays:
        return Offsets(unit=unit)
    y, offset, domain = _without_exposure(history, counts, unit)
    found = fit_responses(history, y, offset, history.timeline.seasons, domain, holidays)
    return Offsets(domain.proportional, unit, [], Responses(place=holidays, holidays=found.holidays))


def _without_exposure(history: History, counts: bool, unit: float) -> tuple[Floats, Floats, Domain]:
    """Counts, and amounts that are sometimes nothing, get factors; other data get shifts."""
    values = history.y[~np.isnan(history.y)]
    domain = Domain.of(values, counts)
    if not counts and values.all():
        domain = replace(domain, proportional=False)
    relative = relative_exposure(
        history, mean_exposure(history) if domain.proportional else unit, len(history)
    )
    return *exposure_offset(history.y, relative, domain.proportional), domain


def _periods(history: History, season: Season) -> tuple[float, ...]:
    periods = seasonal_periods(season, history.timeline)
    if season == "auto":
        step = history.timeline.step_seconds or DAY_SECONDS
        periods = periods[:1] + tuple(period for period in periods[1:] if period * step <= 7 * DAY_SECONDS)
    usable = tuple(period for period in periods if len(history) >= WHOLE_CYCLES * round(period))
    if season != "auto" and len(usable) < len(periods):
        notice(
            f"{history.name!r} is shorter than {WHOLE_CYCLES} cycles of {periods[len(usable)]:g} periods, "
            "so that season is left out."
        )
    return usable
