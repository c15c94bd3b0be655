"""What covariates, categories and holidays do to a series, once they are fitted."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.holiday import Holiday, HolidayColumns
from monots.features.terms import Known, Past, TermInputs
from monots.timeline import History


def covariate_values(feature: Known | Past, history: History, stop: int) -> Floats:
    """The covariate as each period sees it; NaN where it is unknown."""
    return feature.at(TermInputs(history, history.y), np.arange(stop))


class EffectSize(NamedTuple):
    size: float
    standard_error: float


@dataclass(frozen=True, eq=False)
class Response:
    """A monotone broken line through ``knots``, and 0 for an unknown value.

    It is straight between knots in ``log(value + shift)``, or in the value itself if ``shift`` is None.
    Beyond them it goes on at ``slope`` and levels off, the sooner the larger its ``relative_error``.
    """

    feature: Known | Past
    knots: Floats
    heights: Floats
    shift: float | None = None
    slope: float = 0.0
    relative_error: float = 0.0  # the standard error of its overall size, over that size

    @property
    def direction(self) -> int:
        return 1 if self.heights[-1] >= self.heights[0] else -1

    def scaled(self, values: Floats) -> Floats:
        return values if self.shift is None else np.log(np.maximum(values, 0) + self.shift)

    def __call__(self, values: Floats) -> Floats:
        x, knots = self.scaled(values), self.scaled(self.knots)
        effect = np.interp(x, knots, self.heights)
        if self.slope:
            reach = (knots[-1] - knots[0]) * min(1 / (constants.REACH_Z * self.relative_error), 1)
            effect += self.slope * reach * np.tanh((x - x.clip(knots[0], knots[-1])) / reach)
        return np.where(np.isnan(values), 0.0, effect)

    def over(self, history: History, stop: int) -> Floats:
        return self(covariate_values(self.feature, history, stop))


@dataclass(frozen=True, eq=False)
class Responses:
    """The numeric covariates that earned a place, and the effect of each category and holiday.

    ``ranges`` and ``levels`` are what the training periods showed of each known covariate.
    """

    numeric: tuple[Response, ...] = ()
    categories: dict[str, dict[str, EffectSize]] = field(default_factory=dict)
    place: str | None = None
    holidays: dict[Holiday, EffectSize] = field(default_factory=dict)
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    levels: dict[str, frozenset[str]] = field(default_factory=dict)

    def indicators(self, history: History, stop: int) -> dict[str, tuple[Floats, Floats]]:
        """For each factor and for the holidays: a row of estimates, one of standard errors, and columns."""
        groups = {
            column: (sizes, 1.0 * np.array([history.factors[column][:stop] == value for value in sizes]))
            for column, sizes in self.categories.items()
        }
        found = {name: (np.array(list(sizes.values())).T, x) for name, (sizes, x) in groups.items()}
        if self.place and self.holidays:
            columns = HolidayColumns(self.place, history.timeline, stop).columns(self.holidays)
            found["holidays"] = np.array(list(self.holidays.values())).T, columns
        return found

    def calendar(self, history: History, stop: int) -> dict[str, Floats]:
        """The effects that have no order, and so belong with the calendar."""
        if not self.categories and not self.holidays:
            return {}
        return {name: sizes @ x for name, ((sizes, _), x) in self.indicators(history, stop).items()}

    def numeric_effect(self, history: History, stop: int) -> Floats:
        return sum((response.over(history, stop) for response in self.numeric), np.zeros(stop))

    def known_effect(self, history: History, stop: int) -> Floats:
        """Of the known covariates alone, numeric or not."""
        lines = tuple(line for line in self.numeric if isinstance(line.feature, Known))
        return Responses(lines, self.categories).total(history, stop)

    def total(self, history: History, stop: int) -> Floats:
        return sum(self.calendar(history, stop).values(), self.numeric_effect(history, stop))
