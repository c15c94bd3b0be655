"""What type of value a cell holds: a number, a date, a time of day or text."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from monots.reading.options import Options
from monots.timeline.fields import CellType
from monots.timeline.words import MISSING, SHEET_ERRORS, month_of, plain

TYPED = (CellType.NUMBER, CellType.DATE, CellType.CLOCK)
# Cells that differ only in their digits are of one kind, so each such shape is looked at once.
SHAPE = str.maketrans("012345678", "9" * 9)

_MONEY = r"(?:[A-Z]{1,2})?[$€£¥₹₩₽]|(?:USD|EUR|GBP|CHF|kr\.?) ?"
NUMBER = re.compile(
    rf"'?(?P<open>\()?(?P<sign>[-+])? ?(?P<money>{_MONEY})? ?(?P<inner>-|\()?"
    r"(?P<digits>[.,]?\d(?:[\d.,]|[ '](?=\d{3}))*)(?P<exponent>[eE][-+]?\d+)?(?P<minus>-)?"
    r"(?P<unit> ?[%‰$€£¥₹₩₽]| ?°[CF]?| [^\W\d][\w/.]*)?(?P<close>\))?"
)
# The letters by which statistical offices mark a value as provisional, estimated, revised and so on.
FLAG = re.compile(r" [bcdefnprsuz]{1,4}$| ?[(\[][bcdefnprsuz]{1,4}[)\]]$")
CLOCK = re.compile(
    r"(?<![\d.+])(?P<hour>\d{1,2})"
    r"(?::(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?(?![\d:])|(?= ?[ap]\.?m\b))"
    r" ?(?P<half>[ap]\.?m\b\.?)?"
    r" ?(?P<zone>(?:utc|gmt)? ?[-+]\d\d?(?::?\d\d)?(?!\d)"
    r"|(?:z|utc|gmt|[ecmp][sd]t|[wce]es?t|mes?z|bst|jst)\b)?",
    re.IGNORECASE,
)
_PACKED_STAMP = re.compile(r"(?<![\d.])(\d{8})[T_ ]?(\d\d)(\d\d)?(\d\d)?(?![\d:])")
_DOTTED_STAMP = re.compile(
    r"(\d[-/.]\d\d?[-/.]\d+,?[ T])(?:klo? |kl\. )?(\d\d?)[.h](\d\d)(?:\.(\d\d))?(?![\d/])"
)
_FRENCH_CLOCK = re.compile(r"(?<![^\0])(\d\d?)h(\d\d)(?![^\0])")
# 1.2.2024 has no marks between thousands, and 2024 Q1 has no unit.
_DATE_NOT_NUMBER = re.compile(r"9+\.99?\.(99|9999|9)\.?|9999 (Q9|K?W99?|M99)", re.IGNORECASE)
_RANGE = re.compile(r" (?:-|to|bis) |(?<=^\d{4}-\d\d-\d\d)/")
_SIGNS = str.maketrans("−–‐’", "---'")
_WEEKDAYS = (
    " monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag"
    " samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche"
)
_FILLERS = frozenset(
    ["st", "nd", "rd", "th", "er", "of", "de", "at", "d", "t", "uhr", "年", "日", "년", "일"]
)
_UNITS = {
    **dict.fromkeys(["w", "wk", "week", "kw", "ew", "uge"], "week"),
    **dict.fromkeys(["q", "qtr", "quarter"], "quarter"),
    **dict.fromkeys(["m", "月", "월"], "month"),
}
# Y is a year of four digits, n a shorter number and M a month's name.
_DAY_PATTERNS = frozenset(["Ynn", "nnY", "nnn", "nMY", "MnY", "YMn", "nMn", "Mnn"])
_PERIOD_PATTERNS = frozenset(["Yn", "nY", "YM", "MY", "Mn", "YY"])


class DateFields(NamedTuple):
    """The numbers in a date as they were written, and the form that says what they might be."""

    numbers: tuple[int, ...]
    pattern: str
    unit: str
    marks: str


def normal(text: str) -> str:
    """The text with ordinary digits, spaces and signs."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_SIGNS)


