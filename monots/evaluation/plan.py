"""Where a backtest stops to forecast, and what it may see there."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats, Ints
from monots.distributions.levels import HUB_LEVELS
from monots.errors import DataError, Option, notice
from monots.limits import check_whole
from monots.timeline.indexes import label_text

MOST_DEFAULT_ORIGINS = 50
FEWEST_DEFAULT_ORIGINS = 5
DEFAULT_FORECASTS = 1000  # origins times series, which keeps a large panel's default backtest affordable
DEFAULT_PERIODS = 150_000  # origins times length, which does the same for a long series
SHORTEST_TRAINING = 2


@dataclass(frozen=True, eq=False)
class Plan:
    """The settings of a backtest. ``refit`` is 0 for never; ``levels`` are those that the user asked for."""

    h: int
    window: int | None
    refit: int
    gap: int
    levels: Floats
    seed: int

    def __post_init__(self) -> None:
        check_whole("gap", self.gap, 0)
        check_whole("refit", self.refit, 0)
        if self.window is not None:
            check_whole("window", self.window, SHORTEST_TRAINING)

    @property
    def reach(self) -> int:
        """How far the last scored period lies beyond the cutoff."""
        return self.gap + self.h

    @property
    def kept_levels(self) -> Floats:
        """The quantiles that are stored: those of the WIS, and those asked for."""
        return np.union1d(HUB_LEVELS, self.levels)

    def stops(
        self, periods: pd.Index, origins: Any, step: int | None, series: int, newest: Bools, unsettled: int
    ) -> Ints:
        """The number of periods up to and including each cutoff, in increasing order.

        ``newest`` marks the periods that came out before any later one, and so were once the end of the data.
        Forecasts stop short of the last ``unsettled`` periods, if the origins that are asked for allow.
        """
        if step is not None:
            check_whole("step", step, 1)
        if origins is None or isinstance(origins, Integral):
            needed = 1 if origins is None else 1 + (check_whole("origins", origins, 1) - 1) * (step or 1)
            usable = newest[(self.window or SHORTEST_TRAINING) - 1 : max(len(newest) - self.reach, 0)]
            scored = len(newest) - int(np.clip(usable.sum() - needed, 0, unsettled))
            stops = self._evenly_spaced(newest[:scored], origins, step, series)
        else:
            stops = self._listed(periods, origins, step)
        if short := int(np.sum(stops + self.reach > len(periods) - unsettled)) * bool(unsettled):
            notice(
                f"The periods from {label_text(periods, -unsettled)} on are still being reported, so the "
                f"forecasts from {short:,} of the {len(stops):,} cutoffs are scored on incomplete values."
            )
        if len(revised := stops[~newest[stops - 1]]):
            first = label_text(periods, revised[0] - 1)
            notice(
                f"{len(revised):,} of the {len(stops):,} cutoffs, first {first}, came out only along with "
                "later periods. Their forecasts see values that may have been revised by then, and so may "
                "look better than they would have been."
            )
        return stops

    def _listed(self, periods: pd.Index, origins: Any, step: int | None) -> Ints:
        if step is not None:
            raise DataError(
                Option("step"),
                " spaces a number of origins. Leave it out when ",
                Option("origins"),
                " lists the cutoffs.",
            )
        if isinstance(origins, float):
            raise DataError(f"origins must be a whole number or a list of cutoffs, not {origins!r}.")
        cutoffs = origins if isinstance(origins, Iterable) and not isinstance(origins, str) else [origins]
        stops = np.unique([self._stop_at(periods, cutoff) for cutoff in cutoffs])
        if not len(stops):
            raise DataError(Option("origins"), " lists no cutoff.")
        return stops

    def overlap(self, stops: Ints) -> int:
        """The most later origins that fall within one origin's horizon, and so share its errors."""
        return int((np.searchsorted(stops, stops + self.reach) - np.arange(len(stops))).max()) - 1

    def _evenly_spaced(self, newest: Bools, origins: Any, step: int | None, series: int) -> Ints:
        n = len(newest)
        last, earliest = n - self.reach, self.window or SHORTEST_TRAINING
        if last < earliest:
            raise DataError(
                f"{n:,} periods are too few to train on {earliest:,} and then look {self.reach:,} ahead. "
                f"Shorten the {'window or the ' if self.window else ''}horizon."
            )
        # Left to itself, a backtest trains on at least half the data, and overlaps horizons only to fit in.
        room = max(last - (self.window or max(n // 2, earliest)), 0)
        if origins is None:
            by_length = max(DEFAULT_PERIODS // (self.window or n), 2 * FEWEST_DEFAULT_ORIGINS)
            by_number = max(DEFAULT_FORECASTS // series, FEWEST_DEFAULT_ORIGINS)
            wanted = min(by_length, by_number, MOST_DEFAULT_ORIGINS)
        else:
            wanted = origins
        live = 1 + np.flatnonzero(newest[:last])
        live = live[live >= (last - room if origins is None else earliest)]
        if not newest.all() and len(live) >= (1 if origins is None else wanted):
            spaced = _spaced(live, step or min(max((len(live) - 1) // max(wanted - 1, 1), 1), self.h))
            if origins is None or len(spaced) >= wanted:
                return spaced[-wanted:]
        step = step or min(max(room // max(wanted - 1, 1), 1), self.h)
        count = min(wanted, room // step + 1) if origins is None else wanted
        if count > (most := (last - earliest) // step + 1):
            raise DataError(
                f"{n:,} periods hold at most {most:,} origins with ",
                Option("h", self.h),
                " and ",
                Option("step", step),
                ", not ",
                Option("origins", count),
                ".",
            )
        return last - step * np.arange(count)[::-1]

    def _stop_at(self, periods: pd.Index, cutoff: Any) -> int:
        label = str(cutoff) if isinstance(cutoff, date) and not isinstance(cutoff, pd.Timestamp) else cutoff
        try:
            stop = int(np.max(np.arange(len(periods))[periods.get_loc(label)])) + 1
        except (KeyError, TypeError, ValueError, pd.errors.InvalidIndexError):
            first, last = periods[[0, -1]].astype(str)
            raise DataError(
                f"The cutoff {cutoff} is not one of the periods, which run from {first} to {last}."
            ) from None
        if stop + self.gap >= len(periods):
            raise DataError(f"The cutoff {cutoff} leaves no later value to score a forecast on.")
        return stop


def _spaced(stops: Ints, step: int) -> Ints:
    """As many of them as lie at least ``step`` apart, counting back from the last."""
    kept = [stops[-1]]
    for stop in stops[::-1]:
        if stop <= kept[-1] - step:
            kept.append(stop)
    return np.array(kept[::-1])
