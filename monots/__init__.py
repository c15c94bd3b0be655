"""Forecast counts and continuous series by trend-aware monotone autoregression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that the command line starts without pandas, numba or scikit-learn.
_HOMES = {
    "DataError": "errors",
    "DataNotice": "errors",
    "FitError": "errors",
    "Forecast": "distributions.forecast",
    "HyperrectangleRegressor": "estimators.hyperrectangle",
    "ProjectionPosterior": "estimators.posterior",
    "monotonicity_test": "estimators.monotonicity",
    "read_series": "reading",
    "count_events": "reading",
    "load_dataset": "datasets",
    "list_datasets": "datasets",
    "simulate": "simulation",
    "AutoMonotone": "models.auto",
    "IsotonicAR": "models.isotonic",
    "BayesIsotonicAR": "models.bayes",
    "GaussianAR": "models.baselines",
    "PoissonAR": "models.baselines",
    "NegBinAR": "models.baselines",
    "INGARCH": "models.baselines",
    "Naive": "models.baselines",
    "Backtest": "evaluation",
    "PanelForecast": "panel",
    "forecast": "api",
    "backtest": "api",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'monots' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"monots.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, "__version__"])
