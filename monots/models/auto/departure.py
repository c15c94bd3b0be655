"""The isotonic step: the data bend the guide, and the box map keeps the result monotone.

The guide is the prior mean on a grid of the last value by the rest of the guide. Each cell moves away
from it by the conjugate normal update, and the hyperrectangle estimator projects the surface.
"""

from dataclasses import dataclass

import numpy as np

from monots.arrays import Floats, Ints
from monots.estimators.bins import assign_bins, quantile_edges
from monots.estimators.surfaces import isotonic_surfaces

FEWEST_ROWS = 60
PRIORS = (("gentle", 0.3), ("sharp", 0.3), ("sharp", 0.9))  # with a cell's deviation, in one-step errors
EVIDENCE = 1.0  # the log Bayes factor that a departure needs
REST_BINS, LAST_BINS = 5, 18


@dataclass(frozen=True, eq=False)
class Departure:
    """What is added to the guide at the nodes ``rest`` by ``last``, and the posterior that it came from."""

    rest: Floats
    last: Floats
    highest: float
    share: float
    moves: Floats
    root: Floats
    weights: Floats
    table: Floats

    def at(self, eta: Floats, last: Floats) -> Floats:
        """Linear between nodes and level beyond them, where the mean therefore follows the guide's slopes.

        Only a flattening goes on past the top node, up to the ``highest`` value seen: that bin is wide.
        """
        table = self.table
        flattening = min(
            (table[:, -1] - table[:, -2]).sum() / len(table) / (self.last[-1] - self.last[-2]), 0
        )
        beyond = np.maximum(np.minimum(last, self.highest) - self.last[-1], 0)
        rows, columns = table.shape
        i = np.interp(eta - self.share * last, self.rest, np.arange(rows))
        j = np.interp(last, self.last, np.arange(columns))
        low_i, low_j = np.minimum(i.astype(np.int64), rows - 2), np.minimum(j.astype(np.int64), columns - 2)
        corner, along = low_i * columns + low_j, j - low_j
        below, above = (
            table.take(cell) + along * (table.take(cell + 1) - table.take(cell))
            for cell in (corner, corner + columns)
        )
        return below + (i - low_i) * (above - below) + flattening * beyond

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """Tables from the projection posterior."""
        moves = self.moves + rng.standard_normal((size, self.root.shape[1])) @ self.root.T
        return _project(self.rest, self.last * self.share, moves, self.weights)


class Cells:
    """A guide's weighted errors, on the grid of its last value by the rest of it."""

    def __init__(self, eta: Floats, last: Floats, share: float, errors: Floats, weights: Floats) -> None:
        fineness = min(1.0, (len(eta) / 1000) ** 0.33)
        rest_bins, self.rest = _axis(eta - share * last, round(REST_BINS * fineness))
        last_bins, self.last = _axis(last, round(LAST_BINS * fineness))
        self.highest, self.share, self.row_weights = float(last.max()), share, weights
        self.cell = rest_bins * len(self.last) + last_bins
        self.totals, self.scores = self._sums(1.0), self._sums(errors)

    @property
    def usable(self) -> bool:
        return all(len(nodes) > 1 and np.diff(nodes).min() > 0 for nodes in (self.rest, self.last))

    def propose(self, doubts: Floats) -> tuple[tuple[str, float], Floats] | None:
        """The prior with the best evidence, and each row's move under it, where any is called for.

        The guide has already imitated part of a bend, so the ways in which it could move, ``doubts``, are
        fitted alongside.
        """
        shared = np.array([self._sums(doubt) for doubt in doubts])
        options = [(prior, *self._update(prior, shared)) for prior in PRIORS]
        prior, basis, root, whitened = max(options, key=lambda option: _log_bayes_factor(*option[2:]))
        if _log_bayes_factor(root, whitened) < EVIDENCE:
            return None
        return prior, (basis @ np.linalg.solve(root.T, whitened))[self.cell]

    def departure(self, prior: tuple[str, float]) -> Departure:
        basis, root, whitened = self._update(prior, np.zeros((0, len(self.totals))))
        posterior_root = np.linalg.solve(root, basis.T).T
        moves, weights = posterior_root @ whitened, self.totals + 1 / (basis * basis).sum(axis=1)
        table = _project(self.rest, self.share * self.last, moves, weights)[0]
        return Departure(
            self.rest, self.last, self.highest, self.share, moves, posterior_root, weights, table
        )

    def _sums(self, values: Floats | float) -> Floats:
        return np.bincount(self.cell, self.row_weights * values, len(self.rest) * len(self.last)).astype(
            float
        )

    def _update(self, prior: tuple[str, float], shared: Floats) -> tuple[Floats, Floats, Floats]:
        """The prior's basis, the Cholesky factor of the posterior precision in it, and the whitened score."""
        basis = _basis(prior[0], len(self.rest), self.last) * (prior[1] / np.sqrt(self.row_weights.mean()))
        size, score, explained = basis.shape[1], self.scores @ basis, shared @ basis
        bordered = np.eye(size + 1)  # so that one factorisation also solves for the score
        bordered[:size, :size] += (basis.T * self.totals) @ basis - explained.T @ explained
        bordered[size] = np.append(score, 2 * score @ score + 1)
        root = np.linalg.cholesky(bordered)
        return basis, root[:size, :size], root[size, :size]


def _log_bayes_factor(root: Floats, whitened: Floats) -> float:
    return float(0.5 * whitened @ whitened - np.log(root.diagonal()).sum())


def _axis(values: Floats, bins: int) -> tuple[Ints, Floats]:
    """Each value's quantile bin, and the mean of each bin."""
    assigned = assign_bins(values, quantile_edges(values, bins))
    return assigned, np.bincount(assigned, values) / np.bincount(assigned)


def _basis(kind: str, rows: int, last: Floats) -> Floats:
    """A root of the cells' prior covariance, without the directions that carry next to none of it."""
    ranks = np.linspace(0, 1, len(last))
    places = (last - last[0]) / (last[-1] - last[0]) if kind == "gentle" else ranks
    down, across = (np.abs(np.subtract.outer(x, x)) for x in (np.linspace(0, 1, rows), places))
    if kind == "gentle":
        factors = 0.8 + 0.2 * np.exp(-2 * down**2), np.exp(-8 * across**2)
    else:
        factors = 0.5 + 0.5 * np.exp(-2 * down), 0.2 + 0.8 * np.exp(-2 * across)
    (down_sizes, down_axes), (across_sizes, across_axes) = map(np.linalg.eigh, factors)
    sizes = np.outer(down_sizes, across_sizes)
    i, j = np.nonzero(sizes > 1e-3 * sizes.max())
    return (down_axes[:, None, i] * across_axes[:, j]).reshape(-1, len(i)) * np.sqrt(sizes[i, j])


def _project(rest: Floats, from_last: Floats, moves: Floats, weights: Floats) -> Floats:
    guide = (rest - rest[0])[:, None] + (from_last - from_last[0])
    return isotonic_surfaces(weights.reshape(guide.shape), guide + moves.reshape(-1, *guide.shape)) - guide
