"""The two calls that do the main job, with the default model and line-up."""

from collections.abc import Hashable
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import monots
from monots.distributions.levels import DEFAULT_LEVELS, HUB_LEVELS, check_levels
from monots.errors import DataError, Message, Option, notice
from monots.evaluation import PanelForecast
from monots.evaluation.backtesting import BacktestJob, name_models
from monots.evaluation.driver import history_of, pooling_rounds, run
from monots.evaluation.forecasting import ForecastJob
from monots.evaluation.plan import Plan
from monots.evaluation.sum_backtest import backtest_sums
from monots.execution.local import LocalExecutor, check_jobs, is_dask
from monots.limits import check_horizon, check_whole
from monots.protocol import Model, name_of
from monots.timeline import Panel, ReadOptions, Roles
from monots.timeline.roles import column_names


def forecast(
    y: Any,
    h: int,
    *,
    model: Model | None = None,
    known: Any = None,
    past: Any = None,
    exposure: Any = None,
    groups: Any = None,
    as_of: Hashable = None,
    incomplete: int = 0,
    holidays: str | None = None,
    missing: str | None = None,
    aggregate: str | None = None,
    freq: str | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool | None = None,
    id: Hashable = None,
    time: Hashable = None,
    value: Hashable = None,
    levels: ArrayLike = DEFAULT_LEVELS,
) -> Any:
    """Forecast one series, or each series of a table.

    Parameters
    ----------
    y : Series, list, array, DataFrame or Dask DataFrame
        One series; a long table with columns ``unique_id``, ``ds`` and ``y``; or a column for each series.
    h : int
        How many periods to forecast.
    model : model, optional
        ``AutoMonotone()`` by default.
    known : DataFrame, Series or column names, optional
        Covariates that are known ahead, such as a price, for the past and the ``h`` periods to come. In a
        table, those periods are rows with no value.
    past : DataFrame, Series or column names, optional
        Covariates that are observed along with ``y``, and enter only lagged.
    exposure : Series, float or column name, optional
        What ``y`` is proportional to, such as a population. It spans past and future, like ``known``,
        but a column that changes seldom and little keeps its last value where it has none.
    groups : column names, optional
        Columns that are fixed within a series, such as its store, for :meth:`PanelForecast.sum`.
    as_of : column name, optional
        For a table of versions, in which each row is a value as it was published on the date in this column.
        The periods that are still changing are completed from past revisions, as the forecast's ``nowcast``.
    incomplete : int
        Without versions, the last periods that are still being reported. They are left out of the fit, and
        estimated as the forecast's ``nowcast``, which for counts is never below the report.
    holidays : str, optional
        A country whose public holidays the model should learn, such as ``"US"``.
    missing : {"zero", "unknown"}, optional
        What a period with no row means.
    aggregate : str, optional
        How to combine rows with the same date, such as ``"sum"``.
    freq : str, optional
        The calendar, as a pandas frequency, where it cannot be told from the dates.
    seed : int
        Changes the simulated paths.
    n_jobs : int
        Processes that share the series of a table; -1 is one for each core.
    progress : bool, optional
        Whether to show a progress bar for a table. By default, on a terminal.
    id, time, value : column names, optional
        For a table whose columns are not called ``unique_id``, ``ds`` and ``y``.
    levels : sequence of float
        The quantiles of a table's ``to_frame()``.

    Returns
    -------
    Forecast, PanelForecast or Dask DataFrame
        A ``Forecast`` for one series, and a ``PanelForecast`` for a table with ids or a wide frame. A Dask
        DataFrame gives the lazy ``to_frame()``, with lazy ``failures`` and ``notices`` as attributes.

    Examples
    --------
    >>> import monots
    >>> monots.forecast(monots.load_dataset("us_births"), h=14).interval(0.9).shape
    (14, 2)
    """
    checked = _check(h, seed, n_jobs, levels)
    chosen = monots.AutoMonotone() if model is None else model
    (chosen,) = _with_holidays({name_of(chosen): chosen}, holidays).values()
    chosen = _on_versions(chosen, as_of)
    rounds = pooling_rounds([chosen])
    roles = Roles(id, time, value, known, past, exposure, groups, as_of)
    options = ReadOptions(missing, aggregate, freq, incomplete, ahead=h)

    def job_for(panel: Panel) -> ForecastJob:
        return ForecastJob.of(panel, chosen, h, seed, np.union1d(HUB_LEVELS, checked))

    if is_dask(y, roles, options):
        from monots.evaluation.dask_frames import forecast_lazily

        return forecast_lazily(y, roles, options, job_for, rounds, checked)
    panel = Panel.of(y, roles, options)
    if panel.single:
        return job_for(panel).forecast(panel, 0)
    executor = LocalExecutor(panel, n_jobs, progress, "Forecasting")
    job, outcome = run(executor, job_for(panel), rounds)
    return PanelForecast(job.name, tuple(checked.tolist()), executor, job, outcome)


