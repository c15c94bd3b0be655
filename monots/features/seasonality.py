"""A season as a blend of seasonal means, weighted by how well each predicts cycles left out of its fit.

A training period's effect comes from the other cycles alone, so a model that is fitted afterwards sees
errors as large as those of a real forecast.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from monots import constants
from monots.arrays import Floats
from monots.estimators.bounded_qp import bounded_mode
from monots.features.detrending import Detrended
from monots.features.phases import Grouping, Phases
from monots.features.windows import window_sums
from monots.kernels.irls import prewhiten
from monots.kernels.seasonal_sums import other_cycle_means

Tables = dict[Grouping, Floats]


class Weighted(NamedTuple):
    """Detrended values times their weights, and the weight of no effect."""

    products: Floats
    weights: Floats
    prior_weight: float

    @classmethod
    def of(cls, data: Detrended, weights: Floats) -> "Weighted":
        return cls(data.values * weights, weights, constants.FACTOR_PRIOR_WEIGHT * weights.sum() / data.count)


class SeasonalMean(NamedTuple):
    """One candidate for a period's effect: the mean at its phase in the other cycles.

    Each cycle further away is discounted by ``discount``, and ``window`` neighbouring periods are pooled.
    A ``sparse`` one keeps only the phases that stand out.
    """

    grouping: Grouping
    discount: float = 1.0
    window: float = 1.0
    sparse: bool = False

    def predict(self, weighted: Weighted, phases: Phases, variance: float = 0.0) -> Floats:
        """The prediction of each period, followed by that of each phase in a cycle to come."""
        values, weights, prior_weight = weighted
        area = 1.0
        if self.window > 1:  # a triangular window
            values = window_sums(window_sums(values, self.window), self.window)
            weights, area = window_sums(window_sums(weights, self.window), self.window), self.window**2
        out, states = np.zeros((2, len(values) + phases.size)), np.zeros((2, phases.size, 5))
        other_cycle_means(
            values, weights, phases.phase, phases.cycle, self.discount, prior_weight * area, states, out
        )
        effects, masses = out[0], out[1]
        if self.sparse:
            squares = effects * effects * masses
            effects *= squares / (squares + constants.SPARSE_SQUARED_Z * variance * area)
        return effects


def blend(
    data: Detrended, candidates: dict[SeasonalMean, Phases], prior_sum: float, chance: float
) -> tuple[Floats, Tables]:
    """The effect on each period and by phase.

    ``prior_sum`` is the prior mean of the weights' sum, and ``chance`` the prior probability of any effect.
    """
    n = len(data.values)
    weights: Floats
    if prior_sum:
        plain = max(candidates, key=lambda each: (each.grouping.period, each.discount, -each.window))
        first = plain.predict(Weighted.of(data, data.weights), candidates[plain])
        errors = data.stabilised - data.stabilise(first[:n])
        inlying, variance = data.robust_weights(errors - errors @ data.precision / data.precision.sum())
        weights = data.weights * inlying
    else:  # special dates are outliers until they are fitted
        inlying, variance = data.robust_weights(data.stabilised)
        inlying, weights = np.sqrt(inlying), data.weights
    weighted = Weighted.of(data, weights)
    guesses = [each.predict(weighted, phases, variance) for each, phases in candidates.items()]
    columns = data.stabilise(np.array([*[guess[:n] for guess in guesses], data.values]))
    recency = np.exp2(np.arange(1.0 - n, 1.0) * (constants.BLEND_HALVINGS / max(n - 1, 1)))
    shares = _stacking_weights(
        columns, data.precision * inlying * recency, prior_sum, chance, data.lumpy
    ).tolist()
    fitted, tables = np.zeros(n), Tables()
    if sum(shares) < constants.LEAST_BLEND:
        return fitted, tables
    for each, share, guess in zip(candidates, shares, guesses, strict=True):
        if share > 0:
            part = share * data.as_effect(guess)
            fitted += part[:n]
            tables[each.grouping] = tables.get(each.grouping, 0.0) + part[n:]
    return fitted, tables


def _stacking_weights(
    columns: Floats, weights: Floats, prior_sum: float, chance: float, lumpy: bool
) -> Floats:
    """Non-negative weights of the candidates, in the rows of ``columns``, that best predict its last row.

    They are multiplied by the posterior probability of any effect, and are 0 if that is under a half.
    """
    size, n = len(columns) - 1, len(weights)
    means, roots, prior = columns @ weights / weights.sum(), np.sqrt(weights), prior_sum / size
    contrast = np.array([-prior / constants.BLEND_PRIOR_MEAN] * size + [1.0])
    errors, whitened = (contrast @ columns - contrast @ means) * roots, np.empty((size + 1, n - 1))
    prewhiten(columns, means, errors, roots, constants.BLEND_WHITENING, whitened)
    gram = whitened @ whitened.T
    # Doubled, since each period serves twice: as a target, and in the prediction of the other cycles.
    variance = (
        2 * (contrast @ gram @ contrast + 1e-6 * gram[-1, -1]) / max(np.count_nonzero(roots > 0) - 2, 1)
    )
    if not variance > 1e-200:
        return np.zeros(size)
    gram /= variance
    precision, target = gram[:-1, :-1].copy(), gram[-1, :-1] + prior / constants.BLEND_PRIOR_SD**2
    precision.ravel()[:: size + 1] += constants.BLEND_PRIOR_SD**-2
    if not prior_sum:  # most series have no special dates, so each candidate must first earn a standard error
        target -= np.sqrt(precision.diagonal())
        if target.max() <= 0:
            return np.zeros(size)
    shares = bounded_mode(precision, target, np.array([prior] * size), np.zeros(size))
    if chance < 1 and np.count_nonzero(shares):
        gain = (gram[-1, :-1] - 0.5 * shares @ gram[:-1, :-1]) @ shares
        if lumpy:  # two lumps that happen to share a phase are one piece of evidence, whatever their size
            products = (shares @ columns[:-1] - shares @ means[:-1]) * (columns[-1] - means[-1]) * weights
            gain = min(gain, max(products.sum(), 0) ** 2 / (4 * products @ products + 1e-300))
        log_odds = special.logit(chance) + gain - constants.BLEND_PENALTY
        shares *= 1 / (1 + math.exp(-log_odds)) if log_odds > 0 else 0.0
    return shares / max(1.0, shares.sum()) if prior_sum else shares
