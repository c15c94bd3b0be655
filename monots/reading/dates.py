"""Turn the time columns into one index: of timestamps, or of whole numbers for years and counters."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Floats, Ints
from monots.errors import DataError, Message, Option
from monots.reading.cell_types import SHAPE, clock_span, is_missing, normal, unpacked
from monots.reading.date_formats import Refuse, parse_days
from monots.reading.numbers import NumberReader
from monots.reading.table import CellColumn, CellTable
from monots.reading.time_columns import TimeColumns, heading_of, part_number
from monots.reading.times_of_day import parse_times_of_day, with_offsets
from monots.timeline.fields import CellType
from monots.timeline.scales import DAY_SECONDS
from monots.timeline.words import COUNTER_NAMES, DATE_NAMES, PART_NAMES, is_named, mentions

_SHEET_EPOCH = np.datetime64("1899-12-30", "us")
_NO_TIME = Message(
    "holds no time. Fill it in, or set ", Option("missing", "unknown"), " to leave out such rows."
)


def parse_times(table: CellTable, when: TimeColumns) -> pd.Index:
    """The time of each row or, where times run across, of each cell, column by column."""
    parts = {part: table[name] for part, name in when.parts.items()}
    headings = np.array([heading_of(name) for name in when.across], dtype=object)
    if when.across and not parts:
        headers = CellColumn("header", headings, table.options)
        across = CellTable((headers,), np.full(len(when.across), table.rows[0] - 1), table.options)
        return parse_times(across, TimeColumns({"date": "header"})).repeat(len(table))
    if when.across:
        headers = CellColumn("header", np.repeat(headings, len(table)), table.options)
        table = CellTable(tuple(parts.values()), table.rows, table.options)
        table = table.take(np.tile(np.arange(len(table)), len(when.across)))
        parts = {part: table[name] for part, name in when.parts.items()} | {when.heading: headers}
    if not parts:
        return pd.Index(np.arange(1, len(table) + 1))
    times = (
        _single(table, parts["date"], timed=len(parts) > 1) if "date" in parts else _composed(table, parts)
    )
    times = _with_time_of_day(times, table, parts)
    zone = table.options.tz
    return times.tz_convert(zone) if zone is not None and getattr(times, "tz", None) else times


def _by_text(codes: Ints, refuse: Refuse) -> Refuse:
    """From refusing a row to refusing a distinct text, in the first row that has it."""
    return lambda i, fault: refuse(int((codes == i).argmax()), fault)


def _index(values: NDArray) -> pd.Index:
    return pd.Index(values.astype("datetime64[us]") if values.dtype.kind == "M" else values)


def _single(table: CellTable, column: CellColumn, *, timed: bool) -> pd.Index:
    refuse = partial(table.refusal, column)
    options = table.options
    if isinstance(column.typed, pd.DatetimeIndex):
        if column.typed.hasnans:
            raise refuse(int(column.typed.isna().argmax()), _NO_TIME)
        return column.typed
    if options.date_format:
        codes, texts = column.distinct
        stamps = CellColumn(column.name, np.array(texts, dtype=object), options).stamps
        assert stamps is not None
        if stamps.hasnans:
            fault = Message("does not fit ", Option("date_format", options.date_format), ".")
            raise _by_text(codes, refuse)(int(stamps.isna().argmax()), fault)
        return stamps[codes]
    if column.kind is CellType.NUMBER:
        return _from_numbers(table, column)
    if column.kind is CellType.TEXT and all(
        part_number(text, "period") is not None for text in column.sample
    ):
        return pd.Index(_whole(table, column, "period"))
    if column.stamps is not None and (stamps := _completed(column.stamps, column, refuse)) is not None:
        return stamps
    return _from_text(column, refuse, timed=timed)


def _completed(stamps: pd.DatetimeIndex, column: CellColumn, refuse: Refuse) -> pd.Index | None:
    """Add the few ISO stamps that differ from the rest, as by having no fraction of a second."""
    if not stamps.hasnans:
        return stamps
    rows = np.flatnonzero(stamps.isna())
    odd = column.take(rows)
    if not all(text.translate(SHAPE).startswith("9999-99-99") for text in odd.distinct[1]):
        return None
    rest = _from_text(odd, lambda i, fault: refuse(rows[i], fault))
    if str(rest.tz) != str(stamps.tz):
        return None
    values = stamps.tz_localize(None).to_numpy().astype("datetime64[us]")
    values[rows] = rest.tz_localize(None)
    return pd.DatetimeIndex(values).tz_localize(stamps.tz)


def _from_text(column: CellColumn, refuse: Refuse, *, timed: bool = False) -> pd.Index:
    codes, texts = column.distinct
    days, clocks = _split(texts)
    day_codes, day_texts = pd.factorize(np.array(days, dtype=object))
    refuse_day = _by_text(day_codes, _by_text(codes, refuse))
    for i, text in enumerate(day_texts):
        if is_missing(text, column.options):
            raise refuse_day(i, _NO_TIME)
    timed = len(codes) >= 2 * len(day_texts) if timed else len(texts) >= 2 * len(day_texts)
    found = parse_days(list(day_texts), column.name, column.options, refuse_day, timed=timed)
    times = _index(found[day_codes[codes]])
    if not any(clocks):
        return times
    clock_codes, clock_texts = pd.factorize(np.array(clocks, dtype=object))
    return _plus_clock(times, column, clock_codes[codes], list(clock_texts), refuse)


def _split(texts: list[str]) -> tuple[list[str], list[str]]:
    """Each text's date and time of day, looking for the time once for each shape of text."""
    joined = normal("\0".join(texts))
    if unpacked(texts[0]) != texts[0]:
        joined = unpacked(joined)
    texts = joined.split("\0")
    if not any(mark in joined for mark in ":mM"):
        return texts, []
    shapes = joined.translate(SHAPE).split("\0")
    spans = {shape: clock_span(shape) for shape in set(shapes)}
    cuts = [spans[shape] for shape in shapes]
    days = [text[day] + text[rest] for text, (day, _, rest) in zip(texts, cuts, strict=True)]
    return days, [text[clock] for text, (_, clock, _) in zip(texts, cuts, strict=True)]


