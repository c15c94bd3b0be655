"""Find the columns that say when each value belongs."""

import re
from dataclasses import dataclass, field, replace

import numpy as np

from monots.errors import DataError, Option
from monots.reading.cell_types import cell_type
from monots.reading.header import is_year
from monots.reading.table import CellColumn, CellTable
from monots.timeline.fields import CellType, counts_up, listed
from monots.timeline.words import (
    CLOCK_NAMES,
    COUNTER_NAMES,
    DATE_NAMES,
    PART_NAMES,
    ROW_ID_NAMES,
    is_named,
    mentions,
    month_of,
    names_time,
)

_NUMBERED = re.compile(r"(?:(?:q|qtr|quarter|m|month|w|wk|week|kw|day|p|period) ?)?(\d{1,4})(?:\.0*)?", re.I)
_DOTTED_CLOCK = re.compile(r"([01]?\d|2[0-4])\.([0-5]\d)(\.[0-5]\d)?")
_QUARTER = re.compile(r"(?:q|qtr|quarter) ?[1-4]", re.IGNORECASE)


@dataclass(frozen=True)
class TimeColumns:
    """Where the times are. With neither ``parts`` nor ``across``, the rows are simply in order.

    ``parts`` names the column for each part of the time: a ``date``, or a ``year`` with a ``quarter``,
    a ``week``, or a ``month`` and perhaps a ``day``; then perhaps a ``clock``, or an ``hour`` and a
    ``minute``. ``across`` names the columns whose headers supply one more part, ``heading``.
    """

    parts: dict[str, str] = field(default_factory=dict)
    across: tuple[str, ...] = ()
    heading: str = ""

    @property
    def anchor(self) -> str | None:
        """The column that is filled in every row of data."""
        return self.parts.get("date") or self.parts.get("year")

    @property
    def description(self) -> str:
        across = [f"columns {self.across[0]} to {self.across[-1]}"] if self.across else []
        return " + ".join([*self.parts.values(), *across]) or "row order"


def find_time_columns(table: CellTable) -> TimeColumns:
    options = table.options
    taken = [
        column
        for option in ("value", "id", "covariates", "groups", "as_of")
        for column in table.named(option)
    ]
    free = [column for column in table.columns if column not in taken]
    if options.layout == "dates" or (options.layout is None and not options.time):
        if when := _dates_across(table, free):
            return when
        if options.layout == "dates":
            raise DataError(
                Option("layout", "dates"),
                f" needs dates as column names, and the names are {listed(table.columns)}.",
            )
    parts = _named_parts(_with_year(table.named("time"), free)) if options.time else _found_parts(table, free)
    names = {part: column.name for part, column in parts.items()}
    if len(parts) == 1 and not options.value and options.layout is None:
        return _grid(table, free, *parts.values()) or TimeColumns(names)
    return TimeColumns(names)


def _dates_across(table: CellTable, free: list[CellColumn]) -> TimeColumns | None:
    dates = [column for column in free if cell_type(heading_of(column.name), table.options) is CellType.DATE]
    years = [column for column in free if is_year(heading_of(column.name))]
    headed = {*dates, *years}
    others = [column for column in free if column not in headed]
    dates = [column for column in dates if not is_unknown_week(column.name)]
    months = [
        c for c in others if c.sample and 2 * sum(month_of(t) is not None for t in c.sample) > len(c.sample)
    ]
    if len(years) > 1 and months:
        return TimeColumns({"month": months[0].name}, tuple(column.name for column in years), "year")
    # Shops numbered 2001 and 2002 are no years if the rows have their own dates.
    rows_have_times = any(_is_time_down(column) for column in others) and table.options.layout is None
    across = dates if len(dates) > 1 or rows_have_times else years
    return TimeColumns({}, tuple(column.name for column in across), "date") if len(across) > 1 else None


def heading_of(name: str) -> str:
    """A column name without what R or a data portal puts around a time, as in X2020 or 2020 [YR2020]."""
    return re.sub(r"^[XY](?=\d{4})| \[\w+\]$", "", name)


def is_unknown_week(text: str, *, bare: bool = False) -> bool:
    """Eurostat files what has no known week under week 99, as in 2020W99 or, if ``bare``, 99."""
    return bool(re.fullmatch(r"W?99" if bare else r"\d{4}-?W99", text, re.IGNORECASE))


