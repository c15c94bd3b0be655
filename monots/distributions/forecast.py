"""The one forecast type that every model returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.distributions.explanation import Explanation
from monots.distributions.families import Distribution, around
from monots.distributions.levels import DEFAULT_LEVELS, central_levels, check_levels, quantile_column
from monots.distributions.mixtures import truncated
from monots.errors import DataError

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """A joint distribution of the next periods of one series.

    Models make these; :meth:`from_paths` makes one for a model of your own.

    Attributes
    ----------
    index : pandas.Index
        The forecast periods.
    draws : ndarray of shape (periods, paths)
        The simulated paths; :attr:`paths` has them with labels.
    steps : sequence of Distribution
        Each period's distribution, conditional on each path so far.
    counts : bool
        Whether values are whole numbers.
    name, model : str
        The series and the model that forecast it.
    observed : pandas.Series or None
        The history that the forecast continues.
    nowcast : Forecast or None
        The unknown or incomplete periods at the end of that history, on the same paths.
    """

    index: pd.Index
    draws: Floats
    steps: Sequence[Distribution]
    counts: bool
    name: str = "y"
    model: str = "model"
    nowcast: "Forecast | None" = None
    _history: Any = field(default=None, kw_only=True)
    _explanation: Explanation | None = field(default=None, kw_only=True)

    @classmethod
    def from_paths(cls, index: pd.Index, paths: ArrayLike, *, counts: bool | None = None) -> "Forecast":
        """Make a forecast from simulated paths alone.

        Parameters
        ----------
        index : pandas.Index
            The forecast periods.
        paths : array of shape (periods, paths)
        counts : bool, optional
            By default, whether every value is a non-negative whole number.

        Returns
        -------
        Forecast
            Its probabilities and log scores come from a narrow kernel on each draw.
        """
        draws = np.array(paths, dtype=np.float64)
        if draws.ndim != 2 or len(draws) != len(index) or not draws.size or not np.isfinite(draws).all():
            raise DataError(f"Paths must be finite, with a row for each of the {len(index)} periods.")
        whole = np.maximum(draws, 0).round()
        counts = bool((draws == whole).all()) if counts is None else counts
        draws = whole if counts else draws
        return cls(pd.Index(index), draws, [around(row, counts) for row in draws], counts)

    def __len__(self) -> int:
        return len(self.draws)

    @property
    def observed(self) -> pd.Series | None:
        """The history that the forecast continues."""
        if self._history is None:
            return None
        return pd.Series(
            self._history.y, self._history.timeline.labels(0, len(self._history)), name=self.name
        )

    @property
    def mean(self) -> pd.Series:
        """The expected value of each period."""
        return pd.Series(self.mean_array, self.index, name="mean", copy=True)

    @cached_property
    def mean_array(self) -> Floats:
        """:attr:`mean` without labels."""
        return np.array([step.expectation(row) for step, row in zip(self.steps, self.draws, strict=True)])

    @property
    def paths(self) -> pd.DataFrame:
        """The simulated futures: a row for each period, a column for each path."""
        return self._labelled(self.draws, pd.RangeIndex(self.draws.shape[1], name="path"))

    @cached_property
    def sorted_draws(self) -> Floats:
        """Each period's draws in increasing order."""
        return np.sort(self.draws, axis=1)

    def quantile(self, levels: ArrayLike = DEFAULT_LEVELS) -> pd.DataFrame:
        """Quantiles of each period.

        Parameters
        ----------
        levels : float or sequence of float
            Between 0 and 1.

        Returns
        -------
        pandas.DataFrame
            Periods by levels; whole numbers for counts.
        """
        checked = check_levels(levels)
        return self._labelled(self.quantile_array(checked), pd.Index(checked))

    def quantile_array(self, levels: Floats) -> Floats:
        """:meth:`quantile` without labels, for levels that are already checked."""
        size = self.draws.shape[1]
        if self.counts:
            ranks = np.ceil(levels * size - 1e-9).astype(np.int64)
            values = self.sorted_draws.take(ranks - 1, axis=1, mode="clip")
        else:
            rank = (levels * size - 0.5).clip(0, size - 1)
            low, high = (self.sorted_draws[:, side(rank).astype(np.int64)] for side in (np.floor, np.ceil))
            values = low + (high - low) * (rank % 1)
        for column in (np.minimum(levels, 1 - levels) < 0.5 / size).nonzero()[0]:
            values[:, column] = [self._beyond_draws(step, levels[column]) for step in range(len(self))]
        return values

    def interval(self, level: float = 0.9) -> pd.DataFrame:
        """The central interval of each period.

        Parameters
        ----------
        level : float
            Its probability, between 0 and 1.

        Returns
        -------
        pandas.DataFrame
            Columns ``lower`` and ``upper``.
        """
        return self._labelled(self.quantile_array(central_levels(level)), pd.Index(["lower", "upper"]))

    def prob_above(self, threshold: float) -> pd.Series:
        """The probability that each period is strictly above a value.

        Parameters
        ----------
        threshold : float

        Returns
        -------
        pandas.Series
            The average of each path's own probability, so it is not 0 merely because no draw got there.
        """
        if not isinstance(threshold, Real) or not np.isfinite(threshold):
            raise DataError(f"The threshold must be a finite number, not {threshold!r}.")
        return pd.Series([step.sf(threshold) for step in self.steps], self.index, name="prob_above")

    def _at_least(self, floors: Sequence[float]) -> "Forecast":
        """The same, given that each period reaches its floor. Paths keep their order."""
        steps, rows = zip(*map(truncated, self.steps, self.draws, floors), strict=True)
        return replace(self, steps=steps, draws=np.array(rows))

    def total(self) -> "Forecast":
        """The sum over the horizon.

        Returns
        -------
        Forecast
            One row, labelled with the last period.
        """
        total = Forecast.from_paths(
            self.index[-1:], self.draws.sum(axis=0, keepdims=True), counts=self.counts
        )
        total = replace(total, name=self.name, model=self.model)
        total.__dict__["mean_array"] = self.mean_array.sum(keepdims=True)  # the means add up exactly
        return total

    def explain(self) -> pd.DataFrame:
        """Why each period's mean is what it is.

        Returns
        -------
        pandas.DataFrame
            A row for each period. ``base`` is the level at the origin, and the other columns are factors
            whose product with it is the mean: ``trend``, and one for each season, covariate and so on. For a
            series with negative values they are terms, whose sum is the mean. Only ``AutoMonotone`` names
            them; other forecasts have their mean as the ``base``.
        """
        mean = self.mean_array
        columns = self._explanation.columns(mean) if self._explanation else {"base": mean}
        return pd.DataFrame(columns, self.index, copy=True)

    def to_frame(self, levels: ArrayLike = DEFAULT_LEVELS) -> pd.DataFrame:
        """The forecast as a tidy table.

        Parameters
        ----------
        levels : float or sequence of float
            The quantiles to include.

        Returns
        -------
        pandas.DataFrame
            Columns ``unique_id``, ``ds``, ``mean`` and one such as ``q0.05`` for each level.
        """
        checked = check_levels(levels)
        quantiles = zip(
            map(quantile_column, checked), self._typed(self.quantile_array(checked)).T, strict=True
        )
        return pd.DataFrame(
            {"unique_id": self.name, "ds": self.index, "mean": self.mean_array, **dict(quantiles)}
        )

    def plot(self, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """Draw the fan chart.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
        **options
            Those of :func:`monots.plots.plot_forecast`.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from monots.plots import plot_forecast

        return plot_forecast(self, ax, **options)

    def __repr__(self) -> str:
        return f"{self._title}\n{self._overview.to_string(max_rows=20, float_format='{:.6g}'.format)}"

    def _repr_html_(self) -> str:
        from html import escape

        return f"<p>{escape(self._title)}</p>{self._overview.to_html(max_rows=20, border=0)}"

    @property
    def _title(self) -> str:
        return f"Forecast of {self.name} by {self.model}, with 90% intervals"

    @property
    def _overview(self) -> pd.DataFrame:
        table = self.quantile([0.5, 0.05, 0.95]).set_axis(["median", "lower", "upper"], axis=1)
        table.insert(0, "mean", self.mean_array)
        return table

    def _typed(self, values: Floats) -> np.ndarray:
        return values.astype(np.int64 if self.counts else np.float64)

    def _labelled(self, values: Floats, columns: pd.Index) -> pd.DataFrame:
        return pd.DataFrame(self._typed(values), self.index, columns)

    def _beyond_draws(self, step: int, level: float) -> float:
        """A quantile rarer than any draw, by bisection on the mixture's own tail."""
        distribution, draws = self.steps[step], self.sorted_draws[step]
        upper = level > 0.5

        def is_past(x: float) -> bool:
            return distribution.sf(x) <= 1 - level if upper else distribution.cdf(x) < level

        inner = float(draws[-1] if upper else draws[0])
        reach = (float(draws[-1] - draws[0]) or 1.0) * (1 if upper else -1)
        outer = inner
        while not is_past(outer) and abs(reach) < 1e18:
            outer, reach = outer + reach, 2 * reach
        for _ in range(60):
            middle = (inner + outer) / 2
            inner, outer = (inner, middle) if is_past(middle) else (middle, outer)
        return float(np.floor(max(inner, outer))) if self.counts else outer
