"""Centred moving sums and medians."""

from monots.arrays import Floats
from monots.kernels.jit import in_place


@in_place
def moving_sums(values: Floats, half: int, part: float, running: Floats, out: Floats) -> None:
    """Sums over ``half`` periods on each side, and a ``part`` of the next; they are cut at the ends.

    ``running`` is workspace of zeros, ``2 * half + 3`` longer than the values.
    """
    total, inside, beyond = 0.0, running[half + 2 :], running[2 * half + 2 :]
    for t in range(len(values)):
        total += values[t]
        inside[t] = total
    for t in range(len(values), len(inside)):
        inside[t] = total
    for t in range(len(values)):
        inner = beyond[t] - running[t + 1]
        out[t] = inner + part * (beyond[t + 1] - running[t] - inner)


@in_place
def moving_medians(values: Floats, window: Floats, out: Floats) -> None:
    """The median of each run of ``values``. ``window`` has the first run in order, and then infinity."""
    width = len(window) - 1
    for t in range(len(out)):
        out[t] = window[width // 2]
        old, new, below = values[t], values[min(t + width, len(values) - 1)], -window[width]
        for j in range(width):  # with no branch to mispredict
            kept = window[j] if window[j] < old else window[j + 1]
            window[j], below = min(max(below, new), kept), kept
