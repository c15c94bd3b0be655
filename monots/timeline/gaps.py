"""What to make of periods that have no row: a mistyped date, a zero or an unknown."""

from collections.abc import Callable

import numpy as np

from monots import limits
from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError, Option, notice
from monots.timeline.base import Timeline
from monots.timeline.history import not_counts

# A zero is plausible where it has at least this chance.
_PLAUSIBLE = 0.01
# Reading gaps as zeros moves a forecast if it takes this share off the level, or fills this share of periods.
_LEVEL_SHIFT = 0.02
_PERIOD_SHARE = 0.1
_RECENT_PERIODS = 30
_NEIGHBOURS = 3


def refuse_stray(stamps: Ints, period: float, year: float, text_of: Callable[[int], str]) -> None:
    """Refuse a gap past the stated limits. ``period`` and ``year`` are in the unit of the stamps."""
    steps = np.diff(stamps.astype(float))
    widest = int(np.argmax(steps))
    gap, before, after = steps[widest], widest + 1, len(steps) - widest
    years = limits.GAP_YEARS * year
    least = max(limits.GAP_LEAST_PERIODS * period, min(years, limits.GAP_PERIODS * period))
    dwarfs = gap > max(least, limits.GAP_RATIO * (steps.sum() - gap))
    strands = gap > max(years, limits.STRAY_PERIODS * period) and min(before, after) <= limits.STRAY_ROWS
    if dwarfs or strands:
        stray, other = (widest, widest + 1) if before < after else (widest + 1, widest)
        raise DataError(
            f"{text_of(stray)} lies about {gap / period:,.0f} periods from {text_of(other)}, which is "
            "past the limit on a gap for a series of this length. Correct the date if it is mistyped, or "
            "keep only the rows on one side of the gap."
        )


def may_hide_zeros(values: Floats) -> bool:
    """Whether these are counts with no zero, as a ``groupby.size()`` gives."""
    return not (not_counts(values) | (values == 0)).any() and not np.isnan(values).all()


def may_be_thinned(values: Floats) -> bool:
    """Whether these are several counts, and so small that more of them could be absent for being 0."""
    counts = values[~np.isnan(values)]
    return len(counts) > _NEIGHBOURS and may_hide_zeros(counts) and bool(np.median(counts) <= 2)


def zero_chances(level: Floats, counts: Floats) -> Floats:
    """The chance of a zero where the counts above zero average ``level``, at the dispersion of ``counts``."""
    middle = (counts[1:] + counts[:-1]) / 2
    excess = (np.diff(counts) / middle) ** 2 / 2 - 1 / middle
    dispersion = max(float(excess.mean()), 1e-6) if len(excess) else 1e-6
    chance = np.zeros_like(level)
    # The mean with its zeros is level * (1 - chance), and the chance follows from that mean.
    for _ in range(20):
        chance = np.exp(-np.log1p(dispersion * level * (1 - chance)) / dispersion)
    return chance


def settle_absent(y: Floats, absent: Bools, name: str, timeline: Timeline) -> None:
    """Refuse if the periods without a row may be zeros that matter; otherwise say that they are unknown."""
    count = int(absent.sum())
    what = (
        f"{name!r} has no row for {count:,} of its {len(y):,} periods ({timeline.description}), "
        f"first for {timeline.name_of(int(np.argmax(absent)))}"
    )
    if may_hide_zeros(y) and zeros_matter(y, np.flatnonzero(absent)):
        raise DataError(
            f"{what}, and no row holds a zero. At this level they may well be zeros, which would move "
            "the forecast. Give ",
            Option("missing", "zero"),
            " if nothing happened then, or ",
            Option("missing", "unknown"),
            " if nothing was recorded.",
        )
    notice(
        f"{what}. They are read as unknown; say so with ",
        Option("missing", "unknown"),
        ", or give ",
        Option("missing", "zero"),
        ".",
    )


def carry_over_zeros(values: Floats, absent: Bools, what: str) -> Floats:
    """A covariate that keeps its last value, along the last axis, through periods that are zero by absence.

    Left unknown, it would take just the zeros out of a fit, and raise the forecast.
    """
    holes = absent & np.isnan(values)
    latest = np.maximum.accumulate(np.where(holes, 0, np.arange(values.shape[-1])), axis=-1)
    carried = np.take_along_axis(values, latest, axis=-1)
    if (holes & ~np.isnan(carried)).any():
        notice(f"{what} keeps its last value through the periods that are 0 for want of a row.")
    return carried


def zeros_matter(y: Floats, absent: Ints) -> bool:
    present = np.flatnonzero(~np.isnan(y))
    counts = y[present]
    after = np.searchsorted(present, absent)
    low, high = np.maximum(after - _NEIGHBOURS, 0), np.minimum(after + _NEIGHBOURS, len(counts))
    sums = np.append(0.0, np.cumsum(counts))
    level = (sums[high] - sums[low]) / (high - low)
    plausible = zero_chances(level, counts) >= _PLAUSIBLE
    # Chao's estimate of the unseen zeros needs no level, so it finds quiet weekends among busy weekdays.
    ones, twos = int((counts == 1).sum()), int((counts == 2).sum())
    unseen = min(len(absent), ones * (ones - 1) / (twos + 1))
    if max(plausible.sum(), unseen) >= _PERIOD_SHARE * len(y):
        return True
    for start, least in ((0, 2), (len(y) - _RECENT_PERIODS, 3)):
        lost = level[plausible & (absent >= start)]
        if len(lost) >= least and lost.sum() >= _LEVEL_SHIFT * counts[present >= start].sum():
            return True
    return False
