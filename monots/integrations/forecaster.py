"""A monots model as an sktime forecaster."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

import monots
from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.errors import notice
from monots.protocol import Model, as_array_model
from monots.timeline import History, prepare, with_future

try:
    from sktime.forecasting.base import BaseForecaster
except ModuleNotFoundError as error:
    raise ImportError('MonotsForecaster needs sktime: pip install "monots[sktime]"') from error

RAREST_LEVEL = 1e-9
# An sktime that does not know a tag rejects it.
NEWER_TAGS = {"capability:non_contiguous_X": False, "capability:update": True}


class MonotsForecaster(BaseForecaster):
    """Any monots model in sktime's pipelines, tuners and evaluation.

    ``predict`` gives the mean. Quantiles, intervals and variances come from the simulated paths, so the
    quantiles of counts are whole numbers. ``X`` holds covariates that are known ahead. A period of ``fh``
    that is not on the series' calendar, such as a Saturday among working days, gets NaN.

    Parameters
    ----------
    model : model, optional
        ``AutoMonotone()`` by default.
    seed : int
        Changes the simulated paths.

    Attributes
    ----------
    fitted_ : Fitted
        The fitted monots model, with its ``summary()`` and ``plot()``.

    Examples
    --------
    >>> import monots
    >>> from monots.integrations import MonotsForecaster
    >>> forecaster = MonotsForecaster(monots.IsotonicAR()).fit(monots.load_dataset("us_births"))
    >>> forecaster.predict_interval(fh=[1, 2, 3], coverage=0.9).shape
    (3, 2)
    """

    _tags: ClassVar[dict[str, Any]] = {
        "authors": "monots",
        "maintainers": "monots",
        "capability:insample": False,
        "capability:pred_int": True,
        "capability:pred_int:insample": False,
        "capability:missing_values": True,
        "requires-fh-in-fit": False,
        **{tag: value for tag, value in NEWER_TAGS.items() if tag in BaseForecaster.get_class_tags()},
    }

    def __init__(self, model: Model | None = None, seed: int = 0) -> None:
        self.model = model
        self.seed = seed
        super().__init__()

    def _fit(self, y: pd.Series, X: pd.DataFrame | None, fh: Any) -> Self:
        self._values, self._known = y.copy(), None if X is None else X.copy()
        model = as_array_model(monots.AutoMonotone() if self.model is None else self.model)
        self.fitted_ = model.fit_history(self._history(None))
        return self

    def _update(self, y: pd.Series, X: pd.DataFrame | None = None, update_params: bool = True) -> Self:
        self._values, self._known = _merged(self._values, y), _merged(self._known, X)
        if update_params:
            return self._fit(self._values, self._known, None)
        self.fitted_ = self.fitted_.on(self._history(None))
        return self

    def _predict(self, fh: Any, X: pd.DataFrame | None) -> pd.Series:
        return self._rows(fh, X, lambda forecast: forecast.mean_array)[0].rename(self._values.name)

    def _predict_quantiles(self, fh: Any, X: pd.DataFrame | None, alpha: list[float]) -> pd.DataFrame:
        levels = np.clip(alpha, RAREST_LEVEL, 1 - RAREST_LEVEL)  # sktime allows 0 and 1
        quantiles = self._rows(fh, X, lambda forecast: forecast.quantile(levels).to_numpy(np.float64))
        return quantiles.set_axis(self._get_columns(method="predict_quantiles", alpha=alpha), axis=1)

    def _predict_var(self, fh: Any, X: pd.DataFrame | None = None, cov: bool = False) -> pd.DataFrame:
        paths = self._rows(fh, X, lambda forecast: forecast.draws)
        names, index, draws = self._get_columns(method="predict_var"), paths.index, paths.to_numpy()
        if not cov:
            return pd.DataFrame(draws.var(axis=1), index, names)
        covariances = np.atleast_2d(np.cov(draws, ddof=0))
        return pd.DataFrame(covariances, index, pd.MultiIndex.from_product([names, index]))

    def _history(self, X: pd.DataFrame | None) -> History:
        """The data up to the cutoff, which sktime may move back into what it has already shown."""
        return prepare(self._values.loc[: self.cutoff[0]], known=_merged(self._known, X))

    def _rows(self, fh: Any, X: pd.DataFrame | None, values: Callable[[Forecast], Floats]) -> pd.DataFrame:
        """A forecast's ``values`` at the periods of ``fh``, by label: sktime's steps need not be ours."""
        history, index = self._history(X), fh.to_absolute_index(self.cutoff)
        positions, on, _ = history.timeline.locate(index)
        rows = np.where(on, positions - len(history), -1)
        if not on.all():
            notice(
                f"{index[~on][0]} is not on the calendar of {history.name!r}, which is "
                f"{history.timeline.description}, so its forecast is NaN."
            )
        h = max(int(rows.max()) + 1, 1)
        forecast = self.fitted_.on(with_future(history, h)).forecast_history(h, self.seed)
        return pd.DataFrame(values(forecast), dtype=np.float64).reindex(rows).set_axis(index)

    @classmethod
    def get_test_params(cls, parameter_set: str = "default") -> list[dict[str, Any]]:
        """The instances that sktime's ``check_estimator`` tries."""
        return [{}, {"model": monots.IsotonicAR(), "seed": 1}]


def _merged(old: Any, new: Any) -> Any:
    """Rows of both, the newer where they overlap. A model fitted without covariates takes none later."""
    if old is None or new is None or not len(new):
        return old
    both = pd.concat([old, new])
    return both[~both.index.duplicated(keep="last")].sort_index()
