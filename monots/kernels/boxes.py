"""Max-min averages over the boxes of a grid.

The kernels find the lower bound only: the upper one is the lower bound of the grid turned over and negated.
Every box total is built by adding cells outward from a corner. Summed-area tables would get it by
subtraction, which loses a light box beside a heavy one.

Indices in the inner loops are unsigned, which spares numba its check for negative ones.
"""

import numpy as np
from numpy import uint64

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


@kernel
def last_at_or_below(x: Floats, starts: Floats, found: Ints) -> None:
    """Binary searches from ``found``, all 0. A block of them advances together, so that none waits."""
    for first in range(0, x.size, 512):
        span = starts.size
        while span > 1:
            half = span >> 1
            for i in range(uint64(first), uint64(min(first + 512, x.size))):
                found[i] += half * (starts[uint64(found[i] + half)] <= x[i])
            span -= half


@kernel
def locate(x: Floats, starts: Floats, exact: bool, found: Ints, below: Ints, above: Ints) -> None:
    """Append one axis to the flat indices of the nearest cells below and above each point.

    ``found`` is from `last_at_or_below`. An index is negative where there is no such cell, and stays
    negative through later axes.
    """
    size = starts.size
    for i in range(x.size):
        at = found[i]
        start = starts[uint64(at)]
        after = at + (exact & (start < x[i]))
        below[i] = -1 if below[i] < 0 or x[i] < start else below[i] * size + at
        above[i] = -1 if above[i] < 0 or after == size else above[i] * size + after


@kernel
def add_to_grids(codes: Ints, offsets: Ints, mass: Floats, sums: Floats, totals: Floats) -> None:
    """Add each row's weight and sum to its cell in every grid; ``codes`` is of shape (axes, n)."""
    for i in range(mass.size):
        for grid in range(offsets.shape[2]):
            cell = 0
            for axis in range(offsets.shape[0]):
                cell += offsets[axis, uint64(codes[axis, i]), grid]
            totals[uint64(cell), 0] += mass[i]
            totals[uint64(cell), 1] += sums[i]


@kernel
def mean_over_grids(codes: Ints, offsets: Ints, tables: Floats, lower: Floats, upper: Floats) -> None:
    """The mean of each bound over a row's cells in every grid."""
    grids = offsets.shape[2]
    for i in range(lower.size):
        low, high = 0.0, 0.0
        for grid in range(grids):
            cell = 0
            for axis in range(offsets.shape[0]):
                cell += offsets[axis, uint64(codes[axis, i]), grid]
            low += tables[uint64(cell), 0]
            high += tables[uint64(cell), 1]
        lower[i], upper[i] = low / grids, high / grids


@kernel
def lower_surfaces(weights: Floats, sums: Floats, shape: Ints, work: Floats, rows: Ints, out: Floats) -> None:
    """The lower bound on every cell, for each flat grid in the stack ``sums``; two axes or more.

    With the corner ``a`` fixed, the minimum over ``b >= x`` is the least of ``Av[a,x]`` and the minima of
    the next cell on each axis, so one backward pass serves every ``x`` and each box is read once.

    ``work`` is scratch of shape (5, cells) and ``rows`` of shape (cells / shape[-1], len(shape)), a row being
    a line of cells along the last axis. ``out`` has one column more than ``sums``, for the edge rule.
    """
    width, outer, cells = shape[-1], shape.size - 1, weights.size
    strip_weight, strip_sum, box_weight, box_sum, least = work[0], work[1], work[2], work[3], work[4]
    for draw in range(sums.shape[0]):
        lower, cell_sum = out[draw], sums[draw]
        for cell in range(cells):
            lower[cell] = -np.inf
        for corner in range(cells - width, -1, -width):
            # List the rows at or above the corner: where each starts, and its next row on every axis.
            count, stride = 1, width
            rows[0, outer] = corner
            for axis in range(outer - 1, -1, -1):
                length = shape[axis] - corner // stride % shape[axis]
                for row in range(count, count * length):
                    for other in range(axis + 1, outer + 1):
                        rows[row, other] = rows[row - count, other] + stride
                for row in range(count * length):
                    rows[row, axis] = rows[row, outer] + (stride if row < count * (length - 1) else 0)
                count *= length
                stride *= shape[axis]
            for row in range(count):
                for j in range(width):
                    at = uint64(rows[row, outer] + j)
                    strip_weight[at], strip_sum[at] = weights[at], cell_sum[at]
                    box_weight[at], box_sum[at] = 0.0, 0.0
            for axis in range(outer):
                for row in range(count):
                    if rows[row, axis] != rows[row, outer]:
                        for j in range(width):
                            at, to = uint64(rows[row, outer] + j), uint64(rows[row, axis] + j)
                            strip_weight[to] += strip_weight[at]
                            strip_sum[to] += strip_sum[at]
            for first in range(width - 1, -1, -1):
                if strip_weight[cells - width + first] == 0:
                    continue
                for row in range(count - 1, -1, -1):
                    start, beside = rows[row, outer], rows[row, 0]
                    added_weight, added_sum = strip_weight[start + first], strip_sum[start + first]
                    running = np.inf
                    for j in range(width - 1, first - 1, -1):
                        at = uint64(start + j)
                        weight, total = box_weight[at] + added_weight, box_sum[at] + added_sum
                        if weight == 0:
                            break
                        box_weight[at], box_sum[at] = weight, total
                        value = total / weight
                        least[at] = value  # A row at the top of an axis is its own next row.
                        value = min(value, least[uint64(beside + j)])
                        for axis in range(1, outer):
                            value = min(value, least[uint64(rows[uint64(row), uint64(axis)] + j)])
                        running = min(running, value)
                        least[at] = running
                        lower[at] = max(lower[at], running)
        # The last corner was the origin, so the boxes in hand are those of the edge rule.
        edge = np.inf
        for cell in range(cells):
            if box_weight[cell] > 0:
                edge = min(edge, box_sum[cell] / box_weight[cell])
        lower[cells] = edge
        for cell in range(cells):
            lower[cell] = max(lower[cell], edge)


