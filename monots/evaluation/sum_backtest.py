"""A backtest of sums over series: one run to learn how the series move together, and one to add them up."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from monots.arrays import Floats, Ints
from monots.distributions.forecast import Forecast
from monots.errors import DataError, FitError, Message, Option
from monots.evaluation.backtesting import BacktestJob
from monots.evaluation.driver import pool
from monots.evaluation.joint import Factors, Groups, Paths, factors_of, groups_of_each
from monots.evaluation.plan import SHORTEST_TRAINING
from monots.evaluation.result import Backtest
from monots.evaluation.rolling import RollingSeries, SeriesRecord
from monots.evaluation.summation import (
    Shape,
    add,
    history_terms,
    in_batches,
    path_terms,
    sum_name,
    summed_forecast,
    summed_history,
)
from monots.execution.local import LocalExecutor
from monots.execution.notices import announce, reason_of, recording
from monots.execution.outcome import Advance, Failure, Outcome, each_series
from monots.execution.sums import ExactSums
from monots.protocol import one_thread
from monots.timeline import History, Panel, ReadOptions, Roles, Timeline


class _Member(NamedTuple):
    """A series in the sum ``name``: by origin and model, its forecast's shape or the reason why it has none.

    ``after`` is its calendar from the end of the table on. ``fault`` says why it cannot be added.
    """

    name: Any
    made: dict[tuple[int, int], Shape | str]
    after: Timeline | None
    fault: str | None


class ScoredSum(NamedTuple):
    record: SeriesRecord
    history: History


@dataclass(frozen=True, eq=False)
class SumBacktestJob:
    """Without ``factors`` it adds those up. With them it adds up the sums: all, or ``only`` some."""

    job: BacktestJob
    by: tuple[Hashable, ...]
    factors: Factors | None = None
    only: Collection[Any] | None = None

    def after(self, outcome: Outcome[Any]) -> "SumBacktestJob":
        """The job of the second run, from the outcome of the first."""
        return replace(self, factors=factors_of(outcome.sums))

    def __call__(self, part: Panel, advance: Advance) -> Outcome[_Member | None]:
        groups, sums = groups_of_each(part), dict[Any, ExactSums]()

        def work(part: Panel, position: int) -> _Member | None:
            name = sum_name(groups[position], self.by)
            if self.only is None or name in self.only:
                member = self._add(part, position, groups[position], name, end, sums)
                advance((position + 1) / len(part))
                return None if self.factors is None else member
            return None

        with one_thread():
            with recording(None, []):
                end = part.scored_periods()[-1:]
            outcome = each_series(work, part)
        left_out = [self.job.left_out[each] for each in outcome.ids if each in self.job.left_out]
        return replace(outcome, sums=sums, notices=outcome.notices + left_out)

    def scored(self, outcome: Outcome[_Member | None]) -> Outcome[ScoredSum]:
        """The sums with their scores, from the second run's outcome over all their series."""
        for failure in outcome.failures:
            raise FitError(f"The sum would lack {str(failure.unique_id)!r}. ", failure.reason)
        members, scored, failures = defaultdict(list), {}, []
        for member in filter(None, outcome.results):
            members[member.name].append(member)
        for name, own in members.items():
            try:
                with one_thread():
                    scored[name] = self._score(name, own, outcome.sums)
            except DataError as error:
                failures.append(Failure(name, reason_of(error), True))
        return Outcome(pd.Index(list(scored)), list(scored.values()), failures)

    def result(self, records: Outcome[SeriesRecord], scored: Outcome[ScoredSum]) -> Backtest:
        histories = {name: each.history for name, each in zip(scored.ids, scored.results, strict=True)}
        return self.job.result(records, histories.__getitem__)

    def _add(
        self, part: Panel, position: int, groups: Groups, name: Any, end: pd.Index, sums: dict[Any, ExactSums]
    ) -> _Member:
        history, fault = self._readable(part, position)
        made: dict[tuple[int, int], Shape | str] = {}
        if history is None:
            return _Member(name, made, None, fault)
        for origin, actual, forecasts in self._forecasts(part, position, history):
            for number, forecast in enumerate(forecasts):
                if isinstance(forecast, str):
                    made[origin, number] = Message(f"The sum would lack {history.name!r}. ", forecast)
                    continue
                paths = Paths.of(forecast[0], forecast[1], groups, (origin, number))
                if self.factors is None:
                    paths.add_to_factors(sums)
                else:
                    add(sums, (name, origin, number), path_terms(paths, self.factors, self.job.plan.seed))
                    made[origin, number] = Shape.of(paths)
            if self.factors is not None:
                add(sums, (name, origin), {"actual": [np.nan_to_num(actual), np.isnan(actual)]})
        (last,), (on,), _ = history.timeline.locate(end)
        if not on:
            return _Member(name, made, None, f"{history.name!r} is not on the calendar of the table.")
        if self.factors is not None and last >= 0:
            y = np.append(history.y, np.full(max(last + 1 - len(history), 0), np.nan))[: last + 1]
            add(sums, (name,), history_terms(y))
        return _Member(name, made, history.timeline.shifted(int(last) + 1), fault)

    def _readable(self, part: Panel, position: int) -> tuple[History | None, str | None]:
        """A series, or as much of it as can be read and why no more: later faults change no forecast."""
        try:
            return part.history(position), None
        except DataError as error:
            for cutoff in self.job.cutoffs[::-1]:
                with suppress(DataError):
                    return part.up_to(position, cutoff), reason_of(error)
            return None, reason_of(error)

    def _forecasts(
        self, part: Panel, position: int, history: History
    ) -> Iterator[tuple[int, Floats, list[Any]]]:
        """At each origin by which a series has enough values: what followed, and each model's forecast."""
        job = self.job
        stops, known = job.own_stops(history), np.flatnonzero(~np.isnan(history.y))
        begun = stops > known[SHORTEST_TRAINING - 1 :].min(initial=len(history))
        ended = job.cutoffs >= history.timeline.labels(len(history), len(history) + 1)[0]
        if len(origins := np.flatnonzero(begun & ~ended)):
            series = RollingSeries(
                part, position, history, list(job.models), job.plan, stops[origins], origins
            )
            for row, origin in enumerate(origins.tolist()):
                forecasts = series.forecasts(origin, job.models_at(origin))
                yield origin, series.actual[row], forecasts
        reason = Message(
            f"It ends at {history.timeline.name_of(len(history) - 1)}. Give ",
            Option("missing", "zero"),
            " if nothing happened since.",
        )
        for origin in np.flatnonzero(begun & ended).tolist():
            yield origin, np.full(job.plan.h, np.nan), [reason] * len(job.models)

    def _score(self, name: Any, members: list[_Member], sums: dict[Any, ExactSums]) -> ScoredSum:
        job = self.job
        for fault in filter(None, (member.fault for member in members)):
            raise DataError("The sum would lack a series. ", fault)
        origins = np.unique([origin for member in members for origin, _ in member.made]).astype(np.int64)
        if not len(origins):
            raise DataError(f"No series of {str(name)!r} has {SHORTEST_TRAINING} values by the last cutoff.")
        history = summed_history(name, sums[name,].totals(), next(m.after for m in members if m.after))
        series = _RollingSum(name, history, job, origins)
        for origin in origins.tolist():
            forecasts: list[Forecast | str] = []
            for number, model in enumerate(job.models):
                made = [member.made[origin, number] for member in members if (origin, number) in member.made]
                try:
                    for reason in (each for each in made if isinstance(each, str)):
                        raise DataError(reason)
                    shapes = [each for each in made if isinstance(each, Shape)]
                    forecasts.append(
                        summed_forecast(name, model, shapes, sums[name, origin, number].totals(), None)
                    )
                except DataError as error:
                    forecasts.append(reason_of(error))
            values, unknown = sums[name, origin].totals()["actual"]
            series.score_against(np.where(unknown > 0, np.nan, values), origin, forecasts)
        return ScoredSum(series.record(), history)


