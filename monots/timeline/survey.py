"""What the series of a panel have in common, from tallies that add up over any split of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from monots.errors import DataError
from monots.timeline.base import Timeline
from monots.timeline.frequency import place_usual
from monots.timeline.history import not_counts
from monots.timeline.rows import Rows


@dataclass(frozen=True, eq=False)
class Survey:
    """For each date, how many ``rows`` it has, how many ``values``, and how many series it ``ends``."""

    dates: pd.DataFrame
    series: int
    counts: bool

    @classmethod
    def of(cls, rows: Rows) -> "Survey":
        last = rows.last_rows()
        y = np.asarray(pd.to_numeric(rows.y, errors="coerce"), np.float64)
        known = np.isfinite(y)
        codes = {
            "rows": rows.codes,
            "values": rows.codes[known],
            "ends": rows.codes[last[last >= rows.bounds[:-1]]],
        }
        tallies = {name: np.bincount(found, minlength=len(rows.dates)) for name, found in codes.items()}
        return cls(pd.DataFrame(tallies, rows.dates), len(rows), not not_counts(y).any())

    @classmethod
    def joined(cls, parts: "Sequence[Survey]") -> "Survey":
        parts = [part for part in parts if part.series]
        if not parts:
            raise DataError("The table is empty.")
        dates = pd.concat([part.dates for part in parts]).groupby(level=0).sum()
        return cls(dates, sum(part.series for part in parts), all(part.counts for part in parts))

    def until(self, cutoff: Any) -> "Survey":
        return replace(self, dates=self.dates.loc[:cutoff])

    def calendar(self, freq: Any, missing: str | None) -> tuple[Timeline | None, pd.Index]:
        """The calendar of all the dates, or of the usual ones if strays distort it, with its periods."""
        rows = self.dates["rows"]
        best: tuple[Timeline | None, pd.Index] = None, rows.index
        best_fill = 0.0
        for dates in (rows.index, rows.index[2 * rows > rows.max()]):
            try:
                timeline, positions, usual = place_usual(dates, freq, missing)
            except DataError:
                continue
            dates, span = dates[usual], int(positions[usual][-1]) + 1
            if len(dates) / span > 2 * best_fill and 2 * rows[dates].sum() > rows.sum():
                best, best_fill = (timeline, timeline.labels(0, span)), len(dates) / span
            if best_fill > 0.5:
                break
        return best

    def end(self, periods: pd.Index, absent_rows_explained: bool) -> int | None:
        """The position that every series should reach, or None where they have no end in common."""
        ends = self.dates["ends"].reindex(periods, fill_value=0).to_numpy()
        if not ends.any() or not (absent_rows_explained or 2 * ends.max() >= ends.sum()):
            return None
        return int(np.flatnonzero(ends if absent_rows_explained else ends == ends.max())[-1])


def span_of(timeline: Timeline, dates: pd.Index) -> int:
    """The number of periods from the first of some sorted dates to the last."""
    first, last = timeline.positions(dates[[0, -1]])
    return int(last - first) + 1
