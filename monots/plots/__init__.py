"""Plots of forecasts, fitted shapes, backtests and tests. Each takes matplotlib axes, and returns them."""

from monots.plots.alarms import plot_alarms
from monots.plots.backtest import plot_backtest
from monots.plots.effects import plot_calendar
from monots.plots.fan import plot_forecast, plot_panel
from monots.plots.monotonicity import plot_monotonicity
from monots.plots.responses import plot_responses
from monots.plots.scores import plot_coverage, plot_pit, plot_scores
from monots.plots.shape import plot_shape, plot_surface

__all__ = [
    "plot_alarms",
    "plot_backtest",
    "plot_calendar",
    "plot_coverage",
    "plot_forecast",
    "plot_monotonicity",
    "plot_panel",
    "plot_pit",
    "plot_responses",
    "plot_scores",
    "plot_shape",
    "plot_surface",
]
