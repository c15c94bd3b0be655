"""Draws with different parameters on every path, several times as fast as numpy's.

They are made from as many random numbers whatever the parameters, so scenarios with one seed stay in step.
"""

import math

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place

LARGEST_MEAN = 1e18  # counts are handed out as int64
SUMMED_BELOW = 20.0
MOST_SUMMED = 70  # a smaller rate leaves less than 1e-17 beyond this count


@in_place
def shuffle(values: Floats, uniforms: Floats, out: Floats) -> None:
    """The inside-out Fisher-Yates shuffle."""
    for i in range(len(values)):
        place = int(uniforms[i] * (i + 1))
        out[i] = out[place]
        out[place] = values[i]


@in_place
def gamma_rates(means: Floats, shapes: Floats, normals: Floats, uniforms: Floats, out: Floats) -> None:
    """Each mean times a gamma factor, by Marsaglia and Tsang's method. The factors average exactly 1.

    A draw that is rejected takes its next pair of random numbers from those beyond the first ``len(out)``.
    """
    spare, total = len(out), 0.0
    for i in range(len(out)):  # by Taylor's remainder, nearly all are accepted with no logarithm
        mode = shapes[i] + (shapes[i] < 1) - 1 / 3
        step = normals[i] / math.sqrt(9 * mode)
        root, square = 1 + step, step * step
        sure = (1 - uniforms[i]) * min(root, 1.0) > 0.75 * mode * square * square
        out[i] = mode * root * root * root / shapes[i] if sure & (shapes[i] >= 1) else -1.0
    for i in range(len(out)):
        pair = i
        while out[i] < 0:
            mode, normal = shapes[i] + (shapes[i] < 1) - 1 / 3, normals[pair]
            root = 1 + normal / math.sqrt(9 * mode)
            cube, excess = root * root * root, math.log(uniforms[pair] + 1e-300) - 0.5 * normal * normal
            excess = excess - mode * (1 - cube + math.log(cube)) if cube > 0 else 1.0
            if excess < 0:  # exp(excess) is then uniform, as a shape below 1 needs
                out[i] = mode * cube / shapes[i] * (math.exp(excess / shapes[i]) if shapes[i] < 1 else 1.0)
            elif spare == len(normals):
                out[i] = 1.0
            else:
                pair, spare = spare, spare + 1
        total += out[i]
    for i in range(len(out)):
        out[i] = min(means[i] * (out[i] / (total + 1e-300) * len(out)), LARGEST_MEAN)


@in_place
def poisson_quantiles(rates: Floats, left: Floats, scores: Floats, mass: Floats, out: Floats) -> None:
    """The Poisson quantile at each level in ``left``, which has those standard normal ``scores``.

    Small rates sum the probabilities, for all paths at once; that uses up ``left`` and the workspace
    ``mass``. Larger ones use the Cornish-Fisher expansion, whose distribution function is within 1e-5.
    """
    for i in range(len(rates)):
        rate, z = rates[i], scores[i]
        root, square = math.sqrt(rate), z * z
        skew = 1 / 3 + square / 6 - z * (1 / 36 + square / 72) / root
        rest = (square * (7 / 810 + square / 270) - 8 / 405) / rate
        out[i] = 0.0 if rate < SUMMED_BELOW else max(float(int(rate + root * z + skew + rest)), 0.0)
    for i in range(len(rates)):
        mass[i] = math.exp(-rates[i]) if rates[i] < SUMMED_BELOW else 1.0
    for count in range(1, MOST_SUMMED + 1):
        unfinished, inverse = 0, 1 / count
        for i in range(len(rates)):
            left[i] -= mass[i]
            goes_on = left[i] > 0
            mass[i] = mass[i] * rates[i] * inverse if goes_on else 0.0
            out[i] += 1.0 if goes_on else 0.0
            unfinished += goes_on
        if not unfinished:
            return


@in_place
def draw_by_rank(probabilities: Floats, table: Floats, order: Ints, uniforms: Floats, out: Floats) -> None:
    """Share the paths in ``order`` among states by ``probabilities``, and draw from each state's row."""
    reached, first = 0.0, 0
    for state in range(len(probabilities)):
        reached += probabilities[state]
        stop = len(out) if state == len(probabilities) - 1 else min(int(reached * len(out) + 0.5), len(out))
        for rank in range(first, stop):
            out[order[rank]] = table[state, int(uniforms[rank] * table.shape[1])]
        first = stop
