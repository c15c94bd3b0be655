"""From running totals to counts."""

from dataclasses import replace

import numpy as np

from monots.arrays import Floats
from monots.errors import DataError, Option, notice
from monots.timeline.records import Records

# The periods that show what a usual count is, and within which a total may recover from a slip.
_RECENT = 14


def from_totals(records: Records, positions: np.ndarray) -> Records:
    """Take differences of sorted totals, whose ``positions`` on the calendar show the gaps."""
    if (records.y < 0).any():
        row = int((records.y < 0).argmax())
        raise DataError(
            f"The total for {records.place(row)} is {records.y[row]:g}. With ",
            Option("cumulative", True),
            " none may be negative.",
        )
    y, falls = np.full(len(records), np.nan), np.zeros(len(records))
    after_gap = np.zeros(len(records), bool)
    series = [
        start + np.flatnonzero(~np.isnan(records.y[start:stop]))
        for start, stop in zip(*records.bounds(), strict=True)
    ]
    for rows in series:
        falls[rows[1:]] = -np.diff(records.y[rows]).clip(max=0)
        after_gap[rows[1:]] = np.diff(positions[rows]) > 1
    if np.count_nonzero(falls) > max(10, len(records) / 4):
        raise DataError(
            f"The values fall in {np.count_nonzero(falls):,} of {len(records):,} rows, "
            "so they are not running totals. Leave out ",
            Option("cumulative", True),
            ", or choose another column with ",
            Option("value"),
            ".",
        )
    first, has_backlog = records.times.min(), False
    for rows in series:
        y[rows] = counts_of(records.y[rows])
        # A record that starts late holds all the earlier counts in its first total.
        if len(rows) > 2 and records.times[rows[0]] == first:
            has_backlog |= y[rows[0]] > _most_expected(y[rows[1 : _RECENT + 1]])
    if falls.any():
        notice(
            f"Falls in the totals ({np.count_nonzero(falls):,}) are read as a new start from 0, or else "
            f"leave their period unknown. The largest is {falls.max():,.10g}, "
            f"at {records.place(int(falls.argmax()))}."
        )
    if (lumps := after_gap & (y > 0)).any():
        notice(
            f"Counts that follow a gap in the totals ({lumps.sum():,}, "
            f"first {records.place(int(lumps.argmax()))}) "
            "include the periods of the gap."
        )
    return replace(records, y=y, partial=tuple(sorted({*records.partial, *[first] * bool(has_backlog)})))


def counts_of(totals: Floats) -> Floats:
    """The counts behind one series' totals. None is negative, and none depends on a later total.

    A total that falls to about one period's count has started again, as year-to-date totals do. Any other
    fall leaves its period unknown. A small fall comes off the next counts, so that they add up to the total.
    After a large one the counts go on, and a jump back is no count.
    """
    counts = np.diff(totals, prepend=0)
    for row in np.flatnonzero(counts < 0).tolist():
        fall, most = -counts[row], _most_expected(counts[max(row - _RECENT, 1) : row])
        is_reset = 0 < totals[row] <= min(most, fall)
        counts[row] = totals[row] if is_reset else np.nan
        later = counts[row + 1 : row + 1 + _RECENT]
        if fall > most:
            later[np.logical_and.accumulate(totals[row + 1 :][:_RECENT] == 0)] = np.nan
        if fall > most and (later >= fall).any():
            back = int((later >= fall).argmax())
            later[back] = max(later[back] - fall - (counts[row] if is_reset else 0), 0)
        elif fall <= most and not is_reset:
            rises = later > 0
            later[rises] = np.diff((np.cumsum(later[rises]) - fall).clip(0), prepend=0)
    return counts


def _most_expected(counts: Floats) -> float:
    return 3 * float(np.fmax.reduce(counts, initial=0)) + 10
