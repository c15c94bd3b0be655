"""Groups of periods that are always zero, such as a closed weekday, where chance cannot explain that."""

import math

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.features.phases import Phases
from monots.features.windows import moving_average, window_sums


def is_shut(effect: Floats) -> Bools:
    """Marks the log factors of periods that are always zero."""
    return effect < constants.SHUT / 2


def zero_evidence(y: Floats, suspect: Bools, lump: float, at: Ints) -> Floats:
    """Minus the log chance of a zero ``at`` those periods, judged by the nearest that are not ``suspect``."""
    rows = (~(suspect | np.isnan(y))).nonzero()[0]
    if len(rows) < constants.FEWEST_OPEN:
        return np.zeros(len(at))
    values, near = y[rows], constants.NEAR_WINDOW
    zeros = (values == 0).astype(float)
    chance = np.maximum(moving_average(zeros, near), moving_average(zeros, constants.LUMP_WINDOW))
    chance = np.maximum(chance, np.exp(np.maximum(moving_average(values, near), 0) / -lump))
    return -np.log(np.maximum(np.interp(at, rows, chance), constants.ACCIDENTAL_ZERO))


def shut_phases(y: Floats, phases: Phases, lump: float) -> Bools | None:
    """Any phases that were zero in each of two or more cycles. A run of neighbours is judged as one."""
    phase, cycle, size = phases
    idle = np.ones(size, bool)
    idle[phase[np.abs(y) > 0]] = False
    suspect, needed = idle[phase], constants.SHUT_EVIDENCE + math.log(size)
    if len(rows := (suspect & (y == 0)).nonzero()[0]) < 2:
        return None
    zeros = np.bincount(phase[rows], minlength=size)
    if zeros.max() < max(2, needed / -math.log(constants.ACCIDENTAL_ZERO)):
        return None
    evidence = np.bincount(phase[rows], zero_evidence(y, suspect, lump, rows), size)
    if evidence.max() <= needed:
        return None
    cycles = np.bincount(np.unique(cycle[rows] * size + phase[rows]) % size, minlength=size)
    run = np.cumsum(~idle) % max(np.count_nonzero(~idle), 1)
    certain = (cycles > 1) & (evidence * cycles / np.maximum(zeros, 1) > needed)
    return idle & np.isin(run, run[certain]) if certain.any() else None


def without_outages(y: Floats, width: int, typical: float, lump: float) -> Floats:
    """Unknown for any ``width`` periods or more in which a busy series all but stopped, as in a stock-out."""
    if len(y) <= 2 * width or typical * width < constants.OUTAGE_LUMPS * lump:
        return y
    known = ~np.isnan(y)
    # Capped, as the quiet beside a bulk order is no outage.
    means = moving_average(np.where(known, np.minimum(y, 3 * typical), 0.0), width, known.astype(float))
    beside = np.append(np.zeros(width), means[:-width])
    np.maximum(beside[:-width], means[width:], out=beside[:-width])
    stopped = (
        known & (means < constants.OUTAGE_SHARE * beside) & (beside * width > constants.OUTAGE_LUMPS * lump)
    )
    return np.where(window_sums(stopped.astype(float), width) > 0, np.nan, y) if stopped.any() else y


def shut_indicators(y: Floats, indicators: Bools, log_odds: Floats, lump: float) -> Bools:
    """The rows of ``indicators`` that mark two or more zeros, and nothing else."""
    marked = indicators & (y == 0)
    idle = ~(indicators & (np.abs(y) > 0)).any(axis=1) & (marked.sum(axis=1) > 1)
    if not idle.any():
        return idle
    evidence = zero_evidence(y, marked[idle].any(axis=0), lump, np.arange(len(y)))
    return idle & (marked @ evidence + log_odds > constants.SHUT_EVIDENCE)
