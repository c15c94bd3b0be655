"""A Dask run's results as lazy frames, whose types are fixed before any data are seen."""

from collections.abc import Callable
from functools import partial
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.levels import quantile_column
from monots.errors import DataError
from monots.evaluation.backtesting import BacktestJob, failure_frame
from monots.evaluation.driver import history_of, pool
from monots.evaluation.forecasting import ForecastJob
from monots.evaluation.panel_forecast import forecast_frame
from monots.evaluation.result import SCORE_COLUMNS, Backtest
from monots.execution.dask import DaskExecutor, announce_to_client
from monots.execution.notices import notice_frame
from monots.execution.outcome import Outcome
from monots.timeline import History, Panel, ReadOptions, Roles


class _LazyRun:
    """The delayed job, and its delayed outcome on each partition."""

    def __init__(self, executor: DaskExecutor, job_for: Callable[[Panel], Any], rounds: int) -> None:
        self.executor = executor
        self.job = pool(executor, executor.call(job_for, executor.outline()), rounds)
        self.outcomes = [executor.call(_announced, outcome) for outcome in executor.outcomes(self.job)]
        ids = executor.table[executor.roles.id].dtype
        self.id_type = ids.categories.dtype if isinstance(ids, pd.CategoricalDtype) else ids
        self.time_type = _label_type(executor.table[executor.roles.time].dtype)

    def frame(self, rows: Callable[..., pd.DataFrame | None], types: dict[str, Any]) -> dd.DataFrame:
        """A lazy frame of ``rows(job, outcome)`` for each partition."""
        meta = pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in types.items()})
        parts = [self.executor.call(_typed, rows, self.job, outcome, meta) for outcome in self.outcomes]
        return dd.from_delayed(parts, meta=meta, verify_meta=False)

    def notices(self) -> dd.DataFrame:
        return self.frame(_notices, {"unique_id": self.id_type, "message": object})


def forecast_lazily(
    table: dd.DataFrame,
    roles: Roles,
    options: ReadOptions,
    job_for: Callable[[Panel], ForecastJob],
    rounds: int,
    levels: Floats,
) -> dd.DataFrame:
    """``PanelForecast.to_frame()``, with lazy ``failures`` and ``notices`` as attributes."""
    run = _LazyRun(DaskExecutor(table, roles, options), job_for, rounds)
    numbers = dict.fromkeys(["mean", *map(quantile_column, levels)], float)
    result = run.frame(
        partial(_forecasts, levels), {"unique_id": run.id_type, "ds": run.time_type, **numbers}
    )
    failures = run.frame(_failed_series, {"unique_id": run.id_type, "reason": object})
    vars(result).update(failures=failures, notices=run.notices())
    return result


def backtest_lazily(
    table: dd.DataFrame,
    roles: Roles,
    options: ReadOptions,
    job_for: Callable[[Panel], BacktestJob],
    rounds: int,
    levels: Floats,
    by: tuple[Any, ...] | None,
) -> dd.DataFrame:
    """``Backtest.to_frame()``, with lazy ``failures``, ``notices`` and ``backtest`` as attributes."""
    if by is not None:
        raise DataError("Sums are scored on a table in memory: compute it first.")
    executor = DaskExecutor(table, roles, options)
    run = _LazyRun(executor, job_for, rounds)
    keys = {"model": object, "unique_id": run.id_type}
    numbers = dict.fromkeys(["y", "mean", *map(quantile_column, levels), *SCORE_COLUMNS], float)
    periods = {"cutoff": run.time_type, "ds": run.time_type, "step": np.int64}
    result = run.frame(_scores, {**keys, **periods, **numbers, "failed": bool})
    failures = run.frame(_failed_forecasts, {**keys, "cutoff": object, "reason": object})
    whole = executor.call(_whole_backtest, run.job, executor.join(run.outcomes), executor.fetcher())
    vars(result).update(failures=failures, notices=run.notices(), backtest=whole)
    return result


def _label_type(dates: Any) -> Any:
    """The type of the periods' labels, for a column of dates of that type."""
    if isinstance(dates, pd.ArrowDtype) and (zone := getattr(dates.pyarrow_dtype, "tz", None)):
        return pd.DatetimeTZDtype("us", zone)
    if dates.kind == "M" and isinstance(dates, pd.ArrowDtype):
        return np.dtype("datetime64[us]")
    return dates if dates.kind in "Miu" or isinstance(dates, pd.PeriodDtype) else np.dtype("datetime64[us]")


def _announced(outcome: Outcome[Any]) -> Outcome[Any]:
    announce_to_client(outcome.all_notices)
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
    return job.result(outcome, {}.__getitem__).to_frame() if outcome.results else None


def _failed_series(job: ForecastJob, outcome: Outcome[Any]) -> pd.DataFrame:
    return outcome.failure_frame


def _failed_forecasts(job: BacktestJob, outcome: Outcome[Any]) -> pd.DataFrame:
    return failure_frame(outcome)


def _notices(job: Any, outcome: Outcome[Any]) -> pd.DataFrame:
    return notice_frame(outcome.notices)


def _whole_backtest(job: BacktestJob, outcome: Outcome[Any], fetch: Callable[[Any], Panel]) -> Backtest:
    return job.result(outcome, partial(_fetched_history, fetch))


def _fetched_history(fetch: Callable[[Any], Panel], unique_id: Any) -> History:
    return history_of(fetch(unique_id), unique_id)
