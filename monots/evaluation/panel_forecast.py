"""The forecasts of many series."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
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
from monots.evaluation.joint import Factors, Paths, factors_of, with_mean
from monots.evaluation.sum_forecast import SumJob, incomplete_sum
from monots.evaluation.summation import TOTAL, check_by, in_batches, members
from monots.evaluation.table import join
from monots.execution.local import LocalExecutor
from monots.execution.notices import announce, notice_frame, recording
from monots.execution.outcome import Outcome, unwatched
from monots.protocol import ArrayFitted, one_thread
from monots.timeline.roles import column_names

SHOWN_ROWS = 10
SEARCHED_FOR_SUMMARY = 20  # series, each of which costs a fit
OF_ONE_SERIES = (
    "mean",
    "median",
    "quantile",
    "interval",
    "prob_above",
    "paths",
    "nowcast",
    "explain",
)


@dataclass(frozen=True, eq=False, repr=False)
class PanelForecast:
    """Forecasts of many series. :func:`monots.forecast` makes one from a long table or a wide frame.

    ``panel[unique_id]`` makes one series' whole :class:`Forecast` again from its seed; ``len``, ``in`` and
    iteration cover the ids that were forecast. Paths are joint across series, and :meth:`sum` adds them up.
    A table of just one series also answers as its :class:`Forecast` does, with ``mean``, ``interval`` and the
    like.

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
        self._require(unique_id)
        return self._forecast(unique_id)

    def __getstate__(self) -> dict[str, Any]:
        summaries = [summary._replace(paths=None) for summary in self._outcome.results]
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"_outcome": replace(self._outcome, results=summaries)}

    def __getattr__(self, name: str) -> Any:
        if name not in OF_ONE_SERIES:
            raise AttributeError(f"'PanelForecast' object has no attribute {name!r}")
        if not self._is_of_one:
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
        outcome = self._summaries(np.unique(checked))
        if not outcome.ids.equals(self.ids):
            raise FitError(f"{self.model} did not forecast the same series twice. Give forecast the levels=.")
        return forecast_frame(outcome, np.unique(checked), checked)

    def sum(self, by: Any = None, *, skip_failed: bool = False) -> Any:
        """Add up the series' joint paths.

        Parameters
        ----------
        by : column name or list of them, optional
            Some of the ``groups=`` that were given to :func:`monots.forecast`, for a sum in each group.
        skip_failed : bool
            Whether to add up the others where a series has no forecast. Otherwise that sum fails too.

        Returns
        -------
        Forecast or PanelForecast
            The total; or with ``by``, each group's sum, whose id is its value, or its values joined by " / ".
        """
        panel, by = self._executor.panel, column_names("by", by)
        check_by(by, list(panel.groups))
        if self._outcome.failures and not by and not skip_failed:
            raise incomplete_sum(self._outcome.failures)
        job, held = SumJob(self._job, self._factors, by, skip_failed), dict[Any, Forecast]()
        outcome = self._summaries_of_sums(job, self._job.levels, held)
        outcome.require_results()
        if not by:
            return held[TOTAL]
        announce(outcome.all_notices)
        return _Sums(self.model, self.levels, self._executor, self._job, outcome, self, job, held)

    def total(self) -> Any:
        """Each series' sum over the horizon, such as the demand that an order must cover.

        Returns
        -------
        PanelForecast
            With one row for each series, labelled with the last period. A table of one series gives its
            :meth:`Forecast.total`.
        """
        if self._is_of_one:
            return self[self.ids[0]].total()
        outcome = self._summaries_of_totals(self._job.levels)
        return _Totals(self.model, self.levels, self._executor, self._job, outcome, self)

    def fitted(self, unique_id: Any) -> Any:
        """Fit one series again, with what it learned from the others.

        Parameters
        ----------
        unique_id
            One of :attr:`ids`.

        Returns
        -------
        Fitted
            The model behind its forecast, with ``summary()`` and the like. For versions, it is fitted to the
            completed values.
        """
        self._require(unique_id)
        panel = self._executor.panel
        with one_thread(), recording(unique_id, []):
            fitted = self._job.fit(panel, panel.position(unique_id))[0]
        while isinstance(fitted, ArrayFitted) and hasattr(fitted, "inner"):
            fitted = fitted.inner
        return fitted

    def summary(self) -> str:
        """What the series learned from each other, in a few lines of text.

        Returns
        -------
        str
        """
        for unique_id in self.ids[:SEARCHED_FOR_SUMMARY] if self._job.pooled else ():
            fitted = self.fitted(unique_id)
            if hasattr(fitted, "shared_summary") and fitted.panel is not None:
                return fitted.shared_summary()
        return f"{self._title}. The series were forecast apart; see .fitted(id) for one."

    def plot(self, **options: Any) -> Any:
        """Draw a fan chart of each series; see :func:`monots.plots.plot_panel`."""
        from monots.plots import plot_panel

        return plot_panel(self, **options)

    def _require(self, unique_id: Any) -> None:
        if unique_id in self:
            return
        for failed in self._outcome.failures:
            if failed.unique_id == unique_id:
                raise KeyError(f"The series {unique_id!r} has no forecast. {failed.reason}")
        raise KeyError(f"There is no series {unique_id!r}. The first is {self.ids[0]!r}.")

    def _forecast(self, unique_id: Any) -> Forecast:
        panel = self._executor.panel
        with recording(unique_id, []):  # its notices have been given once
            return self._job.joint(panel, panel.position(unique_id), self._factors)

    def _summaries(self, levels: Floats) -> Outcome[ForecastSummary]:
        return self._executor.map(replace(self._job, levels=levels, room=0))

    def _summaries_of_totals(self, levels: Floats) -> Outcome[ForecastSummary]:
        totals = (self._total(unique_id) for unique_id in self)
        return replace(self._outcome, results=[ForecastSummary.of(total, levels) for total in totals])

    def _total(self, unique_id: Any) -> Forecast:
        """From the kept paths where there are any, which saves a second fit."""
        if (paths := self._kept.get(unique_id)) is None:
            return self._forecast(unique_id).total()
        with one_thread():
            draws = paths.joint_draws(self._factors, self._job.seed)[paths.late :]
        total = Forecast.from_paths(paths.index[-1:], draws.sum(axis=0, keepdims=True), counts=paths.counts)
        total = replace(total, name=paths.name, model=self.model)
        return with_mean(total, paths.mean[paths.late :].sum(keepdims=True))

    def _summaries_of_sums(
        self, job: SumJob, levels: Floats, held: dict[Any, Forecast]
    ) -> Outcome[ForecastSummary]:
        """A batch of sums at a time. The last batch's forecasts are left in ``held``."""
        executor, outcomes = replace(self._executor, label="Adding up"), []
        # Sending paths to a worker costs about as much as adding them here.
        runs = [(replace(executor, n_jobs=1), replace(job, among=self._kept, kept=self._kept))] * bool(
            self._kept
        )
        if others := {unique_id for unique_id in executor.panel.ids if unique_id not in self._kept}:
            workers = executor.n_jobs if len(self._kept) < len(self) else 1
            runs.append((replace(executor, n_jobs=workers), replace(job, among=others)))
        for only in in_batches(executor.panel, job.by, self.h):
            held.clear()
            made = job.forecasts(Outcome.joined(each.map(replace(part, only=only)) for each, part in runs))
            held.update(zip(made.ids, made.results, strict=True))
            outcomes.append(made.map(partial(ForecastSummary.of, levels=levels)))
            del made
        return Outcome.joined(outcomes).in_order()

    @property
    def _is_of_one(self) -> bool:
        return len(self) + len(self._outcome.failures) == 1

    @cached_property
    def _factors(self) -> Factors:
        return factors_of(self._outcome.sums)

    @cached_property
    def _kept(self) -> dict[Any, Paths]:
        pairs = zip(self.ids, self._outcome.results, strict=True)
        return {unique_id: summary.paths for unique_id, summary in pairs if summary.paths}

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
        rows = len(self) * len(self._outcome.results[0].index)
        return f"\n... {rows:,} rows in all; see .to_frame()" * (rows > SHOWN_ROWS)


