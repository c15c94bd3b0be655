"""The job that gives each series' expectations and trends. The alarms wait until the panel is whole."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.errors import DataError, notice
from monots.estimators.completeness import GRID
from monots.evaluation.driver import PanelJob
from monots.execution.outcome import Advance, Outcome, each_series
from monots.monitoring.expectations import FEWEST_VALUES, expectations
from monots.monitoring.findings import trend_sentence
from monots.monitoring.options import MonitorOptions
from monots.monitoring.trend import trends
from monots.timeline import History, Panel, Timeline, is_counts
from monots.timeline.versions import share_elapsed

DELAYS = "delays"  # the one model, which is there only for a table of versions
LEAST_COMPLETE = 0.01


class SeriesRecords(NamedTuple):
    """The monitored periods of one series. The last is at position 0 of ``timeline``."""

    index: pd.Index
    expectations: np.ndarray
    trends: np.ndarray
    timeline: Timeline

    def finding(self, name: str) -> str:
        return trend_sentence(name, self.trends[-1], self.timeline)


@dataclass(frozen=True, eq=False)
class MonitorJob(PanelJob):
    """Origins count back from a series' end, and matter only for the delays of a table of versions."""

    options: MonitorOptions
    last: int

    @classmethod
    def of(cls, options: MonitorOptions, last: int, versions: bool) -> "MonitorJob":
        if not versions:
            return cls({}, options, last)
        from monots.models.auto import AutoMonotone
        from monots.models.nowcast import Nowcasting

        return cls({DELAYS: Nowcasting.of(AutoMonotone())}, options, last)

    @property
    def rounds(self) -> int:
        """The first round of a nowcast learns the delays, and no later one is needed."""
        return len(self.models)

    def pooling_stops(self, history: History) -> Iterable[tuple[int, int]]:
        first, stop = self._span(history)
        return [(len(history) - end, end) for end in self._releases(history, first, stop)]

    def run(self, part: Panel, advance: Advance) -> Outcome[SeriesRecords]:
        return each_series(self.records, part)

    def records(self, panel: Panel, position: int) -> SeriesRecords:
        history = panel.history(position, up_to_date=True)
        if self.options.family == "count":
            is_counts(history, "count")
        first, stop = self._span(history)
        if not stop:
            raise DataError(f"{history.name!r} has no value to check.")
        if history.reports is None:
            expected, rising = self._assess(history.window(0, stop), first, np.zeros(stop))
        else:
            ends = self._releases(history, first, stop)
            rows = [self._as_published(panel, position, history, end) for end in ends]
            expected, rising = map(np.concatenate, zip(*rows, strict=True))
        if np.isnan(expected["y"][-1]):
            notice(
                f"The last release brought no news of {history.name!r}, so its last period was not checked."
            )
        elif np.isnan(expected["mean"][-1]):
            notice(f"{history.name!r} can raise no alarm yet: that takes {FEWEST_VALUES} earlier values.")
        timeline = history.timeline
        return SeriesRecords(timeline.labels(first, stop), expected, rising, timeline.shifted(stop - 1))

    def _span(self, history: History) -> tuple[int, int]:
        """The monitored periods, which end with the last known value."""
        known = np.flatnonzero(~np.isnan(history.y[: len(history) - _lag(history)]))
        stop = int(known.max(initial=-1)) + 1
        return max(stop - self.last, int(known.min(initial=stop))), stop

    def _releases(self, history: History, first: int, stop: int) -> range:
        """For each monitored period, the length of the series in the release on which it is checked."""
        lag = _lag(history)
        return range(first + 1 + lag, stop + 1 + lag)

    def _assess(self, history: History, first: int, variances: Floats) -> tuple[np.ndarray, np.ndarray]:
        options = self.options
        return expectations(history, first, options, variances), trends(history, first, options, variances)

    def _as_published(
        self, panel: Panel, position: int, whole: History, stop: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The period that one release checks. A report's completeness acts as an uncertain exposure."""
        try:
            seen = whole if stop == len(whole) else panel.until(position, whole, stop)
        except DataError:  # nothing of it had been published
            seen = replace(whole.window(stop - 1, stop), y=np.full(1, np.nan), reports=None)
        n, variances = len(seen), np.zeros(len(seen))
        model: Any = self.model_at(len(whole) - stop, DELAYS)
        if seen.reports and (unsettled := model.unsettled(seen)):
            rows, shares = slice(unsettled.start, unsettled.stop), np.ones(n)
            shares[rows] = np.maximum(unsettled.completeness @ GRID, LEAST_COMPLETE)
            variances[rows] = np.maximum(unsettled.completeness @ GRID**2 / shares[rows] ** 2 - 1, 0)
            y = np.where(np.arange(n) < unsettled.stop, seen.y, np.nan)  # a skipped release is no drop
            seen = replace(seen, y=y, exposure=shares * (1 if seen.exposure is None else seen.exposure[:n]))
        checked = max(n - _lag(whole), 1)
        return self._assess(replace(seen, reports=None).window(0, checked), checked - 1, variances[:checked])


def _lag(history: History) -> int:
    """1 if the last period is under half over: so few reports would hide an outbreak in the one before."""
    return int(share_elapsed(history) < 0.5)
