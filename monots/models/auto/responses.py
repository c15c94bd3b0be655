"""What covariates, categories and holidays do to a series, once they are fitted."""

from dataclasses import dataclass, field

import numpy as np

from monots.arrays import Floats
from monots.features.holiday import holiday_columns
from monots.features.tape import Known, Past, Tape
from monots.timeline import History

RECENT = 500  # values from which a past covariate's own dynamics are learned


def covariate_values(feature: Known | Past, history: History, stop: int) -> Floats:
    """The covariate as each period sees it; NaN where it is unknown."""
    return feature.at(Tape(history, history.y), np.arange(stop))


@dataclass(frozen=True, eq=False)
class Response:
    """A monotone broken line through ``knots``, level beyond them, and 0 for an unknown value."""

    feature: Known | Past
    knots: Floats
    heights: Floats
    doubt: float  # the standard error of its overall size, relative to that size

    @property
    def direction(self) -> int:
        return 1 if self.heights[-1] >= self.heights[0] else -1

    def __call__(self, values: Floats) -> Floats:
        return np.where(np.isnan(values), 0.0, np.interp(values, self.knots, self.heights))

    def over(self, history: History, stop: int) -> Floats:
        return self(covariate_values(self.feature, history, stop))


@dataclass(frozen=True, eq=False)
class Responses:
    """The numeric covariates that earned a place, and the effect of each category and holiday."""

    numeric: tuple[Response, ...] = ()
    categories: dict[str, dict[str, float]] = field(default_factory=dict)
    place: str | None = None
    holidays: dict[str, float] = field(default_factory=dict)

    def calendar(self, history: History, stop: int) -> dict[str, Floats]:
        """The effects that have no order, and so belong with the calendar."""
        effects = {
            column: sum(size * (history.factors[column][:stop] == value) for value, size in sizes.items())
            + np.zeros(stop)
            for column, sizes in self.categories.items()
        }
        if self.place and self.holidays:
            columns = holiday_columns(self.place, history.timeline, stop)
            found = (size * columns[name] for name, size in self.holidays.items())
            effects["holidays"] = sum(found, np.zeros(stop))
        return effects

    def numeric_effect(self, history: History, stop: int) -> Floats:
        return sum((response.over(history, stop) for response in self.numeric), np.zeros(stop))

    def total(self, history: History, stop: int) -> Floats:
        return sum(self.calendar(history, stop).values(), self.numeric_effect(history, stop))


class UnseenCovariate:
    """Carries a past covariate's effect beyond its lag, as a first-order autoregression on every path."""

    def __init__(self, response: Response, feature: Past, history: History) -> None:
        values = history.past[feature.column]
        seen = np.flatnonzero(~np.isnan(values))
        effect = response(values[seen[-RECENT:]])
        before, after = effect[:-1] - effect.mean(), effect[1:] - effect.mean()
        self.kept = float(np.clip(after @ before / (before @ before + 1e-300), -1, 1))
        self.shock = float(np.sqrt(np.mean((after - self.kept * before) ** 2)))
        self.first = seen[-1] + 1 + feature.periods
        self.to_mean = effect.mean() - response(values[-1:])[0]
        self.state = after[-1]

    def change(self, t: int, rng: np.random.Generator, size: int) -> Floats | float:
        """What each path adds to the effect of the last value; to be asked for each period in turn."""
        if t < self.first:
            return 0.0
        self.state = self.kept * self.state + self.shock * rng.standard_normal(size)
        return self.to_mean + self.state
