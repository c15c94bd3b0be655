"""Find the calendar that an index lies on."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError
from monots.limits import MAX_PERIODS
from monots.timeline.base import Timeline
from monots.timeline.closures import find_opening
from monots.timeline.counter import YEARS, Counter
from monots.timeline.dates import Calendar, Style, period_starts
from monots.timeline.frequency import BUSINESS_DAYS, Frequency, frequency_of, parse_frequency
from monots.timeline.gaps import may_hide_zeros, refuse_stray, zero_chances
from monots.timeline.indexes import clean_index, label_text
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

# A pattern that this share of the rows follow is the calendar, and the other rows are slips.
_MOST = 0.75
# Without missing=, at least this share of the rows must follow the row before by one period.
_ADJACENT = 0.2


def infer_timeline(index: Any, freq: Any = None) -> Timeline:
    """The regular calendar that some labels lie on, in whatever order and with whatever gaps.

    Parameters
    ----------
    index : pandas.Index
        Dates, periods, durations or whole numbers.
    freq : str, pandas offset or int, optional
        The step, where the labels do not show it. The weekday or day of the month comes from the labels.

    Returns
    -------
    Timeline
        Its position 0 is the earliest label.
    """
    return place(index if isinstance(index, pd.Index) else pd.Index(index), freq)[0]


def place(
    index: pd.Index, freq: Any = None, missing: str | None = None, values: Floats | None = None
) -> tuple[Timeline, Ints]:
    """The calendar of an index, and the position of each of its rows."""
    index = clean_index(index)
    if not len(index):
        raise DataError("The series is empty.")
    dates = period_starts(index) if isinstance(index, pd.PeriodIndex) else index
    stamps = dates.to_numpy() if dates.dtype.kind == "i" else dates.asi8
    rows = inverse = None
    if not (stamps[1:] > stamps[:-1]).all():
        stamps, rows, inverse = np.unique(stamps, return_index=True, return_inverse=True)
    labels = _Labels(index, rows, stamps, missing, values)
    timeline: Timeline
    if isinstance(dates, pd.DatetimeIndex):
        period = None if dates is index else index.freq
        timeline, positions = _dated(labels, Style(dates.unit, dates.tz, index.name, period), freq)
    else:
        timeline, positions = _counted(labels, freq)
    check_length(int(positions[-1]) + 1, timeline)
    return timeline, positions if inverse is None else positions[inverse]


def check_length(periods: int, timeline: Timeline) -> None:
    if periods > MAX_PERIODS:
        raise DataError(
            f"From {timeline.name_of(0)} to {timeline.name_of(periods - 1)} there are {periods:,} periods "
            f"({timeline.description}), past the limit of {MAX_PERIODS:,}. Keep the latest part, or coarsen "
            "it with freq= of monots.read_series."
        )


@dataclass
class _Labels:
    """The distinct ``stamps`` of an index in order; ``rows`` finds them in it, if it was not so already."""

    index: pd.Index
    rows: Ints | None
    stamps: Ints
    missing: str | None
    values: Floats | None

    def __post_init__(self) -> None:
        self.steps = self.stamps[1:] - self.stamps[:-1]
        self.even = len(self.steps) == 0 or bool((self.steps == self.steps[0]).all())

    def text(self, at: int) -> str:
        return label_text(self.index, int(at if self.rows is None else self.rows[at]))

    def refuse_stray(self, year: float) -> None:
        if not self.even:
            steps = np.diff(self.stamps.astype(float))
            refuse_stray(self.stamps, float(np.quantile(steps, 0.5, method="lower")), year, self.text)

    def zero_chance(self) -> float:
        if self.missing == "unknown" or self.values is None or not may_hide_zeros(self.values):
            return 0.0
        values = self.values if self.rows is None else self.values[self.rows]
        counts = values[~np.isnan(values)]
        return float(zero_chances(counts.mean(keepdims=True), counts)[0]) if len(counts) else 0.0

    def irregular(self, at: int) -> DataError:
        place = f"{self.text(at)} follows {self.text(at - 1)}" if at else f"they start at {self.text(0)}"
        return DataError(
            f"The dates are not evenly spaced: {place}, out of step with the rest. Correct the date if it is "
            "a slip. If each row is an event, count them with monots.count_events, or with freq= of "
            "monots.read_series. If each stands for its day, week or month, convert the index with "
            '.to_period(). If most periods have no row, give freq= and missing="zero" or missing="unknown".'
        )

    def off_frequency(self, at: int, freq: Any) -> DataError:
        return DataError(
            f"{self.text(at)} does not fit freq={freq!r}, counted from {self.text(0)}. Correct the date or "
            "freq=. To sum rows into longer periods, use monots.count_events, or freq= of monots.read_series."
        )

    def common_step(self, ticks: Ints, units: tuple[int, ...]) -> int:
        """The step of a grid with gaps; where few rows are adjacent, the longest of ``units`` that fits."""
        steps = np.diff(ticks)
        step = int(np.gcd.reduce(steps)) if len(steps) else 1
        if not len(steps) or (steps == step).mean() >= 0.5:
            return step
        return step if (steps == step).sum() > 2 else next((u for u in units if step % u == 0), step)

    def check_spacing(self, ticks: Ints, sparse: bool) -> None:
        """Refuse a grid that is fine only to fit a few slips, or on which hardly any rows are adjacent."""
        steps = np.diff(ticks)
        if not len(steps):
            return
        usual = _mode(steps)
        uneven = steps % usual != 0
        if uneven.any() and len(steps) >= 4:
            off = ticks % usual != _mode(ticks % usual)
            if (steps == usual).mean() >= _MOST or (
                1 - off.mean() >= _MOST and (steps == usual).mean() >= 0.5
            ):
                raise self.irregular(
                    int(np.argmax(off)) if off.sum() <= uneven.sum() else int(np.argmax(uneven)) + 1
                )
        if (steps == 1).mean() < _ADJACENT and not (sparse and self.missing):
            raise self.irregular(int(np.argmax(steps != steps[0])) + 1)


def _mode(numbers: Ints) -> int:
    distinct, counts = np.unique(numbers, return_counts=True)
    return int(distinct[np.argmax(counts)])


def _counted(labels: _Labels, freq: Any) -> tuple[Counter, Ints]:
    numbers, unit = labels.stamps, getattr(labels.index, "unit", None)
    first = int(numbers[0])
    if not labels.even and unit is None:
        _refuse_packed_dates(numbers)
    labels.refuse_stray(1 if int(numbers[len(numbers) // 2]) in YEARS else np.inf)
    if freq is not None:
        step = _counter_step(freq, unit, first in YEARS)
        if (off := (numbers - first) % step != 0).any():
            raise labels.off_frequency(int(np.argmax(off)), freq)
    elif labels.even:
        step = int(labels.steps[0]) if len(labels.steps) else 1
    else:
        step = labels.common_step(numbers, () if unit else (1,))
        labels.check_spacing((numbers - first) // step, sparse=True)
    return Counter(first, step, labels.index.name, unit), (numbers - first) // step


def _counter_step(freq: Any, unit: str | None, years: bool) -> int:
    if isinstance(freq, Integral) and int(freq) > 0 and unit is None:
        return int(freq)
    stated = frequency_of(parse_frequency(freq)) or Frequency()
    if unit and (step := stated.nanoseconds * PER_SECOND[unit] // 10**9):
        return step
    if years and stated.months and stated.months % 12 == 0:
        return stated.months // 12
    raise DataError(f"freq={freq!r} needs an index of dates. For whole numbers, give the step, as in freq=1.")


def _refuse_packed_dates(numbers: Ints) -> None:
    """202012 is followed by 202101, which as a counter would leave 88 periods unknown."""
    for size, layout, largest in ((100, "a year with its month or week", 53), (10_000, "a date", 1231)):
        years, rest = np.divmod(numbers, size)
        packed = ((years >= 1800) & (years <= 2300) & (rest >= 1) & (rest <= largest)).all()
        if packed and (rest % 100 <= 53).all() and numbers[0] // 100 != numbers[-1] // 100:
            raise DataError(
                f"The index holds numbers such as {numbers[0]}, which look like {layout}. Convert it with "
                "pandas.to_datetime(index.astype(str), format=...), or read the file with monots.read_series."
            )


def _dated(labels: _Labels, style: Style, freq: Any) -> tuple[Calendar, Ints]:
    labels.refuse_stray(YEAR_DAYS * style.day)
    offset = labels.index.freq if freq is None else parse_frequency(freq)
    stated = frequency_of(offset)
    # Periods name their length, not their spacing: days may skip weekends, and months may be quarterly.
    loose = freq is None and style.period is not None and len(labels.stamps) > 4
    if stated is None and len(labels.stamps) == 1:
        raise DataError(
            f"The series has one date, {labels.text(0)}, which shows no frequency. Give more, or freq=."
        )
    walls = _walls(labels.stamps, style)
    if stated is None or loose:
        try:
            return _monthly(labels, walls, style, None) or _stepped(labels, walls, style)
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
    days = Steps(style.day, _mode(walls % style.day))
    usual = days.stamps(days.nearest(walls))
    return walls if (usual == walls).all() else np.where(style.instants(usual) == instants, usual, walls)


def _month_rules(days: Ints, months: Ints, stated: MonthDay | None) -> Iterator[tuple[MonthDay, ...]]:
    """The days of the month that these might be, likeliest first."""
    numbers = days - MonthDay(1).days(months) + 1
    if stated:
        yield (stated,)
    yield from ((MonthDay(number),) for number in (1, -1, int(numbers.max()), _mode(numbers)))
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
    labels: _Labels, walls: Ints, style: Style, stated: Frequency | None
) -> tuple[Calendar, Ints] | None:
    """None if the dates keep to no day of the month."""
    days = walls // style.day
    if not stated and (labels.steps[0] < 12 * style.day if labels.even else np.median(np.diff(days)) < 13):
        return None
    months = months_of(days)
    time = _mode(walls % style.day)
    best: Bools = np.zeros(len(days), bool)
    for rules in _month_rules(days, months, stated.rule if stated else None):
        scale = Months(rules, time, style.day)
        ticks = months if len(rules) == 1 else scale.nearest(walls)
        fits = scale.stamps(ticks) == walls
        if fits.all():
            break
        best = max(best, fits, key=np.sum)
    else:
        if best.mean() >= _MOST and (np.diff(days) % 7).any():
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


def _stated(labels: _Labels, walls: Ints, style: Style, stated: Frequency) -> tuple[Calendar, Ints] | int:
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
            opening = Opening(7, tuple(slot for slot in range(7) if (slot + 3) % 7 in stated.open_days))
            ticks, ranks = ranks, opening.ranks(ranks)
            fits &= (opening.ticks(ranks) == ticks) & ((ranks - ranks[0]) % stated.stride == 0)
        if fits.all() and (opening or not stated.open_days):
            calendar = Calendar(style, scale, int(ranks[0]), stated.stride, opening, elapsed)
            return calendar, (ranks - ranks[0]) // stated.stride
        slip = max(slip, int(np.argmin(fits)))
    return slip


def _stepped(labels: _Labels, walls: Ints, style: Style) -> tuple[Calendar, Ints]:
    day, instants = style.day, labels.stamps
    if labels.even and style.zone is None:
        scale, origin = _grid(instants[:1], int(labels.steps[0]))
        return Calendar(style, scale, int(origin[0])), np.arange(len(instants))
    units = (7 * day, day, day // 24, day // 1440, day // 86_400)
    size = labels.common_step(instants, units)
    # The clock repeats an hour in autumn, and a scale on it could not tell the two apart.
    local = labels.common_step(walls, units) if (np.diff(walls) > 0).all() else 0
    elapsed = style.zone is not None and (local < size or (local == size and size % day != 0))
    size = size if elapsed else local
    scale, ticks = _grid(instants if elapsed else walls, size)
    opening = None
    fills_hours = size < day and labels.missing == "zero"
    if local == size <= day and ticks[-1] - ticks[0] >= len(ticks) and not fills_hours:
        local_scale, local_ticks = _grid(walls, size)
        if opening := find_opening(local_ticks, local_scale, day, labels.zero_chance()):
            ranks = opening.ranks(local_ticks)
            # A weekly series with one date a day late is not a week of two days.
            if len(ranks) < _MOST * (ranks[-1] - ranks[0] + 1):
                labels.check_spacing(local_ticks, sparse=size >= day // 24)
            labels.check_spacing(ranks, sparse=size >= day // 24)
            return Calendar(style, local_scale, int(ranks[0]), opening=opening), ranks - ranks[0]
    labels.check_spacing(ticks, sparse=size >= day // 24)
    return Calendar(style, scale, int(ticks[0]), elapsed=elapsed), ticks - ticks[0]
