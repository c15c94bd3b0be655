"""Jobs on the partitions of a Dask DataFrame. Nothing is computed until it is asked for."""

import sys
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from monots.execution.notices import Notice, announce, recording
from monots.execution.outcome import LARGEST_PART, Job, Outcome, unwatched
from monots.timeline import Panel
from monots.timeline.reader import ReadOptions
from monots.timeline.roles import Roles, long_roles
from monots.timeline.rows import Rows
from monots.timeline.spellings import folded
from monots.timeline.survey import Survey

KEY = "__series__"
FAN_IN = 8  # outcomes that one task joins, which bounds the sums that it holds


class DaskExecutor:
    """Partitions that each hold whole series, on the calendar that a survey of all of them gives."""

    def __init__(self, table: dd.DataFrame, given: Roles, options: ReadOptions) -> None:
        if table.index.name is not None and table.index.name not in table.columns:
            table = table.reset_index()
        self.roles, self.options, self._attrs = long_roles(table._meta, given), options, table._meta.attrs
        roles = self.roles
        self.table = table[roles.columns]
        keyed = self.table.map_partitions(_with_key, roles.id, meta=self.table._meta.assign(**{KEY: 0}))
        parts = keyed.shuffle(on=KEY, ignore_index=True).to_delayed()
        rows = [self.call(_rows, part, roles, self._attrs) for part in parts]
        self.survey = dask.delayed(Survey.joined)([self.call(Survey.of, each) for each in rows])
        self.panels = [self.call(Panel.of_rows, each, self.survey, options) for each in rows]

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # Otherwise Dask takes a dataclass or a closure apart in search of tasks.
        opaque = (dask.delayed(each, traverse=False) for each in (function, *arguments))
        return dask.delayed(_call)(*opaque)

    def outcomes(self, job: Any) -> list[Any]:
        """The outcome of each partition."""
        return [self.call(_in_parts, job, panel) for panel in self.panels]

    def map(self, job: Any) -> Any:
        return self.join(self.outcomes(job))

    def join(self, outcomes: list[Any]) -> Any:
        """One outcome, in the order of the series."""
        while len(outcomes) > 1:
            groups = (outcomes[start : start + FAN_IN] for start in range(0, len(outcomes), FAN_IN))
            outcomes = [dask.delayed(Outcome.joined)(group) for group in groups]
        return self.call(Outcome.in_order, outcomes[0])

    def outline(self) -> Any:
        """A panel with no series, which knows what holds for the whole table."""
        return self.call(lambda panel: panel.part(0, 0), self.panels[0])

    def fetcher(self) -> Any:
        """A function that computes the panel of the one series with a given id."""
        return self.call(
            partial, partial(_fetch, self.table, self.roles, self._attrs, self.options), self.survey
        )


def announce_to_client(notices: Iterable[Notice]) -> None:
    """Warn from inside a task: a cluster's own ``warn`` passes warnings on to the client."""
    announce(notices, sys.modules.get("distributed", warnings).warn)


def _keys(ids: Any) -> np.ndarray:
    """A number that all the spellings of an id share, so that they meet in one partition."""
    codes, distinct = pd.factorize(ids, use_na_sentinel=False)
    texts = np.array([ascii(folded(each)) for each in distinct.tolist()], dtype=object)
    return pd.util.hash_array(texts).view(np.int64)[codes]


def _with_key(part: pd.DataFrame, column: Any) -> pd.DataFrame:
    return part.assign(**{KEY: _keys(part[column])})


def _call(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _rows(part: pd.DataFrame, roles: Roles, attrs: dict[Any, Any]) -> Rows:
    part = part.copy(deep=False)
    part.attrs = attrs  # they note partial periods, and a shuffle drops them
    notices: list[Notice] = []
    with recording(None, notices):
        rows = Rows.of(part, roles)
    announce_to_client(notices)
    return rows


def _in_parts(job: Job, panel: Panel) -> Outcome[Any]:
    starts = range(0, max(len(panel), 1), LARGEST_PART)
    return Outcome.joined(job(panel.part(start, start + LARGEST_PART), unwatched) for start in starts)


def _fetch(
    table: dd.DataFrame,
    roles: Roles,
    attrs: dict[Any, Any],
    options: ReadOptions,
    survey: Survey,
    unique_id: Any,
) -> Panel:
    (key,) = _keys(pd.Series([unique_id]))
    rows = table.map_partitions(lambda part: part[_keys(part[roles.id]) == key], meta=table._meta).compute()
    with recording(None, []):  # its notices have been given once
        return Panel.of_rows(_rows(rows, roles, attrs), survey, options)
