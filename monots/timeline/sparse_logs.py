"""Events so rare that few share a series and a date look like a table, with a patient's age as its value."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from monots.errors import DataError, Option
from monots.timeline.fields import AnyField, Field
from monots.timeline.frequency import calendar_of
from monots.timeline.ids import count_repeats, fill_of_spans, series_key
from monots.timeline.layout import Layout
from monots.timeline.names import combine
from monots.timeline.words import COUNT_NAMES, ROW_ID_NAMES, mentions, words_of

# The share of its periods for which a table has a row. Versions are of published tables, which have few gaps.
_TABLE_FILL, _VERSIONS_FILL = 0.5, 0.9


def is_sparse_log(
    table: Layout[AnyField], free: Sequence[Field], times: pd.Index, as_of: Sequence[Field]
) -> bool:
    """Whether rows that were taken for a ``table`` are events. Versions that may be either are refused."""
    if any(mentions(column.name, COUNT_NAMES) for column in table.values):
        return False
    calendar, series = calendar_of(times), series_key(np.zeros(len(times), np.int64), table.ids)
    if calendar is None:
        return False
    positions = calendar[1]
    firsts = np.unique(combine(series, positions), return_index=True)[1]
    if fill_of_spans(series[firsts], positions[firsts]) >= (_VERSIONS_FILL if as_of else _TABLE_FILL):
        return False
    if any(map(_numbers_rows, free)):
        return True
    if not as_of:
        return False
    versions = series_key(series, as_of)
    if count_repeats(versions, positions) > count_repeats(series_key(versions, table.values), positions):
        return True
    name = table.values[0].name
    raise DataError(
        "Many periods have no row, so the rows may be events. Set ",
        Option("layout", "events"),
        " to count them, or ",
        Option("value", name),
        f" if {name!r} holds each period's value as it was published.",
    )


def _numbers_rows(column: Field) -> bool:
    is_named_so = bool(ROW_ID_NAMES.intersection(words_of(column.name)[-1:]))
    return is_named_so and len(column.distinct[1]) == len(column.cells)
