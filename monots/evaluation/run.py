"""From a line-up of models to a finished :class:`Backtest`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError
from monots.evaluation.plan import Plan
from monots.evaluation.result import Backtest
from monots.evaluation.rolling import SeriesRecord, backtest_series
from monots.evaluation.table import ScoreTable
from monots.execution.notices import Notice, announce, notice_frame, recording
from monots.progress import progress_bar
from monots.protocol import ArrayModel, Model, as_array_model, name_of
from monots.timeline import History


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
class Trial:
    """Models, settings and cutoffs: what is the same for every series of a backtest."""

    models: Mapping[str, Model]
    plan: Plan
    cutoffs: pd.Index
    stops: Ints

    @property
    def array_models(self) -> dict[str, ArrayModel]:
        return {name: as_array_model(model) for name, model in self.models.items()}

    def result(
        self,
        records: Sequence[SeriesRecord],
        ids: pd.Index,
        history_of: Callable[[Any], History],
        notices: Sequence[Notice],
        left_out: Sequence[tuple[Any, ...]] = (),
    ) -> Backtest:
        """Gather the records of the series ``ids``; ``left_out`` gives the others with their reasons."""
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
            "series": len(ids),
        }
        return Backtest(
            dict(self.models),
            settings,
            failure_frame(records, left_out),
            notice_frame(notices),
            ScoreTable.of(records, ids, list(self.models), plan.kept_levels),
            plan.overlap(self.stops),
            history_of,
        )


def failure_frame(records: Sequence[SeriesRecord], left_out: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    """The series that were left out, each given by its id and reason, and then the failed forecasts."""
    rows: list[tuple[Any, ...]] = [(None, series[0], None, series[1]) for series in left_out]
    rows += [failure for record in records for failure in record.failures]
    return pd.DataFrame(rows, columns=["model", "unique_id", "cutoff", "reason"])


def backtest_history(
    history: History,
    ids: pd.Index,
    models: Mapping[str, Model],
    plan: Plan,
    origins: Any,
    step: int | None,
    progress: bool | None,
) -> Backtest:
    """Backtest a single series, whose id is the one in ``ids``."""
    known = np.flatnonzero(~np.isnan(history.y))
    first, end = (int(known[0]), int(known[-1]) + 1) if len(known) else (0, 0)
    periods = history.timeline.labels(first, end)
    stops = plan.stops(periods, origins, step)
    trial = Trial(models, plan, periods.take(stops - 1), stops + first)
    notices: list[Notice] = []
    with (
        progress_bar("Backtesting", len(models) * len(stops), progress) as advance,
        recording(ids[0], notices),
    ):
        record = backtest_series(
            ids[0], history, trial.array_models, plan, trial.stops, np.arange(len(stops)), advance
        )
    announce(notices)
    return trial.result([record], ids, partial(_same, history), notices)


def _same(history: History, unique_id: Any) -> History:
    return history
