"""Forecasting models. Each supplies its one-step distribution, and one simulator makes the paths."""
