"""A Gaussian copula that makes the paths of a panel's series joint, by reordering each series' draws.

Each past period has a standard normal on each path, which all series share. A series' innovations are those
normals weighted by its own residuals (a multiplier bootstrap), so any two series are correlated as their
residuals were, at every lead and lag, and no matrix of series by series is formed. The innovations are given
the dependence over time of the series' own paths, and each period's draws are put in their order.

References
----------
Schefzik, Thorarinsdottir and Gneiting (2013), ensemble copula coupling, for reordering draws by ranks.
"""

import math
from collections.abc import Hashable, Sequence
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from monots.arrays import Floats, Ints
from monots.distributions.strata import noise_quantiles
from monots.protocol import ArrayFitted
from monots.timeline import History

MEMORY = 512  # residuals
HALF_WEIGHT_AGE = 30  # weights fall as 1 / (age + this)
CLIP = 4  # standard deviations
UNITS = 256  # residuals are whole numbers of these to a standard deviation, so that their sums are exact
BLOCK = 32  # periods that are drawn together, which keeps the cost linear in the horizon
NOWCAST_IN_BLOCK = 4
LEAST_LINEARITY = 0.4
TOTAL_ROUNDS = 3
OVERRELAXATION = 1.5  # ranking takes back part of each shift

_WEIGHTS = 1 / (np.arange(MEMORY) + HALF_WEIGHT_AGE)


def standardised_residuals(fitted: ArrayFitted, counts: bool) -> np.ndarray:
    """The latest residuals, newest first, winsorised and in ``UNITS``; NaN where there is none."""
    given = fitted.residuals()
    residuals = (_changes(fitted.history) if given is None else given)[: -MEMORY - 1 : -1]
    known = np.isfinite(residuals)
    standardised, values = np.full(len(residuals), np.nan, np.float16), residuals[known]
    if (sizes := np.sort(np.abs(values))).any():
        # A rare spike, which may be a slip of the pen, must not decide alone. A single event is no spike.
        usual = sizes[-2 - len(sizes) // 100 :][0] or sizes[-1]
        limit = max(CLIP * usual * _root_mean_square(np.minimum(sizes, usual) / usual), counts)
        values = np.minimum(np.maximum(values, -limit), limit) / min(limit, sizes[-1])
        standardised[known] = np.rint(UNITS * values / _root_mean_square(values))
    return standardised


def _root_mean_square(values: Floats) -> float:
    return math.sqrt(values @ values / len(values))


def _changes(history: History) -> Floats:
    """In place of a model's residuals: each change, less the usual one at that phase of each season."""
    changes = np.diff(history.y, prepend=np.nan)
    known = np.flatnonzero(~np.isnan(changes))
    for period in history.timeline.seasons:
        if len(known) >= 3 * period:
            phases = (history.timeline.seasonal_positions(0, len(history))[known] % period).astype(np.int64)
            changes[known] -= np.bincount(phases, changes[known])[phases] / np.bincount(phases)[phases]
    return changes


def joint_ranks(
    draws: np.ndarray,
    late: int,
    residuals: np.ndarray,
    factors: Sequence[np.ndarray],
    own: np.random.Generator,
    shared: tuple[int, Hashable],
) -> Ints:
    """For each period (rows) and joint path, the rank of the draw that it takes.

    The first ``late`` rows are a nowcast. Each of ``factors`` is a sum of standardised residuals over series
    that include this one. Series are joint if they have the same ``shared`` seed and origin.
    """
    ordered, scores = _normal_scores(draws)
    loadings = _loadings(residuals, factors, _linearity(ordered), own)
    latent = _latent(scores, late, loadings, shared)
    ranks = _ranks(latent)
    if len(draws) > late + 1:
        _match_totals(ordered[late:], draws[late:].sum(axis=0, dtype=float), latent[late:], ranks[late:])
    return ranks


def generator(seed: int, *labels: object) -> np.random.Generator:
    """Random numbers that belong to those labels, in any process."""
    text = " ".join(map(str, labels)).encode(errors="replace")
    return np.random.default_rng([seed, int.from_bytes(blake2b(text, digest_size=8).digest())])


def _normal_scores(draws: np.ndarray) -> tuple[np.ndarray, Floats]:
    """Each row in order; and its normal scores, of which equal draws take the mean."""
    rows, size = draws.shape
    order = draws.argsort(axis=1, kind="stable" if draws.itemsize <= 2 else None)
    order = (order + size * np.arange(rows)[:, None]).ravel()
    ordered = draws.take(order).reshape(rows, size)
    is_new = np.ones(draws.shape, bool)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_new[:, 1:])
    starts = np.flatnonzero(is_new)
    lengths, below = np.diff(starts, append=draws.size), np.append(0, noise_quantiles(np.inf, size).cumsum())
    starts %= size
    scores = np.empty(draws.size)
    scores[order] = ((below[starts + lengths] - below[starts]) / lengths).repeat(lengths)
    return ordered, scores.reshape(rows, size)


