"""The job that forecasts each series from its end."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.errors import Option, notice
from monots.evaluation.driver import PanelJob
from monots.evaluation.joint import Factors, Paths, groups_of_each, reordered
from monots.execution.outcome import Advance, Outcome, in_turns
from monots.execution.sums import ExactSums
from monots.protocol import ArrayFitted, Model, as_array_model, name_of, one_thread
from monots.stages import Stages, finish
from monots.timeline import History, Panel, Timeline, with_future

KEPT_BYTES = 250_000_000
IN_TURNS = 32  # series that take each stage together
LONGEST_IN_TURNS = 5_000  # periods; a longer series gains nothing by it, and would hold much memory


class ForecastSummary(NamedTuple):
    """What is kept of a forecast: its ``paths`` too, if there is room."""

    index: pd.Index
    values: Floats  # periods by the mean and then the quantiles
    counts: bool
    paths: Paths | None = None

    @classmethod
    def of(cls, forecast: Forecast, levels: Floats) -> "ForecastSummary":
        values = np.column_stack([forecast.mean_array, forecast.quantile_array(levels)])
        return cls(forecast.index, values, forecast.counts)


@dataclass(frozen=True, eq=False)
class ForecastJob(PanelJob):
    """One model's means, and its quantiles at ``levels``. The table's values reach up to ``latest``.

    Paths are kept up to ``room`` bytes for the whole table, of which each part has its share.
    """

    h: int
    seed: int
    levels: Floats
    latest: Any
    room: int = KEPT_BYTES

    @classmethod
    def of(cls, panel: Panel, model: Model, h: int, seed: int, levels: Floats) -> "ForecastJob":
        """For the whole table, of which ``panel`` may be any part."""
        latest = panel.last_observed if panel.series > 1 else None
        return cls({name_of(model): as_array_model(model)}, h, seed, levels, latest)

    @property
    def name(self) -> str:
        return next(iter(self.models))

    def pooling_stops(self, history: History) -> Iterable[tuple[int, int]]:
        return [(0, len(history))]

    def run(self, part: Panel, advance: Advance) -> Outcome[ForecastSummary]:
        groups, factors = groups_of_each(part), dict[Any, ExactSums]()
        room = self.room * len(part) // part.series

        def summary(part: Panel, position: int) -> Stages[ForecastSummary]:
            nonlocal room
            fitted, forecast = yield from self._stages(part, position)
            made, paths = (
                ForecastSummary.of(forecast, self.levels),
                Paths.of(fitted, forecast, groups[position]),
            )
            paths.add_to_factors(factors)
            if (size := paths.draws.nbytes + paths.y.nbytes) > room:
                return made
            room -= size
            return made._replace(paths=paths)

        return replace(in_turns(summary, part, IN_TURNS), sums=factors)

    def forecast(self, panel: Panel, position: int) -> Forecast:
        """One series' forecast, with its paths as they were simulated."""
        with one_thread():
            return self.fit(panel, position)[1]

    def fit(self, panel: Panel, position: int) -> tuple[ArrayFitted, Forecast]:
        return finish(self._stages(panel, position))

    def _stages(self, panel: Panel, position: int) -> Stages[tuple[ArrayFitted, Forecast]]:
        history = panel.history(position, up_to_date=True)
        timeline, n = history.timeline, len(history)
        # Numbered periods need not be the same times in different series.
        if self.latest is not None and timeline.step_seconds and _label(timeline, n) <= self.latest:
            notice(
                f"{history.name!r} ends at {timeline.name_of(n - 1)}, before other series, so its forecast "
                "is for dates that they have passed. Give ",
                Option("missing", "zero"),
                " if nothing happened since, or ",
                Option("missing", "unknown"),
                " to forecast it across the gap.",
            )
        stages = self._fit_and_forecast(with_future(history, self.h))
        return (yield from stages) if n <= LONGEST_IN_TURNS else finish(stages)

    def _fit_and_forecast(self, history: History) -> Stages[tuple[ArrayFitted, Forecast]]:
        fitted = yield from self.model_at(0, self.name).fit_in_stages(history)
        return fitted, (yield from fitted.forecast_in_stages(self.h, self.seed))

    def joint(self, panel: Panel, position: int, factors: Factors) -> Forecast:
        """The same with its draws in the order that makes its paths joint with the other series'."""
        part = panel.part(position, position + 1)
        with one_thread():
            fitted, forecast = self.fit(part, 0)
            paths = Paths.of(fitted, forecast, groups_of_each(part)[0])
            return reordered(forecast, paths.ranks(factors, self.seed))


@lru_cache(maxsize=16)
def _label(timeline: Timeline, position: int) -> Any:
    """Kept, as most series of a table end together."""
    return timeline.labels(position, position + 1)[0]
