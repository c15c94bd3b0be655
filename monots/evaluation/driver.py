"""The one driver of forecasts and backtests: pool at each origin, and then fit each series.

A forecast has one origin, at the end of the data. Every pass over the panel serves all the origins, so that a
series is read once a pass, and Dask's graph need not wait for the cutoffs to be known.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np

from monots.errors import DataError, DataNotice, FitError, Message
from monots.execution.local import LocalExecutor
from monots.execution.notices import Notice, announce, reason_of, recording
from monots.execution.outcome import Advance, Executor, Outcome, each_series
from monots.execution.sums import ExactSums
from monots.protocol import ArrayFitted, ArrayModel, Model, as_array_model, one_thread
from monots.timeline import History, Panel

AnyJob = TypeVar("AnyJob", bound="PanelJob")


@dataclass(frozen=True, eq=False)
class PanelJob(ABC):
    """Models to fit to every series, with what they have learned from the whole panel so far.

    ``pooled`` has a model for each origin and name at which it was pooled. ``left_out`` says, by id, why a
    series was left out of the sums.
    """

    models: Mapping[str, ArrayModel]
    pooled: Mapping[tuple[int, str], ArrayModel] = field(default_factory=dict, kw_only=True)
    left_out: Mapping[Any, Notice] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def pooling_stops(self, history: History) -> Iterable[tuple[int, int]]:
        """Each origin at which the models are pooled, with the series' number of periods up to it."""

    def pooling_cutoffs(self) -> Iterable[tuple[int, Any]]:
        """Those of the origins that lie before the end of the data, with their cutoffs."""
        return ()

    @abstractmethod
    def run(self, part: Panel, advance: Advance) -> Outcome[Any]:
        """The last pass, which fits and forecasts."""

    @property
    def window(self) -> int | None:
        """The most periods that a model may see."""
        return None

    def __call__(self, part: Panel, advance: Advance) -> Outcome[Any]:
        with one_thread():
            outcome = self.run(part, advance)
        outcome.notices += [self.left_out[each] for each in outcome.ids if each in self.left_out]
        return outcome

    def model_at(self, origin: int, name: str) -> ArrayModel:
        return self.pooled.get((origin, name), self.models[name])

    def statistics(self, turn: int, part: Panel, advance: Advance) -> Outcome[None]:
        """One round's sums over a part, by origin and model."""
        outcome: Outcome[None] = Outcome(part.ids[:0])
        with one_thread():
            each_series(partial(self._add_statistics, turn, outcome), part)  # the last pass has the notices
        return outcome

    def after(self, outcome: Outcome[None]) -> Self:
        """The job whose models have learned from a round's sums over the whole panel."""
        pooled = dict(self.pooled)
        for (origin, name), sums in outcome.sums.items():
            if sums.terms > 1:
                try:
                    with one_thread():
                        pooled[origin, name] = self.model_at(origin, name).pooled(sums.totals())
                except Exception as error:  # it costs that model's forecasts at that origin, and no others
                    pooled[origin, name] = _Unpoolable(reason_of(error))
        left_out = {notice.unique_id: notice for notice in reversed(outcome.notices)}
        return replace(self, pooled=pooled, left_out=left_out | dict(self.left_out))

    def _add_statistics(self, turn: int, outcome: Outcome[None], part: Panel, position: int) -> None:
        reasons = []
        for origin, seen in self._at_each_origin(part, position):
            for name, model in self.models.items():
                if turn >= model.pooling_rounds or (turn and (origin, name) not in self.pooled):
                    continue
                try:
                    if statistics := self.model_at(origin, name).statistics(seen):
                        term = ExactSums.of(statistics)
                        outcome.sums.setdefault((origin, name), ExactSums()).add(term)
                except Exception as error:  # the model may be a user's
                    lesson = f"The other series learn nothing from {seen.name!r} in {name}. "
                    reasons.append(Notice(part.ids[position], Message(lesson, reason_of(error)), DataNotice))
        outcome.notices += reasons[:1]

    def _at_each_origin(self, part: Panel, position: int) -> Iterator[tuple[int, History]]:
        """What pooling may see of a series, at each origin by which it has a value."""
        try:
            history = part.history(position)
        except DataError:  # a fault in a later row must not change the others' earlier forecasts
            readers = {origin: partial(part.up_to, position, end) for origin, end in self.pooling_cutoffs()}
        else:
            first = 0 if history.reports else int(np.isnan(history.y).argmin())
            stops = self.pooling_stops(history)
            # The end of the data needs no second reading, unless versions of its periods came later.
            whole = 0 if history.reports or any(True for _ in self.pooling_cutoffs()) else len(history)
            readers = {
                origin: partial(history.window, 0, n)
                if n == whole
                else partial(part.until, position, history, n)
                for origin, n in stops
                if n > first
            }
        for origin, read in readers.items():
            try:
                seen = read()
            except DataError:  # its own fit will say why
                continue
            # Whether a gap at the origin is the series' end depends on later rows, so it is never shown.
            if len(known := (~np.isnan(seen.y)).nonzero()[0]):
                end = int(known[-1]) + 1
                yield origin, seen.window(max(end - (self.window or end), 0), end)


@dataclass(frozen=True)
class _Unpoolable(ArrayModel):
    reason: str

    def fit_history(self, history: History) -> ArrayFitted:
        raise FitError("The series could not be pooled. ", self.reason)


def pooling_rounds(models: Iterable[Model]) -> int:
    """How many passes over a panel those models need before the last."""
    return max(as_array_model(model).pooling_rounds for model in models)


def pool(executor: Executor, job: Any, rounds: int) -> Any:
    """A :class:`PanelJob` after all its rounds: map the series to statistics, add them up, and learn."""
    for turn in range(rounds):
        sums = executor.map(executor.call(_statistics_job, job, turn))
        job = executor.call(PanelJob.after, job, sums)
    return job


def run(executor: LocalExecutor, job: AnyJob, rounds: int) -> tuple[AnyJob, Outcome[Any]]:
    """Pool and fit a panel that is in memory, and give its notices."""
    job = pool(replace(executor, label="Pooling"), job, rounds if len(executor.panel) > 1 else 0)
    outcome = executor.map(job)
    outcome.require_results()
    announce(outcome.all_notices)
    return job, outcome


def history_of(panel: Panel, unique_id: Any) -> History:
    """One series again, without the notices that it has given once."""
    with recording(unique_id, []):
        return panel.history(panel.position(unique_id))


def _statistics_job(job: PanelJob, turn: int) -> Any:
    return partial(job.statistics, turn)
