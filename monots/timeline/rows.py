"""A long table, sorted once so that each series is a slice."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError
from monots.timeline.groups import groups_of
from monots.timeline.indexes import is_partial, label_text, sorted_codes
from monots.timeline.partial import marked_rows
from monots.timeline.roles import Roles
from monots.timeline.spellings import merge_spellings
from monots.timeline.versions import instants, require_begun, require_one_value


@dataclass(frozen=True, eq=False)
class Rows:
    """Series ``i`` is rows ``bounds[i]`` to ``bounds[i + 1] - 1``; a row's date is ``dates[codes[row]]``.

    ``given`` marks the rows that had a value before partial periods were blanked. ``groups`` has a row for
    each series. In a table of versions, a period's rows are in order of when they were ``published``.
    """

    roles: Roles
    ids: pd.Index
    bounds: Ints
    dates: pd.Index
    codes: np.ndarray
    y: np.ndarray
    given: Bools
    covariates: pd.DataFrame
    groups: pd.DataFrame
    published: Floats | None = None

    @classmethod
    def of(cls, table: pd.DataFrame, roles: Roles) -> "Rows":
        """Sort by id and date, so that the order of the rows changes nothing."""
        given = table[roles.value].notna().to_numpy()
        table = without_partial_periods(table, roles)
        series, ids = sorted_codes(table[roles.id])
        codes, dates = sorted_codes(table[roles.time], as_dates=True)
        _check_shared(roles, table.index, dates)
        moments, releases = codes, None
        if roles.as_of is not None:
            versions, releases = sorted_codes(table[roles.as_of], as_dates=True)
            moments = codes * len(releases) + versions
        if ids.dtype.kind == "O":
            series, kept = merge_spellings(series, ids.tolist(), moments)
            ids = ids.take(kept)
        bounds = np.append(0, np.bincount(series, minlength=len(ids)).cumsum())
        order = np.argsort(series * (moments.max(initial=0) + 1) + moments, kind="stable")
        values = table[roles.value]
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
            y = values.to_numpy()
        else:
            y = values.to_numpy(np.float64 if values.dtype.kind in "biuf" else object, na_value=np.nan)
        covariates = table[roles.covariate_columns].reset_index(drop=True)
        covariates = covariates.take(order) if len(covariates.columns) else pd.DataFrame()
        ordered, groups = codes.astype(np.int32)[order], groups_of(table[list(roles.groups)], series, ids)
        rows = cls(roles, ids, bounds, dates, ordered, y[order], given[order], covariates, groups)
        return rows if releases is None or not len(order) else rows._dated(releases, versions[order])

    def _dated(self, releases: pd.Index, versions: Ints) -> "Rows":
        """With the time at which each row was published, ``releases[versions]``."""
        published, same_series = instants(releases, self.dates)[versions], np.ones(len(versions), bool)
        same_series[self.bounds[:-1]] = False

        def place(row: int) -> str:
            name = str(self.ids[self.bounds.searchsorted(row, "right") - 1])
            period, release = label_text(self.dates, self.codes[row]), label_text(releases, versions[row])
            return f"The version of {period} in {name!r} as of {release}"

        require_begun(published, self.dates, self.codes, same_series, self.given, place)
        same = (np.diff(self.codes, prepend=-1) == 0) & (np.diff(versions, prepend=-1) == 0)
        require_one_value(self.y, same & same_series, place)
        return replace(self, published=published)

    def __len__(self) -> int:
        return len(self.ids)

    def part(self, start: int, stop: int) -> "Rows":
        """Some of the series, with no more than their own rows to send to a worker."""
        bounds = self.bounds[start : stop + 1]
        rows = slice(bounds[0], bounds[-1])
        return replace(
            self,
            ids=self.ids[start:stop],
            bounds=bounds - bounds[0],
            codes=self.codes[rows],
            y=self.y[rows],
            given=self.given[rows],
            covariates=self.covariates.iloc[rows],
            groups=self.groups.iloc[start:stop],
            published=None if self.published is None else self.published[rows],
        )

    def is_latest(self) -> Bools:
        """Marks each period's last version; without versions, every row."""
        if self.published is None:
            return np.ones(len(self.codes), bool)
        latest = np.diff(self.codes, append=-1) != 0
        latest[self.bounds[1:] - 1] = True
        return latest

    def known_at(self, position: int, cutoff: Any, now: float) -> "Rows":
        """One series up to a cutoff, as it was published by ``now``. Later rows keep what is known ahead."""
        one = self.part(position, position + 1)
        is_past = one.codes < self.dates.searchsorted(cutoff, "right")
        keep = np.ones(len(is_past), bool) if one.published is None else one.published <= now
        is_first = np.diff(one.codes, prepend=-1) != 0
        keep = np.where(is_past, keep, (keep | is_first) & self.roles.has_future_rows)
        if not (keep & is_past).any():
            raise DataError(f"Nothing had been published of {str(one.ids[0])!r} by then.")
        return replace(
            one,
            bounds=np.array([0, keep.sum()]),
            codes=one.codes[keep],
            y=np.where(is_past, one.y, np.nan)[keep],
            given=(one.given & is_past)[keep],
            covariates=one.covariates[keep] if len(one.covariates.columns) else one.covariates,
            published=None if one.published is None else one.published[keep],
        )

    def last_rows(self) -> Ints:
        """Each series' last row that is history, not future; before its first row if it has none."""
        if not self.roles.has_future_rows:
            return self.bounds[1:] - 1
        rows = np.append(-1, np.flatnonzero(self.given))
        return rows[np.searchsorted(rows, self.bounds[1:]) - 1]


def without_partial_periods(table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Blank the partial periods that ``read_series`` noted, whatever the columns are called by now."""
    if not table.attrs.get("partial") and roles.partial is None:
        return table
    is_marked = is_partial(pd.Index(table[roles.time]), table)
    if roles.partial is not None:
        is_marked |= marked_rows(table[roles.partial])
    whole = table.copy(deep=False)
    whole[roles.value] = table[roles.value].mask(is_marked)
    return whole


def _check_shared(roles: Roles, rows: pd.Index, dates: pd.Index) -> None:
    """Refuse covariates that follow the table's rows: each series would take the first for its own."""
    for role, data in roles.covariates.items():
        if data is None or role in roles.named or pd.api.types.is_number(data):
            continue
        by_date = isinstance(data, pd.Series | pd.DataFrame) and not data.index.equals(rows)
        if not by_date or (data.index.dtype.kind in "iu" and dates.dtype.kind != "i"):
            raise DataError(
                f"For a table, {role}= names its columns. Merge the values into the table, or, if they are "
                "the same for every series, give them indexed by date."
            )
