"""What every calendar can do."""

from abc import ABC, abstractmethod

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Ints


class Timeline(ABC):
    """A regular calendar without end. Position 0 is the first period of the series."""

    @abstractmethod
    def labels(self, start: int, stop: int) -> pd.Index:
        """The periods at positions ``start`` to ``stop - 1``, in the kind of index that came in."""

    @abstractmethod
    def positions(self, index: pd.Index) -> Ints:
        """The position of each label, negative before the first period; DataError for one off the calendar."""

    @abstractmethod
    def shifted(self, periods: int) -> "Timeline":
        """The same calendar with position 0 moved ``periods`` later."""

    @abstractmethod
    def clock(self, start: int, stop: int) -> NDArray[np.datetime64] | None:
        """Local wall-clock times of those positions as ``datetime64[s]``; None for a plain counter."""

    @property
    @abstractmethod
    def step_seconds(self) -> float | None:
        """The usual length of a period (86,400 on working days too); None for a plain counter."""

    @property
    @abstractmethod
    def seasons(self) -> tuple[float, ...]:
        """The day, week and year in periods, shortest first, where each spans at least two."""

    @property
    @abstractmethod
    def description(self) -> str:
        """The frequency in words, such as ``"weekly on Saturdays"``."""

    def name_of(self, position: int) -> str:
        """One period as it is written in messages."""
        return str(self.labels(position, position + 1).astype(str)[0])
