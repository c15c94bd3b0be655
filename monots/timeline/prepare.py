"""Make a History from pandas objects."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Floats, Ints
from monots.errors import DataError, Message, Option, notice
from monots.timeline.base import Timeline
from monots.timeline.columns import as_array, as_pandas, numbers
from monots.timeline.covariates import Aligner, Column, constant_exposure, weigh
from monots.timeline.duplicates import REPEAT_ADVICE, combine, require_copies
from monots.timeline.frequency import place_usual
from monots.timeline.gaps import carry_over_zeros, settle_absent
from monots.timeline.history import History
from monots.timeline.indexes import is_partial, is_row_numbers, label_text

AGGREGATES = ("sum", "mean", "median", "min", "max", "first", "last")
MISSING = ("zero", "unknown")
_CLOCK_HINT = ' If the clocks went back then, use .tz_localize(zone, ambiguous="infer").'
NOTHING = np.zeros(0)


def prepare(
    y: Any,
    *,
    known: Any = None,
    past: Any = None,
    exposure: Any = None,
    missing: str | None = None,
    aggregate: str | None = None,
    freq: Any = None,
    name: str | None = None,
) -> History:
    """Check one series and its covariates, and lay them on a regular calendar.

    Parameters
    ----------
    y : Series, list, array, one-column DataFrame or History
        A History is returned as it is.
    known, past : DataFrame, Series, dict or array, optional
        Covariates known ahead, and covariates observed along with ``y``. They are matched by index;
        arrays go row for row with ``y``.
    exposure : Series, array or float, optional
        What ``y`` is proportional to.
    missing : {"zero", "unknown"}, optional
        What a period without a row means. NaN always means unknown.
    aggregate : {"sum", "mean", "median", "min", "max", "first", "last", "count"}, optional
        How to combine the rows of one period.
    freq : str, pandas offset, int or Timeline, optional
        The step, where the index does not show it; or a whole calendar that the series shares with others.
    name : str, optional
        By default, the name of ``y``.

    Returns
    -------
    History
    """
    if isinstance(y, History):
        if any(covariate is not None for covariate in (known, past, exposure)):
            raise DataError("A History holds its own covariates; give them when it is prepared.")
        return y
    check_options(missing, aggregate)
    index, values, name = read_values(y, name)
    labels = pd.RangeIndex(len(values)) if index is None else index
    timeline, rows, usual = place_usual(labels, freq, missing, values)
    if not usual.all():
        notice(
            f"{name!r} is read as {timeline.description}. Its rows at times when it is seldom open "
            f"({np.sum(~usual):,}, first {label_text(labels, int(usual.argmin()))}) are not fitted. To "
            "forecast such times too, set ",
            Option("missing", "zero"),
            ".",
        )
        rows[~usual], values = -1, values[usual]
    positions, values = one_row_a_period(rows[usual], values, aggregate, name, timeline)
    if np.isnan(values).all():
        raise DataError(f"{name!r} has no values: every one is NaN.")
    n = int(positions[-1]) + 1
    if n > len(values):
        absent = np.ones(n, bool)
        absent[positions] = False
        values = Column(positions, values).onto(NOTHING, n)
        if missing == "zero":
            values[absent] = 0
        elif missing is None:
            settle_absent(values, absent, name, timeline)
    history = History(name, timeline, values, absent_is_zero=missing == "zero")
    if known is None and past is None and exposure is None:
        return history
    return _with_covariates(history, Aligner(timeline, rows, n, index, index is None), known, past, exposure)


def check_options(missing: str | None, aggregate: str | None) -> None:
    check_option("missing", missing, MISSING)
    check_option("aggregate", aggregate, (*AGGREGATES, "count"))


def check_option(option: str, value: Any, allowed: tuple[str, ...]) -> None:
    """Refuse a value that is neither None nor one of the words allowed."""
    if value is not None and not (isinstance(value, str) and value in allowed):
        raise DataError(Option(option), f" must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def read_values(y: Any, name: str | None) -> tuple[pd.Index | None, Floats, str]:
    """The index if there is one, the values with partial periods unknown, and the name."""
    if isinstance(y, str | PathLike):
        raise DataError(
            f"Give the data, not their name, {str(y)!r:.60}. monots.read_series reads a file, and "
            "monots.load_dataset a bundled data set."
        )
    if isinstance(y := as_pandas(y), Mapping):
        y = pd.Series(y)
    elif not isinstance(y, pd.Series | pd.DataFrame):
        y = as_array(y, "the series")
    if y.ndim == 2:
        if y.shape[1] != 1:
            raise DataError(
                f"A series is one column, and this has {y.shape[1]:,}. For a whole table, call "
                "monots.forecast(table, h, model=model). To fit one series, pick its rows and index its "
                "values by date, as in "
                'table[table["unique_id"] == "A"].set_index("ds")["y"].'
            )
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[:, 0]
    index = y.index if isinstance(y, pd.Series) else None
    if name is None:
        name = "y" if index is None or y.name is None else y.name
    name = str(name)
    values = numbers(
        y, repr(name), lambda row: f"position {row}" if index is None else label_text(index, row)
    )
    if index is not None and not is_row_numbers(index):
        values[is_partial(index, y)] = np.nan
    return index, values, name


def one_row_a_period(
    rows: Ints, values: Floats, aggregate: str | None, name: str, timeline: Timeline
) -> tuple[Ints, Floats]:
    if aggregate != "count" and (rows[1:] > rows[:-1]).all():
        return rows, values
    order = np.argsort(rows, kind="stable")
    rows, values = rows[order], values[order]
    is_repeat = np.append(False, rows[1:] == rows[:-1])
    if aggregate:
        return rows[~is_repeat], combine(values, np.cumsum(~is_repeat) - 1, aggregate)
    if is_repeat.any():
        advice = Message(REPEAT_ADVICE, _CLOCK_HINT * bool((timeline.step_seconds or np.inf) <= 3600))
        require_copies(
            {"the value": values},
            is_repeat,
            lambda row: f"{timeline.name_of(int(rows[row]))} in {name!r}",
            advice,
        )
    return rows[~is_repeat], values[~is_repeat]


def _with_covariates(history: History, aligner: Aligner, known: Any, past: Any, exposure: Any) -> History:
    n, timeline = len(history), history.timeline

    def laid(column: Column, what: str, quiet: bool = False) -> NDArray[Any]:
        if not len(column.positions) or column.positions[0] >= n:
            raise DataError(
                f"{what} shares no date with the series, which runs from {timeline.name_of(0)} to "
                f"{timeline.name_of(n - 1)}. Give its values for those periods too."
            )
        covered, observed = np.searchsorted(column.positions, n), int((~np.isnan(history.y)).sum())
        if 2 * covered < observed and column.values.dtype != object and not quiet:
            notice(f"{what} has rows for only {covered:,} of {n:,} periods; the rest are unknown.")
        return column.onto(NOTHING, n)

    def covariate(column: Column, what: str) -> NDArray[Any]:
        values = laid(column, what)
        if history.absent_is_zero and values.dtype != object:
            values[:n] = carry_over_zeros(values[:n], np.bincount(aligner.rows, minlength=n) == 0, what)
        return values

    given = aligner.columns(known, "known")
    events = frozenset(name for name, column in given.items() if column.lists_events(aligner.rows))
    given |= {name: given[name].with_quiet_periods(n) for name in events}
    ahead, behind = (
        {name: covariate(column, f"The {role} covariate {name!r}") for name, column in columns.items()}
        for role, columns in (("known", given), ("past", aligner.columns(past, "past")))
    )
    if both := sorted(set(ahead) & set(behind)):
        raise DataError(
            f"{both[0]!r} is in both ",
            Option("known"),
            " and ",
            Option("past"),
            ". It is known only if its future is.",
        )
    constant, sizes = constant_exposure(exposure), None
    if constant is not None:
        sizes = np.full(n, constant)
    elif exposure is not None:
        sizes = laid(aligner.exposure(exposure), "The exposure", quiet=True)
        weigh(history.y, sizes, 0, timeline, history.absent_is_zero)
    return replace(
        history,
        known={name: values for name, values in ahead.items() if values.dtype != object},
        factors={name: values for name, values in ahead.items() if values.dtype == object},
        past={name: values[:n].copy() for name, values in behind.items()},
        exposure=sizes,
        constant_exposure=constant,
        events=events,
    )
