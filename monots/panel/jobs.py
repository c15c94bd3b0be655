"""What is done to each series of a panel. Serial runs, joblib and Dask all call these same jobs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.errors import DataError
from monots.evaluation.plan import SHORTEST_TRAINING
from monots.evaluation.rolling import SeriesRecord, backtest_series
from monots.evaluation.run import Trial
from monots.execution.notices import Notice, reason_of, recording
from monots.protocol import ArrayModel
from monots.timeline.reader import Reader
from monots.timeline.rows import Rows

Result = TypeVar("Result")


class Failure(NamedTuple):
    unique_id: Any
    reason: str
    bad_input: bool


@dataclass
class Outcome(Generic[Result]):
    """The results of the series ``ids``, and what went wrong with the others."""

    ids: pd.Index
    results: list[Result] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: "list[Outcome[Result]]") -> "Outcome[Result]":
        whole = cls(parts[0].ids.append([part.ids for part in parts[1:]]))
        for part in parts:
            whole.results += part.results
            whole.failures += part.failures
            whole.notices += part.notices
        return whole

    def in_order(self) -> "Outcome[Result]":
        """Sorted by id, as one run over the whole panel would have it."""

        def order(ids: Any) -> np.ndarray:
            return np.argsort(pd.factorize(pd.Index(ids), sort=True)[0], kind="stable")

        return Outcome(
            self.ids.take(order(self.ids)),
            [self.results[i] for i in order(self.ids)],
            [self.failures[i] for i in order([failure.unique_id for failure in self.failures])],
            [self.notices[i] for i in order([notice.unique_id for notice in self.notices])],
        )

    @property
    def failure_frame(self) -> pd.DataFrame:
        return pd.DataFrame([failure[:2] for failure in self.failures], columns=["unique_id", "reason"])


def each_series(job: Callable[[Rows, int], Result], panel: Rows) -> Outcome[Result]:
    """Run a job on every series; one that fails is noted and does not stop the rest."""
    outcome: Outcome[Result] = Outcome(panel.ids)
    done = np.zeros(len(panel), dtype=bool)
    for position, unique_id in enumerate(panel.ids):
        with recording(unique_id, outcome.notices):
            try:
                outcome.results.append(job(panel, position))
                done[position] = True
            except Exception as error:  # the model may be a user's
                outcome.failures.append(Failure(unique_id, reason_of(error), isinstance(error, DataError)))
    return replace(outcome, ids=panel.ids[done])


class Digest(NamedTuple):
    """What is kept of a forecast in place of its paths."""

    index: pd.Index
    values: Floats  # periods by the mean and then the quantiles
    counts: bool


@dataclass(frozen=True, eq=False)
class ForecastJob:
    reader: Reader
    model: ArrayModel
    h: int
    seed: int
    levels: Floats

    def __call__(self, panel: Rows, position: int) -> Digest:
        forecast = self._simulate(panel, position)
        values = np.column_stack([forecast.mean_array, forecast.quantile_array(self.levels)])
        return Digest(forecast.index, values, forecast.counts)

    def forecast(self, panel: Rows, position: int) -> Forecast:
        """The series' own forecast, with its paths in an order that depends on the series and the origin.

        So it has the quantiles that it would have alone, and its paths are independent of other series'.
        """
        forecast = self._simulate(panel, position)
        key = blake2b(f"{forecast.name} {forecast.index[0]}".encode(errors="replace"), digest_size=8).digest()
        order = np.random.default_rng([self.seed, *key]).permutation(forecast.draws.shape[1])
        nowcast = forecast.nowcast and replace(forecast.nowcast, draws=forecast.nowcast.draws[:, order])
        shuffled = replace(forecast, draws=forecast.draws[:, order], nowcast=nowcast)
        shuffled.__dict__["mean_array"] = forecast.mean_array  # a sum in another order differs by rounding
        return shuffled

    def _simulate(self, panel: Rows, position: int) -> Forecast:
        history = self.reader.history(panel, position, up_to_date=True)
        return self.model.fit_and_forecast(history, self.h, self.seed)


@dataclass(frozen=True, eq=False)
class BacktestJob:
    reader: Reader
    trial: Trial

    def __call__(self, panel: Rows, position: int) -> SeriesRecord:
        history, trial = self.reader.history(panel, position), self.trial
        # On a calendar of its own, a series stops at its last period up to each common cutoff.
        stops = history.timeline.labels(0, len(history)).searchsorted(trial.cutoffs, side="right")
        stops, origins = np.unique(stops, return_index=True)
        known = np.flatnonzero(~np.isnan(history.y))
        usable = (stops >= known[SHORTEST_TRAINING - 1 :].min(initial=len(history)) + 1) & (
            stops + trial.plan.gap <= known.max(initial=-1)
        )
        if not usable.any():
            first, last = trial.cutoffs[[0, -1]].astype(str)
            raise DataError(
                f"{history.name!r} is too short or ends too early: no cutoff from {first} to {last} has "
                f"{SHORTEST_TRAINING} of its values to train on and a later one to score."
            )
        return backtest_series(
            panel.ids[position], history, trial.array_models, trial.plan, stops[usable], origins[usable]
        )
