"""What every calendar can do."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Bools, Ints
from monots.errors import DataError, Message, Option
from monots.timeline.indexes import label_text
from monots.timeline.scales import DAY_SECONDS, YEAR_DAYS


class Places(NamedTuple):
    """Labels on a calendar. A position counts only where ``on``; ``closed`` marks closed days and hours."""

    positions: Ints
    on: Bools
    closed: Bools


class Timeline(ABC):
    """A regular calendar without end. Position 0 is the first period of the series."""

    @abstractmethod
    def labels(self, start: int, stop: int) -> pd.Index:
        """The periods at positions ``start`` to ``stop - 1``, in the kind of index that came in."""

    @abstractmethod
    def locate(self, index: pd.Index) -> Places:
        """Where each label falls, whether or not it is on the calendar."""

    def positions(self, index: pd.Index) -> Ints:
        """The position of each label, negative before the first; DataError for one off the calendar."""
        positions, on, closed = self.locate(index)
        if not on.all():
            row = int(np.argmin(on))
            hint = (
                Message(" The series had no rows at such times; give ", Option("freq"), " to keep them open.")
                if closed[row]
                else ""
            )
            raise DataError(
                f"{label_text(index, row)} is not on the series' calendar, which is {self.description} "
                f"from {self.name_of(0)}.",
                hint,
            )
        return positions

    @abstractmethod
    def shifted(self, periods: int) -> "Timeline":
        """The same calendar with position 0 moved ``periods`` later."""

    @property
    @abstractmethod
    def ordinal(self) -> int:
        """The number of position 0, counted alike in all series: shifted back by it, calendars are equal."""

    @abstractmethod
    def clock(self, start: int, stop: int) -> NDArray[np.datetime64] | None:
        """Local wall-clock times of those positions as ``datetime64[s]``; None for a plain counter."""

    def seasonal_positions(self, start: int, stop: int) -> Ints:
        """Those positions had no holiday been skipped, so that each weekday keeps its place in the week."""
        return np.arange(start, stop)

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

    @property
    def year_periods(self) -> float:
        """About how many periods make a year, for the limit on gaps; infinite where that is not known."""
        return YEAR_DAYS * DAY_SECONDS / self.step_seconds if self.step_seconds else np.inf

    def name_of(self, position: int) -> str:
        """One period as it is written in messages."""
        return label_text(self.labels(position, position + 1), 0)
