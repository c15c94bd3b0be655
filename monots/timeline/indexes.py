"""The kinds of index that people have, brought to four: integers, dates, periods and durations."""

import datetime

import numpy as np
import pandas as pd

from monots.arrays import Bools, Ints
from monots.errors import DataError

_ISO_DATE = r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d.*)?)?"
_OFFSET = r" ?(Z|[+-]\d\d(?::?\d\d)?)"


def label_text(index: pd.Index, row: int) -> str:
    """One label as it is written in messages."""
    label = index[row]
    if isinstance(label, pd.Timestamp) and not any(
        (label.hour, label.minute, label.second, label.microsecond)
    ):
        return str(label).split()[0]
    return str(label)


def clean_index(index: pd.Index) -> pd.Index:
    """The same labels as an int64 index, a DatetimeIndex, a PeriodIndex or a TimedeltaIndex."""
    if isinstance(index, pd.MultiIndex):
        if index.nlevels > 1:
            raise DataError(
                f"The index has {index.nlevels} levels, and a series has one, of dates. For many series, "
                "give a long table with the columns unique_id, ds and y."
            )
        index = index.get_level_values(0)
    if index.hasnans:
        raise DataError(f"Row {np.argmax(index.isna()) + 1} has no date. Give it one, or drop the row.")
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex) or index.dtype == np.int64:
        return index
    if not len(index):
        return pd.RangeIndex(0)
    if index.dtype.kind in "iuf":
        return _whole_numbers(index)
    if isinstance(index.dtype, pd.ArrowDtype) and index.dtype.kind == "M":
        return pd.DatetimeIndex(index.tolist(), name=index.name)
    labels = pd.Index(index.tolist(), name=index.name, tupleize_cols=False)
    if labels.dtype.kind in "iufMm" or isinstance(labels, pd.PeriodIndex):
        return clean_index(labels)
    if all(isinstance(label, datetime.date) for label in labels):
        return _from_text(labels.map(lambda label: label.isoformat()))
    return _from_text(labels.astype(str).str.strip())


def _whole_numbers(index: pd.Index) -> pd.Index:
    numbers = index.to_numpy(dtype=float)
    whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2.0**62)
    if not whole.all():
        raise DataError(
            f"The index holds {index[np.argmin(whole)]}, which is neither a date nor a whole number. "
            "Index the series by dates, or number its rows with .reset_index(drop=True)."
        )
    return index.astype(np.int64)


def _from_text(text: pd.Index) -> pd.Index:
    if text.str.fullmatch(r"-?\d{1,18}").all():
        return text.astype(np.int64)
    if text.str.fullmatch(r"\d{4}-?Q[1-4]").all():
        return pd.PeriodIndex(text, freq="Q")
    readable = np.asarray(text.str.fullmatch(_ISO_DATE), bool)
    if readable.all():
        offsets = text.str[16:].str.extract(_OFFSET + "$", expand=False)
        if offsets.hasnans and offsets.notna().any():
            raise DataError(f"{text[np.argmax(offsets.isna())]!r} has no time zone, though other dates have.")
        # Offsets that change with the clocks name no zone: days keep their local time, hours their instants.
        changing = offsets.nunique() > 1
        if changing and text.str[11:16].nunique() == 1:
            text, changing = text.str.replace(_OFFSET + "$", "", regex=True), False
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=changing)
        readable = dates.notna()
        if readable.all():
            return dates
    raise DataError(
        f"The index holds {text[np.argmin(readable)]!r}, which is not a date like 2024-01-31. Convert it "
        "with pandas.to_datetime(index, format=...), or read the file with monots.read_series."
    )


def is_row_numbers(index: pd.Index) -> bool:
    """Whether this is the index that pandas gives when it is given none."""
    return isinstance(index, pd.RangeIndex) and index.start == 0 and index.step == 1


def is_partial(labels: pd.Index, data: pd.Series | pd.DataFrame) -> Bools:
    """Marks the labels that ``read_series`` noted in ``data`` as periods covered only in part."""
    marked = np.zeros(len(labels), bool)
    for period in data.attrs.get("partial") or ():
        labels = clean_index(labels)
        marked |= labels == (int(period) if labels.dtype.kind == "i" and period.isdecimal() else period)
    return marked


def sorted_codes(column: pd.Series, as_dates: bool = False) -> tuple[Ints, pd.Index]:
    """The column's distinct values in order, and the position of each row's among them."""
    codes, values = pd.factorize(column)
    if (codes < 0).any():
        hint = "" if as_dates else ' If the id is "NA", read the file with monots.read_series.'
        raise DataError(f"{column.name!r} is empty in row {column.index[codes.argmin()]}.{hint}")
    if isinstance(values, pd.CategoricalIndex):
        values = values.astype(values.categories.dtype)
    if as_dates:
        values = clean_index(values)
    ranks, distinct = pd.factorize(values, sort=True)
    return ranks[codes].astype(np.int64, copy=False), distinct
