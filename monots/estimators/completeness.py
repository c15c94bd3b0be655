"""The distribution of completeness: the ratio of a report to the value at which it settles.

A final count ``F`` gives the report ``R ~ Binomial(F, p)``. Above 1, where a report is revised down, the two
change places: ``F ~ Binomial(R, 1 / p)``. The distribution of ``p`` is held as weights on a fixed grid.
"""

from functools import cache

import numpy as np
from scipy import special

from monots.arrays import Floats, Ints
from monots.kernels.pava import pava

_SHORT = 2.5 * np.sinh(np.arange(-64, 77, 1) / 40)  # logits of p, finest where most reports fall
_OVER = 2.5 * np.sinh(np.arange(76, -33, -3) / 40)  # logits of 1 / p
GRID = np.concatenate([[0], special.expit(_SHORT), [1], 1 / special.expit(_OVER)])
WHOLE = len(_SHORT) + 1  # the node of p = 1
SIZES = 15  # classes of counts, by powers of 2; above the last, binomial noise is finer than the grid
REVISION = np.abs(1 - GRID).clip(max=1)  # the share of the final value that is still to change

_SHARES = np.minimum(GRID, 1 / np.maximum(GRID, 1))
_EDGES = (GRID[1:] + GRID[:-1]) / 2
_EDGES[[0, WHOLE - 1, WHOLE]] = 1e-12, 1 - 1e-12, 1 + 1e-12

EM_STEPS = 50
UNSEEN = 0.3  # reports that the prior counts for
BANDWIDTH = 0.4  # times the interquartile range, for one report
WIDEST = 5.0  # bandwidth, in nodes


def cells_of(reported: Floats, final: Floats) -> Ints:
    """Each pair's class of size and ratio, which is all that its likelihood depends on."""
    larger = np.maximum(np.maximum(reported, final), 1)
    ratio = np.where(reported == final, 1, reported / np.maximum(final, 1e-9))
    return np.log2(larger).round().clip(max=SIZES - 1).astype(np.int64) * len(GRID) + _EDGES.searchsorted(
        ratio
    )


@cache
def likelihoods() -> Floats:
    """Cells by nodes, each row scaled to a largest value of 1."""
    seen, side = _SHARES[:, None], np.sign(GRID - 1)
    per_count = special.xlogy(seen, _SHARES) + special.xlogy(1 - seen, 1 - _SHARES)
    per_count[np.outer(side, side) < 0] = -np.inf
    per_count -= per_count.max(axis=1, keepdims=True)
    logs = 2.0 ** np.arange(SIZES)[:, None, None] * per_count
    return np.exp(logs.clip(-60)).reshape(-1, len(GRID))


@cache
def vague() -> Floats:
    """The prior, of which a share is kept for the unforeseen: any shortfall, or an excess."""
    short = np.gradient(GRID[1:WHOLE]) * (0.5 + GRID[1:WHOLE]) + 0.5 / WHOLE
    over = -np.gradient(_SHARES[WHOLE + 1 :]) * _SHARES[WHOLE + 1 :] ** 4 + 0.2 / WHOLE
    return np.concatenate([[0.05], 0.7 * short / short.sum(), [0.1], 0.15 * over / over.sum()])


def smoothed(weights: Floats, bandwidth: float) -> Floats:
    """Spread over about ``bandwidth`` nodes. The nodes 0 and 1, no report and no revision, stay apart."""
    return weights @ _kernel(round(4 * min(max(bandwidth, 0.25), WIDEST)) / 4)


@cache
def _kernel(bandwidth: float) -> Floats:
    nodes = np.arange(len(GRID))
    places = np.where(nodes > WHOLE, 3 * nodes + 1000, nodes)  # the nodes above 1 are further apart
    places[[0, WHOLE]] = -1000, -2000
    kernel = (1 + ((places[:, None] - places) / bandwidth) ** 2 / 6) ** -3.5  # Student's t
    return kernel / kernel.sum(axis=1, keepdims=True)


def mixing_distribution(counts: Floats, size: float) -> Floats:
    """The smoothed maximum likelihood estimate, from ``counts`` of each cell worth ``size`` reports."""
    if not len(cells := np.flatnonzero(counts)):
        return vague()
    likelihood, shares, weights = likelihoods()[cells], counts[cells] / counts.sum(), vague()
    for _ in range(EM_STEPS):
        weights = weights * ((shares / (likelihood @ weights)) @ likelihood)
    low, high = weights.cumsum().searchsorted([0.25, 0.75])
    unseen = UNSEEN / (size + 1)
    return (1 - unseen) * smoothed(weights, BANDWIDTH * (high - low) * size**-0.2) + unseen * vague()


def ordered_by_delay(distributions: Floats, sizes: Floats) -> Floats:
    """The nearest distributions, a row for each delay, under which a later report is nearer the final value.

    The chance of falling short by more than any amount cannot rise with the delay, and nor can that of an
    excess, so each is an isotonic regression.
    """
    short = -pava(-distributions[:, :WHOLE].cumsum(axis=1).T, sizes).T
    over = -pava(-distributions[:, :WHOLE:-1].cumsum(axis=1).T, sizes).T
    whole = 1 - short[:, -1:] - over[:, -1:]
    parts = np.diff(short, prepend=0), whole, np.diff(over, prepend=0)[:, ::-1]
    ordered = np.hstack(parts).clip(1e-12)
    return ordered / ordered.sum(axis=1, keepdims=True)


def quantiles(distributions: Floats, level: float) -> Floats:
    """That quantile of each row."""
    return GRID[(distributions.cumsum(axis=1) >= level).argmax(axis=1)]
