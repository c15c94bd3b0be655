"""The kinds of series that the guide expects, as a mixture of normal priors on its coefficients."""

from functools import cache
from typing import NamedTuple

import numpy as np

from monots.arrays import Floats

Numbers = tuple[float, ...]


class Kind(NamedTuple):
    """Means and deviations: of the levels' shares, fastest first, and of growth.

    ``drift`` has the deviations of the constant and of the trend, in units of the one-step error.
    """

    odds: float
    shares: Numbers
    share_deviations: Numbers
    growth: Numbers
    growth_deviations: Numbers
    drift: Numbers


ANYTHING = Kind(
    odds=1.0,
    shares=(0.15, 0.2, 0.25, 0.2, 0.1, 0.1),
    share_deviations=(0.25, 0.25, 0.25, 0.25, 0.25, 0.15),
    growth=(0, 0, 0),
    growth_deviations=(0.2, 0.2, 0.08),
    drift=(0.15, 0.1),
)
WANDERING_LEVEL = Kind(
    odds=2.0,
    shares=(0.08, 0.15, 0.3, 0.3, 0.12, 0.05),
    share_deviations=(0.12, 0.15, 0.2, 0.2, 0.12, 0.06),
    growth=(0, 0, 0),
    growth_deviations=(0.03, 0.03, 0.02),
    drift=(0.03, 0.03),
)
MOMENTUM = Kind(
    odds=1.0,
    shares=(0.55, 0.3, 0.05, 0.03, 0.02, 0.05),
    share_deviations=(0.3, 0.3, 0.08, 0.05, 0.04, 0.05),
    growth=(0.3, 0.15, 0),
    growth_deviations=(0.3, 0.15, 0.02),
    drift=(0.05, 0.03),
)
STEADY_GROWTH = Kind(
    odds=0.5,
    shares=(0.35, 0.3, 0.25, 0.1, 0, 0),
    share_deviations=(0.3, 0.3, 0.25, 0.1, 0.02, 0.01),
    growth=(0, 0.1, 0.05),
    growth_deviations=(0.2, 0.2, 0.15),
    drift=(0.8, 0.4),
)
LAST_VALUE_AND_TREND = Kind(
    odds=0.05,
    shares=(0.4, 0, 0, 0, 0, 0.6),
    share_deviations=(0.4, 0.01, 0.01, 0.01, 0.01, 0.4),
    growth=(0, 0, 0),
    growth_deviations=(0.01, 0.01, 0.01),
    drift=(1.0, 1.0),
)
FIXED_LEVEL = Kind(
    odds=0.5,
    shares=(0.01, 0.01, 0.02, 0.04, 0.17, 0.75),
    share_deviations=(0.03, 0.02, 0.02, 0.05, 0.15, 0.2),
    growth=(0, 0, 0),
    growth_deviations=(0.01, 0.01, 0.01),
    drift=(0.1, 0.03),
)
# The first starts each fit.
KINDS = (ANYTHING, WANDERING_LEVEL, MOMENTUM, STEADY_GROWTH, LAST_VALUE_AND_TREND, FIXED_LEVEL)
SURPRISE_DEVIATION = 0.1
YEAR_DEVIATIONS = (0.2, 0.2)


@cache
def prior_tables(surprises: int, clocks: int) -> tuple[Floats, Floats, Floats]:
    """Each kind's log odds, means and precisions, for a guide with so many columns of each sort."""
    means = [[*kind.shares, *kind.growth, *[0] * (surprises + clocks)] for kind in KINDS]
    seasonal, yearly = (SURPRISE_DEVIATION,) * surprises, YEAR_DEVIATIONS[: clocks - 2]
    deviations = [
        kind.share_deviations + kind.growth_deviations + seasonal + kind.drift + yearly for kind in KINDS
    ]
    return np.log([kind.odds for kind in KINDS]), np.array(means, dtype=float), np.array(deviations) ** -2.0
