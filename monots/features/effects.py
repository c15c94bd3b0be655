"""The effect of each group of periods, such as Mondays or promotions, against a moving average."""

import numpy as np
from scipy import special

from monots.arrays import Floats, Ints

COUNT_AT_HALF_WEIGHT = 10.0  # far above it a ratio gets no more precise, so one outbreak cannot rule the rest


def moving_level(values: Floats, weights: Floats, window: int, *, edges: bool) -> Floats:
    """The centred ratio of window sums; where no whole window fits, the nearest if ``edges``, else 0/0."""
    n = len(values)
    sums = np.zeros((2, n + 1))
    values.cumsum(out=sums[0, 1:])
    weights.cumsum(out=sums[1, 1:])
    sums = sums[:, window:] - sums[:, :-window]
    if window % 2 == 0 and window < n:
        sums = sums[:, 1:] + sums[:, :-1]
    first = (n - sums.shape[1]) // 2
    last = first + sums.shape[1]
    level = np.full(n, np.nan)
    np.divide(sums[0], sums[1], out=level[first:last], where=sums[1] > 0)
    if edges:
        level[:first], level[last:] = level[first], level[last - 1]
    return level


def ratio_effects(
    y: Floats, base: Floats, groups: Ints, size: int, reference: int | None, significance: float
) -> Floats | None:
    """Each group's multiplier of ``base``, always positive; see :func:`shrunk_deviations` for the options."""
    usable = base > 0
    y, base, groups = y[usable], base[usable], groups[usable]
    weights = base / (base + COUNT_AT_HALF_WEIGHT)
    # Half an event, where a group has had none.
    least = 0.5 / (np.bincount(groups, base, size) + 0.5)
    return shrunk_deviations(y / base, weights, groups, size, reference, significance, least)


def shrunk_deviations(
    values: Floats,
    weights: Floats,
    groups: Ints,
    size: int,
    reference: int | None,
    significance: float,
    least: Floats | None = None,
) -> Floats | None:
    """Group means by a one-way analysis of variance, each pulled toward no effect as far as it is noisy.

    They are measured from the ``reference`` group, or from the mean of all: as ratios of at least ``least``
    where that is given, and otherwise as differences. None means no effect at this ``significance``.
    """
    totals = np.bincount(groups, weights, size)
    seen = totals > 0
    between = int(np.count_nonzero(seen)) - 1
    within = len(values) - between - 1
    if between < 1 or within < (2 if reference is not None else max(2, between / 2)):
        return None
    totals[~seen] = np.inf
    sums = np.bincount(groups, weights * values, size)
    means, overall = sums / totals, float(sums.sum() / weights.sum())
    noise = _noise(values, weights, groups, totals, means)
    if reference is None:  # the moving average has absorbed one period's noise in each cycle
        noise *= size / (size - 1)
    signal = float(totals[seen] @ (means[seen] - overall) ** 2) / between
    if signal <= noise + 1e-20 * overall**2 or (
        noise and special.fdtrc(between, within, signal / noise) > significance
    ):
        return None
    centre = overall if reference is None or not seen[reference] else float(means[reference])
    errors = noise / totals
    spread = float(((means - centre) ** 2 - errors)[seen].sum()) / between
    if spread <= 0:
        return None
    if least is None:
        return seen * (means - centre) * spread / (spread + errors)
    centre = centre or overall
    ratios = np.maximum(means / centre, least)
    # Counts scatter less where they are low, so a phase that is always zero stays near it.
    return 1 + (ratios - 1) * spread / (spread + errors * np.minimum(ratios, 1))


def _noise(values: Floats, weights: Floats, groups: Ints, totals: Floats, means: Floats) -> float:
    """The variance at unit weight by the jackknife, which a lone spike cannot hide from by outweighing."""
    freedom = 1 - 1 / np.maximum(np.bincount(groups, minlength=len(totals)), 1)
    rest = np.maximum(1 - weights / totals[groups], 1e-6)
    pulls = np.bincount(groups, (weights * (values - means[groups]) / rest) ** 2, len(totals)) / totals
    return float(pulls @ freedom**2 / freedom.sum())
