"""Jobs on a panel that is in memory, run here or in joblib's workers."""

import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from numbers import Integral
from typing import Any

from monots.errors import DataError, Option
from monots.execution.outcome import LARGEST_PART, Job, Outcome, unwatched
from monots.progress import progress_bar
from monots.timeline import Panel, ReadOptions, Roles
from monots.timeline.panel import check_versions

PARTS_A_WORKER = 16  # so that the workers end together


def check_jobs(n_jobs: int) -> None:
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise DataError(f"n_jobs must be a number of processes, or -1 for one a core, not {n_jobs!r}.")


def is_dask(y: Any, roles: Roles, options: ReadOptions) -> bool:
    """Whether the data are a Dask frame; refuses the options that cannot go with one."""
    dask_frames = sys.modules.get("dask.dataframe")
    lazy = dask_frames is not None and isinstance(y, dask_frames.DataFrame)
    if lazy and options.aggregate in ("first", "last"):
        raise DataError(
            Option("aggregate", options.aggregate), " needs an order of rows, which Dask does not keep."
        )
    if lazy:
        check_versions(y, roles, options)
    return lazy


@dataclass(frozen=True, eq=False)
class LocalExecutor:
    """A panel, with how to spread its series over processes and what to call its progress bar."""

    panel: Panel
    n_jobs: int
    progress: bool | None
    label: str

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return function(*arguments)

    def map(self, job: Job) -> Outcome[Any]:
        """The outcome of the whole panel, in the order of its series."""
        with progress_bar(self.label, len(self.panel), self.progress) as advance:
            return Outcome.joined(self._outcomes(job, advance))

    def _outcomes(self, job: Job, show: Callable[[float], None]) -> Iterator[Outcome[Any]]:
        series = len(self.panel)
        workers = 1 if self.n_jobs == 1 else _workers(self.n_jobs, series)
        size = min(max(series // (PARTS_A_WORKER * workers), 1), LARGEST_PART)
        starts = range(0, series, size)
        parts = (self.panel.part(start, start + size) for start in starts)

        def here(start: int, part: Panel) -> Outcome[Any]:
            length = len(part)
            return job(part, lambda share: show(start + share * length))

        outcomes = map(here, starts, parts) if workers == 1 else _in_workers(job, parts, workers)
        for start, outcome in zip(starts, outcomes, strict=True):
            show(min(start + size, series))
            yield outcome


def _workers(n_jobs: int, series: int) -> int:
    from joblib import cpu_count, effective_n_jobs

    # More processes than cores would only cost memory.
    return min(effective_n_jobs(n_jobs), series, max(cpu_count(), 2))


def _in_workers(job: Job, parts: Iterator[Panel], workers: int) -> Iterator[Outcome[Any]]:
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    tasks = (delayed(_as_worker_of)(os.getpid(), job, part) for part in parts)
    # Memory maps would be read-only, and make every kernel compile a second time.
    options = {"max_nbytes": None, "batch_size": 1}
    if get_active_backend()[0].supports_return_generator:
        yield from Parallel(workers, return_as="generator", **options)(tasks)
        return
    with Parallel(workers, **options) as pool:
        while batch := list(islice(tasks, PARTS_A_WORKER * workers)):
            yield from pool(batch)


def _as_worker_of(owner: int, job: Job, part: Panel) -> Outcome[Any]:
    _end_with(owner)
    return job(part, unwatched)


@cache
def _end_with(owner: int) -> None:
    """Have this process, if ``owner`` started it, end when that does: one that is killed stops no worker."""
    parent = multiprocessing.parent_process()
    if parent is None or parent.pid != owner:
        return

    def watch() -> None:
        if parent.sentinel is not None:
            parent.join()
        else:  # loky's workers have none on POSIX, where an orphan gets a new parent
            while os.getppid() == owner:
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
