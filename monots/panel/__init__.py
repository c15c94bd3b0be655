"""Many series at once: one job for each, run here, by joblib or by Dask."""

from monots.panel.result import PanelForecast

__all__ = ["PanelForecast"]
