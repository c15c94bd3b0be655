"""What the series of a panel have in common, from tallies that add up over any split of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools
from monots.errors import DataError
from monots.timeline.base import Timeline
from monots.timeline.frequency import place_usual
from monots.timeline.history import not_counts
from monots.timeline.rows import Rows


@dataclass(frozen=True, eq=False)
class Survey:
    """For each date, how many ``rows`` it has, how many ``values``, and how many series it ``ends``.

    A table of versions also has when each date with a value was ``first_published``, and was last added to
    at ``now``.
    """

    dates: pd.DataFrame
    series: int
    counts: bool
    first_published: pd.Series | None = None
    now: float = -np.inf

    @classmethod
    def of(cls, rows: Rows) -> "Survey":
        last = rows.last_rows()
        y = np.asarray(pd.to_numeric(rows.y, errors="coerce"), np.float64)
        known, latest = np.isfinite(y), rows.is_latest()
        codes = {
            "rows": rows.codes[latest],
            "values": rows.codes[known & latest],
            "ends": rows.codes[last[last >= rows.bounds[:-1]]],
        }
        tallies = {name: np.bincount(found, minlength=len(rows.dates)) for name, found in codes.items()}
        survey = cls(pd.DataFrame(tallies, rows.dates), len(rows), not not_counts(y).any())
        if rows.published is None:
            return survey
        first, published = np.full(len(rows.dates), np.inf), rows.published[rows.given]
        np.minimum.at(first, rows.codes[rows.given], published)
        return replace(
            survey, first_published=pd.Series(first, rows.dates), now=published.max(initial=-np.inf)
        )

    @classmethod
    def joined(cls, parts: "Sequence[Survey]") -> "Survey":
        parts = [part for part in parts if part.series]
        if not parts:
            raise DataError("The table is empty.")
        dates = pd.concat([part.dates for part in parts]).groupby(level=0).sum()
        firsts = [part.first_published for part in parts if part.first_published is not None]
        return cls(
            dates,
            sum(part.series for part in parts),
            all(part.counts for part in parts),
            pd.concat(firsts).groupby(level=0).min() if firsts else None,
            max(part.now for part in parts),
        )

    def until(self, cutoff: Any) -> "Survey":
        """Of the dates up to a cutoff, at which the series end, when that date first came out."""
        dates = self.dates.loc[:cutoff]
        until = replace(
            self, dates=dates.assign(ends=self.series * (np.arange(len(dates)) == len(dates) - 1))
        )
        if self.first_published is None:
            return until
        return replace(until, now=min(self.first_published.loc[cutoff:].min(), self.now))

    def were_newest(self, periods: pd.Index) -> Bools:
        """Marks the periods that came out before any later one did; without versions, all."""
        if self.first_published is None:
            return np.ones(len(periods), bool)
        first = self.first_published
        later = np.append(np.minimum.accumulate(first.to_numpy()[::-1])[-2::-1], np.inf)
        return (first < later).reindex(periods, fill_value=False).to_numpy()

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