@dataclass(frozen=True, eq=False, repr=False)
class _Sums(PanelForecast):
    """The sums that ``_summing`` makes of ``_series``. Those that are not ``_held`` are made again."""

    _series: PanelForecast
    _summing: SumJob
    _held: dict[Any, Forecast]

    def sum(self, by: Any = None, *, skip_failed: bool = False) -> Any:
        return self._series.sum(by, skip_failed=skip_failed or self._summing.skip_failed)

    def fitted(self, unique_id: Any) -> Any:
        raise DataError(
            "No model is fitted to a sum. Ask the forecasts that were added up for a series' model."
        )

    def summary(self) -> str:
        return self._series.summary()

    def _forecast(self, unique_id: Any) -> Forecast:
        if unique_id in self._held:
            return self._held[unique_id]
        panel, job = self._executor.panel, replace(self._summing, kept=self._series._kept)
        parts = (job(panel.part(each, each + 1), unwatched) for each in self._members[unique_id])
        return job.forecasts(Outcome.joined(parts)).results[0]

    def _summaries(self, levels: Floats) -> Outcome[ForecastSummary]:
        if len(self._held) < len(self):
            return self._series._summaries_of_sums(self._summing, levels, {})
        return Outcome(self.ids, [ForecastSummary.of(self._held[each], levels) for each in self.ids])

    @cached_property
    def _members(self) -> dict[Any, list[int]]:
        return members(self._executor.panel, self._summing.by)


@dataclass(frozen=True, eq=False, repr=False)
class _Totals(PanelForecast):
    """The sums over the horizon of the forecasts ``_periods``."""

    _periods: PanelForecast

    def sum(self, by: Any = None, *, skip_failed: bool = False) -> Any:
        return self._periods.sum(by, skip_failed=skip_failed).total()

    def fitted(self, unique_id: Any) -> Any:
        return self._periods.fitted(unique_id)

    def summary(self) -> str:
        return self._periods.summary()

    def _forecast(self, unique_id: Any) -> Forecast:
        return self._periods._total(unique_id)

    def _summaries(self, levels: Floats) -> Outcome[ForecastSummary]:
        return self._periods._summaries_of_totals(levels)

    @property
    def _title(self) -> str:
        return super()._title.replace("Forecasts", "Totals", 1)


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
