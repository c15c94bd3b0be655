"""One period of the default model on every path. Paths are the columns and the inner loops, to vectorise."""

import math

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place


@in_place
def predict_paths(
    coefficients: Floats,
    shared: Floats,
    lags: Ints,
    residuals: Floats,
    step: int,
    state: Floats,
    ewmas: int,
    out: Floats,
) -> None:
    """The linear predictor, ``step`` periods after the last one observed.

    The rows of ``state`` are the EWMAs and then the multiplier of the other terms, whose values are
    ``shared`` by all paths. The first of those are seasonal: once a lag reaches simulated periods, it reads
    each path's own ``residuals``, which hold a period's at ``step % len(residuals)``.
    """
    paths, sources = len(out), residuals.shape[1]
    for i in range(paths):
        out[i] = 0.0
    for term in range(len(shared)):
        slopes, value = coefficients[ewmas + term], shared[term]
        if term < len(lags) * sources and step >= lags[term // sources]:
            own = residuals[(step - lags[term // sources]) % len(residuals), term % sources]
            for i in range(paths):
                out[i] += slopes[i] * own[i]
        else:
            for i in range(paths):
                out[i] += slopes[i] * value
    for i in range(paths):
        out[i] *= state[ewmas, i]
    for k in range(ewmas):
        for i in range(paths):
            out[i] += coefficients[k, i] * state[k, i]


@in_place
def limit_paths(ewmas: Floats, limits: Floats, decays: bool, lowest: float, eta: Floats) -> None:
    """Keep ``eta`` within ``limits``: each path's peak, trough, largest fall, largest rise and highest value.

    The peak and the trough take in the last value, which is the first EWMA. The last row is workspace.
    """
    peak, trough, fall, rise, highest, least = (
        limits[0],
        limits[1],
        limits[2],
        limits[3],
        limits[4],
        limits[5],
    )
    last = ewmas[0]
    if decays:  # below all its EWMAs, a fall slows as zero nears, as it does on the log link
        for k in range(len(ewmas)):
            for i in range(len(eta)):
                least[i] = max(min(ewmas[k, i], least[i] if k else last[i]), 1e-100)
        for i in range(len(eta)):
            eta[i] = least[i] * least[i] / (2 * least[i] - eta[i]) if eta[i] < least[i] else eta[i]
    for i in range(len(eta)):
        peak[i] = max(peak[i], last[i])
        eta[i] = max(eta[i], min(last[i], peak[i] - fall[i]))
    for i in range(len(eta)):
        trough[i] = min(trough[i], last[i])
        eta[i] = max(min(eta[i], max(last[i], trough[i] + rise[i]), highest[i]), lowest)


@in_place
def blend_paths(
    z: Floats,
    target: float,
    target_spread: float,
    weight: float,
    padding: float,
    limits: tuple[float, float, float],
    moves: Floats,
    effects: Floats,
    variances: Floats,
) -> float:
    """Take the paths' centre and spread toward a target, by ``moves`` of their effects; the mean move.

    ``z`` has a row of draws and one of their means, on the target's scale. ``limits`` are the gap that halves
    the weight, the least slope of that scale, and the largest ratio of spreads.
    """
    (conflict, flattest, most_stretch), paths = limits, len(moves)
    centre = middle = spread = 0.0
    for i in range(paths):
        centre, middle = centre + z[0, i], middle + z[1, i]
    centre, middle = centre / paths, middle / paths
    for i in range(paths):
        spread += abs(z[0, i] - centre)
    spread, gap = spread / paths + 1e-150, target - centre
    weight /= 1 + (gap / (conflict * spread)) * (gap / (conflict * spread))
    # The padding flattens the scale near zero, where the spread is that of counting and not of the level.
    slope = max(1 - padding * math.exp(-centre), flattest) if padding else 1.0
    stretch = 1 + weight * slope * slope * (min(target_spread / spread, most_stretch) - 1)
    shift = weight * gap / slope
    for i in range(paths):
        moves[i] = shift + (stretch - 1) * (z[1, i] - middle)
        effects[i] += moves[i]
        variances[i] *= stretch * stretch
    return shift


@in_place
def update_paths(
    values: Floats,
    gains: Floats,
    information: float,
    recovery: float,
    sources: Ints,
    state: Floats,
    residuals: Floats,
    least: Floats,
) -> None:
    """End a period. ``state`` has the EWMAs, the multiplier, and the periods since the EWMAs started afresh.

    ``residuals`` takes the values' distances from the EWMAs at ``sources``. ``least`` is workspace.
    """
    paths, multiplier, periods = len(values), state[len(gains)], state[len(gains) + 1]
    for j in range(len(sources)):
        level = state[sources[j]]
        for i in range(paths):
            residuals[j, i] = (values[i] - level[i]) * information
    for i in range(paths):
        periods[i] += information
        multiplier[i] += recovery * (1 - multiplier[i])
        least[i] = information / periods[i]
    for k in range(len(gains)):
        level, gain = state[k], gains[k]
        for i in range(paths):
            level[i] += max(gain, least[i]) * (values[i] - level[i])


@in_place
def interpolate(
    rows: Floats, columns: Floats, table: Floats, down: Floats, across: Floats, out: Floats
) -> None:
    """Bilinear interpolation of ``table``, whose nodes are ``rows`` and ``columns``; level beyond them.

    The points are ``down`` and ``across``. ``out`` has three rows: the values, and workspace.
    """
    for axis in range(2):
        nodes, points, place = columns if axis else rows, across if axis else down, out[axis + 1]
        for i in range(len(place)):
            place[i] = 0.0
        for node in range(len(nodes) - 1):
            start, inverse = nodes[node], 1 / (nodes[node + 1] - nodes[node])
            for i in range(len(place)):
                place[i] += min(max((points[i] - start) * inverse, 0.0), 1.0)
    for i in range(len(down)):
        x, y = out[1, i], out[2, i]
        row = min(int(x), len(rows) - 2) if x > 0 else 0
        column = min(int(y), len(columns) - 2) if y > 0 else 0
        below = table[row, column] + (y - column) * (table[row, column + 1] - table[row, column])
        above = table[row + 1, column] + (y - column) * (table[row + 1, column + 1] - table[row + 1, column])
        out[0, i] = below + (x - row) * (above - below)
