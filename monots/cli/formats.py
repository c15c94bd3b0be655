"""Tables as text: CSV that a spreadsheet will not run, JSON, and aligned columns for people."""

import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

import numpy as np
import pandas as pd

from monots.cli.messages import printable

CHUNK_ROWS = 50_000
# Reading drops one apostrophe from such text, so text that has some already gets one more.
_FORMULA = re.compile(r"'*[-=+@\t\r]")


def write_csv(table: pd.DataFrame, file: TextIO) -> None:
    cells = {_guarded(name): _csv_column(column) for name, column in table.items()}
    pd.DataFrame(cells).to_csv(file, index=False, lineterminator="\n")


def write_json(table: pd.DataFrame, file: TextIO) -> None:
    """An array with an object on each line; dates are ISO text, and numbers that are not finite are null."""
    plain = pd.DataFrame({name: _json_column(column) for name, column in table.items()})
    file.write("[")
    for start in range(0, len(plain), CHUNK_ROWS):
        chunk = plain.iloc[start : start + CHUNK_ROWS]
        records = chunk.astype(object).where(chunk.notna(), None).to_dict("records")
        lines = (json.dumps(record, ensure_ascii=False, default=str) for record in records)
        file.write("," * bool(start) + "\n" + ",\n".join(lines))
    file.write("\n]\n")


def aligned(table: pd.DataFrame, most_rows: int | None, exact: bool) -> Iterator[str]:
    """The header and the rows. No cell is cut short, and a long table loses its middle."""
    from rich.cells import cell_len

    hidden = len(table) - most_rows if most_rows and len(table) > 2 * most_rows else 0
    half = (len(table) - hidden) // 2
    shown = pd.concat([table.iloc[:half], table.iloc[half + hidden :]]) if hidden else table
    columns = []
    for name, column in shown.items():
        cells = [printable(str(name)), *_cells(column, exact)]
        width = max(map(cell_len, cells))
        padded = [(cell, " " * (width - cell_len(cell))) for cell in cells]
        right = column.dtype.kind in "iuf" or column.astype(str).str.fullmatch(r"[-+<\d.%]*( to .+%)?").all()
        columns.append([space + cell if right else cell + space for cell, space in padded])
    for row, line in enumerate(zip(*columns, strict=True)):
        yield "  ".join(line).rstrip()
        if hidden and row == half:
            yield f"... {hidden:,} more rows; --format table shows them all"


def _guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _csv_column(column: pd.Series) -> pd.Series:
    if column.dtype.kind != "O":
        return _whole(column)
    changes = {cell: safe for cell in column.dropna().unique() if (safe := _guarded(cell)) != cell}
    return column.mask(column.isin(changes), column.map(changes)) if changes else column


def _json_column(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        return column.astype(str).str.replace(" ", "T").where(column.notna())
    return _whole(column.where(np.isfinite(column))) if column.dtype.kind == "f" else column


def _whole(column: pd.Series) -> pd.Series:
    """Counts without a decimal point, even where missing values have made them floats."""
    if column.dtype.kind != "f":
        return column
    known = column.dropna()
    return column.astype("Int64") if ((known == known.round()) & (known.abs() < 2**53)).all() else column


def _cells(column: pd.Series, exact: bool) -> list[str]:
    column = _whole(column)
    if column.dtype.kind == "f" and not exact:
        texts = column.map(f"{{:{_number_format(column)}}}".format)
    else:
        texts = column.astype(str)
    return [printable(text) if known else "" for text, known in zip(texts, column.notna(), strict=True)]


def _number_format(column: pd.Series) -> str:
    """The same decimals down a column: enough for three figures of a usual value, and at least one."""
    size = column[np.isfinite(column) & (column != 0)].abs().median()
    return f"z.{max(2 - int(np.floor(np.log10(size))), 1)}f" if 1e-6 <= size < 1e15 else ".4g"
