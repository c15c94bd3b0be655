"""A season as a blend of seasonal means, weighted by how well each predicts cycles left out of its fit.

A training period's effect comes from the other cycles alone, so a model that is fitted afterwards sees
errors as large as those of a real forecast.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.estimators.bounded_qp import bounded_mode
from monots.features.detrending import Detrended
from monots.features.phases import Grouping, Phases
from monots.features.windows import window_sums
from monots.kernels.calendar import add_other_cycles

Tables = dict[Grouping, Floats]


class SeasonalMean(NamedTuple):
    """One candidate for a period's effect: the mean at its phase in the other cycles.

    Each cycle further away is discounted by ``discount``, and ``window`` neighbouring periods are pooled.
    A ``sparse`` one keeps only the phases that stand out.
    """

    grouping: Grouping
    discount: float = 1.0
    window: float = 1.0
    sparse: bool = False

    def predict(self, data: Detrended, phases: Phases, weights: Floats, usual: float = 0.0) -> Floats:
        """The prediction of each period, followed by that of each phase in a cycle to come."""
        n = len(weights)
        values: Floats = data.values * weights
        prior_weight = constants.FACTOR_PRIOR_WEIGHT * weights.sum() / data.seen.sum()
        for _ in range(2 if self.window > 1 else 0):
            values, weights = (window_sums(x, self.window) / self.window for x in (values, weights))
        sums = np.zeros((2, n + phases.size))
        # Looking both ways flatters a steep discount, so that is done only where cycles are few.
        for step in (1, -1) if self.discount > 0.8 or n < 8 * self.grouping.period else (1,):
            state = np.zeros((phases.size, 5))
            add_other_cycles(values, weights, phases.phase, phases.cycle, self.discount, step, state, sums)
        effects = sums[0] / (sums[1] + prior_weight)
        if self.sparse:
            evidence = effects * effects * sums[1]
            effects *= evidence / (evidence + 6 * usual)
        return np.maximum(effects, -0.99999) if data.proportional else effects


def blend(data: Detrended, candidates: dict[SeasonalMean, Phases], expected: float) -> tuple[Floats, Tables]:
    """The effect on each period and by phase. ``expected`` is the prior mean of the weights' sum."""
    n = len(data.seen)
    if expected:
        plain = max(candidates, key=lambda each: (each.grouping.period, each.discount, -each.window))
        errors = data.stabilised - data.stabilise(plain.predict(data, candidates[plain], data.weights)[:n])
        inlying, usual = data.robust_weights(errors - errors @ data.precision / data.precision.sum())
        weights = data.weights * inlying
    else:  # special dates are outliers until they are fitted
        inlying, usual = data.robust_weights(data.stabilised)
        inlying, weights = np.sqrt(inlying), data.weights
    guesses = [each.predict(data, phases, weights, usual) for each, phases in candidates.items()]
    columns = np.array([*(data.stabilise(guess[:n]) for guess in guesses), data.stabilised])
    recency = np.exp2(np.arange(1 - n, 1) * (constants.BLEND_HALVINGS / max(n - 1, 1)))
    shares = _stacking_weights(columns, data.precision * inlying * recency, expected, data.smoothness)
    fitted, tables = np.zeros(n), Tables()
    for each, share, guess in zip(candidates, shares, guesses, strict=True):
        if share > 0 and shares.sum() >= constants.LEAST_BLEND:
            part = share * (np.log1p(guess) if data.proportional else guess)
            fitted += part[:n]
            tables[each.grouping] = tables.get(each.grouping, 0.0) + part[n:]
    return fitted, tables


def _stacking_weights(columns: Floats, weights: Floats, expected: float, chance: float) -> Floats:
    """Non-negative weights of the candidates, in the rows of ``columns``, that best predict its last row.

    They are multiplied by the posterior probability of any effect, whose prior one is ``chance``.
    """
    size = len(columns) - 1
    columns = (columns - (columns @ weights / weights.sum())[:, None]) * (weights > 0)
    prior = np.full(size, expected / size)
    contrast = np.append(-1.6 * prior, 1)
    errors = contrast @ columns * np.sqrt(weights)
    carried = constants.BLEND_WHITENING * min(
        max(errors[1:] @ errors[:-1] / (errors @ errors + 1e-300), 0), 1
    )
    whitened = columns[:, 1:] - carried * columns[:, :-1]
    gram = (whitened * (weights[1:] * (weights[:-1] > 0))) @ whitened.T
    # Doubled, since each period serves twice: as a target, and in the prediction of the other cycles.
    variance = 2 * (contrast @ gram @ contrast + 1e-6 * gram[-1, -1]) / max(np.count_nonzero(weights) - 2, 1)
    if not variance > 1e-200:
        return np.zeros(size)
    precision = gram[:-1, :-1] / variance + np.eye(size) / constants.BLEND_PRIOR_SD**2
    target = gram[-1, :-1] / variance + prior / constants.BLEND_PRIOR_SD**2
    if not expected:  # most series have no special dates, so each candidate must first earn a standard error
        target -= np.sqrt(precision.diagonal())
    shares = bounded_mode(precision, target, prior, np.zeros(size))
    gain = (gram[-1, :-1] - 0.5 * shares @ gram[:-1, :-1]) @ shares / variance
    # Two large values that happen to share a phase are one piece of evidence, whatever their size.
    products = shares @ columns[:-1] * columns[-1] * weights
    gain = min(gain, max(products.sum(), 0) ** 2 / (4 * products @ products + 1e-300))
    shares *= chance / (chance + (1 - chance) * np.exp(min(constants.BLEND_PENALTY - gain, 50)))
    return shares / max(1.0, shares.sum() / 1.02) if expected else shares


