"""What the other cycles say about each period, so that a season is judged on data that it has not seen."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


@kernel
def other_cycle_sums(
    values: Floats, weights: Floats, phases: Ints, cycles: Ints, size: int, discount: float
) -> Floats:
    """Two rows: the sums of the values, and of the weights, at each period's phase in the other cycles.

    Each cycle that lies between discounts those beyond it. The rows end with a column for each of the
    ``size`` phases, for a cycle that is still to come.
    """
    n = len(values)
    out = np.zeros((2, n + size))
    for backward in range(2):
        # For each phase: both sums over the cycles passed, both over the current one, and which that is.
        state = np.zeros((size, 5))
        for i in range(n if backward else n + size):
            t = n - 1 - i if backward else i
            phase, cycle = (phases[t], cycles[t] + 1.0) if i < n else (i - n, -1.0)
            if state[phase, 4] != cycle:
                kept = discount if state[phase, 3] > 0 else 1.0
                state[phase, 0] = kept * state[phase, 0] + state[phase, 2]
                state[phase, 1] = kept * state[phase, 1] + state[phase, 3]
                state[phase, 2] = state[phase, 3] = 0.0
                state[phase, 4] = cycle
            out[0, t] += state[phase, 0]
            out[1, t] += state[phase, 1]
            if i < n:
                state[phase, 2] += values[t]
                state[phase, 3] += weights[t]
    return out