def is_missing(text: str, options: Options) -> bool:
    lower = text.lower()
    if not text or lower in MISSING or lower in SHEET_ERRORS or text in options.na_values:
        return True
    return text[0] == ":" and bool(FLAG.fullmatch(text, 1))


def clock_span(text: str) -> tuple[slice, slice, slice]:
    """Where a cell has the text before its time of day, that time, and the text after it."""
    found = CLOCK.search(text)
    if not found:
        return slice(None), slice(0), slice(0)
    end = found.start() + len(found[0].rstrip())
    before = len(text[: found.start()].rstrip(" T:,"))
    return slice(before), slice(found.start(), end), slice(end, None)


def unpacked(text: str) -> str:
    """The text with stamps such as 20240131T0930, 31.01.2024 9.30 or 9h30 spelled with colons."""
    text = _DOTTED_STAMP.sub(lambda parts: f"{parts[1]}{parts[2]}:{parts[3]}:{parts[4] or '00'}", text)
    text = _FRENCH_CLOCK.sub(r"\1:\2", text)
    return _PACKED_STAMP.sub(
        lambda parts: f"{parts[1]} {parts[2]}:{parts[3] or '00'}:{parts[4] or '00'}", text
    )


def date_fields(text: str) -> DateFields | None:
    """Take a date without a time of day apart; None if it is no date. A range counts as its start."""
    start, *end = _RANGE.split(text)
    if len(end) == 1 and date_fields(end[0]) and (fields := date_fields(start)):
        return fields
    numbers, pattern, unit = [], "", ""
    for token in re.findall(r"\d+|[^\W\d_]+", text):
        word = plain(token)
        if token.isdecimal():
            if len(token) in (6, 8):
                numbers += [int(token[:4]), *(int(token[i : i + 2]) for i in range(4, len(token), 2))]
                pattern += "Y" + "n" * (len(token) // 2 - 2)
            elif len(token) in (1, 2, 4):
                numbers.append(int(token))
                pattern += "Y" if len(token) == 4 else "n"
            else:
                return None
        elif month := month_of(word):
            numbers.append(month)
            pattern += "M"
        elif word in _UNITS:
            unit = _UNITS[word]
        elif word not in _FILLERS and not (len(word) > 1 and f" {word}" in _WEEKDAYS):
            return None
    if pattern not in _DAY_PATTERNS and pattern not in _PERIOD_PATTERNS:
        return None
    # 1/2/2024 and 1.2.2024 may come from countries that order them differently.
    marks = "".join(sorted(set(text) & set("./-"))) if pattern in ("nnY", "nnn") else ""
    return DateFields(tuple(numbers), pattern, unit, marks)


def cell_type(text: str, options: Options) -> CellType:
    """What a cell without padding appears to hold."""
    if is_missing(text, options):
        return CellType.EMPTY
    kind = cell_type_of_shape(text.translate(SHAPE))
    if kind is CellType.TEXT and options.date_format:
        try:
            datetime.strptime(text, options.date_format)
        except (ValueError, re.error):
            return kind
        return CellType.DATE
    return kind


def cell_type_of_shape(shape: str) -> CellType:
    return _cell_type_of_short_shape(shape) if len(shape) <= 60 else CellType.TEXT


@lru_cache(maxsize=4096)
def _cell_type_of_short_shape(shape: str) -> CellType:
    shape = normal(shape).translate(SHAPE)
    if "9" not in shape:
        return CellType.NUMBER if shape.lower().lstrip("+-") in ("inf", "infinity") else CellType.TEXT
    stamp = shape if NUMBER.fullmatch(shape) else unpacked(shape)
    before, clock, after = clock_span(stamp)
    day = stamp[before] + stamp[after]
    if stamp[clock] and not day:
        return CellType.CLOCK
    number = NUMBER.fullmatch(shape) or NUMBER.fullmatch(FLAG.sub("", shape))
    if number and not _DATE_NOT_NUMBER.fullmatch(shape) and not month_of(number["unit"] or ""):
        return CellType.NUMBER
    return CellType.DATE if date_fields(day) else CellType.TEXT
