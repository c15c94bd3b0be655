"""First and last periods that the data cover only in part."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd

from monots.arrays import Bools, Ints
from monots.timeline.bins import Bins
from monots.timeline.indexes import is_partial
from monots.timeline.scales import DAY_SECONDS

# Files have no attrs, so they mark the rows of partial periods in this column.
PARTIAL_COLUMN = "partial_period"
_SAMPLE = 100_000
# Where this many events are expected, there are none once in a hundred times.
_UNLIKELY_COUNT = 4.6
_SMALL_SHARE = 0.05


class FrameWithPartialPeriods(pd.DataFrame):
    """A table that keeps ``attrs["partial"]`` through a merge, concat, reshape or CSV file."""

    @property
    def _constructor(self) -> type:
        return FrameWithPartialPeriods

    def _constructor_from_mgr(self, mgr: Any, axes: Any) -> Self:
        return self._from_mgr(mgr, axes)  # pandas 2.2.0 warns of its own way for a subclass

    @property
    def _constructor_sliced(self) -> Callable[..., pd.Series]:
        return lambda *arguments, **options: self._sliced(pd.Series(*arguments, **options))

    def _constructor_sliced_from_mgr(self, mgr: Any, axes: Any) -> pd.Series:
        column = pd.Series._from_mgr(mgr, axes)
        column._name = None
        return self._sliced(column)

    def _sliced(self, column: pd.Series) -> pd.Series:
        """A plain Series, as pandas.testing demands, unless it can be unstacked."""
        return _marked(_StackedSeries(column), self) if column.index.nlevels > 1 else column

    def __finalize__(self, other: Any, method: str | None = None, **options: Any) -> Self:
        super().__finalize__(other, method, **options)
        if method == "merge":
            return _marked(self, *(getattr(other, "input_objs", None) or (other.left, other.right)))
        if method == "concat":
            return _marked(self, *(getattr(other, "input_objs", None) or other.objs))
        return self

    def pivot_table(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        return _marked(super().pivot_table(*arguments, **options), self)

    def to_csv(self, *arguments: Any, **options: Any) -> Any:
        has_own_columns = options.get("columns") is not None or options.get("header", True) is not True
        table = self if has_own_columns else with_partial_column(self)
        return pd.DataFrame.to_csv(table, *arguments, **options)


class _StackedSeries(pd.Series):
    def unstack(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        return _marked(FrameWithPartialPeriods(super().unstack(*arguments, **options)), self)


def _marked(table: Any, *sources: pd.DataFrame | pd.Series) -> Any:
    if periods := {period for source in sources for period in source.attrs.get("partial") or ()}:
        table.attrs["partial"] = sorted(periods)
    return table


def with_partial_column(table: pd.DataFrame) -> pd.DataFrame:
    """A long table with its partial periods, if it has any, marked in a column."""
    if not table.attrs.get("partial") or "ds" not in table or "y" not in table:
        return table
    is_marked = is_partial(pd.Index(table["ds"]), table)
    return table.assign(**{PARTIAL_COLUMN: is_marked}) if is_marked.any() else table


def marked_rows(cells: Iterable[Any]) -> Bools:
    """The true cells of that column, as pandas or a spreadsheet may have written them."""
    codes, distinct = pd.factorize(pd.Series(cells), use_na_sentinel=False)
    return np.array([str(cell).strip().lower() in ("true", "1", "1.0") for cell in distinct], bool)[codes]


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
