"""The driver of forecasts and backtests, their results, and comparisons that respect their uncertainty."""

from monots.evaluation.panel_forecast import PanelForecast
from monots.evaluation.result import Backtest

__all__ = ["Backtest", "PanelForecast"]
