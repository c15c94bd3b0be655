"""What the monitor found."""

from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np
import pandas as pd

from monots.execution.notices import notice_frame, recording
from monots.execution.outcome import Outcome
from monots.monitoring.alarms import AlarmTest
from monots.monitoring.job import MonitorJob, SeriesRecords
from monots.monitoring.options import MonitorOptions
from monots.monitoring.tables import alarm_frame, trend_frame
from monots.timeline import Panel

SHOWN_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Monitoring:
    """Alarms and current trends, from :func:`monots.monitor`. It prints the most unusual rows.

    Attributes
    ----------
    ids, failures, notices
        The series that were checked, the most unusual first; those that could not be; and the warnings.
    headline : str
        How many alarms there are, and under what rule.
    """

    _panel: Panel
    _job: MonitorJob
    _outcome: Outcome[SeriesRecords]

    @property
    def options(self) -> MonitorOptions:
        """The ``alpha``, ``direction``, ``fdr`` and other settings that were used."""
        return self._job.options

    @property
    def first_reports(self) -> bool:
        """Whether the values are early reports rather than final ones, as for a table of versions."""
        return bool(self._job.models)

    @property
    def ids(self) -> pd.Index:
        """The series that were checked, the most unusual first."""
        return pd.Index(self._frame["unique_id"].unique())

    @property
    def failures(self) -> pd.DataFrame:
        """The ``unique_id`` and ``reason`` of each series that could not be checked."""
        return self._outcome.failure_frame

    @property
    def notices(self) -> pd.DataFrame:
        """The ``unique_id`` and ``message`` of each warning that was gathered."""
        return notice_frame(self._outcome.notices)

    def to_frame(self) -> pd.DataFrame:
        """A row for each series and period, with the series ranked by their last p-value.

        Returns
        -------
        pandas.DataFrame
            Columns ``unique_id``, ``ds``, ``y``, ``expected``, ``threshold``, ``p_value``, ``alarm``,
            ``prob_rising``, ``growth``, ``growth_lower`` and ``growth_upper``. A value beyond ``threshold``
            raises an alarm. ``growth`` is a share a period, with its 90% interval.
        """
        return self._frame.copy()

    def trends(self) -> pd.DataFrame:
        """Each series' trend at its last period, the surest rise first.

        Returns
        -------
        pandas.DataFrame
            The trend's columns of :meth:`to_frame`, with ``doubling_time`` in periods (negative for a
            halving time), ``since``, and the ``finding`` as a sentence.
        """
        return trend_frame(self._outcome)

    def trend(self, unique_id: Any = None) -> str:
        """One series' current trend as a sentence; by default the first of :attr:`ids`."""
        unique_id = self.ids[0] if unique_id is None else unique_id
        return self._records(unique_id).finding(str(unique_id))

    def band(self, unique_id: Any = None, periods: int = 0) -> pd.DataFrame:
        """One series' rows, with earlier ones up to ``periods`` in all, as :meth:`plot` draws them.

        Returns
        -------
        pandas.DataFrame
            The columns of :meth:`to_frame`, with ``lower`` and ``upper``, each of which one value of the
            baseline passes with probability ``alpha``. The earlier rows are tested at ``alpha``.
        """
        unique_id = self.ids[0] if unique_id is None else unique_id
        own, series = self._frame[self._frame["unique_id"] == unique_id], self._records(unique_id)
        if periods > len(own):
            with recording(unique_id, []):  # its notices have been given once
                series = replace(self._job, last=periods).records(
                    self._panel, self._panel.position(unique_id)
                )
            longer = alarm_frame(Outcome(pd.Index([unique_id]), [series]), replace(self.options, fdr=None))
            own = pd.concat([longer.iloc[: len(longer) - len(own)], own])
        judged, limits = ~np.isnan(series.expectations["mean"]), np.full((2, len(own)), np.nan)
        for limit, sign in zip(limits, (-1, 1), strict=True):
            limit[judged] = AlarmTest(series.expectations[judged], sign).quantiles(self.options.alpha)
        return own.assign(lower=limits[0], upper=limits[1]).reset_index(drop=True)

    def plot(self, ax: Any = None, **options: Any) -> Any:
        """Draw the values, the expected band and the alarms; see :func:`monots.plots.plot_alarms`."""
        from monots.plots import plot_alarms

        return plot_alarms(self, ax, **options)

    @property
    def headline(self) -> str:
        """How many alarms there are, and under what rule."""
        options, frame, series = self.options, self._frame, len(self._outcome.ids)
        count = int(frame["alarm"].sum())
        way = " or ".join("a rise" if sign > 0 else "a drop" for sign in options.signs)
        periods = "period" if len(frame) == series else f"{frame['ds'].nunique():,} periods"
        whose = self.ids[0] if series == 1 else f"{series:,} series"
        rule = (
            f"alpha = {options.alpha:g}" if options.fdr is None else f"false discovery rate {options.fdr:g}"
        )
        reported = ", on early reports" * self.first_reports
        alarms = f"{count:,} alarm{'s' * (count > 1)}" if count else "No alarm"
        return f"{alarms} for {way} in the last {periods} of {whose}{reported} ({rule})"

    def __repr__(self) -> str:
        table = self._shown.to_string(index=False, float_format="{:.4g}".format)
        return "\n".join([self.headline, table, *self._remarks])

    def _repr_html_(self) -> str:
        table = self._shown.to_html(index=False, border=0, float_format="{:.4g}".format)
        return f"<p>{escape(self.headline)}</p>{table}" + "".join(
            f"<p>{escape(x)}</p>" for x in self._remarks
        )

    @cached_property
    def _frame(self) -> pd.DataFrame:
        return alarm_frame(self._outcome, self.options)

    @property
    def _shown(self) -> pd.DataFrame:
        frame = self._frame.drop(columns=["growth_lower", "growth_upper"])
        if len(self._outcome.ids) == 1:
            return frame.drop(columns="unique_id").tail(SHOWN_ROWS)
        return frame.drop_duplicates("unique_id", keep="last").head(SHOWN_ROWS)

    @property
    def _remarks(self) -> list[str]:
        rows, failed = len(self._frame), len(self._outcome.failures)
        return [
            *[f"... {rows:,} rows in all; see .to_frame()"] * (rows > len(self._shown)),
            *[f"{failed:,} more series failed; see .failures"] * bool(failed),
            *[self.trend()] * (len(self._outcome.ids) == 1),
        ]

    def _records(self, unique_id: Any) -> SeriesRecords:
        if unique_id not in self._outcome.ids:
            raise KeyError(f"The series {unique_id!r} was not checked. The first is {self.ids[0]!r}.")
        return self._outcome.results[self._outcome.ids.get_loc(unique_id)]
