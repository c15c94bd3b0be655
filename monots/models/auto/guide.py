"""The guide: a regression, on a link scale, whose slopes are never negative.

Its columns are the levels, whose shares add up to one; two measures of growth; the seasonal surprises;
and the time columns (a constant, the trend, and the pull of the year), whose signs are free.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monots.arrays import Floats
from monots.estimators.signed import bounded_mode
from monots.models.auto.link import Link
from monots.models.auto.memory import WEIGHTS, Recall
from monots.models.auto.sample import Sample

LEVELS = len(WEIGHTS)
GROWTH = slice(LEVELS, LEVELS + 2)

PRIOR_SHARES = np.array([0.15, 0.2, 0.25, 0.2, 0.1, 0.1])
SHARE_DEVIATIONS = np.array([0.25, 0.25, 0.25, 0.25, 0.25, 0.15])
GROWTH_DEVIATIONS = np.array([0.2, 0.2])
SURPRISE_DEVIATION = 0.1
CLOCK_DEVIATIONS = np.array([0.15, 0.1, 0.2, 0.2])  # in units of the one-step error
POWERS = {1.0: 0.0, 0.5: 0.0, 0.0: 0.0}  # each link, with its prior cost in log likelihood
DOUBT = 0.7  # of the coefficients' posterior spread that paths carry


def design(link: Link, recall: Recall, clock: Floats) -> tuple[Floats, Floats]:
    """The slowest level on the link scale, and the columns (as rows) that add to it."""
    levels = link.of_levels(recall.levels)
    columns = np.empty((GROWTH.stop + len(recall.surprises) + len(clock), levels.shape[1]))
    np.subtract(levels, levels[-1], out=columns[:LEVELS])
    np.subtract(levels[:2], levels[1:3], out=columns[GROWTH])
    if len(recall.surprises):
        slope = link.slope(recall.levels[3] + link.domain.small)
        np.multiply(recall.surprises, slope, out=columns[GROWTH.stop : -len(clock)])
    columns[-len(clock) :] = clock
    return levels[-1], columns


@dataclass(frozen=True, eq=False)
class Guide:
    link: Link
    coefficients: Floats
    precision: Floats
    lowest: Floats

    @property
    def surprise_rows(self) -> slice:
        return slice(GROWTH.stop, int(np.count_nonzero(self.lowest == 0)))

    def draw(self, rng: np.random.Generator, size: int, doubt: float = 0.0) -> Floats:
        """Coefficients (rows) for each path (columns), in mirrored pairs, with the fitted signs."""
        moving = np.flatnonzero(self.coefficients > self.lowest)
        leader = int(self.coefficients[:LEVELS].argmax())
        moving = moving[moving != leader]
        basis = np.eye(len(self.lowest))[:, moving]
        basis[leader, moving < LEVELS] = -1  # the largest share gives way to the others
        root = np.linalg.cholesky(basis.T @ self.precision @ basis)
        noise = (
            (doubt or DOUBT)
            * np.linalg.solve(root, basis.T).T
            @ rng.standard_normal((len(moving), size // 2))
        )
        room = (self.coefficients - self.lowest)[:, None]
        noise = np.minimum(np.maximum(noise, -room), room)
        draws = self.coefficients[:, None] + np.hstack([noise, -noise])
        draws[:LEVELS] /= draws[:LEVELS].sum(axis=0)
        return draws


class GuideFit(NamedTuple):
    """A guide on its sample: ``errors`` and their ``weights`` are on the link scale."""

    guide: Guide
    columns: Floats
    eta: Floats
    mean: Floats
    errors: Floats
    weights: Floats
    prior_cost: float


def fit_guide(
    sample: Sample, link: Link, start: Guide | None = None, offset: Floats | float = 0.0
) -> GuideFit:
    """The posterior mode by reweighted least squares; ``offset`` adds to the link but not to ``eta``."""
    base, columns = design(link, sample.recall, sample.clock)
    signed = len(columns) - len(sample.clock)
    lowest = np.where(np.arange(len(columns)) < signed, 0.0, -np.inf)
    prior = np.append(PRIOR_SHARES, np.zeros(len(columns) - LEVELS))
    surprises = np.full(signed - GROWTH.stop, SURPRISE_DEVIATION)
    deviations = np.concatenate([SHARE_DEVIATIONS, GROWTH_DEVIATIONS, surprises, CLOCK_DEVIATIONS])[
        : len(columns)
    ]
    coefficients = prior.copy()
    if start is not None:
        coefficients[:signed] = start.coefficients[:signed]
    for step in range(3 if start is None else 2, -1, -1):
        eta = base + coefficients @ columns
        adjusted = link.mean(eta + offset)
        mean, slope = sample.expected(adjusted), link.slope(adjusted) / sample.factor
        errors = (sample.y - mean) * slope
        if not step:
            break
        variance, inlying = sample.variances(mean)
        weights = sample.recency * inlying / (variance * slope * slope)
        prior_precision = deviations**-2.0
        prior_precision[signed:] *= weights.sum() / sample.recency.sum()
        weighted = columns * weights
        precision = weighted @ columns.T + np.diag(prior_precision)
        target = weighted @ (eta - base + errors) + prior_precision * prior
        coefficients = bounded_mode(precision, target, coefficients, lowest, LEVELS)
    cost = 0.5 * float(prior_precision @ (coefficients - prior) ** 2)
    return GuideFit(Guide(link, coefficients, precision, lowest), columns, eta, mean, errors, weights, cost)


def choose_guide(sample: Sample, largest: float) -> GuideFit:
    """The best fit among the links that suit the domain."""
    fits: list[GuideFit] = []
    for power in POWERS if sample.domain.proportional else [1.0]:
        fits.append(fit_guide(sample, Link(power, sample.domain, largest), fits[-1].guide if fits else None))
    if len(fits) == 1:
        return fits[0]
    reference = sum(fit.mean for fit in fits) / np.full(1, len(fits))
    variance, _ = sample.variances(reference)
    return min(
        fits,
        key=lambda fit: (
            sample.loss(fit.mean, reference, variance) + fit.prior_cost + POWERS[fit.guide.link.power]
        ),
    )
