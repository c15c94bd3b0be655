"""The call that checks the latest periods."""

from collections.abc import Hashable
from typing import Any

from monots.errors import notice
from monots.evaluation.driver import pool, run
from monots.execution.local import LocalExecutor, check_jobs, is_dask
from monots.execution.outcome import Outcome
from monots.features.periods import Season
from monots.limits import check_whole
from monots.monitoring.job import MonitorJob, SeriesRecords
from monots.monitoring.options import MonitorOptions
from monots.monitoring.result import Monitoring
from monots.monitoring.tables import TYPES, alarm_frame
from monots.timeline import Panel, ReadOptions, Roles
from monots.timeline.indexes import label_text


def monitor(
    y: Any,
    last: int = 1,
    alpha: float = 0.01,
    *,
    direction: str = "up",
    fdr: float | None = None,
    known: Any = None,
    past: Any = None,
    exposure: Any = None,
    holidays: str | None = None,
    season: Season = "auto",
    family: str = "auto",
    incomplete: int = 0,
    missing: str | None = None,
    aggregate: str | None = None,
    freq: str | None = None,
    n_jobs: int = 1,
    progress: bool | None = None,
    id: Hashable = None,
    time: Hashable = None,
    value: Hashable = None,
    as_of: Hashable = None,
) -> Any:
    """Check whether the latest values are unusual, and whether each series is rising.

    A period is compared with a baseline that leaves out the latest periods and past outbreaks. It raises an
    alarm if it is extreme by itself, or ends a monotone rise above the baseline. Each period uses only what
    was known by then. ``docs/monitoring.md`` has the method.

    Parameters
    ----------
    y : Series, list, array, DataFrame or Dask DataFrame
        One series or a table, as in :func:`monots.forecast`.
    last : int
        How many periods to check, up to each series' last known value.
    alpha : float
        The share of ordinary periods that may raise an alarm.
    direction : {"up", "down", "both"}
        Whether to look for rises, for drops, or for either.
    fdr : float, optional
        In place of ``alpha``, the false discovery rate to hold among each period's series.
    known, past, exposure, holidays, missing, aggregate, freq, n_jobs, progress, id, time, value
        As in :func:`monots.forecast`. Covariates need no future values.
    season, family
        As in :class:`monots.AutoMonotone`.
    incomplete : int
        The last periods that are still being reported. They are not checked.
    as_of : column name, optional
        For a table of versions, when each row was published. A period is checked as it first came out,
        against the share of its expected value that is usually reported by then. If the last week or month
        is under half over, each period is checked when the next came out instead.

    Returns
    -------
    Monitoring or Dask DataFrame
        A Dask DataFrame gives the lazy ``to_frame()``, with lazy ``failures`` and ``notices`` as attributes.

    Examples
    --------
    >>> import monots
    >>> monots.monitor(monots.load_dataset("us_births"), last=7, holidays="US").to_frame().shape
    (7, 11)
    """
    check_jobs(n_jobs)
    options = MonitorOptions(alpha, direction, fdr, season, family, holidays)
    job = MonitorJob.of(options, check_whole("last", last, 1), versions=as_of is not None)
    roles = Roles(id, time, value, known, past, exposure, as_of=as_of)
    reading = ReadOptions(missing, aggregate, freq, incomplete)
    if is_dask(y, roles, reading):
        return _lazily(y, roles, reading, job)
    panel = Panel.of(y, roles, reading)
    executor = LocalExecutor(panel, n_jobs, False if panel.single else progress, "Monitoring")
    job, outcome = run(executor, job, job.rounds)
    _point_out_stale(outcome)
    return Monitoring(panel, job, outcome)


def _lazily(table: Any, roles: Roles, reading: ReadOptions, job: MonitorJob) -> Any:
    from monots.evaluation.dask_frames import LazyRun, failed_series
    from monots.execution.dask import DaskExecutor

    executor = DaskExecutor(table, roles, reading)
    pooled = pool(executor, job, job.rounds)
    # One outcome, since a rank or a false discovery rate needs every series.
    lazy = LazyRun(executor, pooled, [executor.map(pooled)], None)
    result = lazy.frame(_rows, {"unique_id": lazy.id_type, "ds": lazy.time_type, **TYPES})
    failures = lazy.frame(failed_series, {"unique_id": lazy.id_type, "reason": object})
    vars(result).update(failures=failures, notices=lazy.notices())
    return result


def _rows(job: MonitorJob, outcome: Outcome[SeriesRecords]) -> Any:
    return alarm_frame(outcome, job.options) if outcome.results else None


def _point_out_stale(outcome: Outcome[SeriesRecords]) -> None:
    """Silence may be the very fault that is looked for."""
    ends = [each.index[-1] for each in outcome.results]
    latest = max(ends)
    if outcome.results[0].timeline.step_seconds and (
        stale := [i for i, end in enumerate(ends) if end < latest]
    ):
        when = label_text(outcome.results[stale[0]].index[-1:], 0)
        notice(
            f"{len(stale):,} series lack the table's last value, and were checked at their own last: "
            f"{str(outcome.ids[stale[0]])!r} at {when}."
        )
