"""The default model: effects, a Bayesian autoregression, its isotonic correction, regimes and noise."""

from monots.models.auto.model import AutoMonotone

__all__ = ["AutoMonotone"]
