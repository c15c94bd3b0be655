"""Where a season did not repeat: values that came once, and a pattern that changed for good."""

from collections.abc import Callable

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.detrending import Detrended
from monots.features.phases import Phases
from monots.features.random_effects import row_products


def _by_cycle(values: Floats, phases: Phases, empty: float) -> Floats:
    """A row for each cycle and a column for each phase."""
    cycles = phases.cycle - phases.cycle[0]
    table = np.full((cycles[-1] + 1, phases.size), empty)
    table.ravel()[cycles * phases.size + phases.phase] = values
    return table


def without_one_offs(
    data: Detrended, y: Floats, phases: Phases, detrend: Callable[[Floats], Detrended]
) -> Detrended:
    """The series with values far from their phase's median replaced by it, in the moving average too."""
    one_off, columns = np.zeros(len(y), bool), np.arange(phases.size)
    for _ in range(constants.ONE_OFF_SWEEPS):
        usable = (data.precision > 0) & ~one_off
        ordered = np.sort(_by_cycle(np.where(usable, data.stabilised, np.nan), phases, np.nan), axis=0)
        sizes = np.count_nonzero(~np.isnan(ordered), axis=0)
        # Of the values between two middle ones, the median is the nearest to no effect.
        medians = np.clip(0, ordered[(sizes - 1) // 2, columns], ordered[sizes // 2, columns])
        medians = np.where(sizes > 0, medians, 0.0)[phases.phase]
        squares = (data.stabilised - medians) ** 2 * data.precision * usable
        if not squares.any():
            break
        variance = data.error_variance(squares[squares > 0]) * data.tail_df / constants.EFFECT_TAIL_DF
        one_off |= squares > constants.ONE_OFF_Z**2 * variance
        if not one_off.any():
            break
        data = detrend(np.where(one_off, data.restore(medians), y))
    return data


def pattern_break(data: Detrended, phases: Phases) -> int:
    """The period at which the seasonal pattern clearly changed, or 0.

    The cycle is the one that best splits the phases' means. The change must explain most of the variance
    about the old pattern, in the typical later cycle and in the last ones, and pass Schwarz's criterion.
    """
    if phases.cycle[-1] - phases.cycle[0] < 2 * constants.BREAK_CYCLES - 1:
        return 0
    values, weights = _by_cycle(data.stabilised, phases, 0.0), _by_cycle(data.precision, phases, 0.0)
    sums, masses = (values * weights).cumsum(axis=0), weights.cumsum(axis=0) + 1e-9
    later = masses[-1] - masses + 1e-9
    before, after = sums / masses, (sums[-1] - sums) / later
    gains = ((after - before) ** 2 * masses * later).dot(1 / masses[-1])
    last_old = int(gains.argmax())
    rows = slice(last_old + 1, None)
    old = row_products((values[rows] - before[last_old]) ** 2, weights[rows])
    new = row_products((values[rows] - after[last_old]) ** 2, weights[rows])
    explained = (new < (1 - constants.BREAK_SHARE) * old).tolist()
    if 2 * sum(explained) <= len(explained) or not any(explained[-2:]):
        return 0
    counts = np.count_nonzero(weights[rows]), np.count_nonzero(weights[: rows.start])
    size = np.count_nonzero(weights.any(axis=0))
    if min(counts) < (constants.BREAK_CYCLES - 0.5) * size or not size:
        return 0
    earlier = ((values[: rows.start] - before[last_old]) ** 2 * weights[: rows.start]).sum()
    noise = max(new.sum() / (counts[0] - size), earlier / (counts[1] - size))
    if gains[last_old] < noise * size * np.log(sum(counts)):
        return 0
    # The change need not fall on the first period of a cycle.
    first, stop = phases.cycle.searchsorted(phases.cycle[0] + last_old + np.array([0, 2]))
    phase, near = phases.phase[first:stop], data.stabilised[first:stop]
    gain = (near - after[last_old, phase]) ** 2 - (near - before[last_old, phase]) ** 2
    return int(first + (gain * data.precision[first:stop]).cumsum().argmax() + 1)
