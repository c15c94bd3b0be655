"""Tell from a large file's first rows that it is a log, and which of its columns are needed."""

import numpy as np
import pandas as pd

from monots.reading.layout import Sense, as_plain_grid, understand
from monots.reading.table import CellTable
from monots.timeline.fields import CellType


def log_columns(head: CellTable) -> dict[str, tuple[str, ...]] | None:
    """The columns for ``time`` (the dates first), ``id``, ``value`` and the rest; None if in doubt."""
    if not head.options.freq or as_plain_grid(head) is not head:
        return None
    sense = understand(head)
    _, when, _, layout = sense
    if not layout.is_log or not when.anchor or not _is_surely_log(sense):
        return None
    named = {"id": layout.ids, "value": layout.values, "covariates": head.named("covariates")}
    named |= {"groups": head.named("groups"), "as_of": head.named("as_of")}
    names = {option: tuple(column.name for column in columns) for option, columns in named.items()}
    return names | {"time": tuple(dict.fromkeys([when.anchor, *when.parts.values()]))}


def _is_surely_log(sense: Sense) -> bool:
    """The first rows of a shuffled or very wide table can look like events too."""
    head, _, times, _ = sense
    if head.options.layout or times.second.to_numpy().any():
        return True
    if (times.is_monotonic_increasing or times.is_monotonic_decreasing) and times.nunique() > 2:
        return True
    labels = [c for c in head.columns if c.kind is not CellType.NUMBER or all(map(str.isdecimal, c.sample))]
    return bool(pd.DataFrame(np.column_stack([c.distinct[0] for c in labels])).duplicated().mean() > 0.2)
