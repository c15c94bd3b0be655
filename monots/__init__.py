"""Forecast counts and continuous series by trend-aware monotone autoregression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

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
    "PanelForecast": "evaluation",
    "forecast": "api",
    "backtest": "api",
    "monitor": "monitoring.api",
    "Monitoring": "monitoring.result",
}
_MODULES = ("diagnostics", "integrations", "limits", "plots", "reading", "scores")
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from monots import integrations as integrations
    from monots import plots as plots
    from monots.api import backtest as backtest
    from monots.api import forecast as forecast
    from monots.datasets import list_datasets as list_datasets
    from monots.datasets import load_dataset as load_dataset
    from monots.distributions.forecast import Forecast as Forecast
    from monots.errors import DataError as DataError
    from monots.errors import DataNotice as DataNotice
    from monots.errors import FitError as FitError
    from monots.estimators.hyperrectangle import HyperrectangleRegressor as HyperrectangleRegressor
    from monots.estimators.monotonicity import monotonicity_test as monotonicity_test
    from monots.estimators.posterior import ProjectionPosterior as ProjectionPosterior
    from monots.evaluation import Backtest as Backtest
    from monots.evaluation import PanelForecast as PanelForecast
    from monots.models.auto import AutoMonotone as AutoMonotone
    from monots.models.baselines import INGARCH as INGARCH
    from monots.models.baselines import GaussianAR as GaussianAR
    from monots.models.baselines import Naive as Naive
    from monots.models.baselines import NegBinAR as NegBinAR
    from monots.models.baselines import PoissonAR as PoissonAR
    from monots.models.bayes import BayesIsotonicAR as BayesIsotonicAR
    from monots.models.isotonic import IsotonicAR as IsotonicAR
    from monots.monitoring.api import monitor as monitor
    from monots.monitoring.result import Monitoring as Monitoring
    from monots.reading import count_events as count_events
    from monots.reading import read_series as read_series
    from monots.simulation import simulate as simulate


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"monots.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'monots' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"monots.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES, "__version__"])
