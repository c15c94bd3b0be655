"""Add later periods to a History."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Floats, Ints
from monots.errors import DataError
from monots.limits import check_horizon
from monots.timeline.base import Timeline
from monots.timeline.covariates import Aligner, Column, constant_exposure, weigh
from monots.timeline.frequency import check_length
from monots.timeline.gaps import refuse_stray
from monots.timeline.history import History
from monots.timeline.indexes import is_row_numbers, label_text
from monots.timeline.prepare import NOTHING, one_row_a_period, read_values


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
    index, values, _ = read_values([y] if np.isscalar(y) else y, history.name)
    if index is not None and is_row_numbers(index) and timeline.step_seconds is not None:
        index = None
    rows = n + np.arange(len(values)) if index is None else timeline.positions(index)
    if index is not None and len(rows):
        _check_reach(history, index, rows)
    new = Column(*one_row_a_period(rows, values, None, history.name, timeline))
    stop = int(rows.max(initial=n - 1)) + 1
    check_length(stop, timeline)
    _refuse_revision(new, history.y, repr(history.name), timeline)
    merged = new.onto(history.y, stop)
    if history.absent_is_zero:
        merged[np.setdiff1d(np.arange(n, stop), rows)] = 0

    aligner = Aligner(timeline, rows, stop, index)
    ahead = aligner.columns(known, "known", _known_kinds(history))
    history = _up_to_last_event(history, ahead, stop)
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
        weigh(merged, sizes, int(rows.min(initial=n)), timeline, history.absent_is_zero)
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
    history = history.with_no_more_events(n + h)
    if known is not None or exposure is not None or history.constant_exposure is not None:
        aligner = Aligner(history.timeline, n + np.arange(h), n + h, exact=True)
        columns = aligner.columns(known, "known", _known_kinds(history))
        ahead = {name: column.since(n) for name, column in columns.items()}
        history = _up_to_last_event(history, ahead, n + h)
        history = replace(
            history,
            known=_merged(history.known, ahead, n),
            factors=_merged(history.factors, ahead, n),
            exposure=_later_exposure(history, aligner, exposure, n, n + h, overlap=False),
        )
    history.require_future(h)
    return history


def _known_kinds(history: History) -> dict[str, bool]:
    return dict.fromkeys(history.known, False) | dict.fromkeys(history.factors, True)


def _up_to_last_event(history: History, given: Mapping[str, Column], stop: int) -> History:
    ends = [int(column.positions.max(initial=0)) + 1 for column in given.values()]
    return history.with_no_more_events(max([stop, *ends]))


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
        column = Column(np.zeros(0, np.int64), NOTHING)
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
