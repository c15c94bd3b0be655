"""Running a job on the parts of a panel, here or in worker processes."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from numbers import Integral
from typing import TypeVar

from monots.errors import DataError
from monots.progress import progress_bar
from monots.timeline.rows import Rows

Result = TypeVar("Result")

LARGEST_PART = 64  # series: enough to hide the cost of sending them, few enough to end together
PARTS_A_WORKER = 16


def check_jobs(n_jobs: int) -> None:
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise DataError(f"n_jobs must be a number of processes, or -1 for one a core, not {n_jobs!r}.")


def run_parts(
    job: Callable[[Rows], Result], panel: Rows, n_jobs: int, progress: bool | None, label: str
) -> list[Result]:
    """``job`` of each part of the panel, in order."""
    workers = 1 if n_jobs == 1 else _workers(n_jobs, len(panel))
    size = min(max(len(panel) // (PARTS_A_WORKER * workers), 1), LARGEST_PART)
    starts = range(0, len(panel), size)
    parts = (panel.part(start, start + size) for start in starts)
    outcomes = map(job, parts) if workers == 1 else _in_workers(job, parts, workers)
    results = []
    with progress_bar(label, len(panel), progress) as advance:
        for start, outcome in zip(starts, outcomes, strict=True):
            results.append(outcome)
            advance(min(size, len(panel) - start))
    return results


def _workers(n_jobs: int, series: int) -> int:
    from joblib import cpu_count, effective_n_jobs

    # More processes than cores would only cost memory.
    return min(effective_n_jobs(n_jobs), series, max(cpu_count(), 2))


def _in_workers(job: Callable[[Rows], Result], parts: Iterator[Rows], workers: int) -> Iterator[Result]:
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


def _as_worker_of(owner: int, job: Callable[[Rows], Result], part: Rows) -> Result:
    _end_with(owner)
    return job(part)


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
