"""Values with their series and times, on the way from cells to the long table."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Bools, Floats, Ints
from monots.timeline.partial import FrameWithPartialPeriods


@dataclass(frozen=True, eq=False)
class Records:
    """``series`` points into ``names``, which are sorted. ``partial`` lists the periods covered in part.

    ``groups`` has a row for each name. Versions have the time at which each was ``published``.
    """

    names: list[str]
    series: Ints
    times: pd.Index
    y: Floats
    covariates: Mapping[str, NDArray] = field(default_factory=dict)
    partial: tuple[Any, ...] = ()
    groups: pd.DataFrame = field(default_factory=pd.DataFrame)
    published: pd.Index | None = None

    def __len__(self) -> int:
        return len(self.y)

    def take(self, rows: Ints | Bools) -> "Records":
        covariates = {name: values[rows] for name, values in self.covariates.items()}
        taken = replace(self, series=self.series[rows], times=self.times[rows], y=self.y[rows])
        published = None if self.published is None else self.published[rows]
        return replace(taken, covariates=covariates, published=published)

    def sorted(self) -> "Records":
        """By series and time, with ties in their first order."""
        ticks = ticks_of(self.times)
        next_series = np.diff(self.series)
        if ((next_series > 0) | ((next_series == 0) & (np.diff(ticks) >= 0))).all():
            return self
        return self.take(np.lexsort((ticks, self.series)))

    def bounds(self) -> tuple[Ints, Ints]:
        """Where each series starts and stops, once sorted."""
        edges = np.flatnonzero(np.diff(self.series, prepend=-1, append=-1))
        return edges[:-1], edges[1:]

    def place(self, row: int) -> str:
        """A row's time and series, for a message."""
        when = written(self.times[row])
        return when if len(self.names) == 1 else f"{when} in series {self.names[self.series[row]]!r}"

    def version(self, row: int) -> str:
        """The same with its time of publication, to begin a sentence."""
        assert self.published is not None
        return f"The version of {self.place(row)} as of {written(self.published[row])}"

    def to_frame(self) -> pd.DataFrame:
        columns = {
            "unique_id": pd.Index(self.names).take(self.series),
            "ds": _native(self.times),
            **({} if self.published is None else {"as_of": _native(self.published)}),
            "y": self.y,
        }
        columns |= self.covariates
        columns |= {name: x.array.take(self.series) for name, x in self.groups.items() if name not in columns}
        table = (FrameWithPartialPeriods if self.partial else pd.DataFrame)(columns)
        if self.partial:
            table.attrs["partial"] = [written(period).replace(" ", "T") for period in self.partial]
        return table


def ticks_of(times: pd.Index) -> Ints:
    return times.asi8 if isinstance(times, pd.DatetimeIndex) else times.to_numpy()


def written(time: Any) -> str:
    return str(time).removesuffix(" 00:00:00")


def _native(times: pd.Index) -> pd.Index:
    """In the unit that this pandas gives parsed dates, so that the kind of file leaves no trace."""
    if not isinstance(times, pd.DatetimeIndex):
        return times
    fits_nanoseconds = times.min().year > 1677 and times.max().year < 2262
    return times.as_unit("ns" if pd.__version__.startswith("2.") and fits_nanoseconds else "us")
