"""The posterior of the last slope of a line that may bend once, under autocorrelated noise."""

import math

import numpy as np

from monots.arrays import Floats
from monots.kernels.jit import kernel

WEIGHT, MEAN, SD, START = range(4)


@kernel
def whitened_products(
    times: Floats, rows: Floats, variances: Floats, white: float, step: float, persistence: float
) -> tuple[Floats, float]:
    """Generalised inner products of the first three rows with every row, and of each row with itself.

    The errors are white noise of ``variances + white`` plus an AR(1) whose shocks have variance ``step``.
    Also returns the log determinant of their covariance.
    """
    size = len(rows)
    products, levels, errors = np.zeros((4, size)), np.zeros(size), np.zeros(size)
    stationary = step / (1 - persistence * persistence)
    uncertain, log_determinant = stationary, 0.0
    for t in range(len(times)):
        gap = times[t] - times[t - 1] if t else 1.0
        kept = persistence if gap == 1 else persistence**gap
        uncertain = stationary + kept * kept * (uncertain - stationary)
        precision = 1 / (uncertain + variances[t] + white)
        for i in range(size):
            errors[i] = rows[i, t] - kept * levels[i]
            levels[i] = kept * levels[i] + uncertain * precision * errors[i]
        for i in range(size):
            for j in range(3):
                products[j, i] += errors[j] * errors[i] * precision
            products[3, i] += errors[i] * errors[i] * precision
        uncertain *= 1 - uncertain * precision
        log_determinant -= math.log(precision)
    return products, log_determinant


@kernel
def slope_mixture(
    times: Floats, z: Floats, variances: Floats, knots: Floats, noises: Floats, slabs: Floats
) -> Floats:
    """Normal components, with the columns ``WEIGHT`` (in logs), ``MEAN``, ``SD`` and ``START``.

    There is one for each noise, each knot, a flat or sloping line before that, and each prior on the slope
    after it. A row of ``noises`` has a log prior and the last arguments of ``whitened_products``. A row of
    ``slabs`` has a log prior and the prior variance over the estimate's. ``START`` is the knot, or the first
    time if the line went the same way before. The first knot is the first time, and has half of the prior.
    """
    rows = np.empty((3 + len(knots), len(times)))
    for t in range(len(times)):
        rows[0, t], rows[1, t], rows[2, t] = 1.0, z[t], times[t]
        for k in range(len(knots)):
            rows[3 + k, t] = max(times[t] - knots[k], 0.0)
    out, count = np.empty((2 * len(noises) * len(knots) * len(slabs), 4)), 0
    kept, slab_priors = np.empty(len(slabs)), np.empty(len(slabs))
    for s in range(len(slabs)):
        kept[s], slab_priors[s] = slabs[s, 1] / (1 + slabs[s, 1]), slabs[s, 0] - math.log1p(slabs[s, 1]) / 2
    for noise in noises:
        p, log_determinant = whitened_products(times, rows, variances, noise[1], noise[2], noise[3])
        ones = p[0, 0]
        zz, zt, tt = (
            p[1, 1] - p[0, 1] ** 2 / ones,
            p[1, 2] - p[0, 1] * p[0, 2] / ones,
            p[2, 2] - p[0, 2] ** 2 / ones,
        )
        flat = noise[0] - (log_determinant + math.log(ones) + zz) / 2
        for k in range(len(knots)):
            share = p[0, 3 + k] / ones
            hh, zh, th = (
                p[3, 3 + k] - share * p[0, 3 + k],
                p[1, 3 + k] - share * p[0, 1],
                p[2, 3 + k] - share * p[0, 2],
            )
            # The line before the knot is the time less the hinge.
            bb, zb, bh = tt - 2 * th + hh, zt - zh, th - hh
            for sloping in range(2 if k else 1):
                prior = flat - (math.log(2 * (len(knots) - 1)) if k else 0.0)
                information, score, start = hh, zh, knots[k]
                if sloping:
                    information, score = hh - bh * bh / bb, zh - zb * bh / bb
                    prior += zb * zb / bb / 2 - math.log1p(zb * zb / bb) / 2 - 1.5  # as under a broad slab
                    if not information > 1e-9 * hh:
                        continue
                    before = zb - bh * score / information
                    if before * score > 0 and before * before > 4 * bb:
                        start = times[0]
                for s in range(len(slabs)):
                    out[count, WEIGHT] = prior + slab_priors[s] + kept[s] * score * score / information / 2
                    out[count, MEAN], out[count, SD] = (
                        kept[s] * score / information,
                        math.sqrt(kept[s] / information),
                    )
                    out[count, START] = start
                    count += 1
    return out[:count]


