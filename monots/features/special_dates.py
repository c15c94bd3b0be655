"""Dates that stand out every time, chosen one by one under a spike-and-slab prior."""

from collections.abc import Callable

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.features.detrending import Detrended, capped_mean
from monots.features.phases import PARTIAL_KINDS, Grouping, PhaseTable
from monots.features.seasonality import SeasonalMean, Tables, Weighted
from monots.features.shrinkage import slab
from monots.features.windows import window_medians, window_sums
from monots.kernels.seasonal_sums import group_sums


def choose_dates(data: Detrended, table: PhaseTable, kinds: tuple[str, ...]) -> Tables:
    """Forward selection among the phases of each kind of date: rough effects, and 0 for those not chosen.

    Errors are Student t, so one outlier is not evidence enough, however large.
    """
    used, values, weights = _daily_residuals(data, table)
    groups, starts = table.day_groups(kinds)
    groups, sizes = (
        groups if len(values) == len(used) else groups.compress(used, axis=1),
        starts[1:] - starts[:-1],
    )
    log_odds = np.log(constants.DATE_PRIOR * data.smoothness / sizes).repeat(sizes)
    log_odds[
        [stop - 1 for kind, stop in zip(kinds, starts[1:], strict=True) if kind in PARTIAL_KINDS]
    ] = -np.inf
    effects, df = np.zeros(starts[-1]), max(constants.EFFECT_TAIL_DF * data.smoothness, 1)
    for _ in range(constants.MOST_DATES if len(values) > 2 else 0):
        precision = weights / (capped_mean(values * values * weights) + 1e-200)
        if (found := _evidence(values, precision, groups, log_odds, df)) is None:
            break
        evidence, means = found
        best = int((evidence + log_odds).argmax())
        chosen, odds = slice(best, best + 1), evidence[best] + log_odds[best]
        if "date" in kinds and odds > -np.inf:  # a date beside a special one is likely to be special too
            first = starts[kinds.index("date")]
            run, gain = _best_run(
                evidence[first : first + sizes[kinds.index("date")]] + np.log(constants.DATE_RUN_ODDS)
            )
            if (gain := gain + log_odds[first + run.start] - np.log(constants.DATE_RUN_ODDS)) > odds:
                chosen, odds = slice(first + run.start, first + run.stop), gain
        if odds <= 0:
            break
        step = np.zeros(len(effects))
        step[chosen] = means[chosen]
        effects, values = effects + step, values - step[groups].sum(axis=0)
    if not effects.any():
        return {}
    if data.proportional:
        linear = float(data.weights @ data.weights / data.weights.sum())
        effects = data.as_effect(np.expm1(effects * linear) / linear)
    by_kind = zip(map(Grouping, kinds), np.split(effects, starts[1:-1]), strict=True)
    return {grouping: by_phase for grouping, by_phase in by_kind if by_phase.any()}


def _daily_residuals(data: Detrended, table: PhaseTable) -> tuple[Bools, Floats, Floats]:
    """Marks the days that have any weight; their distances from a moving median, and their weights."""
    rows = table.day_starts
    width = 2 * round(data.width * len(rows) / table.stop / 2) + 1
    # Linear for low counts, whose peaks a logarithm would flatten.
    sums = np.log1p(data.values * data.weights) if data.proportional else data.values
    weights, level = data.weights, data.level
    if len(rows) < table.stop:
        sums, weights, level = np.add.reduceat(sums, rows), np.add.reduceat(weights, rows), level[rows]
    if np.count_nonzero(used := weights > 0) < len(rows):
        sums, weights, level = sums[used], weights[used], level[used]
    values = sums / weights + (np.log(level) if data.proportional else level)
    values -= window_medians(values, width)
    # A median is below a skewed mean.
    limit = constants.DATE_LEVEL_Z * np.sqrt(capped_mean(values * values * weights) / weights)
    clipped = np.minimum(np.maximum(values, -limit), limit)
    return used, values - window_sums(clipped * weights, width) / window_sums(weights, width), weights


def _best_run(gains: Floats) -> tuple[slice, float]:
    """The run with the greatest sum."""
    totals = np.concatenate([[0.0], np.maximum(gains, -1e3).cumsum()])
    stop = int((totals[1:] - np.minimum.accumulate(totals[:-1])).argmax()) + 1
    start = int(totals[:stop].argmin())
    return slice(start, stop), float(totals[stop] - totals[start])


def _evidence(
    values: Floats, precision: Floats, groups: Ints, log_odds: Floats, df: float
) -> tuple[Floats, Floats] | None:
    """The log Bayes factor for each group having a mean of its own, and that mean; None if none can."""
    group_sums(values, precision, groups, sums := np.zeros((3, len(log_odds))))
    masses = sums[1] + 1e-300
    means = sums[0] / masses
    # Normal errors give more evidence than these ever will, and take less time.
    normal = means * sums[0] * (0.5 * (sums[2] > 1))
    if not (normal + log_odds).max() > 0:
        return None
    hopeful = (normal > -np.log(constants.DATE_RUN_ODDS)) & (log_odds > -np.inf)
    places = hopeful.take(groups).ravel().nonzero()[0]
    group, rows = groups.take(places), places % len(values)
    errors, weights = values.take(rows), precision.take(rows)
    null, own = (df + x * x * weights for x in (errors, errors - means.take(group)))
    z = np.sqrt(np.maximum((df + 1) * np.bincount(group, np.log(null / own), len(means))[hopeful], 0))
    evidence = np.full(len(log_odds), -np.inf)
    evidence[hopeful] = slab(z, masses[hopeful] * (len(precision) / precision.sum()))[0]
    return evidence, means


def date_effects(
    detrend: Callable[..., Detrended], offset: Floats, table: PhaseTable, chosen: Tables
) -> tuple[Floats, Tables, Tables]:
    """The chosen dates' effects at their full size, by period and by phase, and their estimation variances.

    They are backfitted with the moving average. A period's own month or year is left out of its effect.
    """
    n, tables, variances = table.stop, Tables(), Tables()
    parts = {grouping: rough[table[grouping].phase] for grouping, rough in chosen.items()}
    for grouping, rough in [*chosen.items()] * constants.DATE_SWEEPS:
        phases, own, special = table[grouping], parts.pop(grouping), rough != 0
        data = detrend(sum(parts.values(), offset), hidden=own)
        masses = np.bincount(phases.phase, data.precision, phases.size) + 1e-300
        means = np.bincount(phases.phase, data.precision * data.stabilised, phases.size) / masses
        inlying, variance = data.robust_weights(data.stabilised - (means * special)[phases.phase])
        effects = SeasonalMean(grouping, constants.MILD_DISCOUNT).predict(
            Weighted.of(data, data.weights * inlying), phases
        )
        effects = data.as_effect(effects)
        parts[grouping], tables[grouping] = effects[:n] * special[phases.phase], effects[n:] * special
        days = np.bincount(phases.phase[table.day_starts], minlength=phases.size)
        variances[grouping] = special * variance / data.precision.max(initial=1e-9) / np.maximum(days, 1)
    return sum(parts.values(), np.zeros(n)), tables, variances
