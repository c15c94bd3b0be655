"""What the other cycles say about each period, so that a season is judged on data that it has not seen."""

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


@kernel
def add_other_cycles(
    values: Floats,
    weights: Floats,
    phases: Ints,
    cycles: Ints,
    decay: float,
    step: int,
    state: Floats,
    out: Floats,
) -> None:
    """Add to ``out[:, t]`` the values and weights at the same phase in earlier (``step`` 1) or later cycles.

    ``state`` starts at zero, with a row for each phase: both sums over closed cycles, both over the open
    one, and which that is. ``out`` ends with a column for each phase, for a cycle that is still to come.
    """
    n = len(values)
    for i in range(n + len(state) if step > 0 else n):
        t = i if step > 0 else n - 1 - i
        phase, cycle = (phases[t], cycles[t] + 1.0) if i < n else (i - n, -1.0)
        if state[phase, 4] != cycle:
            fade = decay if state[phase, 3] > 0 else 1.0
            state[phase, 0] = fade * state[phase, 0] + state[phase, 2]
            state[phase, 1] = fade * state[phase, 1] + state[phase, 3]
            state[phase, 2] = state[phase, 3] = 0.0
            state[phase, 4] = cycle
        out[0, t] += state[phase, 0]
        out[1, t] += state[phase, 1]
        if i < n:
            state[phase, 2] += values[t]
            state[phase, 3] += weights[t]