@kernel
def _sweep(
    places: Ints, mass: Floats, fixed: Ints, near: Ints, far: Ints, sign: np.int64, index: Ints, boxes: Floats
) -> int:
    """Weight and sum of the boxes from the corner ``fixed`` to every corner between ``near`` and ``far``.

    ``sign`` is 1 where the moving corner is the upper one, and -1 where it is the lower one. The boxes fill
    the start of ``boxes`` in C order, counted outward from ``near``. Returns their number.
    """
    axes, size = fixed.size, 1
    for i in range(index.size):
        index[i] = 0
    for axis in range(axes):
        origin, back = sign * near[axis], sign * (fixed[axis] - near[axis])
        length = sign * far[axis] - origin + 1
        size *= length
        for i in range(index.size):
            step = sign * places[axis, i] - origin
            inside = (index[i] >= 0) & (step >= back) & (step < length)
            index[i] = index[i] * length + max(step, 0) if inside else -1
    for i in range(2 * size + 2):
        boxes[i] = 0.0
    for i in range(index.size):
        slot = uint64(2 * (index[i] if index[i] >= 0 else size))
        boxes[slot] += mass[i, 0]
        boxes[slot + uint64(1)] += mass[i, 1]
    stride = 2
    for axis in range(axes - 1, -1, -1):
        block = stride * (sign * (far[axis] - near[axis]) + 1)
        for start in range(0, 2 * size, block):
            if stride == 2:
                weight, total = 0.0, 0.0
                for i in range(start, start + block, 2):
                    weight += boxes[uint64(i)]
                    total += boxes[uint64(i + 1)]
                    boxes[uint64(i)], boxes[uint64(i + 1)] = weight, total
            else:
                for row in range(start + stride, start + block, stride):
                    for i in range(stride):
                        boxes[uint64(row + i)] += boxes[uint64(row - stride + i)]
        stride = block
    return size


@kernel
def _corner(flat: int, near: Ints, far: Ints, sign: np.int64, out: Ints) -> None:
    """The corner that ``_sweep`` files under ``flat``."""
    for axis in range(near.size - 1, -1, -1):
        length = sign * (far[axis] - near[axis]) + 1
        out[axis] = near[axis] + sign * (flat % length)
        flat //= length


@kernel
def lower_points(places: Ints, mass: Floats, shape: Ints, queries: Ints, scale: float, out: Floats) -> None:
    """The lower bound at each queried cell by best-first search; -inf where no data lie at or below it.

    ``places`` (axes, n) and ``mass`` (n, 2) hold the position, weight and sum of the cells with data. Each
    lower corner carries a cap on its inner minimum. The corner with the highest cap is solved, the upper
    corner that solves it tightens all other caps, and those that cannot beat the best so far drop out.
    The first corner tried is the winner of the query before, since neighbours tend to share it.

    ``scale`` is the size of a typical value, against which a lead is judged to be mere rounding.
    """
    axes, cells = shape.size, 1
    for axis in range(axes):
        cells *= shape[axis]
    boxes, caps = np.empty(2 * cells + 2), np.empty(cells)
    index, live = np.empty(mass.shape[0], np.int64), np.empty(cells, np.int64)
    corners = np.empty((6, axes), np.int64)
    a, b, origin, top, reach = corners[0], corners[1], corners[2], corners[3], corners[4]
    winner = corners[5]
    up, down = np.int64(1), np.int64(-1)  # Literals would compile each callee twice.
    for axis in range(axes):
        origin[axis], top[axis], winner[axis] = 0, shape[axis] - 1, 0
    for query in range(queries.shape[0]):
        x = queries[query]
        count, leader, highest, best, hint = 0, 0, -np.inf, -np.inf, 0
        for axis in range(axes):
            hint = hint * (x[axis] + 1) + max(x[axis] - winner[axis], 0)
        for i in range(_sweep(places, mass, x, x, origin, down, index, boxes)):
            if boxes[uint64(2 * i)] > 0:
                cap = boxes[uint64(2 * i + 1)] / boxes[uint64(2 * i)]
                live[uint64(count)], caps[uint64(count)] = i, cap
                if i == hint:
                    leader, highest = count, np.inf
                elif cap > highest:
                    leader, highest = count, cap
                count += 1
        while count > 0:
            _corner(live[leader], x, origin, down, a)
            caps[leader] = -np.inf
            least, where = np.inf, 0
            for i in range(_sweep(places, mass, a, x, top, up, index, boxes)):
                value = boxes[uint64(2 * i + 1)] / boxes[uint64(2 * i)]
                if value < least:
                    least, where = value, i
            if least > best:
                best = least
                for axis in range(axes):
                    winner[axis] = a[axis]
            _corner(where, x, top, up, b)
            _corner(live[count - 1], x, origin, down, reach)
            for axis in range(1, axes):
                reach[axis] = 0
            _sweep(places, mass, b, x, reach, down, index, boxes)
            # On a plateau all boxes tie, and chasing their last digits would visit every corner.
            kept, highest, bar = 0, -np.inf, best + 1e-12 * (abs(best) + scale)
            for j in range(count):
                i = live[j]
                cap = min(caps[j], boxes[uint64(2 * i + 1)] / boxes[uint64(2 * i)])
                if cap > bar:
                    live[uint64(kept)], caps[uint64(kept)] = i, cap
                    if cap > highest:
                        leader, highest = kept, cap
                    kept += 1
            count = kept
        out[query] = best