def _by_cycle(values: Floats, phases: Phases, empty: float) -> Floats:
    """A row for each cycle and a column for each phase."""
    table = np.full((phases.cycle[-1] - phases.cycle[0] + 1, phases.size), empty)
    table[phases.cycle - phases.cycle[0], phases.phase] = values
    return table


def without_one_offs(
    data: Detrended, y: Floats, phases: Phases, detrend: Callable[[Floats], Detrended]
) -> Detrended:
    """The series with values far from their phase's median replaced by it, in the moving average too."""
    one_off, columns = np.zeros(len(y), bool), np.arange(phases.size)
    for _ in range(constants.ONE_OFF_SWEEPS):
        usable = (data.precision > 0) & ~one_off
        ordered = np.sort(_by_cycle(np.where(usable, data.stabilised, np.nan), phases, np.nan), axis=0)
        sizes = np.count_nonzero(~np.isnan(ordered), axis=0)
        # Of the values between two middle ones, the median is the nearest to no effect.
        medians = np.clip(0, ordered[(sizes - 1) // 2, columns], ordered[sizes // 2, columns])
        medians = np.where(sizes > 0, medians, 0.0)[phases.phase]
        squares = (data.stabilised - medians) ** 2 * data.precision * usable
        if not squares.any():
            break
        variance = data.usual_square(squares[squares > 0]) * data.tail_df / constants.EFFECT_TAIL_DF
        one_off |= squares > constants.ONE_OFF_Z**2 * variance
        if not one_off.any():
            break
        data = detrend(np.where(one_off, data.restore(medians), y))
    return data


def pattern_break(data: Detrended, phases: Phases) -> int:
    """The period at which the seasonal pattern changed beyond doubt, or 0.

    The cycle is the one that best splits the phases' means. The change must explain most of the variance
    about the old pattern, in the typical later cycle and in the last ones, and pass Schwarz's criterion.
    """
    if phases.cycle[-1] - phases.cycle[0] < 2 * constants.BREAK_CYCLES - 1:
        return 0
    values, weights = _by_cycle(data.stabilised, phases, 0.0), _by_cycle(data.precision, phases, 0.0)
    sums, masses = np.cumsum(values * weights, axis=0), np.cumsum(weights, axis=0) + 1e-9
    later = masses[-1] - masses + 1e-9
    before, after = sums / masses, (sums[-1] - sums) / later
    gains = ((after - before) ** 2 * masses * later).dot(1 / masses[-1])
    last_old = int(gains.argmax())
    rows = slice(last_old + 1, None)
    counts = np.count_nonzero(weights[rows]), np.count_nonzero(weights[: rows.start])
    size = np.count_nonzero(weights.any(axis=0))
    if min(counts) < (constants.BREAK_CYCLES - 0.5) * size or not size:
        return 0
    old, new = (
        ((values[rows] - means[last_old]) ** 2 * weights[rows]).sum(axis=1) for means in (before, after)
    )
    explained = new < (1 - constants.BREAK_SHARE) * old
    if explained.mean() <= 0.5 or not explained[-2:].any():
        return 0
    earlier = ((values[: rows.start] - before[last_old]) ** 2 * weights[: rows.start]).sum()
    noise = max(new.sum() / (counts[0] - size), earlier / (counts[1] - size))
    if gains[last_old] < noise * size * np.log(sum(counts)):
        return 0
    # The change need not fall on the first period of a cycle.
    first, stop = phases.cycle.searchsorted(phases.cycle[0] + last_old + np.array([0, 2]))
    phase, near = phases.phase[first:stop], data.stabilised[first:stop]
    gain = ((near - after[last_old, phase]) ** 2 - (near - before[last_old, phase]) ** 2) * data.precision[
        first:stop
    ]
    return int(first + gain.cumsum().argmax() + 1)
