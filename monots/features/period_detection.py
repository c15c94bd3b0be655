"""A season that the calendar does not suggest."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import special

from monots import constants
from monots.arrays import Floats, Ints
from monots.kernels.seasonal_sums import explained_by_phase


def with_found_cycle(periods: tuple[float, ...], y: Floats) -> tuple[float, ...]:
    """The calendar's periods, and a cycle that none of them holds, such as a pay day every other week."""
    if periods:
        y = y[-constants.EXTRA_CYCLE_ROWS :]
    found = _find_cycle(y, constants.LONGEST_EXTRA_CYCLE if periods else constants.LONGEST_CYCLE)
    new = [cycle for cycle in found if all(period % cycle for period in periods)]
    if new and periods:  # a season's harmonics can pass for a cycle, which then goes with the season
        rest = _without_season(y, periods[0])
        new = new if rest is y or _find_cycle(rest, constants.LONGEST_EXTRA_CYCLE) == found else []
    return tuple(sorted([*periods, *new]))


def with_found_week(periods: tuple[float, ...], y: Floats) -> tuple[float, ...]:
    """A lone period, and a multiple of it if its cycles repeat, as days do in a week."""
    if len(periods) != 1 or periods[0] % 1 or len(y) < periods[0]:
        return periods
    cycles = y[len(y) % (day := int(periods[0])) :].reshape(-1, day)
    seen = np.count_nonzero(~np.isnan(cycles), axis=1)
    means = np.nansum(cycles, axis=1) / np.where(2 * seen > day, seen, np.nan)
    return (*periods, *(day * days for days in _find_cycle(means, constants.LONGEST_EXTRA_CYCLE)))


def _without_season(y: Floats, period: float) -> Floats:
    """Less the mean of each phase, unless the season is short enough to have competed in the search."""
    if period % 1 or not constants.LONGEST_EXTRA_CYCLE < period <= len(y) / 2:
        return y
    phases, seen = np.arange(len(y)) % int(period), ~np.isnan(y)
    means = np.bincount(phases, np.where(seen, y, 0.0)) / np.maximum(np.bincount(phases, seen), 1)
    return y - means[phases]


def _find_cycle(y: Floats, longest: int) -> tuple[float, ...]:
    """The peak of the autocorrelation whose phases differ most clearly, if they differ beyond chance."""
    time = (~np.isnan(y)).nonzero()[0]
    longest = min(len(time) // constants.FOUND_CYCLES, longest)
    if longest < 3:
        return ()
    known, rest = y[time], np.zeros(len(y) + longest + 1)
    centred, values = time - time.sum() / len(time), known - known.sum() / len(time)
    rest[time] = values = values - centred * ((centred @ values) / (centred @ centred))
    if not np.abs(values).max() > 1e-9 * np.abs(known).max():
        return ()
    correlation = np.correlate(rest, rest[: len(y)]).tolist()
    peaks = [
        lag
        for lag in range(2, longest + 1)
        if correlation[lag - 1] < correlation[lag] >= correlation[lag + 1]
    ]
    highest = sorted(peaks, key=correlation.__getitem__, reverse=True)[: constants.CYCLE_CANDIDATES]
    if not (periods := sorted({*highest, *peaks[:2]})):
        return ()
    # Mere persistence makes phases differ too, so they are compared on what the last period leaves open.
    innovations = values[1:] - max(correlation[1] / correlation[0], 0) * rest[time[1:] - 1]
    tests = _phase_tests(innovations, time[1:], periods)
    clear = [
        (criterion, period) for chance, criterion, period in tests if chance < constants.CYCLE_ALPHA / longest
    ]
    return (float(min(clear)[1]),) if clear else ()


def _phase_tests(values: Floats, time: Ints, periods: list[int]) -> Iterator[tuple[float, float, int]]:
    """The F test's p-value for a mean in each phase, and a strict BIC, which rejects mere multiples."""
    n, centred = len(values), values - values.sum() / len(values)
    total = float(centred @ centred) + 1e-300
    for period in periods:
        between = explained_by_phase(centred, time, period, np.zeros((2, period)))
        within = max(total - between, 0) + 1e-9 * total
        ratio = max(total - within, 0) / (period - 1) / (within / (n - period))
        yield (
            special.fdtrc(period - 1, n - period, ratio),
            n * math.log(within) + 2 * period * math.log(n),
            period,
        )
