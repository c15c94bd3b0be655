"""Groups of periods that are always zero, such as a closed weekday, where chance cannot explain that."""

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats
from monots.features.phases import Phases
from monots.features.windows import moving_average


def is_shut(effect: Floats) -> Bools:
    """Marks the log factors of periods that are always zero."""
    return effect < constants.SHUT / 2


def zero_evidence(y: Floats, suspect: Bools, lump: float) -> Floats:
    """Minus the log chance of a zero in each period, judged by the nearest ones that are not ``suspect``."""
    rows = np.flatnonzero(~suspect & ~np.isnan(y))
    if len(rows) < constants.FEWEST_OPEN:
        return np.zeros(len(y))
    chance = np.maximum(
        *(
            moving_average(1.0 * (y[rows] == 0), width)
            for width in (constants.NEAR_WINDOW, constants.LUMP_WINDOW)
        )
    )
    level = np.maximum(moving_average(y[rows], constants.NEAR_WINDOW), 0)
    chance = np.maximum(chance, np.exp(-level / lump))
    return -np.log(np.maximum(np.interp(np.arange(len(y)), rows, chance), constants.ACCIDENTAL_ZERO))


def shut_phases(y: Floats, phases: Phases, lump: float) -> Bools:
    """The phases that were zero in each of two or more cycles. A run of neighbours is judged as one."""
    phase, cycle, size = phases
    idle = np.bincount(phase, y != 0, size) == np.bincount(phase, np.isnan(y), size)
    rows = np.flatnonzero(idle[phase] & (y == 0))
    zeros = np.maximum(np.bincount(phase[rows], minlength=size), 1)
    needed = constants.SHUT_EVIDENCE + np.log(size)
    if zeros.max() < max(2, needed / -np.log(constants.ACCIDENTAL_ZERO)):
        return np.zeros(size, bool)
    cycles = np.bincount(np.unique(cycle[rows] * size + phase[rows]) % size, minlength=size)
    evidence = np.bincount(phase[rows], zero_evidence(y, idle[phase], lump)[rows], size) * cycles / zeros
    run = np.cumsum(~idle) % max(np.count_nonzero(~idle), 1)
    certain = (cycles > 1) & (evidence > needed)
    return idle & np.isin(run, run[certain])


def shut_indicators(y: Floats, indicators: Bools, log_odds: Floats, lump: float) -> Bools:
    """The rows of ``indicators`` that mark two or more zeros, and nothing else."""
    marked = indicators & (y == 0)
    idle = ~(indicators & (np.abs(y) > 0)).any(axis=1) & (marked.sum(axis=1) > 1)
    if not idle.any():
        return idle
    evidence = zero_evidence(y, marked[idle].any(axis=0), lump)
    return idle & (marked @ evidence + log_odds > constants.SHUT_EVIDENCE)
