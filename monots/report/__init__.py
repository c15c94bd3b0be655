"""A backtest as one HTML page that can be handed on."""

from monots.report.page import write_report

__all__ = ["write_report"]
