"""Levels at several speeds, for one observed series or for many simulated paths."""

import math

from monots.arrays import Floats
from monots.kernels.jit import kernel


@kernel
def level_gains(trust: Floats, weights: Floats, gains: Floats) -> None:
    """How far each period moves each level. Old periods fade in a gap (NaN), but not while closed (0)."""
    for k in range(len(weights)):
        mass = 0.0
        for t in range(len(trust)):
            if math.isnan(trust[t]):
                mass *= 1 - weights[k]
                gains[t, k] = 0.0
            else:
                mass = mass * (1 - weights[k] * trust[t]) + trust[t]
                gains[t, k] = trust[t] / mass if mass > 0 else 0.0


@kernel
def advance_levels(
    values: Floats, gains: Floats, reach: float, slack: float, state: Floats, trace: Floats
) -> None:
    """Run ``state`` (levels by paths) through ``values`` (periods by paths), recording it in ``trace``.

    The last row of ``state`` is the usual distance from the second level. The first level takes each value
    as it is; the others take it from no further than ``reach`` such distances plus ``slack``.
    """
    last = len(state) - 1
    for t in range(len(values)):
        for path in range(state.shape[1]):
            if gains[t, 0] > 0:
                value, centre = values[t, path], state[2, path]
                limit = reach * state[last, path] + slack if gains[t, 2] < 0.3 else math.inf
                tamed = min(max(value, centre - limit), centre + limit)
                state[last, path] += gains[t, 2] * (abs(value - centre) - state[last, path])
                state[0, path] += gains[t, 0] * (value - state[0, path])
                for k in range(1, last):
                    state[k, path] += gains[t, k] * (tamed - state[k, path])
            if len(trace):
                for k in range(last):
                    trace[k, t, path] = state[k, path]
