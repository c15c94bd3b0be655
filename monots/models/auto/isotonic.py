"""The isotonic correction: the data bend the linear predictor, and the result is kept monotone.

The predictor is the prior mean on a grid of the last value by the rest of it. The cells' departures
from it have a Gaussian-process prior, and the hyperrectangle estimator projects the posterior surface.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.constants import CorrectionPrior
from monots.estimators.bins import assign_bins, quantile_edges
from monots.estimators.surfaces import isotonic_surfaces
from monots.estimators.triangular import cholesky, solve_lower
from monots.kernels.paths import interpolate


@dataclass(frozen=True, eq=False)
class IsotonicCorrection:
    """What is added to the predictor at the nodes ``rest`` by ``last``, and its posterior."""

    rest: Floats
    last: Floats
    highest: float
    share: float
    moves: Floats
    root: Floats
    weights: Floats
    table: Floats

    def at(self, eta: Floats, last: Floats) -> Floats:
        """Linear between nodes and level beyond them, where the mean follows the predictor's slopes.

        Only a flattening goes on past the top node, up to the ``highest`` value seen: that bin is wide.
        """
        out, last = np.empty((3, len(eta))), np.ascontiguousarray(last)
        interpolate(self.rest, *self._extended, eta - self.share * last, last, out)
        return out[0]

    @cached_property
    def _extended(self) -> tuple[Floats, Floats]:
        """The nodes of the last value and the table, with one more column for a flattening."""
        top, beyond = self.table[:, -1], self.highest - self.last[-1]
        slope = (top - self.table[:, -2]).sum() / len(top) / (self.last[-1] - self.last[-2])
        if slope >= 0 or beyond <= 0:
            return self.last, self.table
        return np.append(self.last, self.highest), np.column_stack([self.table, top + slope * beyond])

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """Tables from the projection posterior."""
        moves = self.moves + rng.standard_normal((size, self.root.shape[1])) @ self.root.T
        return _project(self.rest, self.last * self.share, moves, self.weights)


class ResidualGrid:
    """A predictor's weighted errors, on the grid of its last value by the rest of it."""

    def __init__(
        self,
        eta: Floats,
        last: Floats,
        share: float,
        errors: Floats,
        weights: Floats,
        bins: tuple[int, int] = constants.CORRECTION_BINS,
    ) -> None:
        fineness = min(1.0, (len(eta) / constants.FULL_GRID_ROWS) ** (1 / 3))
        rest_bins, self.rest = _axis(eta - share * last, round(bins[0] * fineness))
        last_bins, self.last = _axis(last, round(bins[1] * fineness))
        self.highest, self.share, self.row_weights = float(last.max()), share, weights
        self.root_weight = np.sqrt(weights.sum() / len(weights))
        self.visits = np.count_nonzero(last_bins[1:] != last_bins[:-1]) / len(self.last)
        self.cell = rest_bins * len(self.last) + last_bins
        self.totals, self.scores = self._sums(1.0), self._sums(errors)

    @property
    def usable(self) -> bool:
        """Not where the series passes through each level once, as a bend would then be an effect of time."""
        return bool(self.visits >= constants.CORRECTION_VISITS) and all(
            len(nodes) > 1 and (nodes[1:] > nodes[:-1]).all() for nodes in (self.rest, self.last)
        )

    def propose(self, directions: Floats) -> tuple[CorrectionPrior, Floats] | None:
        """The prior with the best evidence, and each row's move under it, where any is called for.

        The predictor has already imitated part of a bend, so the ``directions`` in which it could move are
        fitted alongside.
        """
        cells = (self.cell + len(self.totals) * np.arange(len(directions))[:, None]).ravel()
        shared: np.ndarray = np.bincount(
            cells, (directions * self.row_weights).ravel(), len(directions) * len(self.totals)
        )
        options = self._updates(constants.CORRECTION_PRIORS, shared.reshape(-1, len(self.totals)))
        evidence, prior, basis, root, whitened = max(options, key=lambda option: option[0])
        if evidence < constants.CORRECTION_EVIDENCE:
            return None
        return prior, (basis @ solve_lower(root, whitened, transposed=True))[self.cell]

    def correction(self, prior: CorrectionPrior) -> IsotonicCorrection:
        *_, basis, root, whitened = next(self._updates([prior], np.zeros((0, len(self.totals)))))
        posterior_root = solve_lower(root, basis.T).T
        moves, weights = posterior_root @ whitened, self.totals + 1 / (basis * basis).sum(axis=1)
        table = _project(self.rest, self.share * self.last, moves, weights)[0]
        return IsotonicCorrection(
            self.rest, self.last, self.highest, self.share, moves, posterior_root, weights, table
        )

    def _sums(self, values: Floats | float) -> Floats:
        size = len(self.rest) * len(self.last)
        return np.bincount(self.cell, self.row_weights * values, size).astype(float, copy=False)

    def _updates(
        self, priors: Sequence[CorrectionPrior], shared: Floats
    ) -> Iterator[tuple[float, CorrectionPrior, Floats, Floats, Floats]]:
        """The log Bayes factor, the prior, its basis, the precision's root in it, and the whitened score."""
        for shape, alike in groupby(priors, key=lambda prior: CorrectionPrior(1.0, *prior[1:])):
            basis = _basis(shape, len(self.rest), self.last)
            explained, scores = shared @ basis, self.scores @ basis
            information = (basis.T * self.totals) @ basis - explained.T @ explained
            for prior in alike:
                precision = information * (size := prior.sd / self.root_weight) ** 2
                precision.ravel()[:: len(precision) + 1] += 1
                root = cholesky(precision)
                whitened = solve_lower(root, size * scores)
                evidence = 0.5 * (whitened @ whitened) - np.log(root.diagonal()).sum()
                yield evidence, prior, size * basis, root, whitened


