"""First and last periods that the data cover only in part."""

from typing import Any, Self

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.timeline.bins import Bins
from monots.timeline.indexes import is_partial
from monots.timeline.scales import DAY_SECONDS

_SAMPLE = 100_000
# Where this many events are expected, there are none once in a hundred times.
_UNLIKELY_COUNT = 4.6
_SMALL_SHARE = 0.05


class FrameWithPartialPeriods(pd.DataFrame):
    """A table that keeps ``attrs["partial"]`` through a merge, concat or pivot, where pandas drops it."""

    @property
    def _constructor(self) -> type:
        return FrameWithPartialPeriods

    def _constructor_from_mgr(self, mgr: Any, axes: Any) -> Self:
        return self._from_mgr(mgr, axes)  # pandas 2.2.0 warns of its own way for a subclass

    def __finalize__(self, other: Any, method: str | None = None, **options: Any) -> Self:
        super().__finalize__(other, method, **options)
        if method == "merge":
            return _marked(self, *(getattr(other, "input_objs", None) or (other.left, other.right)))
        if method == "concat":
            return _marked(self, *(getattr(other, "input_objs", None) or other.objs))
        return self

    def pivot(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        return _marked(super().pivot(*arguments, **options), self)

    def pivot_table(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        return _marked(super().pivot_table(*arguments, **options), self)


def _marked(table: Any, *sources: pd.DataFrame) -> Any:
    if periods := {period for source in sources for period in source.attrs.get("partial") or ()}:
        table.attrs["partial"] = sorted(periods)
    return table


def whole_periods(table: pd.DataFrame) -> pd.DataFrame:
    """Blank a table's partial first and last periods, so that they are not fitted as whole ones.

    Parameters
    ----------
    table : DataFrame
        A long table. Its ``attrs["partial"]``, which :func:`read_series` sets, lists the periods.

    Returns
    -------
    DataFrame
        A copy with ``y`` NaN in those periods, or the table itself if it has none.
    """
    if not table.attrs.get("partial"):
        return table
    return table.assign(y=table["y"].mask(is_partial(pd.Index(table["ds"]), table)))


def partial_edges(
    times: pd.DatetimeIndex, periods: Ints, freq: Bins, first: int, count: int, end: pd.DatetimeIndex | None
) -> list[int]:
    """Which of a log's first and last periods are cut short, judged by when events usually happen.

    ``periods`` numbers each event's period from 0, which is period ``first`` of ``freq``. ``end`` holds
    the log's last instant, if that is known.
    """
    if count == 1:
        return []
    starts = freq.starts(np.arange(first, first + count + 1))
    # A Friday's events end with the Friday, though its period lasts until Monday.
    bounds = starts[:-1], starts[:-1] + np.timedelta64(1, "D") if freq == Bins("B", 1) else starts[1:]
    stride = len(periods) // max(_SAMPLE, 200 * count) + 1
    sample, clock = periods[::stride], freq.clock(times[::stride])
    # An export is far likelier to stop in mid-week or mid-month than in mid-day.
    is_long = freq.seconds > DAY_SECONDS
    found = []
    extremes = times[[times.asi8.argmin()]], times[[times.asi8.argmax()]] if end is None else end
    for side, edge in enumerate((0, count - 1)):
        margin = freq.clock(extremes[side]) - bounds[side][edge]
        offsets = clock - bounds[side][sample]
        nearer = offsets > margin if side else offsets < margin
        others = slice(1, count - 1) if count > 2 else slice(1 - edge, 2 - edge)
        missed = np.bincount(sample[nearer], minlength=count)[others]
        events = np.bincount(sample, minlength=count)[others]
        is_many = stride * missed.mean() >= (1 if is_long else _UNLIKELY_COUNT)
        # Short opening hours on one day of the week are no cut.
        is_rare = is_long or np.sum((missed == 0) & (events > 0)) < 0.1 * len(events)
        is_stated = side == 1 and end is not None and missed.any()
        if (is_stated or (is_many and is_rare)) and missed.sum() >= _SMALL_SHARE * events.sum():
            found.append(edge)
    return found
