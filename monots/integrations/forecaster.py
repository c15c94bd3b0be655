"""A monots model as an sktime forecaster."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

import monots
from monots.arrays import Ints
from monots.distributions.forecast import Forecast
from monots.protocol import Model, as_array_model
from monots.timeline import History, prepare, with_future

try:
    from sktime.forecasting.base import BaseForecaster
except ModuleNotFoundError as error:
    raise ImportError('MonotsForecaster needs sktime: pip install "monots[sktime]"') from error

RAREST_LEVEL = 1e-9


class MonotsForecaster(BaseForecaster):
    """Any monots model in sktime's pipelines, tuners and evaluation.

    ``predict`` gives the mean. Quantiles, intervals and variances come from the simulated paths, so the
    quantiles of counts are whole numbers. ``X`` holds covariates that are known ahead.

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
        "capability:non_contiguous_X": False,
        "capability:update": True,
        "requires-fh-in-fit": False,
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
        forecast, rows, index = self._forecast(fh, X)
        return pd.Series(forecast.mean_array[rows], index, name=self._values.name)

    def _predict_quantiles(self, fh: Any, X: pd.DataFrame | None, alpha: list[float]) -> pd.DataFrame:
        forecast, rows, index = self._forecast(fh, X)
        quantiles = forecast.quantile(np.clip(alpha, RAREST_LEVEL, 1 - RAREST_LEVEL))  # sktime allows 0 and 1
        columns = self._get_columns(method="predict_quantiles", alpha=alpha)
        return pd.DataFrame(quantiles.to_numpy(np.float64)[rows], index, columns)

    def _predict_var(self, fh: Any, X: pd.DataFrame | None = None, cov: bool = False) -> pd.DataFrame:
        forecast, rows, index = self._forecast(fh, X)
        return pd.DataFrame(forecast.draws[rows].var(axis=1), index, self._get_columns(method="predict_var"))

    def _history(self, X: pd.DataFrame | None) -> History:
        """The data up to the cutoff, which sktime may move back into what it has already shown."""
        return prepare(self._values.loc[: self.cutoff[0]], known=_merged(self._known, X))

    def _forecast(self, fh: Any, X: pd.DataFrame | None) -> tuple[Forecast, Ints, pd.Index]:
        """The forecast as far as ``fh`` reaches, the rows of it that are asked for, and their labels."""
        steps = fh.to_relative(self.cutoff).to_numpy().astype(np.int64)
        h = int(steps.max())
        forecast = self.fitted_.on(with_future(self._history(X), h)).forecast_history(h, self.seed)
        return forecast, steps - 1, fh.to_absolute_index(self.cutoff)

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
