"""What was published about one series and when, and the reporting triangle that follows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from monots.arrays import Bools, Floats, Ints

_DUST = 1e-6  # of a period
_SAME_RELEASE = 0.9  # of a period; a little under one, since months differ in length
BUSY_RELEASE = 20  # after two releases with this many new counts each, one with none was skipped
FEWEST_RESTATED = 10  # periods, beyond twice as many as nine releases in ten change
LONGEST_PAUSE = 6  # releases; after that, no news is taken to mean no cases


class Triangle(NamedTuple):
    """Row ``k`` is the series as it stood ``k`` periods before its latest release.

    Column ``d`` is the period ``d`` before that row's newest, so a column holds reports of one age. ``final``
    has the same periods' values ``spans[k]`` periods later: now, or just before the series was next restated.
    Both are NaN where there was no report. Row 0's newest period is at position ``newest``, and was then
    ``age`` whole periods old.
    """

    reported: Floats
    final: Floats
    spans: Ints
    newest: int
    age: int


@dataclass(frozen=True, eq=False)
class Reports:
    """Each value of each period, in order of period and then of publication.

    ``published`` and ``now`` are positions on the series' calendar, with fractions between its labels.
    """

    positions: Ints
    published: Floats
    values: Floats
    now: float

    def window(self, start: int, stop: int) -> "Reports":
        """The reports of those periods, with ``start`` as position 0."""
        rows = slice(*self.positions.searchsorted([start, stop]))
        return replace(
            self,
            positions=self.positions[rows] - start,
            published=self.published[rows] - start,
            values=self.values[rows],
            now=self.now - start,
        )

    def triangle(self, y: Floats, rows: int, delays: int, absent_is_zero: bool, unit: float) -> Triangle:
        """Of the series whose latest values are ``y``, in which ``unit`` is one count.

        A release that was skipped, or that only repeats the one before with a zero added, is left out. If
        that is the latest, the triangle starts from the last true release.
        """
        if not absent_is_zero and (idle := int(self.now - self.published.max() + _DUST)):
            stop = int(self.positions[-1]) + 1
            return replace(self, now=self.now - idle).triangle(y[:stop], rows, delays, False, unit)
        n = len(y)
        rows = int(min(rows + LONGEST_PAUSE, n, max(self.now - self.published.min(), 0) + 2))
        newest = n - 1 - np.arange(rows)
        # A release that came a little late still counts as that period's.
        due, first = self.now - np.arange(rows) + _DUST, self._first_published(newest)
        times = np.where(first <= due + 0.5, np.maximum(due, first), due)
        periods = newest[:, None] - np.arange(min(delays, n))
        absent = 0.0 if absent_is_zero else np.nan
        reported = self._values_at(periods, times[:, None], absent)
        latest = np.where(periods >= 0, y[periods.clip(0)], np.nan)
        skipped = self._skipped(times, reported[:, 0], latest[:, 0], unit) | (times < self.published.min())
        pause, restated = int(skipped.argmin()), np.append(self._restatements, np.inf)
        ends = restated[restated.searchsorted(times, "right")] - _DUST
        final, cut = latest.copy(), np.isfinite(ends)
        final[cut] = self._values_at(periods[cut], ends[cut, None], absent)
        spans = (np.minimum(ends, times[pause] + 0.5) - times).astype(np.int64)
        reported[skipped[:, None] | np.isnan(final + latest)] = np.nan
        age = int(np.floor(self.now - (n - 1) + _DUST))
        return Triangle(reported[pause:], final[pause:], spans[pause:], n - 1 - pause, age)

    def _first_published(self, periods: Ints) -> Floats:
        rows = self.positions.searchsorted(periods).clip(max=len(self.positions) - 1)
        return np.where(self.positions[rows] == periods, self.published[rows], np.inf)

    def _values_at(self, periods: Ints, times: Floats, absent: float) -> Floats:
        releases, codes = self._releases
        keys = self.positions * (len(releases) + 1) + codes + 1
        rows = keys.searchsorted(
            periods * (len(releases) + 1) + releases.searchsorted(times, "right"), "right"
        )
        return np.where((rows > 0) & (self.positions[rows - 1] == periods), self.values[rows - 1], absent)

    def _skipped(self, times: Floats, reported: Floats, final: Floats, unit: float) -> Bools:
        """Which of those times, latest first, brought no news where much was usual."""
        releases, codes = self._releases
        values = np.nan_to_num(self.values)
        changes = values - np.where(np.diff(self.positions, prepend=-1) == 0, np.roll(values, 1), 0)
        so_far = np.append(0, np.bincount(codes, np.abs(changes)).cumsum())
        news = np.subtract(
            *(so_far[releases.searchsorted(t, "right")] for t in (times, times - _SAME_RELEASE))
        )
        with_news = np.append(np.flatnonzero(news), [len(news)] * 2)
        earlier, news = with_news.searchsorted(np.arange(len(news))), np.append(news, 0)
        usual = np.minimum(news[with_news[earlier]], news[with_news[earlier + 1]])
        silent = (news[:-1] == 0) & ((usual >= BUSY_RELEASE * unit) | np.isnan(reported))
        # The latest silence may be a true zero. Earlier ones show whether this series has such.
        pause = int(np.append(silent, False).argmin())
        skipped = silent & (final != 0)
        skipped[:pause] = pause <= LONGEST_PAUSE and 2 * skipped[pause:].sum() >= silent[pause:].sum()
        return skipped

    @property
    def _restatements(self) -> Floats:
        """The releases that changed far more periods than others do, as after a change of definition.

        They say nothing about delays.
        """
        releases, codes = self._releases
        changed = np.bincount(codes[1:][np.diff(self.positions) == 0], minlength=len(releases))
        return releases[changed > 2 * np.sort(changed)[int(0.9 * (len(changed) - 1))] + FEWEST_RESTATED]

    @cached_property
    def _releases(self) -> tuple[Floats, Ints]:
        return np.unique(self.published, return_inverse=True)
