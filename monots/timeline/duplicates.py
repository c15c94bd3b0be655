"""Leave one row for each series and time."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError, Message, Option, notice
from monots.timeline.records import Records, ticks_of

REPEAT_ADVICE = Message(
    "If a later row revises an earlier one, name their dates of publication with ",
    Option("as_of"),
    ", or set ",
    Option("aggregate", "last"),
    ". If they are parts, set ",
    Option("aggregate", "sum"),
    ".",
)
_FEW_COPIES = 0.02
_UNLIKELY = 0.01


def without_repeats(records: Records, aggregate: str | None, versions: str | None = None) -> Records:
    """Of sorted records: identical rows count once and conflicting ones are refused, unless aggregated.

    ``versions`` names a column that may say when each row was published.
    """
    is_repeat = np.append(False, (np.diff(records.series) == 0) & (np.diff(ticks_of(records.times)) == 0))
    if not is_repeat.any():
        return records
    if aggregate:
        groups = np.cumsum(~is_repeat) - 1
        covariates = reduce_covariates(records.covariates, groups, int(groups[-1]) + 1)
        return replace(
            records.take(~is_repeat), y=combine(records.y, groups, aggregate), covariates=covariates
        )
    require_copies(
        {"the value": records.y, **records.covariates}, is_repeat, records.place, _advice(versions)
    )
    return records.take(~is_repeat)


def combine(y: Floats, groups: Ints, how: str) -> Floats:
    """One value for each numbered group of rows. A sum with an unknown part is unknown."""
    combined = reduce(y, groups, int(groups.max()) + 1, how).astype(np.float64, copy=False)
    if how == "sum":
        combined[groups[np.isnan(y)]] = np.nan
    return combined


def require_copies(
    columns: Mapping[str, NDArray], is_repeat: Bools, place: Callable[[int], str], advice: str
) -> None:
    """Refuse sorted rows that repeat the time of the one before, unless they are copies of it.

    The values come first in ``columns``. ``place`` names a row, and ``advice`` is for rows that differ.
    """
    rows = np.flatnonzero(is_repeat)
    for name, values in columns.items():
        this, previous = values[rows], values[rows - 1]
        differs = (this != previous) & ~(pd.isna(this) & pd.isna(previous))
        if differs.any():
            i = differs.argmax()
            raise DataError(
                f"{place(rows[i])} occurs more than once, "
                f"with {name} {_short(previous[i])} and {_short(this[i])}. ",
                advice,
            )
    what = f"{len(rows):,} of the {len(is_repeat):,} rows repeat another exactly, first {place(rows[0])}"
    if not _are_copies(next(iter(columns.values())), is_repeat):
        raise DataError(
            f"{what}, and may be separate sales or cases that look alike. Set ",
            Option("aggregate", "sum"),
            " to count every row, or ",
            Option("aggregate", "first"),
            " if they are copies.",
        )
    notice(f"{what}, and count once. Set ", Option("aggregate", "sum"), " to count every row.")


def _are_copies(y: Floats, is_repeat: Bools) -> bool:
    """Whether rows with the time and value of the one before are copies, not lines that look alike."""
    repeats = np.count_nonzero(np.nan_to_num(y[is_repeat]))
    if repeats <= max(1, _FEW_COPIES * len(y)):
        return True
    # Exports that overlap repeat each row equally often, and match in values that chance would not.
    copies = np.bincount(np.cumsum(~is_repeat))
    chance = float((pd.Series(y).value_counts(normalize=True) ** 2).sum())
    return len(set(copies[copies > 1])) == 1 and bool(chance**repeats < _UNLIKELY)


def _advice(versions: str | None) -> Message:
    if versions:
        return Message(
            f"The rows differ in {versions!r}. If later ones revise earlier ones, do not add them up: set ",
            Option("as_of", versions),
            " to learn from the revisions, or sort the file by that column and keep the latest with ",
            Option("aggregate", "last"),
            ".",
        )
    return Message(
        REPEAT_ADVICE,
        " Tell series apart with ",
        Option("id"),
        " or, if each row is an event, set ",
        Option("freq"),
        " and ",
        Option("layout", "events"),
        ".",
    )


def reduce(values: NDArray, groups: Ints, size: int, how: str, quiet: float = np.nan) -> NDArray:
    """Combine the known values of each of ``size`` numbered groups.

    A group with only unknown values gives NaN, and one with no values at all gives ``quiet``.
    """
    if how != "sum":
        combined = pd.Series(values).groupby(groups).agg(how)
        return combined.reindex(range(size), fill_value=quiet).to_numpy(copy=True)
    totals = np.bincount(groups, values, size)
    if np.isnan(totals).any():
        known = ~np.isnan(values)
        has_known = np.bincount(groups[known], minlength=size) > 0
        totals[has_known] = np.bincount(groups[known], values[known], size)[has_known]
    return totals if quiet == 0 else np.where(np.bincount(groups, minlength=size) > 0, totals, quiet)


def reduce_covariates(covariates: Mapping[str, NDArray], groups: Ints, size: int) -> dict[str, NDArray]:
    """Numbers are averaged, and of labels the first is kept."""
    return {
        name: reduce(values, groups, size, "first" if values.dtype == object else "mean")
        for name, values in covariates.items()
    }


def _short(value: object) -> str:
    return f"{value:.15g}" if isinstance(value, float) else repr(value)
