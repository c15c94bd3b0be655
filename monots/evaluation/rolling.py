"""One series' forecasts and scores, from one origin to the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from monots import scores
from monots.arrays import Floats, Ints
from monots.distributions.forecast import Forecast
from monots.evaluation.plan import Plan
from monots.execution.notices import reason_of
from monots.protocol import ArrayFitted, ArrayModel
from monots.timeline import History, Panel, Timeline, with_future

# The last axis of a record holds these, and then the quantiles.
FIELDS = ("mean", "counts", "crps", "log_score", "pit_lower", "pit_upper")

Made = tuple[ArrayFitted, Forecast]


@dataclass(frozen=True, eq=False)
class SeriesRecord:
    """What the models forecast for one series. Each of ``columns`` has a row for each origin and step."""

    unique_id: Any
    columns: dict[str, Any]
    values: Floats  # models by rows by fields; NaN where a model failed
    failures: list[tuple[str, Any, Any, str]]  # model, unique_id, cutoff, reason


class _Fit(NamedTuple):
    """A model that was fitted from position ``start`` of a calendar, and has served ``age`` origins."""

    fitted: ArrayFitted
    timeline: Timeline
    start: int
    age: int


class RollingSeries:
    """A series that stops at ``stops``, which are the origins of the whole backtest numbered ``origins``."""

    def __init__(
        self,
        panel: Panel,
        position: int,
        history: History,
        names: list[str],
        plan: Plan,
        stops: Ints,
        origins: Ints,
    ) -> None:
        self.unique_id, self.history, self.names, self.plan = panel.ids[position], history, names, plan
        self._until = partial(panel.until, position, history)
        self.stops, self.origins = stops, origins
        self.starts = np.maximum(stops - (plan.window or len(history)), 0)
        self.rows = {origin: row for row, origin in enumerate(origins.tolist())}
        self.steps, self.levels = np.arange(plan.gap, plan.reach) + 1, plan.kept_levels
        self.targets = stops[:, None] - 1 + self.steps
        self.actual = np.append(history.y, np.full(plan.reach, np.nan))[self.targets]
        self.values = np.full((len(names), len(stops), plan.h, len(FIELDS) + len(self.levels)), np.nan)
        self._reasons: dict[tuple[int, int], str] = {}
        self._fits: dict[int, _Fit] = {}  # those that the next origin updates
        self._own_targets: dict[int, pd.Index] = {}  # where the calendar up to the cutoff is another

    def forecast(self, origin: int, models: list[ArrayModel]) -> None:
        """Score each model at an origin, or note why it has no forecast."""
        self.score(
            origin, [made if isinstance(made, str) else made[1] for made in self.forecasts(origin, models)]
        )

    def forecasts(self, origin: int, models: list[ArrayModel]) -> list[Made | str]:
        """Each model's fit and forecast at an origin, or the reason why it has none."""
        row, seen, made = self.rows[origin], None, list[Made | str]()
        for number, model in enumerate(models):
            fit = self._fits.pop(number, None)
            try:
                seen = self._seen(row) if seen is None else seen
                made.append(self._forecast(number, model, seen, fit))
            except Exception as error:  # any model may be a user's, and one bad window must not end the run
                made.append(reason_of(error))
        return made

    def score(self, origin: int, forecasts: Sequence[Forecast | str]) -> None:
        row = self.rows[origin]
        for number, forecast in enumerate(forecasts):
            if isinstance(forecast, str):
                self._reasons[number, row] = forecast
            else:
                _score(forecast, self.actual[row], self.levels, self.values[number, row])

    def record(self) -> SeriesRecord:
        """The forecasts so far, with their labels and scales."""
        y, h, size, first = self.history.y, self.plan.h, self.actual.size, int(self.stops[0]) - 1
        labels = self.history.timeline.labels(first, int(self.targets.max()) + 1)
        targets = self.targets - first
        for row, own in self._own_targets.items():
            targets[row], labels = len(labels) + np.arange(h), labels.append(own)
        columns = {
            "cutoff": labels.take(self.stops.repeat(h) - 1 - first),
            "ds": labels.take(targets.ravel()),
            "step": np.tile(self.steps, len(self.stops)),
            "y": self.actual.ravel(),
            "origin": self.origins.repeat(h),
            "mase_scale": scores.typical_change(y, self.starts, self.stops).repeat(h),
            "unit": scores.typical_change(y, np.array([0]), np.array([len(y)])).repeat(size),
            "magnitude": np.full(size, scores.typical_size(y)),
        }
        failures = [
            (self.names[number], self.unique_id, labels[self.stops[row] - 1 - first], reason)
            for (number, row), reason in sorted(self._reasons.items())
        ]
        return SeriesRecord(self.unique_id, columns, self.values.reshape(len(self.names), size, -1), failures)

    def _seen(self, row: int) -> History:
        """The series up to a cutoff. If later rows changed its calendar, its targets are found by label."""
        whole, seen = self.history, self._until(int(self.stops[row]))
        if seen.timeline != whole.timeline:
            labels = seen.timeline.labels(len(seen) + self.plan.gap, len(seen) + self.plan.reach)
            positions, on, _ = whole.timeline.locate(labels)
            known = on & (positions < len(whole))
            self.actual[row] = np.where(known, whole.y[np.where(known, positions, 0)], np.nan)
            self._own_targets[row] = labels
        return seen

    def _forecast(self, number: int, model: ArrayModel, seen: History, fit: _Fit | None) -> Made:
        plan, n = self.plan, len(seen)
        if fit and fit.timeline != seen.timeline:
            fit = None
        start, age = (fit.start, fit.age + 1) if fit else (max(n - (plan.window or n), 0), 1)
        window = with_future(seen.window(start, n), plan.reach)
        fitted = fit.fitted.on(window) if fit else model.fit_history(window)
        forecast = fitted.forecast_history(plan.reach, plan.seed)
        if age != plan.refit:
            self._fits[number] = _Fit(fitted, seen.timeline, start, age)
        return fitted, forecast


def _score(forecast: Forecast, actual: Floats, levels: Floats, out: Floats) -> None:
    scored = slice(-len(actual), None)
    out[:, 0] = forecast.mean_array[scored]
    out[:, 1] = forecast.counts
    out[:, 2] = scores.crps(forecast.sorted_draws[scored], actual)
    out[:, 3 : len(FIELDS)] = [
        scores.log_score_and_pit(step, y, forecast.counts)
        for step, y in zip(forecast.steps[scored], actual.tolist(), strict=True)
    ]
    out[:, len(FIELDS) :] = forecast.quantile_array(levels)[scored]
