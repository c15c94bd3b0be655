"""The forecasts of many series."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.distributions.levels import check_levels, quantile_column
from monots.errors import DataError, FitError
from monots.evaluation.forecasting import ForecastJob, ForecastSummary
from monots.evaluation.summation import TOTAL, added, group_names
from monots.evaluation.table import join
from monots.execution.local import LocalExecutor
from monots.execution.notices import notice_frame, recording
from monots.execution.outcome import Outcome
from monots.timeline.roles import column_names

SHOWN_ROWS = 10
OF_ONE_SERIES = ("mean", "median", "quantile", "interval", "prob_above", "paths", "total", "nowcast")


@dataclass(frozen=True, eq=False, repr=False)
class PanelForecast:
    """Forecasts of many series. :func:`monots.forecast` makes one from a long table or a wide frame.

    It holds means and quantiles, not paths. ``panel[unique_id]`` makes one series' whole :class:`Forecast`
    again from its seed; ``len``, ``in`` and iteration cover the ids that were forecast. Series are simulated
    independently, so adding up their paths understates the spread of the total. A table of just one series
    also answers as its :class:`Forecast` does, with ``mean``, ``interval`` and the like.

    Attributes
    ----------
    model : str
        The model's name.
    levels : tuple of float
        The quantiles that :meth:`to_frame` gives by default.
    """

    model: str
    levels: tuple[float, ...]
    _executor: LocalExecutor
    _job: ForecastJob
    _outcome: Outcome[ForecastSummary]

    @property
    def ids(self) -> pd.Index:
        """The series that were forecast, in order."""
        return self._outcome.ids

    @property
    def h(self) -> int:
        """The number of periods forecast."""
        return self._job.h

    @property
    def failures(self) -> pd.DataFrame:
        """The ``unique_id`` and ``reason`` of each series that has no forecast."""
        return self._outcome.failure_frame

    @property
    def notices(self) -> pd.DataFrame:
        """The ``unique_id`` and ``message`` of each warning that was gathered."""
        return notice_frame(self._outcome.notices)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.ids)

    def __contains__(self, unique_id: Any) -> bool:
        return unique_id in self.ids

    def __getitem__(self, unique_id: Any) -> Forecast:
        position = self._executor.panel.position(unique_id)
        if unique_id not in self:
            reason = next(failed.reason for failed in self._outcome.failures if failed.unique_id == unique_id)
            raise KeyError(f"The series {unique_id!r} has no forecast. {reason}")
        with recording(unique_id, []):  # its notices have been given once
            return self._job.shuffled(self._executor.panel, position)

    def __getattr__(self, name: str) -> Any:
        if name not in OF_ONE_SERIES:
            raise AttributeError(f"'PanelForecast' object has no attribute {name!r}")
        if len(self._executor.panel) > 1:
            raise AttributeError(
                f"These are forecasts of many series. Pick one, as in [{self.ids[0]!r}].{name}, or use "
                ".to_frame() for all."
            )
        return getattr(self[self.ids[0]], name)

    def to_frame(self, levels: ArrayLike | None = None) -> pd.DataFrame:
        """The forecasts as a tidy table.

        Parameters
        ----------
        levels : float or sequence of float, optional
            The quantiles to include: by default those given to ``forecast``. Those and the 23 hub levels
            are at hand; any other makes every forecast again.

        Returns
        -------
        pandas.DataFrame
            Columns ``unique_id``, ``ds``, ``mean`` and one such as ``q0.05`` for each level.
        """
        checked = check_levels(self.levels if levels is None else levels)
        if np.isin(checked, self._job.levels).all():
            return forecast_frame(self._outcome, self._job.levels, checked)
        outcome = self._executor.map(replace(self._job, levels=np.unique(checked)))
        if not outcome.ids.equals(self.ids):
            raise FitError(f"{self.model} did not forecast the same series twice. Give forecast the levels=.")
        return forecast_frame(outcome, np.unique(checked), checked)

    def sum(self, by: Any = None) -> Any:
        """The sum of the series' paths, as a :class:`Forecast`; or with ``by``, one for each group."""
        panel, by = self._executor.panel, column_names("by", by)
        for failed in self._outcome.failures:
            raise DataError(f"The sum lacks {str(failed.unique_id)!r}. ", failed.reason)
        members = panel.ids.groupby(group_names(panel, by))
        sums = {name: added([self[each] for each in ids], str(name)) for name, ids in members.items()}
        if not by:
            return sums[TOTAL]
        summaries = [ForecastSummary.of(each, self._job.levels) for each in sums.values()]
        return _Sums(
            self.model, self.levels, self._executor, self._job, Outcome(pd.Index(sums), summaries), sums
        )

    def plot(self, **options: Any) -> Any:
        """Draw a fan chart of each series; see :func:`monots.plots.plot_panel`."""
        from monots.plots import plot_panel

        return plot_panel(self, **options)

    def __repr__(self) -> str:
        return f"{self._title}\n{self._head.to_string(index=False, float_format='{:.6g}'.format)}{self._rest}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(self._title)}</p>{self._head.to_html(index=False, border=0)}<p>{self._rest}</p>"

    @property
    def _title(self) -> str:
        failed = len(self._outcome.failures)
        title = f"Forecasts of {len(self):,} series by {self.model}, h={self.h}"
        return title + f"; {failed:,} more failed (see .failures)" * bool(failed)

    @property
    def _head(self) -> pd.DataFrame:
        first = Outcome(self.ids[:SHOWN_ROWS], self._outcome.results[:SHOWN_ROWS])
        return forecast_frame(first, self._job.levels, np.array([0.05, 0.5, 0.95])).head(SHOWN_ROWS)

    @property
    def _rest(self) -> str:
        rows = len(self) * self.h
        return f"\n... {rows:,} rows in all; see .to_frame()" * (rows > SHOWN_ROWS)


@dataclass(frozen=True, eq=False, repr=False)
class _Sums(PanelForecast):
    _sums: dict[Any, Forecast]

    def __getitem__(self, unique_id: Any) -> Forecast:
        return self._sums[unique_id]

    def to_frame(self, levels: ArrayLike | None = None) -> pd.DataFrame:
        frames = [each.to_frame(self.levels if levels is None else levels) for each in self._sums.values()]
        return pd.concat(frames, ignore_index=True)


def forecast_frame(outcome: Outcome[ForecastSummary], kept: Floats, levels: Floats) -> pd.DataFrame:
    """The tidy table of at least one forecast, whose summaries hold the quantiles ``kept``."""
    summaries = outcome.results
    columns = np.append(0, 1 + np.searchsorted(kept, levels))
    values = np.concatenate([summary.values[:, columns] for summary in summaries])
    quantiles = values[:, 1:].astype(np.int64 if all(summary.counts for summary in summaries) else np.float64)
    return pd.DataFrame(
        {
            "unique_id": outcome.ids.repeat(len(summaries[0].index)),
            "ds": join([summary.index for summary in summaries]),
            "mean": values[:, 0],
            **dict(zip(map(quantile_column, levels), quantiles.T, strict=True)),
        }
    )