class _RollingSum(RollingSeries):
    """A sum, whose forecasts and values are those of the series that had begun by each origin."""

    def __init__(self, name: Any, history: History, job: BacktestJob, origins: Ints) -> None:
        panel = Panel.of(history, Roles(), ReadOptions(None, None, None, 0))
        super().__init__(
            panel, 0, history, list(job.models), job.plan, job.own_stops(history)[origins], origins
        )
        self.unique_id = name

    def score_against(self, actual: Floats, origin: int, forecasts: list[Forecast | str]) -> None:
        row = self.rows[origin]
        self.actual[row] = actual
        for forecast in forecasts:
            if isinstance(forecast, Forecast):
                self._own_targets[row] = forecast.index[self.plan.gap :]
        self.score(origin, forecasts)


def records_of(scored: Outcome[ScoredSum], first: Outcome[Any]) -> Outcome[SeriesRecord]:
    """The sums' records in order, with the notices that the series gave in the ``first`` run."""
    scored.require_results()
    records = scored.map(lambda each: each.record).in_order()
    return replace(records, notices=first.notices)


def backtest_sums(
    executor: LocalExecutor, job: BacktestJob, rounds: int, by: tuple[Hashable, ...]
) -> Backtest:
    """Score the sum of each group of series, or of all, for a panel that is in memory."""
    job = pool(replace(executor, label="Pooling"), job, rounds if len(executor.panel) > 1 else 0)
    first = executor.map(SumBacktestJob(job, by))
    summing, adding = SumBacktestJob(job, by).after(first), replace(executor, label="Adding up")
    batches = in_batches(executor.panel, by, len(job.cutoffs) * len(job.models) * job.plan.reach)
    scored = Outcome.joined(summing.scored(adding.map(replace(summing, only=only))) for only in batches)
    result = summing.result(records := records_of(scored, first), scored)
    announce(records.all_notices)
    return result
