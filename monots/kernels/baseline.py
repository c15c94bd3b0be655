"""The level of a series as it was known some periods earlier, with outbreaks and outages left out."""

import math
from typing import NamedTuple

import numpy as np

from monots.arrays import Bools, Floats
from monots.kernels.jit import kernel


class ExcursionRule(NamedTuple):
    """An excursion is a run of residuals beyond ``edge``, of which one, or their standardised sum, is
    beyond ``peak``. That sum allows for a ``correlation`` between any two.

    The level skips it, and starts again from it once it has been level for ``longest`` periods, to within
    the ratio ``plateau``, or is twice that old. ``padding`` is added to a mean in the variance function.
    """

    guard: int
    longest: int
    peak: float
    edge: float
    plateau: float
    padding: float
    correlation: float = 1.0


@kernel
def deviance_residual(y: float, mean: float, dispersion: float) -> float:
    """The signed root of the negative binomial deviance, which is close to standard normal."""
    size = 1 / max(dispersion, 1e-7 / max(mean, 1.0))
    half = -(y + size) * math.log1p((y - mean) / (mean + size))
    if y > 0:
        half += y * math.log(y / mean)
    return math.copysign(math.sqrt(2 * max(half, 0.0)), y - mean)


@kernel
def _is_plateau(excess: Floats, t: int, rule: ExcursionRule) -> bool:
    """Whether the thirds of the ``longest`` periods up to ``t`` are alike, as those of a wave are not."""
    third, least, most = max(rule.longest // 3, 1), math.inf, 0.0
    for part in range(min(3, rule.longest)):
        total = 0.0
        for back in range(part * third, (part + 1) * third):
            total += abs(excess[t - back])
        least, most = min(least, total), max(most, total)
    return least >= rule.plateau * most


@kernel
def lagged_level(
    y: Floats, fitted: Floats, counts: bool, spread: float, decay: float, discount: float, rule: ExcursionRule
) -> tuple[Floats, Floats, Bools]:
    """Each period's mean and standardised residual, and whether it belongs to an excursion.

    The mean is ``fitted`` corrected by an EWMA of its errors up to ``rule.guard`` periods before. For
    ``counts`` that is a factor, and the dispersion is ``spread`` over the mean to the power ``decay``.
    Otherwise it is a difference, and ``spread`` is the variance. With a ``discount`` of 1 there is no
    correction until the level has shifted. After the first ``guard``, no mean depends on a later value.
    """
    n = len(y)
    means, residuals, skipped = np.empty(n), np.empty(n), np.zeros(n, np.bool_)
    tops, bottoms, excess = np.empty(n), np.empty(n), np.empty(n)
    prior = 1.0 if counts else 0.0  # one case keeps a factor from 0
    top = bottom = 0.0
    for t in range(min(rule.guard, n)):
        weight = 1 / (1 + spread * fitted[t] ** (1 - decay)) if counts else 1.0
        top += weight * y[t] if counts else y[t] - fitted[t]
        bottom += weight * fitted[t] if counts else 1.0
    start, side, total, excursion, shifted, taken = 0, 0.0, 0.0, False, False, rule.guard
    for t in range(n):
        if taken <= t - rule.guard:
            if not skipped[taken]:
                top, bottom = discount * top + tops[taken], discount * bottom + bottoms[taken]
            taken += 1
        level = (top + prior) / (bottom + prior) if discount < 1 or shifted else prior
        if counts:
            means[t] = fitted[t] * level
            dispersion = spread * (means[t] + rule.padding) ** -decay
            weight = 1 / (1 + dispersion * means[t])
            tops[t], bottoms[t] = weight * y[t], weight * fitted[t]
            z = deviance_residual(y[t], means[t], dispersion)
        else:
            means[t], tops[t], bottoms[t] = fitted[t] + level, y[t] - fitted[t], 1.0
            z = (y[t] - means[t]) / math.sqrt(spread)
        residuals[t], excess[t] = z, (y[t] - means[t]) / (means[t] if counts else 1.0)
        if not side * z > rule.edge:
            start, side, total, excursion = t, math.copysign(1.0, z) * (abs(z) > rule.edge), 0.0, False
        total += abs(z)
        variance = (t - start + 1) * (1 + (t - start) * rule.correlation)
        if max(z * z, total * total / variance) > rule.peak**2 and not excursion:
            excursion = True
            for earlier in range(start, t):
                skipped[earlier] = True
        skipped[t] = excursion
        age = t - start + 1
        if excursion and age >= rule.longest and (age >= 2 * rule.longest or _is_plateau(excess, t, rule)):
            top = bottom = 0.0
            for recent in range(t + 1 - max(rule.longest // 2, rule.guard), t + 1):
                top, bottom = top + tops[recent], bottom + bottoms[recent]
            side, excursion, shifted, taken = 0.0, False, True, t + 1
    return means, residuals, skipped
