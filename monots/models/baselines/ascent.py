"""Newton's method with step halving, for likelihoods on which plain IRLS leaves the parameter space."""

from collections.abc import Callable

import numpy as np

from monots.arrays import Floats

MOST_STEPS = 100


def minimise(
    loss: Callable[[Floats], float],
    slopes: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    bounds: tuple[Floats, Floats] | None = None,
) -> tuple[Floats, float]:
    """The parameters with the least deviance, and that deviance.

    ``loss`` is the deviance, and not finite outside the parameter space. ``slopes`` gives the score and the
    information, and is only ever called at the point that ``loss`` saw last.
    """
    lower, upper = bounds or (-np.inf, np.inf)
    point, value = start, loss(start)
    for _ in range(MOST_STEPS):
        step = _newton_step(*slopes(point), point <= lower, point >= upper)
        for halvings in range(40):
            trial = np.clip(point + step / 2**halvings, lower, upper)
            if (gain := value - loss(trial)) >= 0:
                break
        else:
            break
        point, value = trial, value - gain
        if gain < 1e-6 + 1e-9 * value:
            break
    return point, value


def _newton_step(score: Floats, information: Floats, at_lower: np.ndarray, at_upper: np.ndarray) -> Floats:
    """The step in those parameters that it would not push through a bound."""
    unit = np.sqrt(np.maximum(information.diagonal(), 1e-300))
    scaled = information / unit / unit[:, None] + 1e-10 * np.eye(len(score))
    free = ~(at_lower & (score <= 0) | at_upper & (score >= 0))
    while True:
        step = np.zeros(len(score))
        step[free] = np.linalg.solve(scaled[np.ix_(free, free)], (score / unit)[free]) / unit[free]
        blocked = at_lower & (step < 0) | at_upper & (step > 0)
        if not blocked.any():
            return step
        free &= ~blocked