def with_colons(table: CellTable) -> CellTable:
    """The table with times of day such as 18.00.00 or 18.30, beside its dates, written with colons."""
    dates = table.of_kind(CellType.DATE)

    def is_clock(column: CellColumn) -> bool:
        found = [match for text in column.sample if (match := _DOTTED_CLOCK.fullmatch(text))]
        if len(found) <= 0.9 * len(column.sample) or not any(other is not column for other in dates):
            return False
        is_so_named = is_named(column.name, CLOCK_NAMES)
        if all(match[3] for match in found):
            return is_so_named or any("00" in (match[1], match[2]) for match in found)
        # 12.35 is as likely a time taken, unless it splits the days evenly.
        days = dates[0].distinct[1]
        return is_so_named and all(int(match[2]) % 5 == 0 for match in found) and len(days) < len(table)

    if not dates or not (clocks := [c for c in table.columns if c.typed is None and is_clock(c)]):
        return table
    columns = list(table.columns)
    for column in clocks:
        if column not in (*table.named("value"), *table.named("covariates")):
            codes, texts = column.distinct
            cells = np.array([text.replace(".", ":", 2) for text in texts], dtype=object)[codes]
            columns[columns.index(column)] = replace(column, cells=cells)
    return replace(table, columns=tuple(columns))


def _is_time_down(column: CellColumn) -> bool:
    return column.kind is CellType.DATE or (column.kind is CellType.NUMBER and names_time(column.name))


def _grid(table: CellTable, free: list[CellColumn], down: CellColumn) -> TimeColumns | None:
    """A row for each year with a column for each month or quarter, or a row a day and a column an hour."""
    if down.kind is CellType.DATE:
        clocks = tuple(
            column.name for column in free if cell_type(column.name, table.options) is CellType.CLOCK
        )
        return TimeColumns({"date": down.name}, clocks, "clock") if len(clocks) > 2 else None
    months = tuple(column.name for column in free if month_of(column.name))
    quarters = tuple(column.name for column in free if _QUARTER.fullmatch(column.name))
    order = [month_of(name) or 0 for name in months]
    if len(order) >= 6 and (np.diff(order) % 12 == 1).all() and order != sorted(order):
        raise DataError(
            f"The columns run from {months[0]} to {months[-1]}, so a row is not a calendar year. "
            "Put the months of each calendar year in one row, or give a column of dates."
        )
    if not _holds_years(down) or (len(months) < 6 and len(quarters) != 4):
        return None
    return TimeColumns(
        {"year": down.name}, *((months, "month") if len(months) >= 6 else (quarters, "quarter"))
    )


def _holds_years(column: CellColumn) -> bool:
    return 2 * sum(is_year(text.removesuffix(".0")) for text in column.sample) > len(column.sample)


def _part_of(column: CellColumn) -> str | None:
    if column.kind in (CellType.DATE, CellType.CLOCK):
        return str(column.kind)
    found = [part for part, names in PART_NAMES.items() if mentions(column.name, names)]
    # "Week of year" is a week.
    return found[-1] if found else "year" if _holds_years(column) else None


def _with_year(named: list[CellColumn], free: list[CellColumn]) -> list[CellColumn]:
    """A lone column of weeks, months or quarters needs the column of years if it starts again with them."""
    part = _part_of(named[0])
    if len(named) > 1 or part not in ("week", "month", "quarter") or not calendar_column(named, part):
        return named
    if not (year := calendar_column([column for column in free if column not in named], "year")):
        return named
    years, numbers = (
        np.array([part_number(text, part) for text in texts], dtype=float)[codes]
        for codes, texts in (year.distinct, named[0].distinct)
    )
    starts_again = (np.diff(numbers[np.lexsort((numbers, years))]) < 0).any()
    return [year, *named] if starts_again or (part == "week" and year.options.weeks) else named


def _named_parts(columns: list[CellColumn]) -> dict[str, CellColumn]:
    if len(columns) == 1:
        return {"date": columns[0]}
    parts: dict[str, CellColumn] = {}
    for column in columns:
        previous = next(reversed(parts), None)
        after_year = "week" if column.options.weeks else "month"
        follows = {
            None: "date",
            "date": "hour",
            "year": after_year,
            "month": "day",
            "day": "hour",
            "hour": "minute",
        }
        parts[_part_of(column) or follows.get(previous, "")] = column
    if "day" in parts and not {"year", "date"} & parts.keys():
        parts["date"] = parts.pop("day")
    days = parts.keys() - {"clock", "hour", "minute"}
    known = ({"date"}, {"year", "quarter"}, {"year", "week"}, {"year", "month"}, {"year", "month", "day"})
    if len(parts) < len(columns) or days not in known:
        raise DataError(
            Option("time"),
            f" names {listed(columns)}, which do not make up a time. Name a date and a time of day, or "
            "a year with a quarter, a week, or a month and perhaps a day.",
        )
    return parts


