"""The default forecaster: a calendar, a monotone guide, an isotonic departure from it, and changing noise."""

from monots.models.auto.model import AutoMonotone

__all__ = ["AutoMonotone"]