def _axis(values: Floats, bins: int) -> tuple[Ints, Floats]:
    """Each value's quantile bin, and the mean of each bin."""
    assigned = assign_bins(values, quantile_edges(values, bins))
    return assigned, np.bincount(assigned, values) / np.bincount(assigned)


def _basis(prior: CorrectionPrior, rows: int, last: Floats) -> Floats:
    """A root of the cells' prior correlation. A smooth one is in the last value, a rough one its rank."""
    smooth = prior.power == 2
    places = tuple(((last - last[0]) / (last[-1] - last[0])).tolist()) if smooth else _even(len(last))
    return _root(prior, rows, places)


@lru_cache(maxsize=128)
def _root(prior: CorrectionPrior, rows: int, places: tuple[float, ...]) -> Floats:
    """Without the directions that carry next to none of the variance."""
    (down_sizes, down_axes), (across_sizes, across_axes) = (
        _spectrum(x, shared, rate, prior.power)
        for x, shared, rate in zip((_even(rows), places), prior.shared, prior.rates, strict=True)
    )
    sizes = down_sizes[:, None] * across_sizes
    i, j = np.nonzero(sizes > constants.CORRECTION_RANK * sizes.max())
    return (down_axes[:, None, i] * (across_axes[:, j] * np.sqrt(sizes[i, j]))).reshape(-1, len(i))


@lru_cache(maxsize=32)
def _even(size: int) -> tuple[float, ...]:
    return tuple(place / (size - 1) for place in range(size))


@lru_cache(maxsize=128)
def _spectrum(places: tuple[float, ...], shared: float, rate: float, power: float) -> tuple[Floats, Floats]:
    """Of the correlation along one axis."""
    x = np.array(places)
    apart = np.abs(x[:, None] - x)
    return np.linalg.eigh(shared + (1 - shared) * np.exp(-rate * apart**power))


def _project(rest: Floats, from_last: Floats, moves: Floats, weights: Floats) -> Floats:
    linear = (rest - rest[0])[:, None] + (from_last - from_last[0])
    return (
        isotonic_surfaces(weights.reshape(linear.shape), linear + moves.reshape(-1, *linear.shape)) - linear
    )