def _found_parts(table: CellTable, free: list[CellColumn]) -> dict[str, CellColumn]:
    filled = [column for column in free if column.kind is not CellType.EMPTY]
    if tidy := [column for column in filled if column.name.lower() == "ds"]:
        return {"date": tidy[0]}
    named = {part: found for part in PART_NAMES if (found := calendar_column(filled, part))}
    dates = [column for column in filled if column.kind is CellType.DATE]
    parts = {"date": _one_date(dates)} if dates else _numeric_parts(filled, named)
    if not parts:
        return _no_time(table)
    if not dates and parts.keys() == {"date"} and _holds_years(parts["date"]):
        parts = _unnamed_parts(filled, parts["date"]) or parts
    has_time_of_day = any(
        ":" in text and text[-8:] != "00:00:00" for c in parts.values() for text in c.sample
    )
    if parts.keys() & {"date", "day"} and not has_time_of_day:
        parts |= _time_of_day([column for column in filled if column not in parts.values()], parts, named)
    return parts


def _time_of_day(
    columns: list[CellColumn], days: dict[str, CellColumn], named: dict[str, CellColumn]
) -> dict[str, CellColumn]:
    """The columns that split days. Where each day has one row, a time of sunrise is not among them."""
    clocks = [column for column in columns if column.kind is CellType.CLOCK]
    hours = [named["hour"]] if "hour" in named else list(filter(_is_military_time, columns))
    if so_named := [column for column in clocks if is_named(column.name, DATE_NAMES | CLOCK_NAMES)]:
        return {"clock": so_named[0]}
    if not (clocks or hours) or all(len(column.distinct[1]) == len(column.cells) for column in days.values()):
        return {}
    if hours:
        return {"hour": hours[0]} | ({"minute": named["minute"]} if "minute" in named else {})
    return {"clock": clocks[0]}


def _unnamed_parts(columns: list[CellColumn], year: CellColumn) -> dict[str, CellColumn] | None:
    """The month, and perhaps the day, in the columns after a year, where no header says so."""
    parts = {"year": year}
    after = columns[columns.index(year) + 1 :]
    for column, (part, count) in zip(after, (("month", 12), ("day", 31)), strict=False):
        found = {part_number(text, part) for text in column.distinct[1]} - {None}
        has_no_name = column.name.startswith("column ") or is_named(column.name, COUNTER_NAMES)
        if found != set(range(1, count + 1)) or not (has_no_name or column.kind is CellType.TEXT):
            break
        parts[part] = column
    return parts if len(parts) > 1 else None


def _is_military_time(column: CellColumn) -> bool:
    """Times of day such as 930 or 2300."""
    is_so_named = column.kind is CellType.NUMBER and is_named(
        column.name, PART_NAMES["hour"] | {"time", "hhmm"}
    )
    return is_so_named and all(re.fullmatch(r"[012]?\d?[0-5]?[05]", text) for text in column.sample)


def calendar_column(columns: list[CellColumn], part: str) -> CellColumn | None:
    """The column that, by its name and its values, holds this part of a time."""
    largest = {"quarter": 4, "month": 12, "week": 53, "day": 31, "hour": 24, "minute": 59}

    def fits(column: CellColumn) -> bool:
        if part == "year":
            return _holds_years(column)
        found = [part_number(text, part) for text in column.sample]
        return 2 * sum(number is not None and number <= largest[part] for number in found) > len(found)

    exact = [column for column in columns if is_named(column.name, PART_NAMES[part])]
    loose = [
        column for column in columns if mentions(column.name, PART_NAMES[part]) and _part_of(column) == part
    ]
    return next(filter(fits, exact + (loose if part in ("year", "quarter", "month", "week") else [])), None)


def part_number(text: str, part: str) -> int | None:
    """The number in a cell such as ``7``, ``W07``, ``Q3`` or ``July``."""
    found = _NUMBERED.fullmatch(text)
    return int(found[1]) if found else month_of(text) if part == "month" else None


def _one_date(dates: list[CellColumn]) -> CellColumn:
    """Of several columns of dates, the one that is plainly the time of the row."""
    if len(dates) == 1:
        return dates[0]
    dates = [column for column in dates if len(set(column.sample)) > 1] or dates
    for name_fits in (lambda name: True, lambda name: is_named(name, DATE_NAMES)):
        if len(found := [column for column in dates if name_fits(column.name)]) == 1:
            return found[0]
    starts = [
        column for column in dates if mentions(column.name, frozenset(["start", "from", "begin", "von"]))
    ]
    if len(starts) == 1 and len(dates) == 2:
        return starts[0]
    raise DataError(
        f"Several columns hold dates: {listed(dates)}. Choose one with ",
        Option("time"),
        ". If another says when each row was reported, name it with ",
        Option("as_of"),
        ", or late reports will look like a fall.",
    )


