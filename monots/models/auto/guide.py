"""The guide: a regression, on a link scale, whose slopes are never negative.

Its columns are the levels, whose shares add up to one; three measures of growth; the seasonal surprises;
and the time columns (a constant, the trend, and the pull of the year), whose signs are free.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monots.arrays import Bools, Floats
from monots.estimators.signed import bounded_mode
from monots.models.auto.link import Link
from monots.models.auto.memory import USUAL, WEIGHTS, Recall
from monots.models.auto.priors import prior_tables
from monots.models.auto.sample import Sample

LEVELS = len(WEIGHTS)
GROWTHS = 3  # each is a level less the next slower one
GROWTH = slice(LEVELS, LEVELS + GROWTHS)

POWERS = (1.0, 0.5, 0.0)
TANGENT = 0.05  # the link's slope is taken at no less than this share of the value
NEAR_ZERO = 0.05  # a slope this small is the same on every path
DOUBT = 0.7  # how much of the coefficients' posterior spread the paths carry
OVERSHOOT = 5.0  # a step that loses this much log likelihood has gone too far


def design(link: Link, recall: Recall, clock: Floats) -> tuple[Floats, Floats]:
    """The slowest level on the link scale, and the columns (as rows) that add to it."""
    levels = link.of_levels(recall.levels)
    first_clock = GROWTH.stop + 2 * len(recall.surprises)
    columns = np.empty((first_clock + len(clock), levels.shape[1]))
    np.subtract(levels, levels[-1], out=columns[:LEVELS])
    np.subtract(levels[:GROWTHS], levels[1 : GROWTHS + 1], out=columns[GROWTH])
    if recall.surprises:
        slope = link.slope(recall.levels[USUAL] + link.domain.small)
        for row, surprises in zip(range(GROWTH.stop, first_clock, 2), recall.surprises, strict=True):
            np.multiply(surprises, slope, out=columns[row : row + 2])
    columns[first_clock:] = clock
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

    def root(self, moving: Bools) -> Floats:
        """A root of the posterior covariance, with a row for each coefficient, where only some may move."""
        leader = int(self.coefficients[:LEVELS].argmax())
        others = np.flatnonzero(moving & (np.arange(len(moving)) != leader))
        basis = np.eye(len(moving))[:, others]
        basis[leader, others < LEVELS] = -1  # the largest share gives way to the others
        return np.linalg.solve(np.linalg.cholesky(basis.T @ self.precision @ basis), basis.T).T

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        """Coefficients (rows) for each path (columns), in mirrored pairs, with the fitted signs."""
        room = self.coefficients - self.lowest
        root = self.root(room > NEAR_ZERO)
        noise = DOUBT * root @ rng.standard_normal((root.shape[1], size // 2))
        # A draw is shortened as a whole, since the columns are too alike for any to be cut alone.
        noise /= np.maximum((np.abs(noise) / (room[:, None] + 1e-300)).max(axis=0), 1)
        return self.coefficients[:, None] + np.hstack([noise, -noise])


class GuideFit(NamedTuple):
    """A guide on its sample: ``errors`` and their ``weights`` are on the link scale."""

    guide: Guide
    columns: Floats
    eta: Floats
    mean: Floats
    errors: Floats
    weights: Floats


class Regression:
    """The guide's columns under one link, ready for steps of reweighted least squares."""

    def __init__(self, sample: Sample, link: Link) -> None:
        self.sample, self.link = sample, link
        self.base, self.columns = design(link, sample.recall, sample.clock)
        self.signed = len(self.columns) - len(sample.clock)
        self.lowest = np.where(np.arange(len(self.columns)) < self.signed, 0.0, -np.inf)
        self.log_odds, self.means, self.precisions = prior_tables(
            2 * len(sample.recall.surprises), len(sample.clock)
        )

    def predict(self, coefficients: Floats, offset: Floats | float = 0.0) -> tuple[Floats, Floats, Floats]:
        """The guide, the mean of ``y`` once ``offset`` is added to that, and the link's slope in ``y``."""
        eta = self.base + coefficients @ self.columns
        adjusted = self.link.mean(eta + offset)
        # Far below a value, the tangent is so steep that one step would overshoot it many times.
        tangent_at = np.maximum(adjusted, self.sample.y / self.sample.factor * TANGENT)
        return eta, self.sample.expected(adjusted), self.link.slope(tangent_at) / self.sample.factor

    def step(
        self, start: Floats, kinds: int, offset: Floats | float = 0.0, certainty: Floats | None = None
    ) -> GuideFit:
        """One step from ``start``: the modes under the first ``kinds`` priors, averaged by evidence."""
        sample = self.sample
        _, mean, slope = self.predict(start, offset)
        weights = (sample.certainty(mean) if certainty is None else certainty) / (slope * slope)
        errors = (sample.y - mean) * slope
        weights /= max(1.0, float(weights @ errors**2) / sample.recency.sum())  # for a skewed tail
        weighted = self.columns * weights
        gram = weighted @ self.columns.T
        score = gram @ start + weighted @ errors
        means, priors = self.means[:kinds], self.precisions[:kinds].copy()
        priors[:, self.signed :] *= max(weights.sum() / sample.recency.sum(), self.link.wide_error**-2)
        precisions = gram + priors[:, None] * np.eye(len(start))
        modes = np.array(
            [
                bounded_mode(precision, target, start, self.lowest, LEVELS)
                for precision, target in zip(precisions, score + priors * means, strict=True)
            ]
        )
        chances = np.ones(1)
        if kinds > 1:
            misfit = (modes @ gram * modes - 2 * score * modes + priors * (modes - means) ** 2).sum(axis=1)
            volume = np.linalg.slogdet(precisions)[1] - np.log(priors).sum(axis=1)
            evidence = self.log_odds[:kinds] - 0.5 * (misfit + volume)
            chances = np.exp(evidence - evidence.max())
            chances /= chances.sum()
        guide = Guide(self.link, chances @ modes, gram + np.diag(1 / (chances @ (1 / priors))), self.lowest)
        eta, mean, slope = self.predict(guide.coefficients, offset)
        return GuideFit(guide, self.columns, eta, mean, (sample.y - mean) * slope, weights)

    def refine(self, fit: GuideFit, offset: Floats | float = 0.0) -> GuideFit:
        return self.step(fit.guide.coefficients, len(self.means), offset)


def choose_guide(sample: Sample, largest: float) -> tuple[Regression, GuideFit]:
    """The best fit among the links that suit the domain."""
    powers = POWERS if sample.domain.proportional else POWERS[:1]
    first, *others = (Regression(sample, Link(power, sample.domain, largest)) for power in powers)
    fit = first.step(first.step(first.means[0], 1).guide.coefficients, 1)
    if not others:
        return first, first.refine(fit)
    start, certainty = fit.guide.coefficients.copy(), sample.certainty(fit.mean)
    start[first.signed :] = 0
    fits = [fit, *(other.step(start, 1, certainty=certainty) for other in others)]
    best = int(np.argmin(sample.losses([fit.mean for fit in fits])))
    regression = [first, *others][best]
    refined = regression.refine(fits[best])
    before, after = sample.losses([fits[best].mean, refined.mean])
    return regression, refined if after < before + OVERSHOOT else fits[best]
