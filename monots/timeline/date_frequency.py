"""Fit a calendar to dates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from monots.arrays import Bools, Ints
from monots.errors import DataError, Option
from monots.timeline.dates import Calendar, Style
from monots.timeline.offsets import BUSINESS_DAYS, Frequency, frequency_of, parse_frequency
from monots.timeline.opening_hours import find_opening
from monots.timeline.scales import (
    PER_SECOND,
    YEAR_DAYS,
    MonthDay,
    Months,
    Opening,
    Steps,
    months_of,
    weekdays,
)
from monots.timeline.spacing import MOST, Labels, mode


def fit_calendar(labels: Labels, style: Style, freq: Any) -> tuple[Calendar, Ints]:
    labels.refuse_stray(YEAR_DAYS * style.day)
    offset = labels.index.freq if freq is None else parse_frequency(freq)
    stated = frequency_of(offset)
    # Periods name their length, not their spacing: days may skip weekends, and months may be quarterly.
    loose = freq is None and style.period is not None and len(labels.stamps) > 4
    if stated is None and len(labels.stamps) == 1:
        raise DataError(
            f"The series has one date, {labels.text(0)}, which shows no frequency. Give more, or ",
            Option("freq"),
            ".",
        )
    walls = _walls(labels.stamps, style)
    if stated is None or loose:
        try:
            calendar, positions = _monthly(labels, walls, style, None) or _stepped(labels, walls, style)
            if stated is None or calendar.opening or len(positions) >= MOST * (positions[-1] + 1):
                return calendar, positions
        except DataError:
            if stated is None:
                raise
    found = _monthly(labels, walls, style, stated) if stated.months else _stated(labels, walls, style, stated)
    if isinstance(found, tuple):
        return found
    raise labels.off_frequency(found or min(1, len(walls) - 1), freq or offset.freqstr)


def _walls(instants: Ints, style: Style) -> Ints:
    """Local times, with those that a clock change pushed off the usual time of day put back."""
    walls = style.walls(instants)
    if style.zone is None or (np.diff(instants) < style.day // 2).any():
        return walls
    days = Steps(style.day, mode(walls % style.day))
    usual = days.stamps(days.nearest(walls))
    return walls if (usual == walls).all() else np.where(style.instants(usual) == instants, usual, walls)


def _month_rules(days: Ints, months: Ints, stated: MonthDay | None) -> Iterator[tuple[MonthDay, ...]]:
    """The days of the month that these might be, likeliest first."""
    if stated:
        yield (stated,)
    yield from ((MonthDay(number),) for number in (1, -1))
    numbers = days - MonthDay(1).days(months) + 1
    yield from ((MonthDay(number),) for number in (int(numbers.max()), mode(numbers)))
    steps = np.diff(days)
    # Two or three dates four weeks apart also fall on, say, the first Monday of their months.
    if stated or steps[0] % 7 or (steps != steps[0]).any():
        yield from ((MonthDay(number, BUSINESS_DAYS),) for number in (1, -1))
        if stated or (len(days) > 3 and (steps % 28).any()):
            weekday = (int(weekdays(days)[0]),)
            yield from ((MonthDay(number, weekday),) for number in (min(int(numbers[0] + 6) // 7, 4), -1))
        if not stated and len(days) > 3 and 13 <= steps.min() <= 16:
            yield from ((MonthDay(int(numbers.min())), MonthDay(last)) for last in (-1, int(numbers.max())))


def _monthly(
    labels: Labels, walls: Ints, style: Style, stated: Frequency | None
) -> tuple[Calendar, Ints] | None:
    """None if the dates keep to no day of the month."""
    if not stated and 2 * np.count_nonzero(labels.steps < 12 * style.day) > len(labels.steps):
        return None
    days = walls // style.day
    months = months_of(days)
    time = mode(walls % style.day)
    best: Bools = np.zeros(len(days), bool)
    for rules in _month_rules(days, months, stated.rule if stated else None):
        scale = Months(rules, time, style.day)
        ticks = months if len(rules) == 1 else scale.nearest(walls)
        fits = scale.stamps(ticks) == walls
        if fits.all():
            break
        best = max(best, fits, key=np.sum)
    else:
        if best.mean() >= MOST and (np.diff(days) % 7).any():
            raise labels.irregular(int(np.argmin(best)))
        return None
    stride = stated.months if stated else labels.common_step(ticks, (12, 3, 1))
    positions, remainder = np.divmod(ticks - ticks[0], stride)
    if remainder.any():
        raise labels.off_frequency(int(np.argmax(remainder != 0)), f"{stride}MS")
    if not stated:
        labels.check_spacing(positions, sparse=True)
    return Calendar(style, scale, int(ticks[0]), stride), positions


def _grid(stamps: Ints, size: int) -> tuple[Steps, Ints]:
    scale = Steps(size, int(stamps[0]) % size)
    return scale, (stamps - scale.phase) // size


def _stated(labels: Labels, walls: Ints, style: Style, stated: Frequency) -> tuple[Calendar, Ints] | int:
    """The calendar with the stated step, or the first row that does not fit it."""
    size, finer = divmod(stated.nanoseconds * PER_SECOND[style.unit], 10**9)
    if finer:
        raise DataError(
            f'The frequency is finer than the index, which is in "{style.unit}". Use .as_unit("ns").'
        )
    slip = 0
    for elapsed in (stated.elapsed, not stated.elapsed):
        stamps = labels.stamps if elapsed else walls
        scale, ranks = _grid(stamps, size)
        fits, opening = scale.stamps(ranks) == stamps, None
        if stated.open_days and not elapsed:
            slots = tuple(slot for slot in range(7) if (slot + 3) % 7 in stated.open_days)
            opening = Opening(7, slots, stated.holidays)
            ticks, ranks = ranks, opening.ranks(ranks)
            fits &= (opening.ticks(ranks) == ticks) & ((ranks - ranks[0]) % stated.stride == 0)
        if fits.all() and (opening or not stated.open_days):
            calendar = Calendar(style, scale, int(ranks[0]), stated.stride, opening, elapsed)
            return calendar, (ranks - ranks[0]) // stated.stride
        slip = max(slip, int(np.argmin(fits)))
    return slip


def _stepped(labels: Labels, walls: Ints, style: Style) -> tuple[Calendar, Ints]:
    day, instants = style.day, labels.stamps
    if labels.even and style.zone is None and not labels.may_be_chance:
        scale, origin = _grid(instants[:1], int(labels.steps[0]))
        return Calendar(style, scale, int(origin[0])), np.arange(len(instants))
    units = (7 * day, day, *(day // 1440 * minutes for minutes in (60, 30, 15, 5, 1)), day // 86_400)
    size = labels.common_step(instants, units)
    # The clock repeats an hour in autumn, and a scale on it could not tell the two apart.
    local = labels.common_step(walls, units) if (np.diff(walls) > 0).all() else 0
    elapsed = style.zone is not None and (local < size or (local == size and size % day != 0))
    size = size if elapsed else local
    scale, ticks = _grid(instants if elapsed else walls, size)
    fills_hours = size < day and labels.missing == "zero"
    if local == size <= day and ticks[-1] - ticks[0] >= len(ticks) and not fills_hours:
        local_scale, local_ticks = _grid(walls, size)
        opening = find_opening(local_ticks, local_scale, day, labels.zero_chance)
        if opening and not _open_at_clock_change(opening, local_scale, style, int(walls[-1])):
            ranks = opening.ranks(local_ticks)
            # A weekly series with one date a day late is not a week of two days.
            if len(ranks) < MOST * (ranks[-1] - ranks[0] + 1):
                labels.check_spacing(local_ticks, sparse=size >= day // 24)
            labels.check_spacing(ranks, sparse=size >= day // 24)
            return Calendar(style, local_scale, int(ranks[0]), opening=opening), ranks - ranks[0]
    labels.check_spacing(ticks, sparse=size >= day // 24)
    return Calendar(style, scale, int(ticks[0]), elapsed=elapsed), ticks - ticks[0]


def _open_at_clock_change(opening: Opening, scale: Steps, style: Style, last: int) -> bool:
    """Whether the clock skipped an open hour in the last year; a scale on it would then double a period."""
    hour = style.day // 24
    if style.zone is None or scale.size > hour:
        return False
    hours = last - hour * np.arange(366 * 24)
    skipped = scale.nearest(hours[style.walls(style.instants(hours)) != hours])
    return bool((opening.ticks(opening.ranks(skipped)) == skipped).any())
