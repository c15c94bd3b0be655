"""What the model remembers of a series: levels at several speeds, and surprises one season ago."""

from typing import NamedTuple

import numpy as np

from monots.arrays import Floats, Ints
from monots.features.domain import Domain
from monots.kernels.levels import advance_levels, level_gains

WEIGHTS = np.array([1.0, 0.5, 0.2, 0.06, 0.015, 0.002])  # of the newest period in each level
USUAL = 3  # the level that stands for the series' present size
SURPRISE_FROM = slice(1, USUAL + 1, USUAL - 1)  # the levels that a seasonal lag is measured from
LINEAR_COUNT = 3.0  # levels average counts below this, and their square roots above it
REACH = 4.0  # an outlier enters the slower levels from at most this many usual distances
NO_TRACE = np.empty((0, 0, 0))


class Recall(NamedTuple):
    """Before each of some periods or paths (the columns): the levels, and each lag's two surprises."""

    levels: Floats
    surprises: list[Floats]


class Memory:
    """Runs over the observed series once, and then over simulated paths a period at a time.

    Parameters
    ----------
    adjusted : ndarray
        The observed periods with every effect taken out.
    effect : ndarray
        The total effect on those periods and on all that will be simulated.
    """

    def __init__(self, adjusted: Floats, effect: Floats, lags: tuple[int, ...], domain: Domain) -> None:
        self.domain, self.lags, self.observed = domain, lags, len(adjusted)
        self.pad = LINEAR_COUNT if domain.counts else domain.typical
        self.slack = 0.5 * domain.counts  # the deviation of the root of a Poisson count
        values = self._compress(adjusted)
        unknown = np.isnan(values)
        self.trust = self._trust(effect)
        self.trust[: self.observed][unknown] = np.nan
        self.gains = np.empty((len(effect), len(WEIGHTS)))
        level_gains(self.trust, WEIGHTS, self.gains)
        self.trace, self.state = self.run(values, values[unknown.argmin()], REACH)
        self.surprises = np.zeros_like(self.trace[SURPRISE_FROM])
        if lags:
            measured = (values[1:] - self.trace[SURPRISE_FROM, :-1]) * self.trust[1 : self.observed]
            self.surprises[:, 1:] = np.where(unknown[1:], 0.0, measured)
        self.simulated: dict[int, Floats] = {}

    def run(self, values: Floats, first: float, reach: float) -> tuple[Floats, Floats]:
        """The levels of any series after each observed period, and the state after the last."""
        trace = np.empty((len(WEIGHTS), self.observed, 1))
        state = np.append(np.full(len(WEIGHTS), first), 0.0)[:, None]
        advance_levels(values.reshape(-1, 1), self.gains, reach, self.slack, state, trace)
        return trace[:, :, 0], state

    def before(self, rows: Ints) -> Recall:
        """What was known before each of these observed periods, none of which is the first."""
        surprises = [self.surprises.take(rows - lag, axis=1, mode="clip") for lag in self.lags]
        return self._recall(self.trace.take(rows - 1, axis=1), surprises)

    def now(self, t: int) -> Recall:
        """What each path knows before the simulated period ``t``."""
        surprises = [
            self.simulated[t - lag] if t - lag >= self.observed else self.surprises[:, max(t - lag, 0), None]
            for lag in self.lags
        ]
        return self._recall(self.state[:-1], surprises)

    def record(self, t: int, adjusted: Floats) -> None:
        values = self._compress(adjusted)
        if self.state.shape[1] != len(values):
            self.state = self.state.repeat(len(values), axis=1)
        if self.lags:
            self.simulated[t] = (values - self.state[SURPRISE_FROM]) * self.trust[t]
            self.simulated.pop(t - self.lags[-1], None)
        advance_levels(values[None], self.gains[t : t + 1], REACH, self.slack, self.state, NO_TRACE)

    def _recall(self, compressed: Floats, by_lag: list[Floats]) -> Recall:
        levels, slope = compressed, np.ones(compressed.shape[1])
        if self.domain.proportional:
            levels, slope = compressed * compressed - self.pad, 2 * compressed[USUAL]
        return Recall(levels, [surprises * slope for surprises in by_lag])

    def _compress(self, adjusted: Floats) -> Floats:
        return np.sqrt(np.maximum(adjusted, 0) + self.pad) if self.domain.proportional else adjusted

    def _trust(self, effect: Floats) -> Floats:
        """A period that the calendar all but closes says little about the level."""
        if not self.domain.proportional:
            return np.ones(len(effect))
        noise = 0.3 + 10 / self.domain.typical * self.domain.counts
        return np.minimum(1.0, 1.3 * (1 + noise) / (1 + noise * np.exp(-effect)))
