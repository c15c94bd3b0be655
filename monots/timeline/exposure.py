"""A table's exposure column, which needs no row for every period if it is a population."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from monots.errors import notice
from monots.timeline.history import History

# An exposure is steady if it changes in at most this share of its rows, and by at most this share each time.
SELDOM = 0.1
LITTLE = 0.1


@dataclass(frozen=True, eq=False)
class Steady:
    """Sizes in order of date, each of which holds until the next, as yearly estimates of a population do."""

    sizes: pd.Series

    def onto(self, history: History, ahead: int) -> History:
        """The history with an exposure for each of its periods, and for ``ahead`` more."""
        positions, on, _ = history.timeline.locate(self.sizes.index)
        positions, sizes = positions[on], self.sizes.to_numpy(np.float64)[on]
        periods = np.arange(len(history) + ahead)
        if ahead and positions[-1] < periods[-1]:
            notice(
                f"The exposure ends before the forecast does, and keeps its last value, {sizes[-1]:,.10g}."
            )
        latest = np.maximum(positions.searchsorted(periods, side="right") - 1, 0)
        return replace(history, exposure=sizes[latest])


def read_exposure(column: pd.Series) -> float | Steady | pd.Series:
    """One number if the column never changes, a :class:`Steady` if it hardly does, or else the column."""
    given = column.dropna()
    distinct = given.unique()
    if len(distinct) == 1 and pd.api.types.is_number(distinct[0]):
        return distinct[0]
    if given.empty or given.dtype.kind not in "iuf" or not given.index.is_unique:
        return column
    given = given.sort_index()
    sizes = given.to_numpy(np.float64)
    if not (np.isfinite(sizes) & (sizes > 0)).all():
        return column
    changes = np.abs(np.diff(sizes)) / sizes[:-1]
    is_steady = np.count_nonzero(changes) <= SELDOM * len(changes) and changes.max() <= LITTLE
    return Steady(given) if is_steady else column
