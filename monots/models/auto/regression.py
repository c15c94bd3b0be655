"""The linear predictor: a Bayesian regression, on a link scale, whose slopes are never negative.

Its columns are the EWMAs, whose shares add up to one; three measures of growth; the seasonal residuals;
and the deterministic terms (a constant, the trend, and the pull of the year), whose signs are free.
"""

from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.kernels.design import fill_design
from monots.kernels.ewma import run_ewmas
from monots.kernels.irls import irls_weights, student_variances, variance_function
from monots.kernels.quadratic import posterior_modes
from monots.kernels.regimes import (
    CLEANED,
    EWMAS,
    Link,
    from_link,
    link_means,
    link_slope,
    smearing_sums,
    to_link,
)
from monots.models.auto.inputs import Inputs
from monots.models.auto.posterior import GROWTH, GROWTHS, SOURCES, Predictor
from monots.models.auto.regimes import Regimes


def make_link(power: float, inputs: Inputs) -> Link:
    domain, zeros = inputs.domain, inputs.zeros / (1.02 - inputs.zeros)
    floor = constants.SMALLEST_MEAN * min(domain.small, domain.typical) if domain.proportional else -np.inf
    shift = (domain.small + zeros * domain.typical) * (power < 1)
    return Link(power, shift, floor, 0.5 * (1 - power) * domain.counts)


def design(link: Link, regimes: Regimes) -> tuple[Floats, Floats, Floats]:
    """For ``inputs.rows[1:]``: the target, the slowest EWMA, and the columns (as rows) that add to it."""
    inputs, values = regimes.inputs, to_link(link, regimes.cleaned)
    rows, lags, deterministic = inputs.rows[1:], inputs.context.lags, inputs.deterministic
    run_ewmas(values, regimes.gains, trace := np.empty((EWMAS, len(values))))
    signed = GROWTH.stop + len(lags) * len(SOURCES)
    columns, residuals = (
        np.empty((signed + len(deterministic), len(rows))),
        np.zeros(len(values) + max(lags, default=0)),
    )
    fill_design(
        values,
        trace,
        inputs.information,
        rows,
        GROWTHS,
        np.array(lags, np.int64),
        SOURCES,
        residuals,
        columns,
    )
    deterministic.take(rows, axis=1, out=columns[signed:], mode="clip")
    return values[rows], trace[-1][rows - 1], columns


class Fit(NamedTuple):
    """A predictor on its sample: ``eta``, ``errors`` and their ``weights`` are on the link scale."""

    predictor: Predictor
    eta: Floats
    mean: Floats
    errors: Floats
    weights: Floats


class Sample:
    """The periods that the regression is fitted to, and their error variances."""

    def __init__(self, regimes: Regimes) -> None:
        inputs = self.inputs = regimes.inputs
        rows, self.domain, self.regimes = inputs.rows[1:], inputs.domain, regimes
        self.x, self.factor = regimes.lineage[CLEANED], inputs.factor[rows]
        self.recency = np.where(regimes.restarts, 1e-6, inputs.recency)
        self.steady_weights = self.recency * self.factor * ~(regimes.shifts | regimes.growing)
        self.priors = inputs.prior_tables
        domain = self.domain
        self.df = (
            constants.TAIL_DF
            + constants.ZERO_DF * inputs.zeros**2
            + constants.COUNT_DF * domain.counts / (domain.typical + 0.01)
        )
        self.padding = (
            constants.MEAN_PADDING * domain.small + constants.ZERO_PADDING * inputs.zeros * domain.typical
        )

    def variance_function(self, mean: Floats) -> Floats:
        """Of the adjusted values, up to a factor."""
        if not self.domain.proportional:
            return np.ones(len(mean))
        variance_function(
            mean, self.factor, self.padding, 2.0 * self.domain.counts, out := np.empty(len(mean))
        )
        return out

    def variances(self, squares: Floats, least: float) -> tuple[Floats, Floats, float]:
        """Each period's variance, by its neighbours' squared errors; a Student t weight; and the df."""
        out = np.empty((2, len(squares)))
        reach, most_local = constants.VARIANCE_WINDOW // 2, constants.LOCAL_VARIANCE_SHARE
        df = student_variances(squares, least, self.df, constants.KURTOSIS_DF, reach, most_local, out)
        return out[0], out[1], df

    def losses(self, means: list[Floats]) -> Floats:
        """Each fit's Student t misfit, in units of log likelihood, under variances that they share."""
        stacked = np.array(means)
        reference = stacked.sum(axis=0) / len(means)
        if self.domain.proportional:
            roots = np.sqrt(stacked + self.padding)
            squares = 4 * (np.sqrt(np.maximum(self.x, 0) + self.padding) - roots) ** 2 / roots
            squares *= (reference + self.padding) ** 1.5
        else:
            squares = (self.x - stacked) ** 2
        shape = self.variance_function(reference)
        squares /= shape
        local, _, df = self.variances(
            squares.sum(axis=0) / len(means), (1e-7 * self.domain.typical) ** 2 / shape.max()
        )
        return np.log1p(squares / (local * df)) @ (0.5 * self.recency * (df + 1))


