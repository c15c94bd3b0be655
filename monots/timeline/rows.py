"""A long table, sorted once so that each series is a slice."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from monots.arrays import Bools, Ints
from monots.errors import DataError
from monots.timeline.groups import groups_of
from monots.timeline.indexes import is_partial, sorted_codes
from monots.timeline.roles import Roles
from monots.timeline.spellings import merge_spellings


@dataclass(frozen=True, eq=False)
class Rows:
    """Series ``i`` is rows ``bounds[i]`` to ``bounds[i + 1] - 1``; a row's date is ``dates[codes[row]]``.

    ``given`` marks the rows that had a value before partial periods were blanked. ``groups`` has a row for
    each series.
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

    @classmethod
    def of(cls, table: pd.DataFrame, roles: Roles) -> "Rows":
        """Sort by id and date, so that the order of the rows changes nothing."""
        given = table[roles.value].notna().to_numpy()
        table = without_partial_periods(table, roles)
        series, ids = sorted_codes(table[roles.id])
        codes, dates = sorted_codes(table[roles.time], as_dates=True)
        _check_shared(roles, table.index, dates)
        if ids.dtype.kind == "O":
            series, kept = merge_spellings(series, ids.tolist(), codes)
            ids = ids.take(kept)
        bounds = np.append(0, np.bincount(series, minlength=len(ids)).cumsum())
        order = np.argsort(series * len(dates) + codes, kind="stable")
        values = table[roles.value]
        if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
            y = values.to_numpy()
        else:
            y = values.to_numpy(np.float64 if values.dtype.kind in "biuf" else object, na_value=np.nan)
        covariates = table[roles.covariate_columns].reset_index(drop=True)
        covariates = covariates.take(order) if len(covariates.columns) else pd.DataFrame()
        codes, groups = codes.astype(np.int32)[order], groups_of(table[list(roles.groups)], series, ids)
        return cls(roles, ids, bounds, dates, codes, y[order], given[order], covariates, groups)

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
        )

    def last_rows(self) -> Ints:
        """Each series' last row that is history, not future; before its first row if it has none."""
        if not self.roles.has_future_rows:
            return self.bounds[1:] - 1
        rows = np.append(-1, np.flatnonzero(self.given))
        return rows[np.searchsorted(rows, self.bounds[1:]) - 1]


def without_partial_periods(table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Blank the partial periods that ``read_series`` noted, whatever the columns are called by now."""
    if not table.attrs.get("partial"):
        return table
    whole = table.copy(deep=False)
    whole[roles.value] = table[roles.value].mask(is_partial(pd.Index(table[roles.time]), table))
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
