"""The spacing of an index's labels, and the refusals that it can earn."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Floats, Ints
from monots.errors import DataError, Option, PythonOnly
from monots.limits import GAP_LEAST_PERIODS
from monots.timeline.gaps import may_hide_zeros, refuse_stray, zero_chances
from monots.timeline.indexes import label_text

# A pattern that this share of the rows follow is the calendar, and the other rows are slips.
MOST = 0.75
# Without missing=, at least this share of the rows must follow the row before by one period.
_ADJACENT = 0.2
_OFTEN_ZERO = 0.2
# So many equal steps are not chance.
_TELLING_STEPS = 3


@dataclass
class Labels:
    """The distinct ``stamps`` of an index in order; ``rows`` finds them in it, if it was not so already."""

    index: pd.Index
    rows: Ints | None
    stamps: Ints
    missing: str | None
    values: Floats | None

    def __post_init__(self) -> None:
        self.steps = self.stamps[1:] - self.stamps[:-1]
        self.even = len(self.steps) == 0 or bool((self.steps == self.steps[0]).all())

    def text(self, at: int) -> str:
        return label_text(self.index, int(at if self.rows is None else self.rows[at]))

    def refuse_stray(self, year: float) -> None:
        # No limit on gaps is reached by a step under this many times the shortest.
        if not self.even and not self.steps.max() // GAP_LEAST_PERIODS + 1 <= self.steps.min():
            steps = np.diff(self.stamps.astype(float))
            refuse_stray(self.stamps, float(np.quantile(steps, 0.5, method="lower")), year, self.text)

    @cached_property
    def zero_chance(self) -> float:
        """The chance that a period has no row because its count was zero."""
        if self.missing == "unknown" or self.values is None or not may_hide_zeros(self.values):
            return 0.0
        values = self.values if self.rows is None else self.values[self.rows]
        counts = values[~np.isnan(values)]
        return float(zero_chances(counts.mean(keepdims=True), counts)[0]) if len(counts) else 0.0

    @property
    def thinned(self) -> bool:
        """Whether so many rows may be absent as zeros that a few steps say little about the calendar."""
        return self.missing == "zero" or self.zero_chance >= _OFTEN_ZERO

    @property
    def may_be_chance(self) -> bool:
        return len(self.steps) < _TELLING_STEPS and self.thinned

    def irregular(self, at: int) -> DataError:
        place = f"{self.text(at)} follows {self.text(at - 1)}" if at else f"they start at {self.text(0)}"
        return DataError(
            f"The dates are not evenly spaced: {place}, out of step with the rest. Correct the date if "
            "it is a slip. If each row is an event, count them with ",
            PythonOnly("monots.count_events, or "),
            "with ",
            Option("freq"),
            PythonOnly(" of monots.read_series"),
            ". If each stands for its day, week or month, convert the index with .to_period(). If most "
            "periods have no row, give ",
            Option("freq"),
            " and ",
            Option("missing", "zero"),
            " or ",
            Option("missing", "unknown"),
            ".",
        )

    def off_frequency(self, at: int, freq: Any) -> DataError:
        return DataError(
            f"{self.text(at)} does not fit ",
            Option("freq", freq),
            f", counted from {self.text(0)}. Correct the date or ",
            Option("freq"),
            ". To sum rows into longer periods, use ",
            PythonOnly("monots.count_events, or "),
            Option("freq"),
            PythonOnly(" of monots.read_series"),
            ".",
        )

    def common_step(self, ticks: Ints, units: tuple[int, ...]) -> int:
        """The step of a grid with gaps; where few rows are adjacent, the longest of ``units`` that fits."""
        steps = np.diff(ticks)
        step = int(steps.min()) if len(steps) else 1
        if (steps // step * step != steps).any():
            step = int(np.gcd.reduce(steps))
        repeats = (steps == step).sum()
        if repeats >= _TELLING_STEPS or (2 * repeats >= len(steps) and not self.thinned):
            return step
        return next((unit for unit in units if step % unit == 0), step)

    def check_spacing(self, ticks: Ints, sparse: bool) -> None:
        """Refuse a grid that is fine only to fit a few slips, or on which hardly any rows are adjacent."""
        steps = np.diff(ticks)
        if (steps == 1).all():
            return
        usual = mode(steps)
        uneven = steps % usual != 0
        if uneven.any() and len(steps) >= (12 if sparse and self.thinned else 4):
            off = ticks % usual != mode(ticks % usual)
            if (steps == usual).mean() >= MOST or (1 - off.mean() >= MOST and (steps == usual).mean() >= 0.5):
                raise self.irregular(
                    int(np.argmax(off)) if off.sum() <= uneven.sum() else int(np.argmax(uneven)) + 1
                )
        if (steps == 1).mean() < _ADJACENT and not (sparse and (self.missing or self.thinned)):
            raise self.irregular(int(np.argmax(steps != steps[0])) + 1)


def mode(numbers: Ints) -> int:
    if 2 * np.count_nonzero(numbers == numbers[0]) > len(numbers):
        return int(numbers[0])
    distinct, counts = np.unique(numbers, return_counts=True)
    return int(distinct[np.argmax(counts)])
