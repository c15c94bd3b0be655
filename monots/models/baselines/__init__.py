"""The parametric models that monotone autoregression is measured against."""

from monots.models.baselines.counts import NegBinAR, PoissonAR
from monots.models.baselines.gaussian import GaussianAR
from monots.models.baselines.ingarch import INGARCH
from monots.models.baselines.naive import Naive

__all__ = ["INGARCH", "GaussianAR", "Naive", "NegBinAR", "PoissonAR"]
