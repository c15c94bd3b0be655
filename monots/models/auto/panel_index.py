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
GRAIN = 2.0**-20  # whole multiples of it take a third of the room in exact sums


def index_terms(inputs: Inputs) -> Iterator[tuple[tuple[Hashable, int], Floats]]:
    """By covariate (None for the values) and block: a row of weighted values, and one of weights."""
    history, n = inputs.history, inputs.start
    first = max(n - constants.MOST_ROWS, 0)
    y = inputs.adjusted[first:].copy()
    y[inputs.domain.proportional & is_shut(inputs.offset[first:n])] = np.nan
    if len(values := y[known := ~np.isnan(y)]) < constants.FEWEST_ACTIVE:
        return
    if (ordered := np.sort(values))[0] == ordered[-1]:
        return
    centre = (ordered[(len(values) - 1) // 2] + ordered[len(values) // 2]) / 2
    low, high = recurring_range(ordered - centre)
    if high > low:  # one typo rules no average
        values = np.minimum(np.maximum(values, centre + low), centre + high)
    mean = values.sum() / len(values)
    y[known] = values = values / mean if inputs.domain.proportional else (values - mean) / values.std()
    changes = values[1:] - values[:-1]
    weight = np.ceil(1 / (constants.INDEX_NOISE + changes @ changes / len(changes) / 2) / GRAIN)
    block, lead = divmod(history.timeline.ordinal + first, BLOCK)
    for name, x in [(None, y), *((name, x[first:n]) for name, x in history.known.items())]:
        rows, seen = np.zeros((2, lead + len(y))), ~np.isnan(x + y)
        rows[:, lead:] = np.where(seen, weight * x, 0.0), weight * seen
        rows = np.rint(rows) if name is None else rows  # a covariate may be of any size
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
