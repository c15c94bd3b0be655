"""Lag, trend and covariate terms, each defined once for the fit and for the simulated future."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from monots.arrays import Bools, Floats, Ints
from monots.kernels.ewma import ewma_gains, run_ewmas
from monots.timeline import History

Position = int | Ints


def carry_forward(values: Floats, present: Bools) -> Floats:
    """Each value that is not present replaced by the last that is, or by the first where none came before."""
    return values[np.maximum.accumulate(np.where(present, np.arange(len(present)), present.argmax()))]


class Trajectory:
    """A series that is observed up to ``start`` and simulated, a row of paths a period, from there on.

    An array of positions reads the observations, with NaN for what is unknown, so that a fit can drop
    those rows. One position reads for a simulation, where the last known value stands in for an unknown one.
    """

    def __init__(self, observed: Floats, start: int) -> None:
        self.observed = observed[:start]
        self.rows: list[Any] = []

    def __getitem__(self, t: Position) -> Any:
        if isinstance(t, np.ndarray):
            values = self.observed.take(t, mode="clip")
            values[t < 0] = np.nan
            return values
        if t >= len(self.observed):
            return self.rows[t - len(self.observed)]
        value = self.observed[max(t, 0)]
        return self._carried[max(t, 0)] if np.isnan(value) else value

    @cached_property
    def _carried(self) -> Floats:
        return carry_forward(self.observed, ~np.isnan(self.observed))

    @cached_property
    def seen(self) -> int:
        """How many observations are known."""
        return int(np.count_nonzero(~np.isnan(self.observed)))


class TermInputs:
    """Everything that features read: ``y`` as the model sees it, its levels, and the covariates.

    Parameters
    ----------
    history : History
    y : ndarray
        The series on the model's own scale, for instance adjusted for season and exposure.
    start : int, optional
        The first simulated position; the end of ``y`` by default.
    """

    def __init__(self, history: History, y: Floats, start: int | None = None) -> None:
        self.history = history
        self.start = len(y) if start is None else start
        self.y = Trajectory(y, self.start)
        self._levels: dict[float, Trajectory] = {}
        self._covariates: dict[int, Trajectory] = {}

    def write(self, values: Any) -> None:
        """Record the next period, on the same scale as ``y``."""
        self.y.rows.append(values)

    def level(self, weight: float) -> Trajectory:
        if weight not in self._levels:
            gains, levels = np.empty((self.start, 1)), np.empty((1, self.start))
            ewma_gains(1.0 - np.isnan(self.y.observed), np.array([weight], np.float64), gains)
            run_ewmas(self.y.observed, gains, levels)
            self._levels[weight] = Trajectory(levels[0], self.start)
        trajectory = self._levels[weight]
        for written in range(len(trajectory.rows), len(self.y.rows)):
            before = trajectory[self.start + written - 1]
            newest = weight / (1 - (1 - weight) ** (self.y.seen + written + 1))  # as in ewma_gains
            trajectory.rows.append(before + newest * (self.y.rows[written] - before))
        return trajectory

    def covariate(self, values: Floats) -> Trajectory:
        if id(values) not in self._covariates:
            self._covariates[id(values)] = Trajectory(values, len(values))
        return self._covariates[id(values)]

    def matrix(self, features: Sequence["Feature"]) -> Floats:
        """A row for each observed period and a column for each feature; NaN where one is unknown."""
        positions = np.arange(self.start)
        columns = np.empty((len(features), self.start))
        for column, feature in zip(columns, features, strict=True):
            column[:] = feature.at(self, positions)
        return columns.T

    def row(self, features: Sequence["Feature"], t: int) -> Floats:
        """The features of one simulated period: a row for each path, or one row while all paths agree."""
        columns = [feature.at(self, t) for feature in features]
        rows = np.empty((max(getattr(column, "size", 1) for column in columns), len(columns)))
        for position, column in enumerate(columns):
            rows[:, position] = column
        return rows


class Feature(Protocol):
    @property
    def name(self) -> str: ...

    def at(self, inputs: TermInputs, t: Position) -> Any:
        """The value that is used to predict period ``t``."""


@dataclass(frozen=True)
class Lag:
    periods: int

    @property
    def name(self) -> str:
        return f"lag {self.periods}"

    def at(self, inputs: TermInputs, t: Position) -> Any:
        return inputs.y[t - self.periods]


@dataclass(frozen=True)
class Level:
    """The exponentially weighted mean of earlier periods; ``weight`` is that of the newest."""

    weight: float

    @property
    def name(self) -> str:
        return f"level {self.weight:g}"

    def at(self, inputs: TermInputs, t: Position) -> Any:
        return inputs.level(self.weight)[t - 1]


@dataclass(frozen=True)
class Trend:
    """``t/n``, with ``n`` frozen at the length of the training data; it passes 1 in the future."""

    n: int
    name: str = "trend"

    def at(self, inputs: TermInputs, t: Position) -> Any:
        return (t + 1) / self.n


@dataclass(frozen=True)
class Known:
    name: str

    def at(self, inputs: TermInputs, t: Position) -> Any:
        return inputs.covariate(inputs.history.known[self.name])[t]


@dataclass(frozen=True)
class Past:
    """A lagged covariate. Further ahead than its lag, it stays at its last known value."""

    column: str
    periods: int = 1

    @property
    def name(self) -> str:
        return f"{self.column} lag {self.periods}"

    def at(self, inputs: TermInputs, t: Position) -> Any:
        values = inputs.history.past[self.column]
        return inputs.covariate(values)[np.minimum(t - self.periods, len(values) - 1)]


@dataclass(frozen=True)
class Indicator:
    """1 where a categorical known covariate has one level."""

    column: str
    level: str

    @property
    def name(self) -> str:
        return f"{self.column} = {self.level}"

    def at(self, inputs: TermInputs, t: Position) -> Any:
        return np.asarray(inputs.history.factors[self.column][t] == self.level, dtype=np.float64)


def factor_terms(history: History, column: str, rows: Bools, most: int) -> tuple[Indicator, ...]:
    """Indicators of a factor's ``most`` commonest levels on those rows, commonest first.

    The reference, which rarer and new levels join, is "no level" if that occurs, or else the commonest one.
    """
    tally = Counter(history.factors[column][: len(rows)][rows].tolist())
    levels = sorted(tally, key=lambda level: (level != "", -tally[level], level))
    return tuple(Indicator(column, level) for level in levels[1 : most + 1])
