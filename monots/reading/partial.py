"""First and last periods that the data cover only in part."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Ints

_DAY = np.timedelta64(1, "D")
_SMALL_SHARE = 0.05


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
    periods = table.attrs.get("partial")
    if not periods:
        return table
    times = pd.Index(table["ds"])
    is_partial = np.zeros(len(table), bool)
    for period in periods:
        is_partial |= times == (int(period) if times.dtype.kind in "iu" else period)
    return table.assign(y=table["y"].mask(is_partial))


def partial_edges(clock: NDArray[np.datetime64], periods: Ints, starts: NDArray[np.datetime64]) -> list[int]:
    """Which of a log's first and last periods are cut short, judged by when events usually happen.

    ``periods`` numbers each event's period from 0, and ``starts`` holds the edges of all the periods.
    """
    last = len(starts) - 2
    if last == 0:
        return []
    # An export is far likelier to stop in mid-week or mid-month than in mid-day.
    surprise = 1.0 if starts[1] - starts[0] > _DAY else 4.6
    starts = starts.astype(clock.dtype)
    into = clock - starts[periods]
    left = np.diff(starts)[periods] - into
    margins = {0: into.view(np.int64), last: left.view(np.int64)}
    return [edge for edge, margin in margins.items() if _is_cut(margin, periods, edge, last, surprise)]


def _is_cut(margins: Ints, periods: Ints, edge: int, last: int, surprise: float) -> bool:
    """Whether the other periods have many events nearer to their edge than any of this one's."""
    nearer = margins < margins[periods == edge].min()
    others = slice(1, last) if last > 1 else slice(1 - edge, 2 - edge)
    missed = np.bincount(periods[nearer], minlength=last + 1)[others]
    events = np.bincount(periods, minlength=last + 1)[others]
    if missed.mean() < surprise or missed.sum() < _SMALL_SHARE * events.sum():
        return False
    # Short opening hours on one day of the week are no cut.
    return bool(np.mean(missed[events > 0] == 0) < 0.1 or surprise == 1.0)
