"""Turn a column into numbers, whichever country wrote them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.errors import DataError, Message, Option, notice
from monots.reading.cell_types import FLAG, NUMBER, TYPED, cell_type, is_missing, normal
from monots.reading.table import CellColumn, CellTable
from monots.timeline.fields import CellType
from monots.timeline.words import SHEET_ERRORS

_OTHER = {".": ",", ",": "."}
_PLAIN = re.compile(r"[-+0-9.eE\n]*")
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPELLING = {
    mark: re.compile(rf"(?:\d*|[1-9]\d{{0,2}}([ '{other}])(?:\d{{2,3}}\1)*\d{{3}})(?:[{mark}]\d*)?")
    for mark, other in _OTHER.items()
}
_SENTINELS = (-99.0, -99.9, -99.99, -999.0, -999.9, -999.99, -9999.0, -99999.0)
_IF_MISSING = Message(" If it marks a missing value, name it in ", Option("na_values"), ".")
Refuse = Callable[[int, str], DataError]


class NumberReader:
    """Reads the columns of one table, so that one column's decimal mark can settle another's."""

    def __init__(self, table: CellTable, when: Sequence[CellColumn] = ()) -> None:
        self.table = table
        self.when = when
        self.options = table.options
        self._marks_in_file = lru_cache(self._survey)

    def __call__(self, column: CellColumn) -> Floats:
        """The column's values, with NaN for the missing ones."""
        if column.typed is None:
            values = self._parse(column)
        elif column.kind is CellType.DATE:
            raise DataError(f"Column {column.name!r} holds dates, not numbers.")
        else:
            values = np.array(column.typed, dtype=np.float64)
        for mark in self.options.na_values:
            if re.fullmatch(r"-?\d+([.,]\d+)?", mark):
                values[values == float(mark.replace(",", "."))] = np.nan
        if np.isinf(values).any():
            fault = Message("is not a finite number.", _IF_MISSING)
            raise self.table.refusal(column, int(np.isinf(values).argmax()), fault, self.when)
        _point_out_sentinel(values, column)
        return values

    def _parse(self, column: CellColumn) -> Floats:
        if (values := _plain_numbers(column, self.options.decimal)) is not None:
            return values
        codes, texts = column.distinct
        present = [i for i, text in enumerate(texts) if not is_missing(text, self.options)]

        def refuse(i: int, fault: str) -> DataError:
            return self.table.refusal(column, int((codes == present[i]).argmax()), fault, self.when)

        if errors := [text for text in texts if text.lower() in SHEET_ERRORS]:
            notice(
                f"Column {column.name!r} holds the spreadsheet error {errors[0]}, read as a missing value."
            )
        values = np.full(len(texts), np.nan)
        values[present] = self._spelled_out([normal(texts[i]) for i in present], column, refuse)
        return values[codes]

    def _spelled_out(self, texts: list[str], column: CellColumn, refuse: Refuse) -> list[float]:
        cells = []
        for i, text in enumerate(_without_flags(texts, column)):
            cell = NUMBER.fullmatch(text)
            if not cell or not _is_well_signed(cell):
                raise refuse(i, Message("is not a number.", _IF_MISSING))
            cells.append(cell)
        _require_one_unit(cells, column, refuse)
        digits = [cell["digits"] for cell in cells]
        mark = self.options.decimal or self._decimal_mark(digits, column, refuse)
        strip = str.maketrans({" ": None, "'": None, _OTHER[mark]: None, mark: "."})
        values = []
        for i, cell in enumerate(cells):
            if not _SPELLING[mark].fullmatch(cell["digits"]):
                raise refuse(
                    i,
                    Message(
                        f"is not a number where {mark!r} is the decimal mark. Mend it, or set ",
                        Option("decimal"),
                        ".",
                    ),
                )
            size = float(cell["digits"].translate(strip) + (cell["exponent"] or ""))
            values.append(
                -size if cell["sign"] == "-" or cell["inner"] or cell["minus"] or cell["open"] else size
            )
        return values

    def _decimal_mark(self, digits: list[str], column: CellColumn, refuse: Refuse) -> str:
        """Go by the column's own cells, then the other columns, then the kind of file."""
        own = _votes(digits)
        if own:
            return own.most_common(1)[0][0]
        unclear = [i for i, text in enumerate(digits) if _EITHER.fullmatch(text)]
        if not unclear:
            return "."
        if len(others := self._marks_in_file()) == 1:
            return next(iter(others))
        mark = digits[unclear[0]][-4]
        # Whatever writes 987 without decimals would drop the zero of 1.230, and not always need three.
        has_hundreds = any(len(text) == 3 and text.isdecimal() for text in digits)
        grouped = has_hundreds and (len(unclear) >= 30 or any(digits[i].endswith("0") for i in unclear))
        if grouped and mark != self.table.decimal:
            return _OTHER[mark]
        if self.table.decimal and not grouped:
            if mark != self.table.decimal:
                notice(
                    f"{digits[unclear[0]]!r} in column {column.name!r} is read with a comma between "
                    "thousands. If that is a decimal comma, set ",
                    Option("decimal", ","),
                    ".",
                )
            return self.table.decimal
        raise refuse(
            unclear[0],
            Message(
                "could have a decimal mark or a mark between thousands. Set ",
                Option("decimal", mark),
                " for the first, or ",
                Option("decimal", _OTHER[mark]),
                " for the second.",
            ),
        )

    def _survey(self) -> set[str]:
        columns = [c for c in self.table.of_kind(CellType.NUMBER) if c.typed is None and c not in self.when]
        cells = (NUMBER.fullmatch(normal(text)) for column in columns for text in column.sample)
        return set(_votes([cell["digits"] for cell in cells if cell]))


