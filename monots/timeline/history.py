"""One series with its covariates, as arrays on a calendar."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from monots.arrays import Bools, Floats
from monots.errors import DataError
from monots.timeline.base import Timeline
from monots.timeline.reports import Reports


@dataclass(frozen=True, eq=False)
class History:
    """A prepared series: every array starts at position 0, and NaN means unknown.

    ``known``, ``factors`` and ``exposure`` are at least as long as ``y`` and may run on into the
    future; ``past`` is exactly as long. ``factors`` holds the categorical known covariates as text,
    with ``""`` for none. Arrays are contiguous, writable copies, so that each kernel compiles once.
    ``constant_exposure`` and ``absent_is_zero`` remember how the series was read, for periods to come. So
    does ``events``, which names the known covariates that were given only for the periods with an event.
    ``reports`` has the versions of ``y``, where there are any. ``at_least`` is what has been reported so far
    of the periods that ``incomplete=`` made unknown, and NaN elsewhere.
    """

    name: str
    timeline: Timeline
    y: Floats
    known: Mapping[str, Floats] = field(default_factory=dict)
    factors: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    past: Mapping[str, Floats] = field(default_factory=dict)
    exposure: Floats | None = None
    constant_exposure: float | None = None
    absent_is_zero: bool = False
    events: frozenset[str] = frozenset()
    reports: Reports | None = None
    at_least: Floats | None = None

    def __len__(self) -> int:
        return len(self.y)

    def window(self, start: int, stop: int) -> "History":
        """What a forecaster has after period ``stop - 1``, had the series begun at ``start``."""
        return History(
            self.name,
            self.timeline.shifted(start) if start else self.timeline,
            self.y[start:stop],
            {name: values[start:] for name, values in self.known.items()},
            {name: values[start:] for name, values in self.factors.items()},
            {name: values[start:stop] for name, values in self.past.items()},
            None if self.exposure is None else self.exposure[start:],
            self.constant_exposure,
            self.absent_is_zero,
            self.events,
            self.reports and self.reports.window(start, stop),
            None if self.at_least is None else self.at_least[start:stop],
        )

    def with_no_more_events(self, stop: int) -> "History":
        """The lists of events, which need no row where nothing happens, carried on to ``stop``."""
        if not self.events:
            return self

        def padded(columns: Mapping[str, NDArray[Any]], none: Any) -> dict[str, NDArray[Any]]:
            return {
                name: np.append(x, np.full(max(stop - len(x), 0), none, x.dtype))
                if name in self.events
                else x
                for name, x in columns.items()
            }

        return replace(self, known=padded(self.known, 0), factors=padded(self.factors, ""))

    def without_last(self, periods: int) -> "History":
        """The same periods, with the last few values of ``y`` unknown."""
        if not periods:
            return self
        y = self.y.copy()
        y[-periods:] = np.nan
        return replace(self, y=y, at_least=np.where(np.isnan(y), self.y, np.nan))

    def floor(self, t: int) -> float:
        """The count that period ``t`` is known to reach, though its value is unknown."""
        if self.at_least is None or t >= len(self.at_least) or not self.at_least[t] > 0:
            return 0.0
        return float(np.ceil(self.at_least[t]))

    def require_future(self, h: int) -> None:
        """Refuse unless the known covariates and the exposure cover the next ``h`` periods."""
        n = len(self)
        supplied = {f"known covariate {name!r}": ~np.isnan(x[n : n + h]) for name, x in self.known.items()}
        supplied |= {
            f"known covariate {name!r}": np.ones(len(x[n : n + h]), bool) for name, x in self.factors.items()
        }
        if self.exposure is not None:
            supplied["exposure"] = ~np.isnan(self.exposure[n : n + h])
        for what, present in supplied.items():
            covered = int(np.argmin(np.append(present, False)))
            if covered < h:
                raise DataError(
                    f"The {what} has no value for {self.timeline.name_of(n + covered)}. "
                    f"Give it for all {h} forecast periods, or shorten the horizon."
                )

    def to_pandas(self) -> tuple[pd.Series, pd.DataFrame | None, pd.DataFrame | None, pd.Series | None]:
        """Copies of ``y``, ``known``, ``past`` and ``exposure``; factors are categorical known columns."""
        factors = {name: pd.Categorical(np.where(x == "", np.nan, x)) for name, x in self.factors.items()}
        exposure = None if self.exposure is None else self._series(self.exposure, "exposure")
        known, past = self._frame({**self.known, **factors}), self._frame(self.past)
        return self._series(self.y, self.name), known, past, exposure

    def _series(self, values: Floats, name: str) -> pd.Series:
        return pd.Series(values, self.timeline.labels(0, len(values)), name=name, copy=True)

    def _frame(self, columns: Mapping[str, Floats | pd.Categorical]) -> pd.DataFrame | None:
        if not columns:
            return None
        frame = pd.DataFrame({name: pd.Series(values) for name, values in columns.items()}, copy=True)
        return frame.set_axis(self.timeline.labels(0, len(frame)))


def is_counts(history: History, family: str = "auto") -> bool:
    """Whether to model a series as counts.

    Parameters
    ----------
    history : History
    family : {"auto", "count", "continuous"}
        Under ``"auto"``, non-negative whole numbers are counts. Under ``"count"``, any other is refused.

    Returns
    -------
    bool
    """
    if family not in ("auto", "count", "continuous"):
        raise DataError(f'family must be "auto", "count" or "continuous", not {family!r}.')
    if family == "continuous":
        return False
    other = not_counts(history.y)
    if family == "count" and other.any():
        position = int(np.argmax(other))
        raise DataError(
            f"{history.name!r} is {float(history.y[position])!r} at {history.timeline.name_of(position)}, "
            "but counts are whole numbers from 0 up. Correct it, or use a model for continuous data "
            '(family="continuous").'
        )
    return not other.any()


def not_counts(values: Floats) -> Bools:
    """Marks the values that are negative or fractional; an unknown one is neither."""
    return (values < 0) | (np.floor(values) < values)