def backtest(
    y: Any,
    models: Any = None,
    h: int = 1,
    *,
    origins: Any = None,
    step: int | None = None,
    window: int | None = None,
    refit: int = 1,
    gap: int = 0,
    sum: Any = False,
    levels: ArrayLike = DEFAULT_LEVELS,
    known: Any = None,
    past: Any = None,
    exposure: Any = None,
    groups: Any = None,
    as_of: Hashable = None,
    incomplete: int = 0,
    holidays: str | None = None,
    missing: str | None = None,
    aggregate: str | None = None,
    freq: str | None = None,
    seed: int = 0,
    n_jobs: int = 1,
    progress: bool | None = None,
    id: Hashable = None,
    time: Hashable = None,
    value: Hashable = None,
) -> Any:
    """Forecast from past origins, with only what was known at each, and score the models.

    Parameters
    ----------
    y : Series, list, array, DataFrame or Dask DataFrame
        As in :func:`forecast`. The series of a table share their cutoff dates.
    models : model, list or dict of name to model, optional
        By default ``AutoMonotone``, ``IsotonicAR``, ``GaussianAR``, ``PoissonAR``, ``NegBinAR`` and
        ``Naive``; the two count models only if every value is a count.
    h : int
        How many periods to score at each origin.
    origins : int or sequence of periods, optional
        How many origins, the last as late as it can be; or the cutoffs, each the last period trained on. By
        default up to 50 in the later half of the data, and fewer for over 20 series or 3,000 periods.
    step : int, optional
        Periods between origins. By default ``h``, or less if the origins then fit in the later half.
    window : int, optional
        Train on this many periods, instead of on all before the origin.
    refit : int
        Fit at every k-th origin, and only update in between. 0 fits once.
    gap : int
        For data that arrive late: the periods after the cutoff that are forecast but not scored.
    sum : bool or column names
        Score sums in place of the series: with True the sum of all, or else that of each group.
    levels : sequence of float
        The quantiles of ``to_frame()``. The WIS always uses the 23 hub levels.
    known, past, exposure, groups, holidays, missing, aggregate, freq, seed, n_jobs, id, time, value
        As in :func:`forecast`.
    as_of : column name, optional
        For a table of versions. Each origin sees what had been published when its cutoff first came out, and
        is scored on the latest versions.
    incomplete : int
        The last periods that are still being reported. They are not scored, and ``gap`` is at least as long.
    progress : bool, optional
        Whether to show a progress bar. By default, on a terminal.

    Returns
    -------
    Backtest or Dask DataFrame
        A Dask DataFrame gives the lazy ``to_frame()``, with lazy ``failures``, ``notices`` and ``backtest``
        (the whole :class:`Backtest`) as attributes.

    Examples
    --------
    >>> import monots
    >>> y = monots.load_dataset("us_births")
    >>> monots.backtest(y, [monots.IsotonicAR(), monots.Naive()], h=7, origins=20).summary().shape[0]
    2
    """
    if isinstance(models, int):
        raise DataError(
            "The second argument is the models. For the horizon, write ", Option("h", models), "."
        )
    checked = _check(h, seed, n_jobs, levels)
    by = None if sum is None or sum is False else column_names("sum", () if sum is True else sum)
    groups = (*column_names("groups", groups), *(by or ()))
    roles = Roles(id, time, value, known, past, exposure, groups, as_of)
    options = ReadOptions(missing, aggregate, freq, incomplete)
    plan = Plan(h, window, refit, max(check_whole("gap", gap, 0), incomplete), checked, seed)
    check_horizon(plan.reach)
    given = None if models is None else _with_holidays(name_models(models), holidays)
    rounds = pooling_rounds(_on_versions(m, as_of) for m in (given or default_models(counts=True)).values())

    def job_for(panel: Panel) -> BacktestJob:
        line_up = given or _with_holidays(default_models(panel.counts), holidays)
        models = {name: _on_versions(model, as_of) for name, model in line_up.items()}
        return replace(BacktestJob.of(panel, models, plan, origins, step), given=line_up)

    if is_dask(y, roles, options):
        from monots.evaluation.dask_frames import backtest_lazily

        return backtest_lazily(y, roles, options, job_for, rounds, checked, by)
    panel = Panel.of(y, roles, options)
    executor = LocalExecutor(panel, n_jobs, progress, "Backtesting")
    if by is not None:
        return backtest_sums(executor, job_for(panel), rounds, by)
    job, outcome = run(executor, job_for(panel), rounds)
    return job.result(outcome, partial(history_of, panel))


def default_models(counts: bool) -> dict[str, Model]:
    """The models that :func:`backtest` compares unless it is given others.

    Parameters
    ----------
    counts : bool
        Whether the values are counts, which adds ``PoissonAR`` and ``NegBinAR``.

    Returns
    -------
    dict of name to model
    """
    count_models = [monots.PoissonAR(), monots.NegBinAR()] if counts else []
    return name_models(
        [monots.AutoMonotone(), monots.IsotonicAR(), monots.GaussianAR(), *count_models, monots.Naive()]
    )


def _with_holidays(models: dict[str, Any], holidays: str | None) -> dict[str, Model]:
    if holidays is None:
        return models
    without = [
        name
        for name, model in models.items()
        if not is_dataclass(model) or "holidays" not in {field.name for field in fields(model)}
    ]
    advice = Message(
        Option("holidays"),
        f" has no effect on {', '.join(without)}: give them the holidays as a ",
        Option("known"),
        " covariate",
    )
    if len(without) == len(models):
        raise DataError(advice, ", or use a built-in model.")
    if without:
        notice(advice, " to compare on equal terms.")
    return {name: m if name in without else replace(m, holidays=holidays) for name, m in models.items()}


def _on_versions(model: Model, as_of: Hashable) -> Model:
    if as_of is None:
        return model
    from monots.models.nowcast import Nowcasting

    return Nowcasting.of(model)


def _check(h: int, seed: int, n_jobs: int, levels: ArrayLike) -> np.ndarray:
    check_horizon(h)
    check_whole("seed", seed, 0)
    check_jobs(n_jobs)
    return np.array(list(dict.fromkeys(check_levels(levels).tolist())))
