"""Read a sheet of a spreadsheet."""

import io
import re
import zipfile
import zlib
from datetime import datetime, timedelta

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from monots import limits
from monots.errors import DataError, Option
from monots.reading.cell_types import TYPED, cell_type
from monots.reading.header import HEAD_ROWS, find_header, is_year
from monots.reading.options import Options
from monots.reading.table import CellColumn, CellTable
from monots.timeline.fields import CellType, cell_text

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')


def read_workbook(data: bytes, options: Options) -> CellTable:
    """The table on the sheet that ``sheet=`` names, or on the only sheet that holds one."""
    try:
        if data.startswith(b"PK"):
            _require_modest_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        merges = b"opendocument" not in data[:100]
        sheets = {name: _cells(book, name, options, merges) for name in _sheet_names(book, options)}
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(
            f"The file cannot be read as a spreadsheet ({error}). If it is a zip archive, unpack it first."
        ) from None
    name = _sheet_with_table(sheets, options)
    rows = sheets[name]
    names, start = find_header(rows[:HEAD_ROWS], options)
    body = np.array(rows[start:], dtype=object).reshape(-1, len(rows[0]))
    columns = tuple(CellColumn(title, body[:, i], options) for i, title in enumerate(names[: body.shape[1]]))
    notes = (f"sheet: {name}",) if len(book.sheet_names) > 1 else ()
    return CellTable(columns, np.arange(len(body)) + start + 1, options, notes=notes)


def _require_modest_size(data: bytes) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away can take all the memory there is."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
        limits.require_within(
            unpacked, limits.MAX_BYTES, "The spreadsheet unpacks to {} bytes", "Save it as CSV."
        )
        for part in archive.namelist():
            if "worksheets/" not in part or not part.endswith(".xml"):
                continue
            height, last = 0, b""
            for cell in _FILLED_CELL.finditer(archive.read(part)):
                height, last = max(height, int(cell[2])), max(last, cell[1].rjust(3))
            width = sum((letter - 64) * 26**i for i, letter in enumerate(last.strip()[::-1]))
            advice = "Delete any stray cells far from the table, or save it as CSV."
            limits.require_within(height * width, limits.MAX_SHEET_CELLS, "A sheet spans {} cells", advice)


def _sheet_names(book: CalamineWorkbook, options: Options) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if options.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    asked = str(options.sheet)
    found = [name for name in names if name.casefold() == asked.casefold()]
    found += [name for number, name in enumerate(names, 1) if str(number) == asked]
    if not found:
        raise DataError(
            Option("sheet", options.sheet), f" is none of the sheets {names}, which count from 1."
        )
    return found[:1]


def _cells(book: CalamineWorkbook, name: str, options: Options, merges: bool) -> list[list[str]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
    rows = [
        [cell_text(_rounded(cell), options.decimal) for cell in row]
        for row in sheet.to_python(skip_empty_area=False)
    ]
    # A label merged down several rows holds for each of them. A value, which follows the time, does not.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if merges else ():
        text = rows[top][left] if top < len(rows) and left < len(rows[top]) else ""
        onwards = rows[top][left:] if text else []
        leads_time = is_year(text) or any(cell_type(cell, options) is CellType.DATE for cell in onwards)
        if leads_time or left == 0 or cell_type(text, options) is not CellType.NUMBER:
            for row in rows[top + 1 : bottom + 1] if text else ():
                row[left] = text
    return rows


def _rounded(cell: object) -> object:
    """Times filled down a column drift by fractions of a second."""
    if isinstance(cell, datetime) and cell.microsecond and cell.year < 9999:
        return (cell + timedelta(seconds=0.5)).replace(microsecond=0)
    return cell


def _sheet_with_table(sheets: dict[str, list[list[str]]], options: Options) -> str:
    sizes = {
        name: sum(any(cell_type(cell, options) in TYPED for cell in row) for row in rows[:HEAD_ROWS])
        for name, rows in sheets.items()
    }
    tables = [name for name, size in sizes.items() if size > 3]
    if len(tables) > 1:
        raise DataError(
            f"Several sheets hold a table: {', '.join(map(repr, tables))}. Choose one with ",
            Option("sheet"),
            ".",
        )
    if not sizes:
        raise DataError("The spreadsheet has no visible sheet. Name one with ", Option("sheet"), ".")
    return max(sizes, key=sizes.__getitem__)
