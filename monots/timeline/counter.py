"""Calendars without dates: whole numbers, or durations, at a constant step."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from monots.errors import DataError
from monots.timeline.base import Places, Timeline
from monots.timeline.indexes import clean_index, label_text

# Whole numbers in this range are probably years.
YEARS = range(1000, 3000)


@dataclass(frozen=True)
class Counter(Timeline):
    """Labels ``first``, ``first + step`` and so on; with a ``unit``, they are durations in it."""

    first: int = 0
    step: int = 1
    name: Hashable = None
    unit: str | None = None

    def labels(self, start: int, stop: int) -> pd.Index:
        first, last = (self.first + self.step * int(end) for end in (start, stop))
        numbers = pd.RangeIndex(first, last, self.step, name=self.name)
        return (
            numbers if self.unit is None else pd.Index(numbers.to_numpy().astype(self._dtype), name=self.name)
        )

    def locate(self, index: pd.Index) -> Places:
        index = clean_index(index)
        if len(index) and index.dtype.kind != self._dtype.kind:
            raise DataError(
                f"The series is indexed by {'durations' if self.unit else 'whole numbers'}, such as "
                f"{self.name_of(0)}, so {label_text(index, 0)} has no place in it. Use one kind of index."
            )
        numbers = index.to_numpy().astype(self._dtype).view(np.int64)
        positions, remainder = np.divmod(numbers - self.first, self.step)
        return Places(positions, remainder == 0, np.zeros(len(index), bool))

    def shifted(self, periods: int) -> "Counter":
        return replace(self, first=self.first + self.step * int(periods))

    @property
    def ordinal(self) -> int:
        return self.first // self.step

    def clock(self, start: int, stop: int) -> None:
        return None

    @property
    def step_seconds(self) -> None:
        return None

    @property
    def seasons(self) -> tuple[float, ...]:
        return ()

    @property
    def year_periods(self) -> float:
        return 1 / self.step if self.first in YEARS and not self.unit else np.inf

    @property
    def description(self) -> str:
        if self.unit:
            return f"every {pd.Timedelta(self.step, self.unit)}"
        return "numbered" if self.step == 1 else f"numbered in steps of {self.step}"

    @property
    def _dtype(self) -> np.dtype:
        return np.dtype(f"m8[{self.unit}]" if self.unit else np.int64)
