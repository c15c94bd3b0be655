"""From running totals to counts."""

from dataclasses import replace

import numpy as np

from monots.errors import DataError, notice
from monots.reading.records import Records


def from_totals(records: Records, positions: np.ndarray) -> Records:
    """Take differences of sorted totals, whose ``positions`` on the calendar show the gaps.

    A fall in a total is taken back from the periods just before it, so that no count is negative and
    each series still adds up to its last total.
    """
    if (records.y < 0).any():
        row = int((records.y < 0).argmax())
        raise DataError(
            f"The total for {records.place(row)} is {records.y[row]:g}. "
            "With cumulative=True none may be negative."
        )
    y, falls = np.full(len(records), np.nan), np.zeros(len(records))
    after_gap = np.zeros(len(records), bool)
    backlogs = []
    for start, stop in zip(*records.bounds(), strict=True):
        rows = start + np.flatnonzero(~np.isnan(records.y[start:stop]))
        totals = records.y[rows]
        y[rows] = np.diff(np.minimum.accumulate(totals[::-1])[::-1], prepend=0)
        falls[rows[1:]] = -np.diff(totals).clip(max=0)
        after_gap[rows[1:]] = np.diff(positions[rows]) > 1
        # A record that starts late holds all the earlier counts in its first total.
        if len(rows) > 2 and y[rows[0]] > 3 * y[rows[1:15]].max() + 10:
            backlogs.append(rows[0])
    if np.count_nonzero(falls) > max(10, len(records) / 4):
        raise DataError(
            f"The values fall in {np.count_nonzero(falls):,} of {len(records):,} rows, "
            "so they are not running totals. "
            "Leave out cumulative=True, or choose another column with value=."
        )
    if falls.any():
        notice(
            f"Falls in the totals ({np.count_nonzero(falls):,}) are taken back from the periods before them. "
            f"The largest is {falls.max():,.10g}, at {records.place(int(falls.argmax()))}."
        )
    if (lumps := after_gap & (y > 0)).any():
        notice(
            f"Counts that follow a gap in the totals ({lumps.sum():,}, "
            f"first {records.place(int(lumps.argmax()))}) "
            "include the periods of the gap."
        )
    first = records.times.min()
    has_backlog = any(records.times[row] == first for row in backlogs)
    return replace(records, y=y, partial=(first,) if has_backlog else ())
