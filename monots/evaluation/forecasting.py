"""The job that forecasts each series from its end."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.errors import Option, notice
from monots.evaluation.driver import PanelJob
from monots.execution.outcome import Advance, Outcome, each_series
from monots.protocol import Model, as_array_model, name_of
from monots.timeline import History, Panel


class ForecastSummary(NamedTuple):
    """What is kept of a forecast in place of its paths."""

    index: pd.Index
    values: Floats  # periods by the mean and then the quantiles
    counts: bool

    @classmethod
    def of(cls, forecast: Forecast, levels: Floats) -> "ForecastSummary":
        values = np.column_stack([forecast.mean_array, forecast.quantile_array(levels)])
        return cls(forecast.index, values, forecast.counts)


@dataclass(frozen=True, eq=False)
class ForecastJob(PanelJob):
    """One model's means, and its quantiles at ``levels``. The table's values reach up to ``latest``."""

    h: int
    seed: int
    levels: Floats
    latest: Any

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
        return each_series(self._summary, part)

    def forecast(self, panel: Panel, position: int) -> Forecast:
        """One series' forecast, with its paths as they were simulated."""
        history = panel.history(position, up_to_date=True)
        timeline, n = history.timeline, len(history)
        # Numbered periods need not be the same times in different series.
        if self.latest is not None and timeline.step_seconds and timeline.labels(n, n + 1)[0] <= self.latest:
            notice(
                f"{history.name!r} ends at {timeline.name_of(n - 1)}, before other series, so its forecast "
                "is for dates that they have passed. Give ",
                Option("missing", "zero"),
                " if nothing happened since, or ",
                Option("missing", "unknown"),
                " to forecast it across the gap.",
            )
        return self.model_at(0, self.name).fit_and_forecast(history, self.h, self.seed)

    def shuffled(self, panel: Panel, position: int) -> Forecast:
        """The same with its paths in an order that depends on the series and the origin.

        So it keeps its quantiles, and its paths are independent of other series'.
        """
        forecast = self.forecast(panel, position)
        key = blake2b(f"{forecast.name} {forecast.index[0]}".encode(errors="replace"), digest_size=8).digest()
        order = np.random.default_rng([self.seed, *key]).permutation(forecast.draws.shape[1])
        nowcast = forecast.nowcast and replace(forecast.nowcast, draws=forecast.nowcast.draws[:, order])
        shuffled = replace(forecast, draws=forecast.draws[:, order], nowcast=nowcast)
        shuffled.__dict__["mean_array"] = forecast.mean_array  # a sum in another order differs by rounding
        return shuffled

    def _summary(self, panel: Panel, position: int) -> ForecastSummary:
        return ForecastSummary.of(self.forecast(panel, position), self.levels)
