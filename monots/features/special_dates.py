"""Dates that stand out every time, chosen one by one under a spike-and-slab prior."""

from collections.abc import Callable

import numpy as np

from monots.arrays import Bools, Floats
from monots.features.constants import DAILY_YEAR_DISCOUNT, DATE_PRIOR, DATE_SWEEPS, DATE_TAIL_DF, MOST_DATES
from monots.features.detrending import Detrended, capped_mean
from monots.features.phases import DATE_KINDS, Grouping, PhaseTable
from monots.features.seasonality import SeasonalMean, Tables
from monots.features.shrinkage import slab
from monots.features.windows import moving_average


def choose_dates(data: Detrended, table: PhaseTable, kinds: tuple[str, ...]) -> dict[Grouping, Bools]:
    """Forward selection among the phases of each kind of date.

    Errors are Student t, so one outlier is not evidence enough, however large.
    """
    rows = np.flatnonzero(np.append(True, table.days[1:] != table.days[:-1]))
    width = max(data.width * len(rows) / table.stop, 1)
    weights = np.add.reduceat(data.precision, rows)
    values = np.add.reduceat(data.precision * data.stabilised, rows) / np.maximum(weights, 1e-300)
    rows, values, weights = rows[weights > 0], values[weights > 0], weights[weights > 0]
    groupings = [Grouping(kind) for kind in kinds]
    sizes = [table[grouping].size for grouping in groupings]
    starts = np.cumsum([0, *sizes])
    groups = np.array(
        [table[each].phase[rows] + start for each, start in zip(groupings, starts, strict=False)]
    )
    log_odds = np.log(DATE_PRIOR / np.repeat(sizes, sizes))
    for kind, stop in zip(kinds, starts[1:], strict=True):
        if kind in ("Easter", "working day of month"):
            log_odds[stop - 1] = -np.inf
    chosen = np.zeros(starts[-1], bool)
    for _ in range(MOST_DATES if len(values) > 2 else 0):
        values = values - values @ weights / weights.sum()
        precision = weights / (capped_mean(values * values * weights) + 1e-200)
        evidence = _evidence(values, precision, groups, log_odds)
        if evidence[best := evidence.argmax()] <= 0:
            break
        chosen[best], marked = True, (groups == best).any(axis=0)
        effect = marked * np.average(values[marked], weights=weights[marked])
        values = values - effect + moving_average(effect, width)  # the level had absorbed some of it
    by_kind = zip(groupings, np.split(chosen, starts[1:-1]), strict=True)
    return {grouping: phases for grouping, phases in by_kind if phases.any()}


def _evidence(values: Floats, precision: Floats, groups: np.ndarray, log_odds: Floats) -> Floats:
    """The log posterior odds that each group has a mean of its own."""

    def total(x: Floats) -> np.ndarray:
        return np.bincount(groups.ravel(), np.broadcast_to(x, groups.shape).ravel(), len(log_odds))

    masses = total(precision) + 1e-300
    means = total(values * precision) / masses
    evidence = np.full(len(log_odds), -np.inf)
    # Normal errors give more evidence than these ever will, and take less time.
    hopeful = (0.5 * means * means * masses + log_odds > 0) & (total(np.ones(1)) > 1)
    if hopeful.any():
        null, own = (
            DATE_TAIL_DF + errors * errors * precision for errors in (values, values - means[groups])
        )
        twice_gain = (DATE_TAIL_DF + 1) * total(np.log(null / own))[hopeful]
        z = np.sqrt(np.maximum(twice_gain, 0))
        evidence[hopeful] = slab(z, masses[hopeful] / precision.mean())[0] + log_odds[hopeful]
    return evidence


def date_effects(
    detrend: Callable[..., Detrended], offset: Floats, table: PhaseTable, chosen: dict[Grouping, Bools]
) -> tuple[Floats, Tables]:
    """The chosen dates' effects at their full size, by backfitting; a period's own cycle is left out."""
    n = table.stop
    parts, tables = Tables({grouping: np.zeros(n) for grouping in chosen}), Tables()
    for _ in range(DATE_SWEEPS):
        for grouping, special in chosen.items():
            phases, own = table[grouping], parts.pop(grouping)
            data = detrend(sum(parts.values(), offset), hidden=own)
            masses = np.bincount(phases.phase, data.precision, phases.size) + 1e-300
            means = np.bincount(phases.phase, data.precision * data.stabilised, phases.size) / masses
            inlying, _ = data.robust_weights(data.stabilised - (means * special)[phases.phase])
            mean = SeasonalMean(
                grouping, DAILY_YEAR_DISCOUNT ** (1 if grouping.kind in DATE_KINDS else 1 / 3)
            )
            effects = mean.predict(data, phases, data.weights * inlying)
            effects = np.log1p(effects) if data.proportional else effects
            parts[grouping], tables[grouping] = effects[:n] * special[phases.phase], effects[n:] * special
    return sum(parts.values(), np.zeros(n)), tables
