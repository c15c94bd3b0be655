"""Empty cells and dashes, in a table that does not write 0, are treated as absent rows are."""

from dataclasses import replace

import numpy as np

from monots.arrays import Bools, Ints
from monots.errors import DataError, Option, notice
from monots.timeline.gaps import may_hide_zeros, zeros_matter
from monots.timeline.records import Records, ticks_of

# A few blanks are slips, not a way to write zero.
_FEWEST = 5


def with_blanks_as_absent(records: Records, is_blank: Bools, missing: str | None) -> Records:
    """Zeros if ``missing`` says so. If it says nothing and zeros would matter, the rows are left out."""
    if missing == "unknown" or not is_blank.any():
        return records
    ticks, is_known = ticks_of(records.times), ~np.isnan(records.y)
    starts = np.full(len(records.names), ticks.max())
    np.minimum.at(starts, records.series[is_known], ticks[is_known])
    # Before its first value a series had not begun, and after the table's last lies the future.
    is_blank = is_blank & (ticks > starts[records.series]) & (ticks <= ticks[is_known].max())
    if missing == "zero":
        is_blank[is_blank] = _stand_for_zero(ticks[is_blank], ticks[records.y == 0])
        return replace(records, y=np.where(is_blank, 0, records.y))
    if is_blank.sum() < _FEWEST or not may_hide_zeros(records.y):
        return records
    order = np.lexsort((ticks, records.series))
    is_absent = np.zeros(len(records), bool)
    for rows in np.split(order, np.flatnonzero(np.diff(records.series[order])) + 1):
        if is_blank[rows].any() and zeros_matter(records.y[rows], np.flatnonzero(is_blank[rows])):
            is_absent[rows] = is_blank[rows]
    if not is_absent.any():
        return records
    message = (
        f"No cell holds a zero, so those that are empty or a dash ({is_absent.sum():,}, first "
        f"{records.place(int(is_absent.argmax()))}) may be zeros. Set ",
        Option("missing", "zero"),
        " if nothing happened then, or ",
        Option("missing", "unknown"),
        " if nothing was recorded.",
    )
    if records.covariates:
        raise DataError(*message)
    notice(*message, " They are read as absent rows.")
    return records.take(~is_absent)


def _stand_for_zero(blanks: Ints, zeros: Ints) -> Bools:
    """Which blanks are the table's way to write 0, given the times of its blanks and of its written zeros.

    It has that way if several blanks come before any 0, and for as long as they outnumber its zeros. So a
    later 0 changes no earlier reading, but for those few slips: in a table that writes 0 they are unknown.
    """
    if len(zeros) and np.count_nonzero(blanks < zeros.min()) < _FEWEST:
        return np.zeros(len(blanks), bool)
    blanks_so_far = np.sort(blanks).searchsorted(blanks, side="right")
    return blanks_so_far > np.sort(zeros).searchsorted(blanks, side="right")
