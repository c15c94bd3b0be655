"""A series against its moving average."""

import math

from monots.arrays import Floats
from monots.kernels.jit import in_place


@in_place
def extend_level(level: Floats, edge: int, proportional: bool) -> None:
    """Carry the first and last ``edge`` periods on at the overall slope, for no further than it was seen."""
    n = len(level)
    first, last = level[edge], level[n - edge - 1]
    rise = last - first if not proportional else math.log(last / first) if min(first, last) > 0 else 0.0
    for step in range(1, edge + 1):
        change = rise * min(step / (n - 2 * edge - 1), 1.0)
        growth = math.exp(change) if proportional else 1.0
        level[edge - step] = first / growth if proportional else first - change
        level[n - edge - 1 + step] = last * growth if proportional else last + change


@in_place
def ratios(
    y: Floats,
    expected: Floats,
    least: float,
    padding: tuple[float, float],
    halves: tuple[float, float],
    out: Floats,
) -> None:
    """Six rows: ``expected``, at ``least``; it padded; their ratio; ``y`` over it, less 1; and two weights.

    ``padding`` is a factor and a term. The weights are a half where the first two rows are at ``halves``.
    """
    for t in range(len(y)):
        base, usable = max(expected[t], least), (expected[t] > least) & (y[t] == y[t])
        padded = padding[0] * base + padding[1]
        out[0, t], out[1, t], out[2, t] = base, padded, base / padded
        out[3, t] = y[t] / base - 1 if usable else 0.0
        out[4, t] = base / (base + halves[0]) if usable else 0.0
        out[5, t] = padded / (padded + halves[1]) if usable else 0.0
