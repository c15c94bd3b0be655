"""One series with its covariates, as arrays on a calendar."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from monots.arrays import Floats
from monots.errors import DataError
from monots.timeline.base import Timeline


@dataclass(frozen=True, eq=False)
class History:
    """A series after the door: every array starts at position 0, and NaN means unknown.

    ``known``, ``factors`` and ``exposure`` are at least as long as ``y`` and may run on into the
    future; ``past`` is exactly as long. ``factors`` holds the categorical known covariates as text,
    with ``""`` for none. Arrays are contiguous, writable copies, so that each kernel compiles once.
    """

    name: str
    timeline: Timeline
    y: Floats
    known: Mapping[str, Floats] = field(default_factory=dict)
    factors: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)
    past: Mapping[str, Floats] = field(default_factory=dict)
    exposure: Floats | None = None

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
        )

    def without_last(self, periods: int) -> "History":
        """The same periods, with the last few values of ``y`` unknown."""
        if not periods:
            return self
        y = self.y.copy()
        y[-periods:] = np.nan
        return replace(self, y=y)

    def require_future(self, h: int) -> None:
        """Refuse unless the known covariates and the exposure cover the next ``h`` periods."""
        n = len(self)
        supplied = {f"known covariate {name!r}": ~np.isnan(x[n : n + h]) for name, x in self.known.items()}
        supplied |= {f"known covariate {name!r}": np.ones(len(x[n : n + h]), bool) for name, x in self.factors.items()}
        if self.exposure is not None:
            supplied["exposure"] = ~np.isnan(self.exposure[n : n + h])
        for what, present in supplied.items():
            covered = int(np.argmin(np.append(present, False)))
            if covered < h:
                raise DataError(
                    f"The {what} has no value for {self.timeline.name_of(n + covered)}. "
                    f"Give it for all {h} forecast periods, or shorten the horizon."
                )
