"""The job that backtests a panel: origins outside, and series inside."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError
from monots.evaluation.driver import PanelJob
from monots.evaluation.plan import SHORTEST_TRAINING, Plan
from monots.evaluation.result import Backtest
from monots.evaluation.rolling import RollingSeries, SeriesRecord
from monots.evaluation.table import ScoreTable
from monots.execution.notices import Notice, notice_frame, one_of_each, recording
from monots.execution.outcome import Advance, Outcome, each_series, with_reasons
from monots.protocol import ArrayModel, Model, as_array_model, name_of
from monots.timeline import History, Panel


def name_models(models: Any) -> dict[str, Model]:
    """One model, a list or a mapping as a mapping, with equal names told apart by a number."""
    if isinstance(models, Mapping):
        pairs = [(str(name), model) for name, model in models.items()]
    else:
        several = isinstance(models, Iterable) and not isinstance(models, str | Model)
        pairs = [(name_of(model), model) for model in (models if several else [models])]
    if not pairs:
        raise DataError("models is empty. Leave it out for the default line-up.")
    named: dict[str, Model] = {}
    for name, model in pairs:
        as_array_model(model)
        unique, number = name, 1
        while unique in named:
            number += 1
            unique = f"{name} #{number}"
        named[unique] = model
    return named


@dataclass(frozen=True, eq=False)
class BacktestJob(PanelJob):
    """The models as they were ``given``, the settings, and the cutoffs with their positions."""

    given: Mapping[str, Model]
    plan: Plan
    cutoffs: pd.Index
    stops: Ints

    @classmethod
    def of(
        cls, panel: Panel, models: Mapping[str, Model], plan: Plan, origins: Any, step: int | None
    ) -> "BacktestJob":
        """For the whole table, of which ``panel`` may be any part."""
        with recording(None, []):  # a lone series is read for this, and gives its notices in the run
            periods = panel.scored_periods()
        newest, unsettled = panel.were_newest(periods), panel.unsettled(periods)
        stops = plan.stops(periods, origins, step, panel.series, newest, unsettled)
        array_models = {name: as_array_model(model) for name, model in models.items()}
        return cls(array_models, models, plan, periods.take(stops - 1), stops)

    @property
    def window(self) -> int | None:
        return self.plan.window

    def pooling_stops(self, history: History) -> Iterable[tuple[int, int]]:
        return list(enumerate(self.own_stops(history).tolist()))[:: self._pooling_interval]

    def pooling_cutoffs(self) -> Iterable[tuple[int, Any]]:
        return list(enumerate(self.cutoffs))[:: self._pooling_interval]

    def run(self, part: Panel, advance: Advance) -> Outcome[SeriesRecord]:
        read = each_series(self._rolling, part)
        notices: dict[Any, list[Notice]] = {unique_id: [] for unique_id in part.ids}
        for notice in read.notices:
            notices[notice.unique_id].append(notice)
        for origin in range(len(self.cutoffs)):
            models = self.models_at(origin)
            for series in read.results:
                if origin in series.rows:
                    with recording(series.unique_id, notices[series.unique_id]):
                        series.forecast(origin, models)
            advance((origin + 1) / len(self.cutoffs))
        distinct = [notice for own in notices.values() for notice in one_of_each(own)]
        return Outcome(read.ids, [series.record() for series in read.results], read.failures, distinct)

    def models_at(self, origin: int) -> list[ArrayModel]:
        return [self.model_at(origin - origin % self._pooling_interval, name) for name in self.models]

    def result(self, outcome: Outcome[SeriesRecord], history_of: Callable[[Any], History]) -> Backtest:
        """Gather the records of the series; ``history_of`` reads one of them again."""
        outcome.require_results()
        plan, spacings = self.plan, np.unique(np.diff(self.stops))
        settings = {
            "h": plan.h,
            "origins": len(self.stops),
            "cutoffs": self.cutoffs,
            "step": int(spacings[0]) if len(spacings) == 1 else None,
            "window": plan.window,
            "refit": int(plan.refit),
            "gap": plan.gap,
            "levels": tuple(plan.levels.tolist()),
            "seed": plan.seed,
            "series": len(outcome.ids),
        }
        return Backtest(
            dict(self.given),
            settings,
            failure_frame(outcome),
            notice_frame(outcome.notices),
            ScoreTable.of(outcome.results, outcome.ids, list(self.models), plan.kept_levels),
            plan.overlap(self.stops),
            history_of,
        )

    @property
    def _pooling_interval(self) -> int:
        """Models are pooled as often as they are fitted; a series fitted in between gets the latest."""
        return self.plan.refit or len(self.cutoffs)

    def own_stops(self, history: History) -> Ints:
        """On a calendar of its own, a series stops at its last period up to each common cutoff."""
        return history.timeline.labels(0, len(history)).searchsorted(self.cutoffs, side="right")

    def _rolling(self, panel: Panel, position: int) -> RollingSeries:
        history = panel.history(position)
        stops, origins = np.unique(self.own_stops(history), return_index=True)
        if panel.series > 1:  # a lone series' cutoffs are its own, so a failure at one is worth telling
            known = np.flatnonzero(~np.isnan(history.y))
            trained = stops > known[SHORTEST_TRAINING - 1 :].min(initial=len(history))
            usable = trained & (stops + self.plan.gap <= known.max(initial=-1))
            stops, origins = stops[usable], origins[usable]
        if not len(stops):
            first, last = self.cutoffs[[0, -1]].astype(str)
            raise DataError(
                f"{history.name!r} is too short or ends too early: no cutoff from {first} to {last} has "
                f"{SHORTEST_TRAINING} of its values to train on and a later one to score."
            )
        return RollingSeries(panel, position, history, list(self.models), self.plan, stops, origins)


def failure_frame(outcome: Outcome[SeriesRecord]) -> pd.DataFrame:
    """The series that were left out, and then the failed forecasts."""
    rows: list[tuple[Any, ...]] = [(None, each.unique_id, None, each.reason) for each in outcome.failures]
    rows += [failure for record in outcome.results for failure in record.failures]
    return with_reasons(rows, ["model", "unique_id", "cutoff"])
