"""Tell the days and hours when a place is closed from those that lack a row by chance."""

import numpy as np
from scipy.special import bdtr

from monots.arrays import Bools, Floats, Ints
from monots.timeline.scales import DAY_SECONDS, Opening, Steps, weekdays

# For some closed weekdays: how often each must have passed, and how unlikely chance must be as the cause.
# Weekends need less evidence than other days, being so much more often closed.
_EVIDENCE = {(5, 6): (1, 0.05), (6,): (2, 0.01)}
_OTHER_EVIDENCE = (2, 0.001)
_OFTEN_ABSENT = 0.25
# A time that has a row in at most this share of all weeks or days, or of the recent ones, is seldom open.
_SELDOM = 1 / 3
_RECENT_CYCLES = 13
_OPEN_FOR_GOOD = 5


def find_opening(ticks: Ints, scale: Steps, day: int, zero_chance: float) -> Opening | None:
    """The open part of the week, if the rest is empty more regularly than chance would leave it.

    ``zero_chance`` is the chance that an open period has no row because its count was zero.
    """
    per_day = day // scale.size
    if day % scale.size or per_day > DAY_SECONDS:
        return None
    slots = np.arange(7 * per_day)
    weekday = weekdays(scale.stamps(slots) // day)
    days = scale.stamps(ticks) // day
    days = days[np.append(True, days[1:] > days[:-1])]
    rows_a_day = len(ticks) / len(days)
    is_open = _open_weekdays(days, zero_chance**rows_a_day)[weekday]
    if per_day > 1:
        seen, chances = _tally(ticks, len(slots))
        is_open &= _open_times(seen * is_open, chances * is_open, per_day, zero_chance)[slots % per_day]
        # Shorter hours on some days, as on Saturdays.
        short = is_open & (seen == 0)
        if short.any() and chances[short].min() >= 3 and seen.sum() > 0.9 * chances[seen > 0].sum():
            is_open &= ~short
    return None if is_open.all() else Opening(len(slots), tuple(slots[is_open].tolist()))


def _tally(ticks: Ints, cycle: int) -> tuple[Ints, Ints]:
    """For each slot of a cycle, how many rows it has and how many it could have had."""
    slots = np.arange(cycle)
    chances = (ticks[-1] - slots) // cycle - (ticks[0] - 1 - slots) // cycle
    return np.bincount(ticks % cycle, minlength=cycle), chances


def _absence_rate(seen: Ints | Floats, chances: Ints) -> float:
    return float((chances.sum() - seen.sum() + 1) / (chances.sum() + 2))


def _open_weekdays(days: Ints, zero_chance: float) -> Bools:
    seen, chances = _tally(days + 3, 7)
    closed = (seen == 0) & (chances > 0)
    if not closed.any():
        return ~closed
    repeats, alpha = _EVIDENCE.get(tuple(np.flatnonzero(closed).tolist()), _OTHER_EVIDENCE)
    rate = max(_absence_rate(seen[~closed], chances[~closed]), zero_chance)
    clear = chances[closed].min() >= repeats and rate ** chances[closed].sum() < alpha
    if rate > _OFTEN_ABSENT:
        # A few scattered rows miss some weekdays by chance, however long the series is.
        clear = clear and (1 - closed.mean()) ** len(days) < alpha
    return ~(closed & clear)


def _open_times(seen: Ints, chances: Ints, per_day: int, zero_chance: float) -> Bools:
    seen, chances = (slots.reshape(7, per_day).sum(axis=0) for slots in (seen, chances))
    closed = (seen == 0) & (chances > 0)
    if not closed.any():
        return ~closed
    # Quiet hours fade in and out, where closed ones have an edge.
    edge = ~closed & (np.roll(closed, 1) | np.roll(closed, -1))
    rate = max(_absence_rate(seen[edge], chances[edge]), zero_chance)
    # An outage takes many periods at once, so the evidence is counted in nights.
    nights = int(np.median(chances[closed]))
    alpha = 0.05 if 4 * closed.sum() >= per_day else 0.001
    return ~(closed & (nights >= 2 and rate < 0.4 and rate**nights < alpha))


def seldom_open(clock: Ints, present: Bools) -> Bools:
    """Marks the periods whose time of the week or day seldom has a row, where the other times have one.

    ``clock`` holds the periods' local times in seconds. Seldom is over the whole series or of late, and
    a time that had a row at each of its last few chances has opened for good.
    """
    seldom = np.zeros(len(clock), bool)
    for cycle in (7 * DAY_SECONDS, DAY_SECONDS):
        slots = np.unique(clock % cycle, return_inverse=True)[1]
        age = (clock[-1] - clock) // cycle
        seen, chances = np.bincount(slots, present), np.bincount(slots)
        lately = np.bincount(slots, present & (age < _RECENT_CYCLES))
        is_open = np.bincount(slots, present & (age < _OPEN_FOR_GOOD)) == _OPEN_FOR_GOOD
        for rows, periods in ((seen, chances), (lately, np.minimum(chances, _RECENT_CYCLES))):
            few = (rows <= _SELDOM * periods) & ~is_open
            if few.any() and (rate := _absence_rate(rows[~few], periods[~few])) < _OFTEN_ABSENT:
                seldom |= (few & (bdtr(rows, periods, 1 - rate) < _OTHER_EVIDENCE[1]))[slots]
    return seldom