def _plus_clock(
    days: pd.Index, column: CellColumn, codes: Ints, texts: list[str], refuse: Refuse
) -> pd.Index:
    if not isinstance(days, pd.DatetimeIndex):
        raise DataError(f"Column {column.name!r} holds times of day, but there are no dates to add them to.")
    since, ahead = parse_times_of_day(texts, _by_text(codes, refuse))
    wall = days.tz_localize(None).normalize() + since[codes].astype("timedelta64[us]")
    return with_offsets(wall, ahead[codes], column.options, refuse)


def _with_time_of_day(times: pd.Index, table: CellTable, parts: dict[str, CellColumn]) -> pd.Index:
    if column := parts.get("clock"):
        codes, texts = column.distinct
        if "" in texts:
            raise table.refusal(column, int((codes == texts.index("")).argmax()), _NO_TIME)
    elif column := parts.get("hour"):
        hours = _whole(table, column, "hour")
        minutes = _whole(table, parts["minute"], "minute") if "minute" in parts else 0
        if hours.max() >= 100:
            hours, minutes = np.divmod(hours, 100)
        codes, found = pd.factorize(hours * 10_000 + minutes)
        texts = [f"{number // 10_000}:{number % 10_000:02}" for number in found]
    else:
        return times
    return _plus_clock(
        times, column, codes, [unpacked(normal(text)) for text in texts], partial(table.refusal, column)
    )


def _whole(table: CellTable, column: CellColumn, part: str) -> Ints:
    codes, texts = column.distinct
    numbers = [part_number(normal(text), part) for text in texts]
    if None in numbers:
        raise table.refusal(column, int((codes == numbers.index(None)).argmax()), f"is no {part}.")
    return np.array(numbers, dtype=np.int64)[codes]


