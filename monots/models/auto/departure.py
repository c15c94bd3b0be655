"""The isotonic step: the data bend the guide, and the box map keeps the result monotone.

The guide is the prior mean on a grid of the last value by the rest of the guide. Each cell moves away
from it by the conjugate normal update, and the hyperrectangle estimator projects the surface.
"""

from dataclasses import dataclass

import numpy as np

from monots.arrays import Floats
from monots.estimators.bins import assign_bins, quantile_edges
from monots.estimators.surfaces import isotonic_surfaces

FEWEST_ROWS = 60
SIZES = (0.1, 0.25, 0.6)  # prior deviations of a cell, in units of the one-step error
EVIDENCE = 2.0  # the log Bayes factor that a departure needs
REST_BINS, LAST_BINS = 5, 18


@dataclass(frozen=True, eq=False)
class Departure:
    """What is added to the guide at the nodes ``rest`` by ``last``, and its conjugate posterior."""

    rest: Floats
    last: Floats
    share: float
    prior: Floats
    cell_weights: Floats
    cell_errors: Floats
    table: Floats

    def at(self, eta: Floats, last: Floats, table: Floats | None = None) -> Floats:
        """Linear between nodes and level beyond them, where the mean therefore follows the guide's slopes."""
        table = self.table if table is None else table
        rows, columns = table.shape
        i = np.interp(eta - self.share * last, self.rest, np.arange(rows))
        j = np.interp(last, self.last, np.arange(columns))
        low_i, low_j = np.minimum(i.astype(np.int64), rows - 2), np.minimum(j.astype(np.int64), columns - 2)
        corner, along = low_i * columns + low_j, j - low_j
        below, above = (
            table.take(cell) + along * (table.take(cell + 1) - table.take(cell))
            for cell in (corner, corner + columns)
        )
        return below + (i - low_i) * (above - below)

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """Tables from the projection posterior."""
        covariance = np.linalg.inv(np.linalg.inv(self.prior) + np.diag(self.cell_weights))
        mean = covariance @ (self.cell_weights * self.cell_errors)
        moves = mean + rng.standard_normal((size, len(mean))) @ np.linalg.cholesky(covariance).T
        return _project(
            self.rest, self.last * self.share, moves, self.cell_weights + 1 / self.prior.diagonal()
        )


def fit_departure(
    eta: Floats, last: Floats, share: float, errors: Floats, weights: Floats
) -> Departure | None:
    """The departure that the guide's weighted ``errors`` call for, if they call for one."""
    if len(eta) < FEWEST_ROWS:
        return None
    fineness = min(1.0, (len(eta) / 1000) ** 0.33)
    rest_bins, rest = _axis(eta - share * last, round(REST_BINS * fineness))
    last_bins, lasts = _axis(last, round(LAST_BINS * fineness))
    if min(len(rest), len(lasts)) < 2 or min(np.diff(rest).min(), np.diff(lasts).min()) <= 0:
        return None
    cells, size = rest_bins * len(lasts) + last_bins, len(rest) * len(lasts)
    totals = np.bincount(cells, weights, size)
    means = np.bincount(cells, weights * errors, size) / np.maximum(totals, 1e-300)
    shape = np.kron(0.5 + 0.5 * _nearness(len(rest)), 0.2 + 0.8 * _nearness(len(lasts))) / weights.mean()
    roots = np.sqrt(totals)
    scores, whitened = roots * means, shape * np.outer(roots, roots)
    best, best_evidence = None, EVIDENCE
    for deviation in SIZES:
        marginal = deviation**2 * whitened + np.eye(size)
        solved = np.linalg.solve(marginal, scores)
        evidence = 0.5 * (scores @ (scores - solved) - np.linalg.slogdet(marginal)[1])
        if evidence > best_evidence:
            best, best_evidence = (deviation**2 * shape, solved), evidence
        elif evidence < 0 or best:
            break
    if best is None:
        return None
    prior, solved = best
    table = _project(rest, share * lasts, prior @ (roots * solved), totals + 1 / prior.diagonal())[0]
    return Departure(rest, lasts, share, prior, totals, means, table)


def _axis(values: Floats, bins: int) -> tuple[np.ndarray, Floats]:
    """Each value's quantile bin, and the mean of each bin."""
    assigned = assign_bins(values, quantile_edges(values, bins))
    return assigned, np.bincount(assigned, values) / np.bincount(assigned)


def _nearness(size: int) -> Floats:
    places = np.linspace(0, 2, size)
    return np.exp(-np.abs(places[:, None] - places))


def _project(rest: Floats, from_last: Floats, moves: Floats, weights: Floats) -> Floats:
    guide = (rest - rest[0])[:, None] + (from_last - from_last[0])
    return isotonic_surfaces(weights.reshape(guide.shape), guide + moves.reshape(-1, *guide.shape)) - guide