class Regression:
    """The columns under one link, ready for steps of iteratively reweighted least squares (IRLS)."""

    def __init__(self, sample: Sample, link: Link) -> None:
        self.sample, self.link = sample, link
        self.target, self.base, self.columns = design(link, sample.regimes)
        self.signed = len(self.columns) - len(sample.inputs.deterministic)
        self.lowest = np.zeros(len(self.columns))
        self.lowest[self.signed :] = -np.inf

    def step(self, start: Floats, offset: Floats | None = None) -> Fit:
        """One step from ``start``, with a link that is smeared to suit."""
        weights, probabilities, modes, priors, gram = self._posterior(start, offset)
        eta = self.base + probabilities @ modes @ self.columns
        moved = eta if offset is None else eta + offset
        predictor = Predictor(link := self._smeared(moved), probabilities, modes, priors, gram, self.lowest)
        return Fit(predictor, eta, link_means(link, moved), self.target - moved, weights)

    def slopes(self, start: Floats) -> Floats:
        """After one step, with no deterministic terms: all that carries over from one link to another."""
        _, probabilities, modes, *_ = self._posterior(start, None)
        return (probabilities @ modes) * (self.lowest == 0)

    def _posterior(
        self, start: Floats, offset: Floats | None
    ) -> tuple[Floats, Floats, Floats, Floats, Floats]:
        """The weights; each prior component's probability, mode and precisions; and the Gram matrix."""
        sample, link, domain = self.sample, self.link, self.sample.domain
        eta = self.base + start @ self.columns
        eta = eta if offset is None else eta + offset
        mean, errors = link_means(link, eta), self.target - eta
        shape, squares = sample.variance_function(mean), errors * errors
        if link.power != 1:
            shape *= link_slope(link, mean) ** 2
        size = domain.typical * link_slope(link, domain.typical)
        local, inlying, _ = sample.variances(squares / shape, (1e-7 * size) ** 2 / shape.max())
        weights, weighted = inlying, np.empty(self.columns.shape)
        mean_weight = irls_weights(sample.recency, shape, local, squares, self.columns, weights, weighted)
        gram = weighted @ self.columns.T
        odds, modes, priors = map(np.ndarray.copy, sample.priors)
        # Noise as large as the series itself is no reason to expect a larger drift.
        priors[:, self.signed :] *= max(mean_weight, (constants.WIDEST_ERROR * size) ** -2)
        work = np.empty((len(gram) + 2, len(gram)))
        posterior_modes(gram, gram @ start + weighted @ errors, priors, self.lowest, EWMAS, modes, odds, work)
        return weights, odds, modes, priors, gram

    def _smeared(self, eta: Floats) -> Link:
        """With Duan's smearing factor, from the part of each error that the link's tangent misses."""
        link, sample = self.link, self.sample
        if link.power == 1:
            return link
        products, squares, largest = smearing_sums(
            link, eta, from_link(link, eta), sample.x, self.target, sample.steady_weights
        )
        excess = products / (squares + constants.SMEARING_PRIOR_PERIODS * largest**2)
        return link._replace(smearing=min(1 + max(excess, 0.0), constants.MOST_SMEARING))


def fit_predictor(sample: Sample) -> tuple[Regression, Fit]:
    """The best fit among the links that suit the domain."""
    powers = constants.LINK_POWERS if sample.domain.proportional else (1.0,)
    regressions = [Regression(sample, make_link(power, sample.inputs)) for power in powers]
    start = regressions[len(powers) // 2].slopes(sample.priors[1][0])
    fits = [regression.step(start) for regression in regressions]
    best = 0
    if len(fits) > 1:  # a series that spans orders of magnitude seldom moves by equal steps
        spread = np.log(fits[1].mean + sample.padding + sample.domain.small).var()
        log_odds = sample.inputs.context.priors.links + spread * np.array(constants.LINK_RANGE_LOG_ODDS)
        best = int(np.argmin(sample.losses([fit.mean for fit in fits]) - log_odds))
    return regressions[best], regressions[best].step(fits[best].predictor.coefficients)
