"""The walk through one series: fit, forecast and score at each origin."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from monots import scores
from monots.arrays import Floats, Ints
from monots.distributions.forecast import Forecast
from monots.evaluation.plan import Plan
from monots.execution.notices import reason_of
from monots.protocol import ArrayFitted, ArrayModel, one_thread
from monots.timeline import History, with_future

# The last axis of a record holds these, and then the quantiles.
FIELDS = ("mean", "counts", "crps", "log_score", "pit_lower", "pit_upper")


@dataclass(frozen=True, eq=False)
class SeriesRecord:
    """What the models forecast for one series. Each of ``columns`` has a row for each origin and step."""

    unique_id: Any
    columns: dict[str, Any]
    values: Floats  # models by rows by fields; NaN where a model failed
    failures: list[tuple[str, Any, Any, str]]  # model, unique_id, cutoff, reason


def backtest_series(
    unique_id: Any,
    history: History,
    models: Mapping[str, ArrayModel],
    plan: Plan,
    stops: Ints,
    origins: Ints,
    advance: Callable[[int], None] = lambda done: None,
) -> SeriesRecord:
    """Backtest one series at ``stops``, which are the origins of the whole backtest numbered ``origins``."""
    steps, levels = np.arange(plan.gap, plan.reach) + 1, plan.kept_levels
    targets = stops[:, None] - 1 + steps
    actual = np.append(history.y, np.full(plan.reach, np.nan))[targets]
    starts = np.maximum(stops - (plan.window or len(history)), 0)
    first = int(stops[0]) - 1
    labels = history.timeline.labels(first, int(targets.max()) + 1)

    values = np.full((len(models), len(stops), plan.h, len(FIELDS) + len(levels)), np.nan)
    failures = []
    with one_thread():
        for (name, model), block in zip(models.items(), values, strict=True):
            for origin, outcome in enumerate(_forecasts(model, history, plan, starts, stops)):
                if isinstance(outcome, str):
                    failures.append((name, unique_id, labels[stops[origin] - 1 - first], outcome))
                else:
                    _score(outcome, actual[origin], levels, block[origin])
                advance(1)

    whole_series = scores.typical_change(history.y, np.array([0]), np.array([len(history)]))
    columns = {
        "cutoff": labels.take(stops.repeat(plan.h) - 1 - first),
        "ds": labels.take(targets.ravel() - first),
        "step": np.tile(steps, len(stops)),
        "y": actual.ravel(),
        "origin": origins.repeat(plan.h),
        "mase_scale": scores.typical_change(history.y, starts, stops).repeat(plan.h),
        "unit": whole_series.repeat(actual.size),
        "magnitude": np.full(actual.size, scores.typical_size(history.y)),
    }
    return SeriesRecord(unique_id, columns, values.reshape(len(models), actual.size, -1), failures)


def _forecasts(
    model: ArrayModel, history: History, plan: Plan, starts: Ints, stops: Ints
) -> Iterator[Forecast | str]:
    """The forecast at each origin, or the reason why there is none."""
    fitted: ArrayFitted | None = None
    start = age = 0
    for window_start, stop in zip(starts.tolist(), stops.tolist(), strict=True):
        if fitted is None or age == plan.refit:
            fitted, start, age = None, window_start, 0
        age += 1
        outcome: Forecast | str
        try:
            seen = with_future(history.window(start, stop), plan.reach)
            fitted = model.fit_history(seen) if fitted is None else fitted.on(seen)
            outcome = fitted.forecast_history(plan.reach, plan.seed)
        except Exception as error:  # any model may be a user's, and one bad window must not end the run
            fitted, outcome = None, reason_of(error)
        yield outcome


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
