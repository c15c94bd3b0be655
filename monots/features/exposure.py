"""The exposure, to which every model's mean is proportional."""

import numpy as np

from monots.arrays import Floats
from monots.features.terms import carry_forward
from monots.timeline import History


def mean_exposure(history: History) -> float:
    """Over the periods whose value is known; 1 without an exposure."""
    if history.exposure is None:
        return 1.0
    return float(np.nanmean(history.exposure[: len(history)][~np.isnan(history.y)]))


def relative_exposure(history: History, unit: float, stop: int) -> Floats:
    """The exposure up to ``stop`` over ``unit``. The last known one stands in for an unknown one."""
    if history.exposure is None:
        return np.ones(stop)
    exposure = history.exposure[:stop]
    return carry_forward(exposure, ~np.isnan(exposure)) / unit


def exposure_offset(y: Floats, relative: Floats, proportional: bool) -> tuple[Floats, Floats]:
    """The series and its offset: the log of the exposure. A signed series becomes a rate instead."""
    relative = np.maximum(relative, 1e-12)
    return (y, np.log(relative)) if proportional else (y / relative[: len(y)], np.zeros(len(relative)))
