"""What the series of a panel have in common, from tallies that add up over any split of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats
from monots.errors import DataError
from monots.timeline.base import Timeline
from monots.timeline.frequency import place_usual
from monots.timeline.history import not_counts
from monots.timeline.rows import Rows

_SETTLED_WITHIN = 0.05
_MOST_UNSETTLED = 0.25  # of the periods that were once the newest; later changes are restatements


@dataclass(frozen=True, eq=False)
class Survey:
    """For each date, how many ``rows`` it has, how many ``values``, and how many series it ``ends``.

    A table of versions also has when each date with a value was ``first_published``, and was last added to
    at ``now``. Its ``arrivals`` add up the reports by their time since their period first came out.
    """

    dates: pd.DataFrame
    series: int
    counts: bool
    first_published: pd.Series | None = None
    now: float = -np.inf
    arrivals: pd.Series | None = None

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
        first_published, now = pd.Series(first, rows.dates), published.max(initial=-np.inf)
        return replace(survey, first_published=first_published, now=now, arrivals=_arrivals(rows, y))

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
            pd.concat([part.arrivals for part in parts]).groupby(level=0).sum() if firsts else None,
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

    def unsettled(self, periods: pd.Index) -> int:
        """How many of the last periods are of an age at which the reports are usually far from complete."""
        most = int(self.were_newest(periods).sum() * _MOST_UNSETTLED)
        if self.first_published is None or self.arrivals is None or not most:
            return 0
        ages = self.now - self.first_published.reindex(periods[-most - 1 :]).to_numpy()
        reported = np.append(0, self.arrivals.cumsum())[self.arrivals.index.searchsorted(ages, "right")]
        is_far = np.abs(reported - reported[0]) > _SETTLED_WITHIN * reported[0]
        return len(ages) - int(is_far.argmax()) if is_far.any() else 0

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


def _arrivals(rows: Rows, y: Floats) -> pd.Series:
    """Periods that came out along with the next, as in an archive's first version, say nothing of delays."""
    assert rows.published is not None
    series = np.arange(len(rows)).repeat(np.diff(rows.bounds))
    known = np.isfinite(y)
    series, codes, published, sizes = (
        series[known],
        rows.codes[known],
        rows.published[known],
        np.abs(y[known]),
    )
    is_first = (np.diff(codes, prepend=-1) != 0) | (np.diff(series, prepend=-1) != 0)
    first, period = published[is_first], is_first.cumsum() - 1
    is_live = (np.diff(first, append=np.inf) > 0) | (np.diff(series[is_first], append=-1) != 0)
    changes = np.where(is_first, sizes, np.diff(sizes, prepend=0))
    news = is_live[period] & (changes != 0)
    return pd.Series(changes[news]).groupby(published[news] - first[period[news]]).sum()


def span_of(timeline: Timeline, dates: pd.Index) -> int:
    """The number of periods from the first of some sorted dates to the last."""
    first, last = timeline.positions(dates[[0, -1]])
    return int(last - first) + 1
