"""A panel's index: the weighted mean of its series, each over its own mean. It is built from sums."""

from collections.abc import Hashable, Iterator, Mapping

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.recurrence import recurring_range
from monots.features.structural_zeros import is_shut
from monots.models.auto.inputs import Inputs
from monots.timeline import History, Timeline

BLOCK = 1024  # periods under one key, so that series of any span add up


def index_terms(inputs: Inputs) -> Iterator[tuple[tuple[Hashable, int], Floats]]:
    """By covariate (None for the values) and block: a row of weighted values, and one of weights."""
    history, n = inputs.history, inputs.start
    first = max(n - constants.MOST_ROWS, 0)
    y = inputs.adjusted[first:].copy()
    y[inputs.domain.proportional & is_shut(inputs.offset[first:n])] = np.nan
    if len(values := y[~np.isnan(y)]) < constants.FEWEST_ACTIVE or not np.ptp(values):
        return
    centre = np.median(values)
    low, high = recurring_range(values - centre)
    values = values.clip(centre + low, centre + high) if high > low else values  # one typo rules no average
    y[~np.isnan(y)] = values = (
        values / values.mean() if inputs.domain.proportional else (values - values.mean()) / values.std()
    )
    weight = 1 / (constants.INDEX_NOISE + np.mean(np.diff(values) ** 2) / 2)
    block, lead = divmod(history.timeline.ordinal + first, BLOCK)
    for name, x in [(None, y), *((name, x[first:n]) for name, x in history.known.items())]:
        rows, seen = np.zeros((2, lead + len(y))), ~np.isnan(x + y)
        rows[:, lead:] = np.where(seen, weight * x, 0.0), weight * seen
        for start in range(0, rows.shape[1], BLOCK):
            yield (name, block + start // BLOCK), rows[:, start : start + BLOCK]


def index_of(timeline: Timeline, sums: Mapping[tuple[Hashable, int], Floats]) -> History:
    """The latest periods of the index, with the means of the known covariates."""
    last = max(block for _, block in sums)
    first = max(min(block for _, block in sums), last - constants.MOST_ROWS // BLOCK)
    columns = {name: np.full((last + 1 - first) * BLOCK, np.nan) for name, _ in sums}
    for (name, block), (totals, weights) in sums.items():
        if block >= first:
            columns[name][(block - first) * BLOCK :][: len(totals)] = totals / np.where(
                weights, weights, np.nan
            )
    start, stop = np.flatnonzero(~np.isnan(columns[None]))[[0, -1]] + (0, 1)
    y, known = columns.pop(None)[start:stop], {str(name): x[start:stop] for name, x in columns.items()}
    return History("the panel's index", timeline.shifted(first * BLOCK + start), y, known)
