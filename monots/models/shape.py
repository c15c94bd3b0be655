"""A monotone model's fitted mean, in the form that people and plots read."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.levels import check_level
from monots.errors import DataError
from monots.models.base import BaseFitted

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class MonotoneFitted(BaseFitted):
    """A fitted model whose mean, given the calendar, is monotone in each of its named features."""

    @property
    @abstractmethod
    def directions(self) -> Mapping[str, int]:
        """Each feature's name, with 1 where the mean rises with it and -1 where it falls."""

    @abstractmethod
    def design_arrays(self) -> tuple[Floats, Floats]:
        """Every period's features, and ``y`` with the calendar and the exposure taken out."""

    @abstractmethod
    def with_effects(self, adjusted: Floats) -> Floats:
        """Values for every period (the last axis), with the calendar and the exposure put back."""

    @abstractmethod
    def mean_at(self, points: Floats) -> Floats:
        """The adjusted one-step mean at rows of features."""

    @abstractmethod
    def band_at(self, points: Floats, level: float) -> tuple[Floats, Floats]:
        """The pointwise credible band of :meth:`mean_at`."""

    def residuals(self) -> Floats:
        features, _ = self.design_arrays()
        known, means = ~np.isnan(features).any(axis=1), np.full(len(features), np.nan)
        means[known] = self.mean_at(np.ascontiguousarray(features[known]))
        return self.history.y - self.with_effects(means)

    def design_matrix(self) -> pd.DataFrame:
        """The features as the model sees them.

        Returns
        -------
        pandas.DataFrame
            A row for each period whose features and value are known, a column for each feature, and
            ``y``, which has the calendar and the exposure taken out.
        """
        features, target = self.design_arrays()
        periods = self.history.timeline.labels(0, len(self.history))
        return pd.DataFrame(np.column_stack([features, target]), periods, [*self.directions, "y"]).dropna()

    def predict(self, features: pd.DataFrame) -> pd.Series:
        """The fitted one-step mean, before the calendar and the exposure are applied.

        Parameters
        ----------
        features : pandas.DataFrame
            With the feature columns of :meth:`design_matrix`, at any values.

        Returns
        -------
        pandas.Series
        """
        return pd.Series(self.mean_at(self._points(features)), features.index, name="mean")

    def bands(self, features: pd.DataFrame | None = None, level: float = 0.95) -> pd.DataFrame:
        """The fitted mean with its pointwise credible band.

        Parameters
        ----------
        features : pandas.DataFrame, optional
            As in :meth:`predict`, which is before the calendar and the exposure are applied. By default, the
            periods of the design matrix, with those applied, so that the mean compares with the series.
        level : float
            Between 0 and 1.

        Returns
        -------
        pandas.DataFrame
            Columns ``mean``, ``lower`` and ``upper``.
        """
        rows = self.design_matrix() if features is None else features
        points = self._points(rows)
        values = np.array([self.mean_at(points), *self.band_at(points, check_level(level))])
        if features is None:
            periods = self.history.timeline.labels(0, len(self.history)).get_indexer(rows.index)
            everywhere = np.zeros((3, len(self.history)))
            everywhere[:, periods] = values
            values = self.with_effects(everywhere)[:, periods]
        return pd.DataFrame(values.T, rows.index, ["mean", "lower", "upper"])

    def plot(self, ax: "Axes | None" = None, **options: Any) -> Any:
        """Draw the fitted shape.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
        **options
            Those of :func:`monots.plots.plot_shape`.

        Returns
        -------
        matplotlib.axes.Axes
        """
        from monots.plots import plot_shape

        return plot_shape(self, ax, **options)

    def _points(self, features: pd.DataFrame) -> Floats:
        names = list(self.directions)
        if not isinstance(features, pd.DataFrame) or not set(names) <= set(features.columns):
            raise DataError(f"Give a DataFrame with the columns {names}, as design_matrix() has them.")
        numbers = features[names].apply(pd.to_numeric, errors="coerce")
        points = np.array(numbers.to_numpy(np.float64, na_value=np.nan), order="C")
        if not np.isfinite(points).all():
            raise DataError("Features must be finite numbers.")
        return points
