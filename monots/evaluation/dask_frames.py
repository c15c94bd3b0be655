"""A Dask run's results as lazy frames, whose types are fixed before any data are seen."""

from collections.abc import Callable
from dataclasses import replace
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
from monots.evaluation.forecasting import ForecastJob, ForecastSummary
from monots.evaluation.joint import Factors, factors_of
from monots.evaluation.panel_forecast import forecast_frame
from monots.evaluation.result import SCORE_COLUMNS, Backtest
from monots.evaluation.sum_backtest import SumBacktestJob, records_of
from monots.evaluation.sum_forecast import SumJob
from monots.evaluation.summation import check_by
from monots.execution.dask import DaskExecutor, announce_to_client
from monots.execution.notices import notice_frame
from monots.execution.outcome import Outcome
from monots.timeline import History, Panel, ReadOptions, Roles
from monots.timeline.roles import column_names


class LazyRun:
    """A delayed job and its outcomes: of each partition's series, or of the sums ``by`` some groups."""

    def __init__(
        self, executor: DaskExecutor, job: Any, outcomes: list[Any], by: tuple[Any, ...] | None
    ) -> None:
        self.executor, self.job = executor, job
        self.outcomes = [executor.call(_announced, outcome) for outcome in outcomes]
        named_by = (executor.roles.id,) if by is None else by
        ids = executor.table[named_by[0]].dtype if len(named_by) == 1 else object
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
    """``PanelForecast.to_frame()``, with lazy ``failures`` and ``notices`` and ``sum`` as attributes."""
    executor = DaskExecutor(table, roles, options)
    job = executor.call(partial(replace, room=0), _pooled(executor, job_for, rounds))
    run = LazyRun(executor, job, executor.outcomes(job), None)

    def add_up(by: Any = None, *, skip_failed: bool = False) -> dd.DataFrame:
        """``PanelForecast.sum(by).to_frame()``, which forecasts every series a second time."""
        check_by(by := column_names("by", by), roles.groups)
        factors = executor.call(
            _factors, executor.join([executor.call(_sums_alone, o) for o in run.outcomes])
        )
        summing = executor.call(SumJob, job, factors, by, skip_failed)
        sums = executor.call(_summaries, summing, executor.map(summing))
        return _forecast_frame(LazyRun(executor, job, [sums], by), levels, add_up)

    return _forecast_frame(run, levels, add_up)


def _forecast_frame(run: LazyRun, levels: Floats, add_up: Callable[..., dd.DataFrame]) -> dd.DataFrame:
    numbers = dict.fromkeys(["mean", *map(quantile_column, levels)], float)
    result = run.frame(
        partial(_forecasts, levels), {"unique_id": run.id_type, "ds": run.time_type, **numbers}
    )
    failures = run.frame(failed_series, {"unique_id": run.id_type, "reason": object})
    vars(result).update(failures=failures, notices=run.notices(), sum=add_up)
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
    executor = DaskExecutor(table, roles, options)
    job = _pooled(executor, job_for, rounds)
    if by is None:
        run = LazyRun(executor, job, executor.outcomes(job), None)
        whole = executor.call(_whole_backtest, job, executor.join(run.outcomes), executor.fetcher())
    else:
        first = executor.map(summing := executor.call(SumBacktestJob, job, by))
        summing = executor.call(SumBacktestJob.after, summing, first)
        scored = executor.call(SumBacktestJob.scored, summing, executor.map(summing))
        run = LazyRun(executor, job, [executor.call(records_of, scored, first)], by)
        whole = executor.call(SumBacktestJob.result, summing, run.outcomes[0], scored)
    keys = {"model": object, "unique_id": run.id_type}
    numbers = dict.fromkeys(["y", "mean", *map(quantile_column, levels), *SCORE_COLUMNS], float)
    periods = {"cutoff": run.time_type, "ds": run.time_type, "step": np.int64}
    result = run.frame(_scores, {**keys, **periods, **numbers, "failed": bool})
    failures = run.frame(_failed_forecasts, {**keys, "cutoff": object, "reason": object})
    vars(result).update(failures=failures, notices=run.notices(), backtest=whole)
    return result


def _pooled(executor: DaskExecutor, job_for: Callable[[Panel], Any], rounds: int) -> Any:
    return pool(executor, executor.call(job_for, executor.outline()), rounds)


def _sums_alone(outcome: Outcome[Any]) -> Outcome[Any]:
    return Outcome(outcome.ids[:0], sums=outcome.sums)


def _factors(outcome: Outcome[Any]) -> Factors:
    return factors_of(outcome.sums)


def _summaries(summing: SumJob, outcome: Outcome[Any]) -> Outcome[ForecastSummary]:
    made = summing.forecasts(outcome)
    made.require_results()
    return made.map(partial(ForecastSummary.of, levels=summing.job.levels))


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


def failed_series(job: ForecastJob, outcome: Outcome[Any]) -> pd.DataFrame:
    return outcome.failure_frame


def _failed_forecasts(job: BacktestJob, outcome: Outcome[Any]) -> pd.DataFrame:
    return failure_frame(outcome)


def _notices(job: Any, outcome: Outcome[Any]) -> pd.DataFrame:
    return notice_frame(outcome.notices)


def _whole_backtest(job: BacktestJob, outcome: Outcome[Any], fetch: Callable[[Any], Panel]) -> Backtest:
    return job.result(outcome, partial(_fetched_history, fetch))


def _fetched_history(fetch: Callable[[Any], Panel], unique_id: Any) -> History:
    return history_of(fetch(unique_id), unique_id)
