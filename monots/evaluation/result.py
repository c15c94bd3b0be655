"""The result of a backtest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monots.distributions.levels import HUB_LEVELS, check_levels, quantile_column
from monots.errors import DataError
from monots.evaluation import ranking
from monots.evaluation.plan import check_whole
from monots.evaluation.table import ScoreTable
from monots.protocol import Model
from monots.scores import pit_below
from monots.timeline import History

MOST_BINS = 1000
NOMINAL_COVERAGES = sorted(round(1 - 2 * level, 2) for level in HUB_LEVELS if level < 0.5)

SCORE_COLUMNS = (
    "wis",
    "crps",
    "log_score",
    "absolute_error",
    "squared_error",
    "scaled_error",
    "coverage_50",
    "coverage_90",
    "pit_lower",
    "pit_upper",
)


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """Forecasts made at past origins, with their scores. :func:`monots.backtest` makes one.

    Attributes
    ----------
    models : dict
        Each model under the name that the tables use.
    settings : dict
        ``h``, ``origins`` (their number), ``cutoffs``, ``step`` (None if uneven), ``window``, ``refit``,
        ``gap``, ``levels``, ``seed`` and ``series`` (their number), with defaults filled in.
    failures : pandas.DataFrame
        ``model``, ``unique_id``, ``cutoff`` and ``reason`` of each failed forecast. A series that could not
        be backtested at all has one row, with no model and no cutoff.
    notices : pandas.DataFrame
        ``unique_id`` and ``message`` of each warning that was gathered.
    """

    models: Mapping[str, Model]
    settings: dict[str, Any]
    failures: pd.DataFrame
    notices: pd.DataFrame
    _table: ScoreTable
    _overlap: int
    _history_of: Callable[[Any], History]

    @property
    def ids(self) -> pd.Index:
        """The series that were backtested."""
        return self._table.ids

    def history(self, unique_id: Any = None) -> History:
        """One series as the models saw it, whole.

        Parameters
        ----------
        unique_id : optional
            Needed where there are several series.

        Returns
        -------
        History
            Its values ``y``, covariates and ``timeline``.
        """
        if unique_id is None and len(self.ids) > 1:
            raise DataError(f"This backtest has {len(self.ids):,} series: name one, such as {self.ids[0]!r}.")
        if unique_id is not None and unique_id not in self.ids:
            raise KeyError(f"No series {unique_id!r} was backtested.")
        return self._history_of(self.ids[0] if unique_id is None else unique_id)

    def to_frame(self, levels: ArrayLike | None = None) -> pd.DataFrame:
        """Every forecast with its scores.

        Parameters
        ----------
        levels : float or sequence of float, optional
            The quantiles to include: by default those given to ``backtest``. The 23 hub levels are also kept.

        Returns
        -------
        pandas.DataFrame
            One row for each ``model``, ``unique_id``, ``cutoff`` and ``ds``, with ``step`` (periods after the
            cutoff), ``y``, ``mean``, quantiles such as ``q0.05``, the scores in the units of the series,
            ``pit_lower``, ``pit_upper`` and ``failed``. A failed forecast's numbers are NaN.
        """
        table = self._table
        checked = check_levels(self.settings["levels"] if levels is None else levels)
        quantiles = np.moveaxis(table.quantiles(checked), -1, 0)
        numbers = {
            "mean": table.field("mean"),
            **dict(zip(map(quantile_column, checked), quantiles, strict=True)),
            **{name: table.scores[name] for name in SCORE_COLUMNS},
            "failed": table.failed,
        }
        rows = table.rows.take(np.tile(np.arange(len(table.rows)), len(table.models)))
        return pd.DataFrame(
            {
                "model": pd.Index(table.models).repeat(len(table.rows)),
                "unique_id": table.ids.take(rows["series"]),
                **{name: rows[name].array for name in ("cutoff", "ds", "step", "y")},
                **{name: values.ravel() for name, values in numbers.items()},
            }
        )

    def summary(self, by: str | None = None) -> pd.DataFrame:
        """Mean scores on the forecasts that every model made, best WIS first.

        Parameters
        ----------
        by : {"step", "unique_id", "cutoff"}, optional
            A second level of the index, after the model.

        Returns
        -------
        pandas.DataFrame
            ``wis``, ``crps``, ``log_score``, ``mae``, ``rmse``, ``mase``, ``coverage_50``, ``coverage_90``,
            ``bias``, and the numbers of ``forecasts`` scored and of ``failures``. ``bias`` is the sum of
            ``mean - y`` over the sum of ``|y|``: -0.4 where the means add up to 0.6 of the sales. Averages
            over several series are in units of each one's mean absolute change a period (for ``bias``, its
            mean absolute value), and overall they come with ``win_rate``, ``win_rate_lower`` and
            ``win_rate_upper``.
        """
        return ranking.summarise(self._table, by)

    def compare(self, baseline: str | Model | None = None, score: str = "wis") -> pd.DataFrame:
        """Test every other model against one.

        Parameters
        ----------
        baseline : str or model, optional
            By default ``Naive`` if it took part, and otherwise the last model.
        score : {"wis", "crps", "log_score", "mae", "rmse", "mase"}

        Returns
        -------
        pandas.DataFrame
            By model, best first: ``baseline``; ``skill``, the share of the baseline's score that is saved,
            with its 95% interval ``lower`` to ``upper``; the Diebold-Mariano ``p_value`` after Holm's
            adjustment, and ``p_unadjusted``; ``win_rate`` over origins, or over the series of a panel; and
            ``origins``. Intervals and p-values are NaN where the origins are too few to give any.
        """
        return ranking.compare(self._table, self._name_of(baseline), score, self._overlap)

    def verdict(self) -> str:
        """Which model forecast best, and whether that could be luck.

        Returns
        -------
        str
            One or two sentences.
        """
        return ranking.verdict(self._table, self._overlap)

    def pit(self, bins: int = 10) -> pd.DataFrame:
        """The histogram of the probability integral transform, non-randomised for counts.

        Parameters
        ----------
        bins : int

        Returns
        -------
        pandas.DataFrame
            ``model``, the bin's ``lower`` and ``upper`` edges, and its ``share``, which is ``1 / bins`` for
            a calibrated model.
        """
        if check_whole("bins", bins, 1) > MOST_BINS:
            raise DataError(f"bins must be at most {MOST_BINS:,}, not {bins:,}.")
        edges, rows = np.linspace(0, 1, bins + 1).round(12), []
        for name, (lower, upper) in self._pit_ranges().items():
            shares = np.diff([0, *(pit_below(lower, upper, edge) for edge in edges[1:-1]), 1])
            rows += [(name, *row) for row in zip(edges[:-1], edges[1:], shares, strict=True)]
        return pd.DataFrame(rows, columns=["model", "lower", "upper", "share"])

    def coverage(self) -> pd.DataFrame:
        """How often central intervals held the value.

        Returns
        -------
        pandas.DataFrame
            ``model``, ``nominal`` (0.1 to 0.98) and ``observed``. Intervals of whole numbers hold more than
            they must, so ``adjusted`` gives the share of the PIT inside, which should equal ``nominal``.
        """
        table = self._table
        observed = {p: table.covered(p)[:, table.common] for p in NOMINAL_COVERAGES}
        rows = [
            (
                name,
                p,
                inside[table.models.index(name)].mean(),
                pit_below(*pit, 0.5 + p / 2) - pit_below(*pit, 0.5 - p / 2),
            )
            for name, pit in self._pit_ranges().items()
            for p, inside in observed.items()
        ]
        return pd.DataFrame(rows, columns=["model", "nominal", "observed", "adjusted"])

    def plot(self, **options: Any) -> Any:
        """Draw the backtest; see :func:`monots.plots.plot_backtest`."""
        from monots.plots import plot_backtest

        return plot_backtest(self, **options)

    def report(self, path: Any) -> Any:
        """Write the backtest as one HTML page; see :func:`monots.report.write_report`.

        Parameters
        ----------
        path : str or path

        Returns
        -------
        pathlib.Path
        """
        from monots.report import write_report

        return write_report(self, path)

    def __repr__(self) -> str:
        scores = self.summary().to_string(float_format="{:.4g}".format, index_names=False)
        return f"{self._title}\n{scores}\n{self.verdict()}"

    def _repr_html_(self) -> str:
        scores = self.summary().to_html(float_format="{:.4g}".format, index_names=False, border=0)
        return f"<p>{escape(self._title)}</p>{scores}<p>{escape(self.verdict())}</p>"

    @property
    def _title(self) -> str:
        panel, (first, last) = self._table.is_panel, self.settings["cutoffs"][[0, -1]].astype(str)
        title = f"Backtest of {f'{len(self.ids):,} series' if panel else self.ids[0]}, h={self.settings['h']}"
        title += f", cutoffs {first} to {last}" + "; scores in units of each series' typical change" * panel
        lost = int(self.failures["model"].isna().sum())
        return title + f"; {lost:,} series left out (see .failures)" * bool(lost)

    def _name_of(self, baseline: str | Model | None) -> str:
        if baseline is None:
            usable = [name for name, ranked in zip(self.models, self._table.ranked, strict=True) if ranked]
            return "Naive" if "Naive" in usable else (usable or list(self.models))[-1]
        for name, model in self.models.items():
            if baseline == (name if isinstance(baseline, str) else model):
                return name
        raise DataError(f"The baseline {baseline!r} is not one of the models: {', '.join(self.models)}.")

    def _pit_ranges(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        table = self._table
        lower, upper = (table.field(name)[:, table.common] for name in ("pit_lower", "pit_upper"))
        return {table.models[m]: (lower[m], upper[m]) for m in ranking.best_first(table) if table.ranked[m]}


def skill_as_in_verdict(bt: Backtest, baseline: str | None = None) -> pd.DataFrame:
    """For a table that stands beside the verdict, and must agree with it."""
    return ranking.skill_as_in_verdict(bt._table, bt._name_of(baseline), bt._overlap)