@kernel
def summarise_slope(mixture: Floats, tail: float) -> tuple[float, float, float, float, float]:
    """The chance of a positive slope; its ``tail``, median and upper quantiles; and the median start."""
    top, total, count = -math.inf, 0.0, 0
    for i in range(len(mixture)):
        top = max(top, mixture[i, WEIGHT])
    parts, least, most, latest = np.empty(mixture.shape), math.inf, -math.inf, 0.0
    for i in range(len(mixture)):
        if mixture[i, WEIGHT] > top - 6:
            for j in range(4):
                parts[count, j] = mixture[i, j] if j else math.exp(mixture[i, j] - top)
            least = min(least, mixture[i, MEAN] - 4 * mixture[i, SD])
            most = max(most, mixture[i, MEAN] + 4 * mixture[i, SD])
            latest = max(latest, mixture[i, START])
            total += parts[count, WEIGHT]
            count += 1
    parts = parts[:count]
    mean = square = 0.0
    for i in range(count):
        mean += parts[i, WEIGHT] / total * parts[i, MEAN]
        square += parts[i, WEIGHT] / total * (parts[i, MEAN] ** 2 + parts[i, SD] ** 2)
    reach = 1.5 * math.sqrt(max(square - mean * mean, 0.0))
    rising = 1 - _below(parts, 0.0)[0] / total
    median = _quantile(parts, total / 2, least, mean, most)
    lower = _quantile(parts, tail * total, least, mean - reach, median)
    upper = _quantile(parts, (1 - tail) * total, median, mean + reach, most)
    starts, start, left = np.zeros(int(latest) + 1), 0, 0.0
    for i in range(count):
        if parts[i, MEAN] * median >= 0:
            starts[int(parts[i, START])] += parts[i, WEIGHT]
            left += parts[i, WEIGHT] / 2
    while start < latest and left > starts[start]:
        start, left = start + 1, left - starts[start]
    return rising, lower, median, upper, float(start)


@kernel
def _below(parts: Floats, x: float) -> tuple[float, float]:
    """The mass below ``x``, and the density there."""
    mass = density = 0.0
    for i in range(len(parts)):
        z = (x - parts[i, MEAN]) / parts[i, SD]
        if abs(z) < 6:
            mass += parts[i, WEIGHT] * math.erfc(-z / math.sqrt(2)) / 2
            density += parts[i, WEIGHT] * math.exp(-z * z / 2) / parts[i, SD]
        elif z > 0:
            mass += parts[i, WEIGHT]
    return mass, density / math.sqrt(2 * math.pi)


@kernel
def _quantile(parts: Floats, mass: float, low: float, guess: float, high: float) -> float:
    """By Newton's method within a bracket."""
    x, total = min(max(guess, low), high), 0.0
    for i in range(len(parts)):
        total += parts[i, WEIGHT]
    for _ in range(50):
        below, density = _below(parts, x)
        step = (mass - below) / (density + 1e-300)
        if abs(mass - below) < 0.005 * total and low <= x + step <= high:
            return x + step
        low, high = (x, high) if below < mass else (low, x)
        x = x + step if low < x + step < high else (low + high) / 2
    return x