def _linearity(ordered: np.ndarray) -> float:
    """The correlation of the draws with the normals that rank them: low for rare events and skewed noise."""
    size = ordered.shape[1]
    values = ordered[:BLOCK].astype(float)
    values = values.clip(values[:, [size // 200]], values[:, [-1 - size // 200]])
    values = _unit(values - values[:, [0]])
    values = _unit(values - values.mean(axis=1, keepdims=True))
    return max(float((values @ _unit(noise_quantiles(np.inf, size))).max()), LEAST_LINEARITY)


def _loadings(
    residuals: np.ndarray, factors: Sequence[np.ndarray], linearity: float, own: np.random.Generator
) -> Floats:
    """The weight of each past period's normal.

    Ranking loses a share of any correlation, and a large sum's spread is all correlation. So the part of the
    residuals that the other series explain is raised to make up for it. That part also stands in for the
    periods before a new series began.
    """
    length, known = max(len(residuals), *map(len, factors), MEMORY // 4), np.flatnonzero(~np.isnan(residuals))
    noise, roots = _unit(own.standard_normal(length)), np.sqrt(_WEIGHTS[:length])
    if not len(known):
        return noise
    others: Floats = np.zeros((len(factors), length))
    for row, factor in zip(others, factors, strict=True):
        row[: len(factor)] = factor
    others[:, known] -= residuals[known]
    others, rest = _unit(others * roots), np.zeros(length)
    target, seen = _unit(residuals[known] * roots[known]), others[:, known]
    explained = np.linalg.solve(seen @ seen.T + 1e-6 * np.eye(len(seen)), seen @ target) @ others
    rest[known] = target - explained[known]
    share = float(np.clip((1 - rest @ rest) / linearity**2, 0, 1))
    loadings = np.sqrt(share) * _unit(explained) + np.sqrt(1 - share) * _unit(rest)
    return np.sqrt(len(known)) * _unit(loadings) + noise  # a prior of independence, worth one period


def _latent(scores: Floats, late: int, loadings: Floats, shared: tuple[int, Hashable]) -> np.ndarray:
    """Normals with the correlations over time of ``scores``, a block at a time given the blocks before."""
    rows, size = scores.shape
    normals, scores = _normals(shared[0], size), _unit(scores)
    varies, latent = np.count_nonzero(scores, axis=1) > 0, np.empty((rows, size), np.float32)
    earlier = np.zeros((2, 1, size))  # the sums of the scores and of the normals, up to the last block
    first = NOWCAST_IN_BLOCK - late
    last = slice(0, 0)
    for block in range(first // BLOCK, (first + rows - 1) // BLOCK + 1):
        now = slice(max(block * BLOCK - first, 0), min((block + 1) * BLOCK - first, rows))
        weights = np.zeros((now.stop - now.start, len(loadings) + BLOCK), np.float32)
        for offset, row in enumerate(weights, (first + now.start) % BLOCK):
            row[offset : offset + len(loadings)] = loadings
        paths = generator(*shared, block).permutation(size)
        innovations = (weights @ normals[: weights.shape[1]]).take(paths, axis=1)
        root = _root(np.vstack([_unit(earlier[0]), scores[last], scores[now]]))
        given = len(root) - len(weights)
        past = np.vstack([_unit(earlier[1]), latent[last]])
        slopes = np.linalg.solve(root[:given, :given].T, root[given:, :given].T).T
        innovations = _unit(innovations.astype(float))
        latent[now] = slopes @ past + (root[given:, given:] @ np.linalg.inv(_root(innovations))) @ innovations
        earlier += [[scores[last].sum(axis=0)], [varies[last] @ latent[last]]]
        last = now
    return latent


def _match_totals(ordered: np.ndarray, totals: Floats, latent: np.ndarray, ranks: Ints) -> None:
    """Shift whole paths until their totals over the horizon are spread as the model's own ``totals`` are.

    Correlations alone miss what makes a few paths high throughout, such as an outbreak or a wrong level.
    """
    size, totals = len(totals), np.sort(totals)
    scores = _normal_scores(totals[None])[1][0]
    offsets, scale = size * np.arange(len(ranks))[:, None], latent.mean(axis=0).std() * OVERRELAXATION
    for _ in range(TOTAL_ROUNDS):
        found = ordered.take(ranks + offsets).sum(axis=0, dtype=float)
        order = np.lexsort((latent.sum(axis=0), found))
        latent[:, order] += (scale * (scores - np.interp(found[order], totals, scores))).astype(np.float32)
        ranks[:] = _ranks(latent)


def _ranks(latent: np.ndarray) -> Ints:
    """Each row's ranks. Each value is sorted with its place, so that ties break alike on every processor."""
    rows, size = latent.shape
    bits = latent.view(np.int32).astype(np.int64)
    keys = (bits ^ (bits >> 31) & 0x7FFFFFFF) << 32 | np.arange(rows * size).reshape(rows, size)
    keys.sort(axis=1)
    ranks = np.empty(rows * size, np.int64)
    ranks[keys & 0xFFFFFFFF] = np.arange(size)
    return ranks.reshape(rows, size)


@lru_cache(maxsize=2)
def _normals(seed: int, paths: int) -> np.ndarray:
    return generator(seed, "shared").standard_normal((MEMORY + BLOCK, paths), np.float32)


def _root(rows: Floats) -> Floats:
    """The Cholesky factor of the correlations of unit rows. A row of zeros is independent of the others."""
    correlations = rows @ rows.T
    np.fill_diagonal(correlations, 1 + 1e-6)
    return np.linalg.cholesky(correlations)


def _unit(rows: Floats) -> Floats:
    """Each row over its length, or zeros if it has next to none."""
    lengths = np.sqrt(np.einsum("...i,...i", rows, rows))[..., None]
    return rows / np.where(lengths > 1e-9, lengths, np.inf)