def _plain_numbers(column: CellColumn, decimal: str | None) -> Floats | None:
    """The quick way, for numbers as a program writes them; None if any cell needs a closer look."""
    cells: Any = column.cells
    codes: Any = slice(None)
    if not isinstance(cells, np.ndarray):
        cells, codes = np.array(column.distinct[1], dtype=object), column.distinct[0]
    text = "\n".join(cells)
    if not _PLAIN.fullmatch(text):
        return None
    # A point is a decimal point if some cell could not have it between thousands.
    if "." in text and decimal != "." and (decimal or "." not in _votes(column.sample)):
        return None
    try:
        return np.where(cells == "", "nan", cells).astype(np.float64)[codes]
    except ValueError:
        return None


def _without_flags(texts: list[str], column: CellColumn) -> list[str]:
    """Letters such as the p of 116 p are flags, not units, beside bare numbers or under a date."""
    flags = [FLAG.search(text) if not text[-1].isdecimal() else None for text in texts]
    has_bare = any(text[-1].isdecimal() for text in texts)
    is_dated = cell_type(column.name, column.options) in TYPED
    if not any(flags) or not (has_bare or is_dated):
        return texts
    where = "" if is_dated else f" in column {column.name!r}"
    notice(f"Values{where} are read without their flags, such as p for provisional.")
    return [text[: flag.start()] if flag else text for text, flag in zip(texts, flags, strict=True)]


def _votes(digits: Sequence[str]) -> Counter[str]:
    """How many cells can be read with only one of the decimal marks."""
    fitting = (
        [mark for mark, form in _SPELLING.items() if form.fullmatch(text.lstrip("+-"))] for text in digits
    )
    return Counter(marks[0] for marks in fitting if len(marks) == 1)


def _is_well_signed(cell: re.Match[str]) -> bool:
    signs = [cell[part] for part in ("open", "sign", "inner", "minus") if cell[part]]
    return len(signs) <= 1 and ("(" in signs) == bool(cell["close"])


def _require_one_unit(cells: list[re.Match[str]], column: CellColumn, refuse: Refuse) -> None:
    """A unit may be dropped only if every cell has it: 1.2 kg beside 900 is not safely 1.2."""
    units = [f"{cell['money'] or ''}{cell['unit'] or ''}".strip() for cell in cells]
    usual = Counter(units).most_common(1)[0][0] if units else ""
    named = set(units) - {""}
    one_currency = len(named) == 1 and named <= set("$€£¥₹₩₽")
    for i, unit in enumerate(units):
        if unit != usual and not one_currency and (unit or cells[i]["digits"].strip("0.,")):
            raise refuse(
                i,
                Message(
                    "is not a number like the others, which have "
                    f"{f'the unit {usual!r}' if usual else 'no unit'}.",
                    _IF_MISSING,
                ),
            )
    if usual.isalpha():
        notice(f"The numbers in column {column.name!r} are read without their unit, {usual!r}.")


def _point_out_sentinel(values: Floats, column: CellColumn) -> None:
    lowest = np.fmin.reduce(values, initial=0)
    if lowest in _SENTINELS and np.min(values, where=values > lowest, initial=0) > lowest / 2:
        notice(
            f"Column {column.name!r} holds {lowest:g}, far below its other values. If that marks a "
            "missing value, set ",
            Option("na_values", f"{lowest:g}"),
            ".",
        )