def _numeric_parts(columns: list[CellColumn], named: dict[str, CellColumn]) -> dict[str, CellColumn]:
    """The time columns of a table in which no column looks like dates."""
    for parts in (("month", "day"), ("week",), ("month",), ("quarter",)):
        if {"year", *parts} <= named.keys() and _divides(*(named[part] for part in ("year", *parts))):
            return {part: named[part] for part in ("year", *parts)}
    numbers = [column for column in columns if column.kind is CellType.NUMBER]
    # A column called "visits per day" is no time, and nor is the only column of numbers.
    exact = DATE_NAMES.union(COUNTER_NAMES, *PART_NAMES.values(), ["yearweek", "yearmonth"])
    for fits in (
        lambda column: _is_long_number(column) and (names_time(column.name) or is_named(column.name, exact)),
        lambda column: column is named.get("year"),
        lambda column: is_named(column.name, exact) and len(columns) > 1,
    ):
        if found := next(filter(fits, numbers), None):
            if found.options.freq and found.options.freq.unit != "M" and not _is_long_number(found):
                _require_no_stamps(numbers, [])
            return {"date": found}
    counters = [column for column in numbers if counts_up(column) and len(numbers) > 1]
    counters = [c for c in counters if _holds_years(c)] or [
        c for c in counters if c is columns[0] and len(numbers) == len(columns)
    ]
    _require_no_stamps(numbers, counters[:1])
    return {"date": counters[0]} if counters else {}


def _divides(*parts: CellColumn) -> bool:
    """Whether the last part splits the periods of the others. With a row a month, Day is a measurement."""
    *longer, last = parts
    periods = set(zip(*(column.distinct[0].tolist() for column in longer), strict=True))
    return len(periods) < len(last.cells) or len(last.distinct[1]) <= 4


def _require_no_stamps(numbers: list[CellColumn], counters: list[CellColumn]) -> None:
    """Order numbers count up as years and periods do, so they are no time if another column may be."""
    if not numbers:
        return
    options = numbers[0].options
    are_ids = all(mentions(column.name, ROW_ID_NAMES) for column in counters)
    if not (options.freq or (are_ids and (counters or not options.value) and len(numbers) > 1)):
        return
    for column in numbers:
        wholes = [re.match(r"\d*", text)[0] for text in column.sample]  # type: ignore[index]
        # The years 1982 to 2050, or so.
        are_serials = all(len(whole) == 5 and "30000" < whole < "55000" for whole in wholes)
        are_unix = all(len(whole) in (10, 13) and whole[0] == "1" for whole in wholes)
        if are_serials or are_unix:
            raise DataError(
                f"No column is plainly the time. If {column.name!r} holds "
                f"{'spreadsheet serials' if are_serials else 'Unix times'}, as {column.sample[0]!r} may be, "
                "set ",
                Option("time", column.name),
                ". Otherwise name another column.",
            )
    if options.freq and counters and are_ids:
        raise DataError(
            f"No column holds dates, and {counters[0].name!r} numbers the rows. Set ", Option("time"), "."
        )


def _is_long_number(column: CellColumn) -> bool:
    return 2 * sum(len(text.partition(".")[0]) > 4 for text in column.sample) > len(column.sample)


def _no_time(table: CellTable) -> dict[str, CellColumn]:
    """Rows may stand for periods only if nothing in the table could be a time."""
    filled = [column for column in table.columns if column.kind is not CellType.EMPTY]
    is_lone = len(table.columns) == 1 and bool(table.of_kind(CellType.NUMBER))
    is_chosen = bool(table.options.value) and not table.options.id
    if (is_lone or is_chosen) and not any(_may_be_time(column) for column in filled):
        return {}
    for column in filled:
        if is_named(column.name, DATE_NAMES.union(*PART_NAMES.values())):
            return {"date": column}  # reading it says what is wrong with it
    raise DataError(
        f"No column holds dates or periods; the columns are {listed(table.columns, 20)}. Name one with ",
        Option("time"),
        " (and its form with ",
        Option("date_format"),
        "), or name ",
        Option("value"),
        " alone to take the rows in order.",
    )


def _may_be_time(column: CellColumn) -> bool:
    if column.kind is CellType.NUMBER:
        return (
            is_named(column.name, DATE_NAMES.union(COUNTER_NAMES, *PART_NAMES.values()))
            and len(column.name) > 1
        )
    return names_time(column.name) or any(month_of(text) or re.search(r"\d", text) for text in column.sample)