def _composed(table: CellTable, parts: dict[str, CellColumn]) -> pd.Index:
    """Write a year and its other parts as one date, and read that."""
    used = [part for part in ("year", "quarter", "week", "month", "day") if part in parts]
    numbers = [_whole(table, parts[part], part) for part in used]
    _require_calendar_years(table, parts["year"], *numbers[:2])
    packed = np.zeros(len(table), np.int64)
    for values in numbers:
        packed = packed * 10_000 + values
    codes, found = pd.factorize(packed)
    form = {"quarter": "{} Q{}", "week": "{} week {}", "month": "{} M{}", "day": "{:02}-{:02}-{:02}"}[
        used[-1]
    ]
    texts = [form.format(*(key // 10_000**i % 10_000 for i in reversed(range(len(used))))) for key in found]
    columns = [parts[part] for part in used]
    refuse = _by_text(codes, lambda row, fault: table.refusal(columns[-1], row, fault, columns[:-1]))
    return _index(parse_days(texts, " ".join(c.name for c in columns), table.options, refuse)[codes])


def _require_calendar_years(table: CellTable, column: CellColumn, years: Ints, counts: Ints) -> None:
    """In a fiscal year or a season, the year moves on while the months or weeks carry on counting."""
    new_year, next_count = np.diff(years) == 1, np.diff(counts) == 1
    if 2 * next_count.sum() > len(years) and 2 * (new_year & next_count).sum() > new_year.sum():
        fault = "starts a year in mid-year, so these are not calendar years. Give calendar years, or dates."
        raise table.refusal(column, int((new_year & next_count).argmax()) + 1, fault)


def _from_numbers(table: CellTable, column: CellColumn) -> pd.Index:
    """Years and counters stay numbers; 20240131, 202405, spreadsheet serials and Unix times become dates."""
    refuse = partial(table.refusal, column)
    if all(text.translate(SHAPE) in ("99.9999", "9999.99") for text in column.sample) and not _is_fractional(
        column
    ):
        return _from_text(column, refuse)
    values = NumberReader(table)(column)
    if np.isnan(values).any():
        raise refuse(int(np.isnan(values).argmax()), _NO_TIME)
    low, high = values.min(), values.max()
    is_whole = bool((values % 1 == 0).all())
    if is_whole and _are_packed_dates(values):
        codes, found = pd.factorize(values.astype(np.int64))
        texts = found.astype(str).astype(object)
        return _from_text(CellColumn(column.name, texts[codes], table.options), refuse)
    for unit, per_second in (("s", 1), ("ms", 1e3), ("us", 1e6), ("ns", 1e9)):
        if 3e8 * per_second < low and high < 4.2e9 * per_second:
            return pd.to_datetime(np.floor(values).astype(np.int64), unit=unit, utc=True)
    if low > 10_000 and high < 80_000 and (not is_whole or _may_be_serials(column)):
        return pd.DatetimeIndex(_SHEET_EPOCH + np.round(values * DAY_SECONDS).astype("timedelta64[s]"))
    if is_whole and max(high, -low) < 2**53:
        return pd.Index(values.astype(np.int64))
    return _fractional_years(values, refuse)


def _may_be_serials(column: CellColumn) -> bool:
    """Whole numbers of this size could also count periods."""
    if is_named(column.name, COUNTER_NAMES):
        return False
    if column.options.freq:
        return True
    return mentions(column.name, DATE_NAMES.union(*PART_NAMES.values())) or column.name.startswith("column ")


def _are_packed_dates(values: Floats) -> bool:
    """Whether most look like yyyymm, yyyyww or yyyymmdd, perhaps followed by hours, minutes and seconds."""
    sample = values[:: len(values) // 1000 + 1]
    digits = len(f"{np.median(sample):.0f}")
    if digits not in (6, 8, 10, 12, 14):
        return False
    years, months = np.divmod(sample // 10 ** (digits - 6), 100)
    plausible = (years >= (1600 if digits < 10 else 1900)) & (years <= 2200) & (months >= 1)
    return bool(np.mean(plausible & (months <= (53 if digits == 6 else 12))) > 0.8)


def _is_fractional(column: CellColumn) -> bool:
    """2020.25 is a quarter into the year, where 2020.03 is March."""
    return any(
        len(text) == 7 and text[4] == "." and int(text[5:]) not in range(1, 54) for text in column.sample
    )


def _fractional_years(values: Floats, refuse: Callable[[int, str], DataError]) -> pd.Index:
    """Months and quarters as R writes them, at their starts, or as climate records do, at their middles."""
    for shift in (0, 0.5):
        months = values * 12 - shift
        if values.min() >= 1000 and values.max() <= 2200 and (np.abs(months - months.round()) < 0.1).all():
            return _index((months.round() - 1970 * 12).astype(np.int64).astype("datetime64[M]"))
    raise refuse(
        int((values % 1 != 0).argmax()),
        Message("is not a date or a whole number of periods. Check ", Option("time"), "."),
    )
