"""The public calls."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from monots.reading.description import describe
from monots.reading.options import Names, Options
from monots.reading.pipeline import read_records


@dataclass(frozen=True, eq=False)
class Reading:
    """A file as it was understood.

    Attributes
    ----------
    table : DataFrame
        What :func:`read_series` returns.
    description : str
        One line: the series, frequency, span and gaps, and the columns that were used.
    partial : tuple of str
        The first and last periods, in ISO form, if the data do not cover them exactly.
    """

    table: pd.DataFrame
    description: str
    partial: tuple[str, ...] = ()


def read_series(
    source: Any,
    *,
    time: Names | None = None,
    value: Names | None = None,
    id: Names | None = None,
    covariates: Names = (),
    groups: Names = (),
    as_of: Hashable = None,
    freq: str | None = None,
    tz: Any = None,
    end: Any = None,
    cumulative: bool = False,
    aggregate: str | None = None,
    missing: str | None = None,
    na_values: Names | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    date_order: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    weeks: str | None = None,
    layout: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, spreadsheet or Parquet file into a long table.

    Columns are found when there is one sensible reading. Otherwise a ``DataError`` names the option
    that settles it. A column is named by its header, in any letter case, or by its position from 1.

    Parameters
    ----------
    source : path, "-", open file or DataFrame
        ``"-"`` is standard input. Text may be gzipped.
    time : str or list of str, optional
        The column of dates, or columns such as a year and a week, or a date and a time of day.
    value : str or list of str, optional
        The column of values. Several give a series each.
    id : str or list of str, optional
        The columns that name the series. Their cells are joined with ``" / "``.
    covariates : list of str, optional
        Further columns to keep.
    groups : list of str, optional
        Columns that are fixed within a series, such as its store, to keep as text.
    as_of : str, optional
        The column that says when each row was published, or each event reported. The result is then a
        table of versions, with a column ``as_of``.
    freq : str, optional
        Count events, or coarsen a table, by a period such as ``"h"``, ``"D"``, ``"W-SAT"`` or ``"M"``.
    tz : str, optional
        The zone whose clock cuts the periods. Times without a zone are taken to be on it already.
    end : date or timestamp, optional
        When a log of events ends; a date includes its whole day. By default, at the last event. With
        ``as_of``, what was reported later is left out.
    cumulative : bool, default False
        The values are running totals.
    aggregate : {"sum", "mean", "median", "min", "max", "first", "last"}, optional
        How to combine rows with the same date, and the rows of a period of ``freq``.
    missing : {"zero", "unknown"}, optional
        With ``"zero"``, absent rows after a series' first are filled with 0, and so are empty cells
        in a table that never writes 0. Otherwise they stay absent.
        With ``"unknown"``, rows that have no time are left out instead of refused.
    na_values : str or list, optional
        Marks for a missing value, besides the usual ones.
    encoding : str, optional
        Needed unless the text is UTF-8, UTF-16 or Windows-1252.
    sheet : str or int, optional
        A sheet's name, or its position from 1.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read ``01/02/2024``.
    date_format : str, optional
        A ``strptime`` format, for dates in a form that is not recognised.
    decimal : {".", ","}, optional
        How to read ``1.234``.
    weeks : {"iso", "mmwr"}, optional
        What week numbers count. ISO weeks are dated by their Monday and MMWR weeks by their Saturday.
    layout : {"long", "wide", "dates", "events"}, optional
        One column of values, a column for each series, a column for each date, or a row for each event.

    Returns
    -------
    DataFrame
        ``unique_id`` (text), ``ds``, ``y`` (NaN where missing), the covariates and the groups, sorted by
        series and time. ``attrs["partial"]`` lists any partial first and last periods, which forecasts
        leave out.

    Examples
    --------
    >>> import io
    >>> read_series(io.StringIO("Datum;Fälle\\n30.01.2024;1.204,5\\n31.01.2024;987"))
      unique_id         ds       y
    0     Fälle 2024-01-30  1204.5
    1     Fälle 2024-01-31   987.0
    """
    options = {name: given for name, given in locals().items() if name != "source"}
    return read_records(source, Options(**options))[0].to_frame()


def read_table(source: Any, **options: Any) -> Reading:
    """Read as :func:`read_series` does, and say what was understood.

    Parameters
    ----------
    source, **options
        As for :func:`read_series`.

    Returns
    -------
    Reading
    """
    records, notes = read_records(source, Options(**options))
    table = records.to_frame()
    return Reading(table, f"{describe(records)} ({'; '.join(notes)})", tuple(table.attrs.get("partial", ())))


def count_events(
    frame: pd.DataFrame,
    freq: str,
    *,
    time: Names | None = None,
    value: Names | None = None,
    id: Names | None = None,
    groups: Names = (),
    as_of: Hashable = None,
    tz: Any = None,
    end: Any = None,
) -> pd.DataFrame:
    """Count the rows of a log of events, or add up one of its columns, period by period.

    Parameters
    ----------
    frame : DataFrame
        One row for each event.
    freq, time, value, id, groups, as_of, tz, end
        As for :func:`read_series`.

    Returns
    -------
    DataFrame
        A long table in which every series spans the whole log, with 0 for a quiet period. With ``as_of``,
        a period has a row for when it first came out, and one for each later date that added to it.

    Examples
    --------
    >>> count_events(pd.DataFrame({"sold": ["2024-05-01", "2024-05-01", "2024-05-03"]}), "D")["y"].tolist()
    [2.0, 0.0, 1.0]
    """
    return read_series(
        frame,
        freq=freq,
        time=time,
        value=value,
        id=id,
        groups=groups,
        as_of=as_of,
        tz=tz,
        end=end,
        layout="events",
    )
