"""The same jobs on the partitions of a Dask DataFrame. Nothing is computed until it is asked for."""

import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.levels import quantile_column
from monots.errors import DataError
from monots.evaluation import Backtest
from monots.evaluation.result import SCORE_COLUMNS
from monots.evaluation.run import failure_frame
from monots.execution.notices import announce, notice_frame
from monots.panel.jobs import BacktestJob, ForecastJob, Outcome, each_series
from monots.panel.result import forecast_frame
from monots.panel.run import gather_backtest, history_of, news
from monots.timeline import History
from monots.timeline.roles import Roles, long_roles
from monots.timeline.rows import Rows
from monots.timeline.survey import Survey


class LazyPanel:
    """Partitions that each hold whole series, with the job that a survey of all of them leads to."""

    def __init__(self, table: dd.DataFrame, given: Roles, make_job: Callable[[Survey], Any]) -> None:
        if table.index.name is not None and table.index.name not in table.columns:
            table = table.reset_index()
        self.layout = layout = long_roles(table._meta, given)
        self.table = table[
            list(dict.fromkeys([layout.id, layout.time, layout.value, *layout.covariate_columns]))
        ]
        parts = self.table.shuffle(on=layout.id, ignore_index=True).to_delayed()
        panels = [dask.delayed(_panel)(part, _opaque(layout), table._meta.attrs) for part in parts]
        survey = dask.delayed(Survey.joined)([dask.delayed(Survey.of)(panel) for panel in panels])
        self.job = dask.delayed(_call)(_opaque(make_job), survey)
        self.outcomes = [dask.delayed(_run)(self.job, panel) for panel in panels]
        ids, dates = table[layout.id].dtype, table[layout.time].dtype
        self.id_type = ids.categories.dtype if isinstance(ids, pd.CategoricalDtype) else ids
        keeps_type = dates.kind in "Miu" or isinstance(dates, pd.PeriodDtype)
        self.time_type = dates if keeps_type else np.dtype("datetime64[us]")

    def frame(self, rows: Callable[..., pd.DataFrame | None], types: dict[str, Any]) -> dd.DataFrame:
        """A lazy frame of ``rows(job, outcome)`` for each partition."""
        meta = pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in types.items()})
        parts = [dask.delayed(_typed)(rows, self.job, outcome, meta) for outcome in self.outcomes]
        return dd.from_delayed(parts, meta=meta, verify_meta=False)

    def notices(self) -> dd.DataFrame:
        return self.frame(_notices, {"unique_id": self.id_type, "message": object})


def forecast_lazily(
    table: dd.DataFrame, given: Roles, make_job: Callable[[Survey], ForecastJob], levels: Floats
) -> dd.DataFrame:
    """``PanelForecast.to_frame()``, with lazy ``failures`` and ``notices`` as attributes."""
    lazy = LazyPanel(table, given, make_job)
    numbers = dict.fromkeys(["mean", *map(quantile_column, levels)], float)
    result = lazy.frame(
        partial(_forecasts, levels), {"unique_id": lazy.id_type, "ds": lazy.time_type, **numbers}
    )
    failures = lazy.frame(_failed_series, {"unique_id": lazy.id_type, "reason": object})
    vars(result).update(failures=failures, notices=lazy.notices())
    return result


def backtest_lazily(
    table: dd.DataFrame, given: Roles, make_job: Callable[[Survey], BacktestJob], levels: Floats
) -> dd.DataFrame:
    """``Backtest.to_frame()``, with lazy ``failures``, ``notices`` and ``backtest`` as attributes."""
    lazy = LazyPanel(table, given, make_job)
    keys = {"model": object, "unique_id": lazy.id_type}
    numbers = dict.fromkeys(["y", "mean", *map(quantile_column, levels), *SCORE_COLUMNS], float)
    periods = {"cutoff": lazy.time_type, "ds": lazy.time_type, "step": np.int64}
    fetch = partial(_fetch, lazy.table, lazy.layout)
    result = lazy.frame(_scores, {**keys, **periods, **numbers, "failed": bool})
    failures = lazy.frame(_failed_forecasts, {**keys, "cutoff": object, "reason": object})
    whole = dask.delayed(_whole_backtest)(lazy.job, lazy.outcomes, _opaque(fetch))
    vars(result).update(failures=failures, notices=lazy.notices(), backtest=whole)
    return result


def _opaque(thing: Any) -> Any:
    """Keep Dask from taking a dataclass or a closure apart in search of tasks."""
    return dask.delayed(thing, traverse=False)


def _panel(part: pd.DataFrame, layout: Roles, attrs: dict[Any, Any]) -> Rows:
    part = part.copy(deep=False)
    part.attrs = attrs  # they note partial periods, and a shuffle drops them
    return Rows.of(part, layout)


def _call(function: Callable[[Survey], Any], survey: Survey) -> Any:
    return function(survey)


def _run(job: Any, panel: Rows) -> Outcome[Any]:
    outcome = each_series(job, panel)
    # A cluster's own ``warn`` passes warnings on to the client.
    announce(news(outcome), sys.modules.get("distributed", warnings).warn)
    return outcome


def _typed(
    rows: Callable[..., pd.DataFrame | None], job: Any, outcome: Outcome[Any], meta: pd.DataFrame
) -> pd.DataFrame:
    frame = rows(job, outcome)
    if frame is None:
        return meta
    if "ds" in meta and (frame["ds"].dtype.kind != meta["ds"].dtype.kind or _zone(frame) != _zone(meta)):
        raise DataError(f"Dask must know the type of the dates: convert their column to {frame['ds'].dtype}.")
    return frame.astype(meta.dtypes)


def _zone(frame: pd.DataFrame) -> str:
    return str(frame["ds"].dt.tz) if frame["ds"].dtype.kind == "M" else ""


def _forecasts(levels: Floats, job: ForecastJob, outcome: Outcome[Any]) -> pd.DataFrame | None:
    return forecast_frame(outcome, job.levels, levels) if outcome.results else None


def _scores(job: BacktestJob, outcome: Outcome[Any]) -> pd.DataFrame | None:
    return gather_backtest(outcome, job, {}.__getitem__).to_frame() if outcome.results else None


def _failed_series(job: ForecastJob, outcome: Outcome[Any]) -> pd.DataFrame:
    return outcome.failure_frame


def _failed_forecasts(job: BacktestJob, outcome: Outcome[Any]) -> pd.DataFrame:
    return failure_frame(outcome.results, outcome.failures)


def _notices(job: Any, outcome: Outcome[Any]) -> pd.DataFrame:
    return notice_frame(outcome.notices)


def _whole_backtest(
    job: BacktestJob, outcomes: list[Outcome[Any]], fetch: Callable[..., History]
) -> Backtest:
    return gather_backtest(Outcome.joined(outcomes).in_order(), job, partial(fetch, job))


def _fetch(table: dd.DataFrame, layout: Roles, job: BacktestJob, unique_id: Any) -> History:
    rows = table[table[layout.id] == unique_id].compute()
    return history_of(job.reader, _panel(rows, layout, table._meta.attrs), unique_id)
