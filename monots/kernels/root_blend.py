"""Two forecasts of one period, averaged by their precisions on the square-root scale."""

import math

from monots.arrays import Floats
from monots.kernels.jit import in_place

NORMAL_DEVIATION = math.sqrt(math.pi / 2)  # a normal's standard deviation over its mean absolute one
MOST_STRETCH = 3.0  # of the other forecast's spread over the paths'
WIDEST_GAP = 5.0  # in the paths' spreads: a larger one widens them no further
LEAST_ROOT = 0.03  # the share of its root that a path's mean keeps, so that its logarithm stays finite


@in_place
def blend_roots(
    means: Floats,
    draws: Floats,
    target: float,
    target_spread: float,
    odds: float,
    disagreement: float,
    padding: float,
    factors: Floats,
) -> float:
    """The ``factors`` of the paths' means that move their centre and spread; and that of their noise.

    ``draws`` has one from each path. The other forecast has those ``odds`` where the spreads, each with its
    ``padding``, are equal. ``disagreement`` is the share of the variance between the two that is added.
    """
    paths, centre, middle, spread = len(means), 0.0, 0.0, 0.0
    for i in range(paths):
        centre, middle = centre + math.sqrt(max(draws[i], 0.0)), middle + math.sqrt(means[i])
    centre, middle = centre / paths, middle / paths
    for i in range(paths):
        spread += abs(math.sqrt(max(draws[i], 0.0)) - centre)
    spread, gap = NORMAL_DEVIATION * spread / paths + 1e-6 * padding, target - centre
    odds *= ((spread + padding) / (target_spread + padding)) ** 2
    weight = odds / (1 + odds)
    stretch = math.sqrt(
        (1 + weight * (min(target_spread / spread, MOST_STRETCH) - 1)) ** 2
        + disagreement * weight * (1 - weight) * min(abs(gap) / spread, WIDEST_GAP) ** 2
    )
    moved = max(middle + weight * gap, LEAST_ROOT * middle)
    for i in range(paths):
        root = math.sqrt(means[i]) + 1e-100
        factors[i] = max((moved + stretch * (root - middle)) / root, LEAST_ROOT) ** 2
    return stretch
