"""The one simulator that turns any model's one-step distribution into paths."""

from abc import ABC, abstractmethod
from numbers import Integral
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.distributions.explanation import Explanation
from monots.distributions.families import Distribution
from monots.distributions.forecast import Forecast
from monots.distributions.mixtures import truncated
from monots.errors import DataError, FitError
from monots.limits import MAX_HORIZON
from monots.timeline import History

PATHS = 1000


class Process(ABC):
    """A fitted model while it runs: it holds the state of every path."""

    @abstractmethod
    def distribution(self, t: int) -> Distribution:
        """The distribution of period ``t`` on each path, given all that was recorded before it."""

    @abstractmethod
    def record(self, t: int, values: Any) -> None:
        """Take note of period ``t``: a draw for each path, or one observed value for all."""

    def explanation(self, start: int) -> Explanation | None:
        """The named effects from period ``start`` on, once all periods have run; None if it names none."""
        return None


def first_simulated(history: History, memory: int) -> int:
    """Where simulation starts: at the first unknown period of any gap that a lag of ``memory`` reaches."""
    n = len(history)
    reach = max(n - max(memory, 1), 0)
    if not np.count_nonzero(np.isnan(history.y[reach:])):
        return n
    unknown = np.isnan(history.y)
    known_before = np.flatnonzero(~unknown[: reach + unknown[reach:].argmax()])
    start = int(known_before[-1]) + 1 if len(known_before) else int(unknown.argmin()) + 1
    if n - start > MAX_HORIZON:
        raise DataError(
            f"{history.name!r} is unknown from {history.timeline.name_of(start)}, and more than "
            f"{MAX_HORIZON:,} periods cannot be bridged. Cut the series at its last value."
        )
    return start


def random_generator(seed: int) -> np.random.Generator:
    if not isinstance(seed, Integral) or seed < 0:
        raise DataError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    return np.random.default_rng(int(seed))


def simulate_paths(
    process: Process,
    history: History,
    start: int,
    h: int,
    rng: np.random.Generator,
    *,
    counts: bool,
    model: str,
) -> Forecast:
    """Run from ``start`` to the end of the horizon, keeping what was observed and drawing the rest."""
    n = len(history)
    steps: list[Distribution] = []
    rows: list[Floats] = []
    for t in range(start, n + h):
        if t < n and not np.isnan(history.y[t]):
            steps, rows = [], []
            process.record(t, history.y[t])
            continue
        steps.append(process.distribution(t))
        rows.append(steps[-1].draw(rng, PATHS))
        if counts and t < n and history.floor(t):
            steps[-1], rows[-1] = truncated(steps[-1], rows[-1], history.floor(t))
        if t < n + h - 1:
            process.record(t, rows[-1])
    draws = np.array(rows)
    if not np.isfinite(draws).all():
        raise FitError(f"{model} gave paths that are not finite for {history.name!r}.")
    labels, late = history.timeline.labels, len(rows) - h
    about = (counts, history.name, model)
    nowcast = Forecast(labels(n - late, n), draws[:late], steps[:late], *about) if late else None
    return Forecast(
        labels(n, n + h), draws[late:], steps[late:], *about, nowcast,
        _history=history, _explanation=process.explanation(n),
    )  # fmt: skip
