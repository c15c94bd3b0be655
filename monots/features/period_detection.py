"""A season that the calendar does not suggest."""

import numpy as np
from scipy import special

from monots import constants
from monots.arrays import Floats


def with_found_cycle(periods: tuple[float, ...], y: Floats) -> tuple[float, ...]:
    """The calendar's periods, and a cycle that none of them holds, such as a pay day every other week."""
    if periods:
        y = y[-constants.EXTRA_CYCLE_ROWS :]
    found = _find_cycle(y, constants.LONGEST_EXTRA_CYCLE if periods else constants.LONGEST_CYCLE)
    new = [cycle for cycle in found if all(period % cycle for period in periods)]
    return tuple(sorted([*periods, *new]))


def with_found_week(periods: tuple[float, ...], y: Floats) -> tuple[float, ...]:
    """A lone period, and a multiple of it if its cycles repeat, as days do in a week."""
    if len(periods) != 1 or periods[0] % 1 or len(y) < periods[0]:
        return periods
    cycles = y[len(y) % (day := int(periods[0])) :].reshape(-1, day)
    seen = np.count_nonzero(~np.isnan(cycles), axis=1)
    means = np.nansum(cycles, axis=1) / np.where(2 * seen > day, seen, np.nan)
    return (*periods, *(day * days for days in _find_cycle(means, constants.LONGEST_EXTRA_CYCLE)))


def _find_cycle(y: Floats, longest: int) -> tuple[float, ...]:
    """The peak of the autocorrelation whose phases differ most clearly, if they differ beyond chance."""
    time = np.flatnonzero(~np.isnan(y))
    longest = min(len(time) // constants.FOUND_CYCLES, longest)
    if longest < 3:
        return ()
    centred, values = time - time.sum() / len(time), y[time] - y[time].sum() / len(time)
    rest = np.zeros(len(y))
    rest[time] = values - centred * (centred @ values) / (centred @ centred)
    if not np.abs(rest).max() > 1e-9 * np.abs(y[time]).max():
        return ()
    size = 1 << (len(y) + longest + 1).bit_length()
    correlation = np.fft.irfft(np.abs(np.fft.rfft(rest, size)) ** 2, size)[: longest + 2]
    inner = correlation[2:-1]
    peaks = 2 + np.flatnonzero((inner > correlation[1:-2]) & (inner >= correlation[3:]))
    highest = peaks[np.argsort(-correlation[peaks])[: constants.CYCLE_CANDIDATES]]
    # Mere persistence makes phases differ too, so they are compared on what the last period leaves open.
    innovations = rest[time[1:]] - max(correlation[1] / correlation[0], 0) * rest[time[1:] - 1]
    tests = [
        (_phase_test(innovations, time[1:], period), period)
        for period in {*highest.tolist(), *peaks[:2].tolist()}
    ]
    clear = [
        (criterion, period)
        for (chance, criterion), period in tests
        if chance < constants.CYCLE_ALPHA / longest
    ]
    return (float(min(clear)[1]),) if clear else ()


def _phase_test(values: Floats, time: np.ndarray, period: int) -> tuple[float, float]:
    """The F test's p-value for a mean in each phase, and a strict BIC, which rejects mere multiples."""
    n, phases = len(values), time % period
    centred = values - values.sum() / n
    errors = centred - (np.bincount(phases, centred) / np.maximum(np.bincount(phases), 1)).take(phases)
    total = centred @ centred + 1e-300
    within = errors @ errors + 1e-9 * total
    ratio = max(total - within, 0) / (period - 1) / (within / (n - period))
    return float(special.fdtrc(period - 1, n - period, ratio)), float(
        n * np.log(within) + 2 * period * np.log(n)
    )
