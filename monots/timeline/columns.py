"""One column of the user's values as floats or as text."""

import re
from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Bools, Floats
from monots.errors import DataError

Texts = NDArray[np.object_]
# Names a row in a message.
Where = Callable[[int], str]
_FORMATTED_NUMBER = re.compile(r"[-+\s$€£]*\d[\d.,\s]*[%$€£]?")


def as_pandas(data: Any) -> Any:
    """A frame or series of another library, such as polars or Arrow, in pandas; anything else as it is."""
    if data is None or isinstance(data, pd.DataFrame | pd.Series | np.ndarray | list | str | PathLike):
        return data
    import narwhals.stable.v2 as nw

    found = nw.from_native(data, eager_only=True, allow_series=True, pass_through=True)
    return data if found is data else found.to_pandas()


def as_array(data: Any, what: str) -> NDArray[Any]:
    """A list or array, with masked entries as NaN and with text left as it is."""
    if isinstance(data, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(data), np.nan, data.data.astype(object))
    try:
        array = np.asarray(data)
    except ValueError:
        raise DataError(f"The rows of {what} differ in length.") from None
    if array.ndim not in (1, 2):
        raise DataError(f"Give {what} as a pandas object, a list or an array, not {data!r:.60}.")
    return np.asarray(data, object) if array.dtype.kind in "US" else array


def numbers(column: Any, what: str, where: Where, hint: str = "") -> Floats:
    """A fresh array of floats, NaN where unknown. Text and infinity are refused."""
    values: Floats
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            values = np.array(column.values if isinstance(column, pd.Series) else column, np.float64)
        else:
            values = column.to_numpy(np.float64, copy=True, na_value=np.nan)
        if column.dtype.kind == "f" and getattr(column.dtype, "itemsize", 8) == 4:
            values = _as_written(values)
    else:
        values, text = _parse(column)
        if text.any():
            row = int(np.argmax(text))
            raise DataError(
                f"{what} holds {pd.Series(column).astype(object).iloc[row]!r} at {where(row)}, which is "
                f"not a number. Correct it, or make it NaN if it is unknown.{hint}"
            )
    if np.isinf(values).any():
        row = int(np.argmax(np.isinf(values)))
        raise DataError(
            f"{what} is {values[row]} at {where(row)}. Correct it, or make it NaN if it is unknown."
        )
    return values


def _as_written(values: Floats) -> Floats:
    """Single precision holds 0.1 as 0.10000000149; its shortest decimal is what was meant."""
    fractional = np.floor(values) < values
    values[fractional] = values[fractional].astype(np.float32).astype(str).astype(np.float64)
    return values


def _parse(column: Any) -> tuple[Floats, Bools]:
    """The numbers in a column of objects, and where there is something else."""
    cells = pd.Series(column).astype(object)
    values, text = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    for row, (cell, unknown) in enumerate(zip(cells.tolist(), cells.isna().tolist(), strict=True)):
        if unknown or (isinstance(cell, str) and not cell.strip()):
            continue
        # float() would read the label "1_2" as twelve.
        readable = isinstance(cell, Real | Decimal | np.bool_) or (isinstance(cell, str) and "_" not in cell)
        try:
            values[row] = float(cell) if readable else np.nan
        except (ValueError, OverflowError):
            readable = False
        text[row] = not readable
    return values, text


def is_categorical(column: Any) -> bool:
    """Whether a column holds labels, as opposed to numbers with a slip or two among them."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind in "biufcmM":
        return False
    values, text = _parse(column)
    numeric = values[~np.isnan(values)]
    # "0" on ordinary days and a name on the others is a factor; a single marker among numbers is not.
    labels, levels = {str(cell) for cell in pd.Series(column)[text]}, len(set(numeric))
    if 2 * sum(bool(_FORMATTED_NUMBER.fullmatch(label)) for label in labels) > len(labels):
        return False
    return bool(text.sum() > len(numeric) and len(labels) >= levels) or len(labels) > max(levels, 1)


def texts(column: Any) -> Texts:
    """Labels as text, with ``""`` for none. 1.0 is written as 1, since one NaN turns integers into floats."""
    codes, labels = pd.factorize(pd.Series(column))
    written = [int(x) if isinstance(x, float) and x.is_integer() else x for x in labels.tolist()]
    return np.array([*(str(x).strip() for x in written), ""], object)[codes]
