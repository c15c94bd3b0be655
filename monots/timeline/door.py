"""Make a History from pandas objects, and add later periods to one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Floats, Ints
from monots.errors import DataError, notice
from monots.limits import check_horizon
from monots.timeline.base import Timeline
from monots.timeline.columns import as_array, numbers
from monots.timeline.covariates import Aligner, Column, constant_exposure, merge_repeats, weigh
from monots.timeline.gaps import refuse_stray, settle_absent
from monots.timeline.history import History
from monots.timeline.indexes import is_row_numbers, label_text
from monots.timeline.inference import check_length, place

AGGREGATES = ("sum", "mean", "median", "min", "max", "first", "last", "count")
_NOTHING = np.zeros(0)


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
    freq : str, pandas offset or int, optional
        The step, where the index does not show it.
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
    _check_option("missing", missing, ("zero", "unknown"))
    _check_option("aggregate", aggregate, AGGREGATES)
    index, values, name = _read(y, name)
    timeline, rows = place(pd.RangeIndex(len(values)) if index is None else index, freq, missing, values)
    positions, values = _one_row_a_period(rows, values, aggregate, name, timeline)
    if np.isnan(values).all():
        raise DataError(f"{name!r} has no values: every one is NaN.")
    n = int(positions[-1]) + 1
    if n > len(values):
        absent = np.ones(n, bool)
        absent[positions] = False
        values = Column(positions, values).onto(_NOTHING, n)
        if missing == "zero":
            values[absent] = 0
        elif missing is None:
            settle_absent(values, absent, name, timeline)
    history = History(name, timeline, values, absent_is_zero=missing == "zero")
    if known is None and past is None and exposure is None:
        return history
    return _with_covariates(history, Aligner(timeline, rows, n, index, index is None), known, past, exposure)


def extend(history: History, y: Any, *, known: Any = None, past: Any = None, exposure: Any = None) -> History:
    """A history with newer periods added.

    Parameters
    ----------
    history : History
    y : Series, list, array or number
        Without an index, it continues the calendar. It may repeat earlier values or fill unknown ones.
    known, past, exposure : optional
        The covariates of the new periods, unless the history covers them already.

    Returns
    -------
    History
    """
    timeline, n = history.timeline, len(history)
    index, values, _ = _read([y] if np.isscalar(y) else y, history.name)
    if index is not None and is_row_numbers(index) and timeline.step_seconds is not None:
        index = None
    rows = n + np.arange(len(values)) if index is None else timeline.positions(index)
    if index is not None and len(rows):
        _check_reach(history, index, rows)
    new = Column(*_one_row_a_period(rows, values, None, history.name, timeline))
    stop = int(rows.max(initial=n - 1)) + 1
    check_length(stop, timeline)
    _refuse_revision(new, history.y, repr(history.name), timeline)
    merged = new.onto(history.y, stop)
    if history.absent_is_zero:
        merged[np.setdiff1d(np.arange(n, stop), rows)] = 0

    aligner = Aligner(timeline, rows, stop, index)
    ahead = aligner.columns(known, "known", _known_kinds(history))
    behind = aligner.columns(past, "past", dict.fromkeys(history.past, False))
    sizes = _later_exposure(history, aligner, exposure, n, stop)
    wanted = np.flatnonzero(~np.isnan(merged[n:])) + n
    for role, olds, given in (
        ("known", {**history.known, **history.factors}, ahead),
        ("past", history.past, behind),
    ):
        for name, old in olds.items():
            what = f"The {role} covariate {name!r}"
            if name in given:
                _refuse_revision(given[name], old[:n], what, timeline)
            elif len(wanted) and wanted[-1] >= len(old):
                first = timeline.name_of(int(wanted[wanted >= len(old)][0]))
                raise DataError(f"{what} has no value for {first}. Give it in {role}= with the new periods.")
    if sizes is not None:
        weigh(merged, sizes, 0 if (rows < n).any() else n, timeline, history.absent_is_zero)
    return replace(
        history,
        y=merged,
        known=_merged(history.known, ahead, stop),
        factors=_merged(history.factors, ahead, stop),
        past={name: values[:stop] for name, values in _merged(history.past, behind, stop).items()},
        exposure=sizes,
        constant_exposure=history.constant_exposure if exposure is None else constant_exposure(exposure),
    )


def with_future(history: History, h: int, *, known: Any = None, exposure: Any = None) -> History:
    """A history whose known covariates and exposure cover the next ``h`` periods.

    Parameters
    ----------
    history : History
    h : int
    known, exposure : optional
        Future values, which replace any given before. Rows for earlier periods are not used. An array
        has one row for each forecast period.

    Returns
    -------
    History
    """
    check_horizon(h)
    n = len(history)
    if known is not None or exposure is not None or history.constant_exposure is not None:
        aligner = Aligner(history.timeline, n + np.arange(h), n + h, exact=True)
        columns = aligner.columns(known, "known", _known_kinds(history))
        ahead = {name: column.since(n) for name, column in columns.items()}
        history = replace(
            history,
            known=_merged(history.known, ahead, n),
            factors=_merged(history.factors, ahead, n),
            exposure=_later_exposure(history, aligner, exposure, n, n + h, overlap=False),
        )
    history.require_future(h)
    return history


def _check_option(option: str, value: Any, allowed: tuple[str, ...]) -> None:
    if value is not None and not (isinstance(value, str) and value in allowed):
        raise DataError(f"{option}= must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def _read(y: Any, name: str | None) -> tuple[pd.Index | None, Floats, str]:
    """The index if there is one, the values and the name."""
    if isinstance(y, Mapping):
        y = pd.Series(y)
    elif not isinstance(y, pd.Series | pd.DataFrame):
        y = as_array(y, "the series")
    if y.ndim == 2:
        if y.shape[1] != 1:
            raise DataError(
                f"A series is one column, and this has {y.shape[1]:,}. Pick one and index it by date, as in "
                'table.set_index("date")["cases"], or give a long table with the columns unique_id, ds and y.'
            )
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[:, 0]
    index = y.index if isinstance(y, pd.Series) else None
    if name is None:
        name = "y" if index is None or y.name is None else y.name
    name = str(name)
    values = numbers(
        y, repr(name), lambda row: f"position {row}" if index is None else label_text(index, row)
    )
    return index, values, name


def _one_row_a_period(
    rows: Ints, values: Floats, aggregate: str | None, name: str, timeline: Timeline
) -> tuple[Ints, Floats]:
    if aggregate != "count" and (rows[1:] > rows[:-1]).all():
        return rows, values
    if aggregate:
        groups = pd.Series(values).groupby(rows)
        combined = groups.agg(aggregate).astype(float)
        if aggregate == "sum":
            # A sum with an unknown part is unknown, where pandas would take the part for zero.
            combined = combined.where(groups.count() == groups.size())
        return np.array(combined.index, np.int64), np.array(combined, np.float64)
    positions, merged, conflict = merge_repeats(rows, values)
    if conflict is not None:
        first = values[np.argmax(rows == rows[conflict])]
        raise DataError(
            f"{name!r} has different values for {timeline.name_of(int(rows[conflict]))}: {first:.15g} and "
            f'{values[conflict]:.15g}. Give aggregate="sum", "mean" or "last" to combine the rows of a period.'
        )
    if len(positions) < len(rows):
        repeated = timeline.name_of(int(rows[np.argmax(pd.Index(rows).duplicated())]))
        notice(
            f"{name!r} repeats {len(rows) - len(positions):,} of its rows exactly, first at {repeated}. Each "
            'counts once; give aggregate="sum" to count them all.'
        )
    return positions, merged


def _with_covariates(history: History, aligner: Aligner, known: Any, past: Any, exposure: Any) -> History:
    n, timeline = len(history), history.timeline

    def laid(column: Column, what: str) -> NDArray[Any]:
        if not len(column.positions) or column.positions[0] >= n:
            raise DataError(
                f"{what} shares no date with the series, which runs from {timeline.name_of(0)} to "
                f"{timeline.name_of(n - 1)}. Give its values for those periods too."
            )
        return column.onto(_NOTHING, n)

    ahead, behind = (
        {
            name: laid(column, f"The {role} covariate {name!r}")
            for name, column in aligner.columns(data, role).items()
        }
        for role, data in (("known", known), ("past", past))
    )
    if both := sorted(set(ahead) & set(behind)):
        raise DataError(f"{both[0]!r} is in both known= and past=. It is known only if its future is.")
    constant, sizes = constant_exposure(exposure), None
    if constant is not None:
        sizes = np.full(n, constant)
    elif exposure is not None:
        sizes = laid(aligner.exposure(exposure), "The exposure")
        weigh(history.y, sizes, 0, timeline, history.absent_is_zero)
    return replace(
        history,
        known={name: values for name, values in ahead.items() if values.dtype != object},
        factors={name: values for name, values in ahead.items() if values.dtype == object},
        past={name: values[:n].copy() for name, values in behind.items()},
        exposure=sizes,
        constant_exposure=constant,
    )


def _known_kinds(history: History) -> dict[str, bool]:
    return dict.fromkeys(history.known, False) | dict.fromkeys(history.factors, True)


def _merged(olds: Mapping[str, NDArray[Any]], given: Mapping[str, Column], n: int) -> dict[str, NDArray[Any]]:
    return {
        name: given.get(name, Column(np.zeros(0, np.int64), old[:0])).onto(old, n)
        for name, old in olds.items()
    }


def _later_exposure(
    history: History, aligner: Aligner, exposure: Any, start: int, stop: int, overlap: bool = True
) -> Floats | None:
    if history.exposure is None:
        if exposure is not None:
            raise DataError(
                "The model was fitted without an exposure. Give it to fit as well, or leave it out."
            )
        return None
    constant = history.constant_exposure if exposure is None else constant_exposure(exposure)
    if constant is not None:
        column = Column(np.arange(start, stop), np.full(stop - start, constant))
    elif exposure is None:
        column = Column(np.zeros(0, np.int64), _NOTHING)
    else:
        column = aligner.exposure(exposure).since(0 if overlap else start)
        _refuse_revision(column, history.exposure[:start], "The exposure", history.timeline)
    return column.onto(history.exposure, stop if overlap else start)


def _check_reach(history: History, index: pd.Index, rows: Ints) -> None:
    timeline = history.timeline
    if rows.min() < 0:
        raise DataError(
            f"{label_text(index, int(np.argmin(rows)))} is before the series' first period, "
            f"{timeline.name_of(0)}. An update adds newer periods; fit again to add older ones."
        )
    if rows.max() >= len(history) + len(rows):
        positions = np.union1d(np.arange(len(history)), rows)
        refuse_stray(positions, 1, timeline.year_periods, lambda at: timeline.name_of(int(positions[at])))


def _refuse_revision(new: Column, old: NDArray[Any], what: str, timeline: Timeline) -> None:
    overlap = new.positions < len(old)
    positions, values = new.positions[overlap], new.values[overlap]
    before = old[positions]
    differs = (before != values) & (before != "" if old.dtype == object else ~np.isnan(before + values))
    if differs.any():
        row = int(np.argmax(differs))
        was, now = (x if isinstance(x, str) else f"{x:.15g}" for x in (before[row], values[row]))
        raise DataError(
            f"{what} was {was} at {timeline.name_of(int(positions[row]))}, and the update has {now}. "
            "An update adds newer periods; fit again to revise older ones."
        )
