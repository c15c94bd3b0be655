"""A backtest of sums over series."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from monots.distributions.forecast import Forecast
from monots.evaluation.backtesting import BacktestJob
from monots.evaluation.driver import history_of, pool
from monots.evaluation.result import Backtest
from monots.evaluation.rolling import RollingSeries
from monots.evaluation.summation import added, group_names
from monots.execution.local import LocalExecutor
from monots.execution.outcome import Outcome
from monots.protocol import ArrayFitted, ArrayModel
from monots.timeline import History, Panel, ReadOptions, Roles, with_future


@dataclass(frozen=True)
class _SumOf(ArrayModel):
    """A model that forecasts the series at ``positions``, and adds them up."""

    model: ArrayModel
    panel: Panel
    positions: list[int]

    def fit_history(self, history: History) -> ArrayFitted:
        return _FittedSum(history, self)


@dataclass(frozen=True, eq=False, repr=False)
class _FittedSum(ArrayFitted):
    of: _SumOf

    def forecast_history(self, h: int, seed: int) -> Forecast:
        panel, n, parts = self.of.panel, len(self.history), []
        for position in self.of.positions:
            whole = history_of(panel, panel.ids[position])
            stop = int(whole.timeline.positions(self.history.timeline.labels(n - 1, n))[0]) + 1
            seen = with_future(panel.until(position, whole, stop).window(max(stop - n, 0), stop), h)
            part = self.of.model.fit_history(seen).forecast_history(h, seed)
            parts.append(replace(part, draws=np.random.default_rng(position).permutation(part.draws, axis=1)))
        return added(parts, self.history.name)


def backtest_sums(
    executor: LocalExecutor, job: BacktestJob, rounds: int, by: tuple[Hashable, ...]
) -> Backtest:
    """Score the sum of each group of series, or of all."""
    panel, records, totals = executor.panel, [], {}
    job, names = pool(executor, job, rounds if len(panel) > 1 else 0), group_names(panel, by)
    for name in (ids := names.unique().sort_values()):
        positions = np.flatnonzero(names == name).tolist()
        y = reduce(add, (history_of(panel, panel.ids[each]).to_pandas()[0] for each in positions))
        total = Panel.of(y.rename(str(name)), Roles(), ReadOptions(None, None, None, 0))
        totals[name] = history = total.history(0)
        stops, origins = np.unique(job._own_stops(history), return_index=True)
        series = RollingSeries(total, 0, history, list(job.models), job.plan, stops, origins)
        for origin in origins.tolist():
            series.forecast(origin, [_SumOf(job.model_at(origin, m), panel, positions) for m in job.models])
        records.append(series.record())
    return job.result(Outcome(ids, records), totals.__getitem__)
