"""Backtests: rolling origins, scores, and comparisons that respect their uncertainty."""

from monots.evaluation.result import Backtest

__all__ = ["Backtest"]
