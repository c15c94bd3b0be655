"""A multiple-hypothesis filter that tells outliers, jumps, level shifts and growth apart.

A hypothesis is a row of ``pool``: one account of the series so far, with its own EWMAs and its posterior
probability. Row 0 has no events, and is never dropped. The link and the hurdle are here too, since a cached
kernel shares a file with its callees. docs/auto-monotone.md has the equations.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from monots.arrays import Bools, Floats, Ints
from monots.constants import RegimePrior
from monots.kernels.jit import in_place, inlined

# A hypothesis starts with its state: the EWMAs, the multiplier of the other terms, and the periods since the
# EWMAs started afresh. From FORMER on it has the same from before its last change, and then scalars.
EWMAS = 6
MULTIPLIER, PERIODS, FORMER = range(EWMAS, EWMAS + 3)
WEIGHT, EVENT, AGE, PARENT, VARIANCE, OUTLIERS, JUMPS, SHIFTS, ONSETS, RETURNS = range(
    2 * FORMER, 2 * FORMER + 10
)
LOG_MEAN, SLOPE, LOG_MEAN_VARIANCE, COVARIANCE, SLOPE_VARIANCE, COLUMNS = range(RETURNS + 1, RETURNS + 7)
# Its last event. Growth ends when it has SETTLED on a new level, or the usual dynamics have RESUMED.
NONE, JUMP, SHIFT, RETURN, GROWTH, SETTLED, RESUMED = range(7)
# What the trace keeps of each hypothesis in each period.
ITS_PARENT, ITS_EVENT, ITS_AGE, ITS_MULTIPLIER, ETA, LAST, MEAN, SQUARE, P_OUTLIER, CLEANED, TRACED = range(
    11
)

# The linear predictor, the mean, the error (in logs, if proportional), its sampling variance, and the
# probability of a zero.
Prediction = tuple[float, float, float, float, float]

_integer: Any = np.int64  # numba would compile a callee afresh for each literal that it is passed


class Link(NamedTuple):
    """``g(x) = (x + shift) ** power``, or its logarithm at power 0, and the way back to the mean.

    ``jensen`` and ``smearing`` undo the bias of that way back, near zero and far from it.
    """

    power: float
    shift: float
    floor: float
    jensen: float = 0.0
    smearing: float = 1.0


class ZeroRate(NamedTuple):
    """A zero has the probability ``exp(-scale * mean ** power)``, and for counts no less than Poisson's."""

    scale: float
    power: float
    counts: bool


class Observations(NamedTuple):
    """The periods to filter. ``factor`` is each one's effect, and ``adjusted`` the value without it."""

    adjusted: Floats
    factor: Floats
    information: Floats
    gains: Floats
    proportional: bool
    small: float
    typical: float
    zeros: ZeroRate


class Dynamics(NamedTuple):
    """The linear predictor: weights of the EWMAs and of the seasonal residuals, and deterministic terms."""

    link: Link
    weights: Floats
    seasonal: Floats
    lags: Ints
    sources: Ints
    deterministic: Floats


@register_jitable
def to_link(link: Link, x: Any) -> Any:
    if link.power == 1:
        return x + link.shift
    padded = np.maximum(x, 0.0) + link.shift
    return np.sqrt(padded) if link.power else np.log(padded)


@register_jitable
def from_link(link: Link, eta: Any) -> Any:
    if link.power == 1:
        return eta - link.shift
    return (np.maximum(eta, 0.0) ** 2 if link.power else np.exp(np.minimum(eta, 300.0))) - link.shift


@register_jitable
def link_mean(link: Link, eta: Any) -> Any:
    """The mean of the adjusted series, where that of its transform is ``eta``."""
    return _unbiased(link, from_link(link, eta))


@register_jitable
def _unbiased(link: Link, centre: Any) -> Any:
    x = np.maximum(centre, link.floor)
    return x if link.power == 1 else x * (link.smearing + link.jensen / (x + link.shift))


@register_jitable
def link_slope(link: Link, x: Any) -> Any:
    """The derivative of the link."""
    return 1.0 if link.power == 1 else 0.5 / np.sqrt(x + link.shift) if link.power else 1 / (x + link.shift)


def link_means(link: Link, eta: Floats) -> Floats:
    """`link_mean` of a contiguous vector, in one pass; but only numpy vectorises the exponential."""
    means = np.empty(len(eta)) if link.power else from_link(link, eta)
    _link_means(link, eta, means)
    return means


@in_place
def _link_means(link: Link, eta: Floats, out: Floats) -> None:
    if link.power:
        for i in range(len(eta)):
            out[i] = from_link(link, eta[i])
    for i in range(len(eta)):
        out[i] = _unbiased(link, out[i])


@in_place
def smearing_sums(
    link: Link, eta: Floats, centres: Floats, x: Floats, target: Floats, weights: Floats
) -> tuple[float, float, float]:
    """To regress what the link's tangent misses on the mean: products, squares, and the largest mean.

    ``centres`` are `from_link` of ``eta``.
    """
    products = squares = largest = 0.0
    at_zero = to_link(link, 0.0)
    for t in range(len(eta)):
        centre, mean = max(centres[t], 0.0), _unbiased(link, centres[t])
        linked = eta[t] if centre > 0 else at_zero
        products += weights[t] * mean * (x[t] - mean - (target[t] - linked) / link_slope(link, centre))
        squares += weights[t] * mean * mean
        largest = max(largest, mean)
    return products, squares, largest


@in_place
def centre_errors(
    link: Link, eta: Floats, mean: Floats, outliers: Bools, values: Floats, linked: Floats
) -> None:
    """Move the paths' ``linked`` values so that their errors have mean zero, and use up ``mean``.

    An outlier or a negative value has no error.
    """
    errors = scales = 0.0
    for i in range(len(eta)):
        own, expected = linked[i], eta[i]
        linked[i] = own if (not outliers[i]) & (values[i] >= 0) else expected
        mean[i] *= link_slope(link, mean[i])
    for i in range(len(eta)):
        errors += linked[i] - eta[i]
        scales += mean[i]
    for i in range(len(eta)):
        linked[i] -= mean[i] * (errors / scales)


@register_jitable
def zero_rate(zeros: ZeroRate, mean: Any) -> Any:
    """Minus the log probability of a zero."""
    rate = zeros.scale * (
        np.sqrt(mean) if zeros.power == 0.5 else mean if zeros.power == 1 else mean**zeros.power
    )
    return np.minimum(rate, mean) if zeros.counts else rate


@register_jitable
def temporary_chance(shifts: Any, returns: Any, prior: RegimePrior) -> Any:
    """The probability that the last of ``shifts`` will be undone, when ``returns`` of the others were."""
    return (returns + prior.temporary * prior.prior_shifts) / (
        np.maximum(shifts - 1, returns) + prior.prior_shifts
    )


@register_jitable
def still_shifted(age: Any, temporary: Any, prior: RegimePrior) -> Any:
    """The probability that a new level lasts for more than ``age`` periods."""
    return 1 - temporary * age / (age + prior.duration)


@in_place
def filter_regimes(
    data: Observations,
    dynamics: Dynamics,
    prior: RegimePrior,
    variance: float,
    pool: Floats,
    residuals: Floats,
    trace: Floats,
    lineage: Floats,
) -> None:
    """Leave the hypotheses after the last period in ``pool``, and the likeliest one's history in ``lineage``.

    The first period is known. ``residuals`` takes the seasonal residuals, and ``trace`` is workspace.
    """
    first, seen, leader, link = data.adjusted[0], 1, _integer(0), dynamics.link
    _restart(pool[0], to_link(link, first))
    pool[0, MULTIPLIER], pool[0, PERIODS], pool[0, WEIGHT], pool[0, VARIANCE] = 1.0, math.inf, 1.0, variance
    if data.proportional and _branch(pool, leader, _integer(GROWTH), prior.initial_growth) >= 0:
        _begin_growth(pool[1], first + 0.5 * data.small, variance + data.zeros.counts / (first + 1), prior)
    t_density = math.exp(math.lgamma(0.5 * (prior.df + 1)) - math.lgamma(0.5 * prior.df)) / math.sqrt(
        math.pi * prior.df
    )
    for t in range(1, len(data.adjusted)):
        if not data.information[t] > 0:
            continue
        terms = dynamics.deterministic[t]
        for j in range(len(dynamics.sources)):
            residuals[j, t] = -pool[leader, dynamics.sources[j]]
            for i in range(len(dynamics.lags)):
                terms += dynamics.seasonal[i, j] * residuals[j, max(t - dynamics.lags[i], 0)]
        _begin_period(pool, leader, link, prior)
        leading = _predict(pool[leader], t, terms, data, dynamics)
        _spawn(pool, leader, leading, data.adjusted[t], float(seen), data, prior)
        value = to_link(link, data.adjusted[t])
        for row in range(len(pool)):
            if pool[row, WEIGHT] > 0:
                own = leading if row == leader else _predict(pool[row], t, terms, data, dynamics)
                _update(pool[row], own, t, value, float(seen), data, link, prior, t_density, trace[t, row])
        before, leader, seen = leader, _prune(pool, data, prior, trace[t]), seen + 1
        cleaned = trace[t, leader, CLEANED]
        value = value if cleaned == data.adjusted[t] else to_link(link, cleaned)
        # Row 0 follows whatever the likeliest hypothesis takes to be real.
        if pool[0, WEIGHT] < prior.rejoin and cleaned != trace[t, 0, CLEANED]:
            change = value - to_link(link, trace[t, 0, CLEANED])
            for k in range(EWMAS):
                pool[0, k] += data.gains[t, k] * change
        ordinary = (
            pool[leader, EVENT] != GROWTH and pool[leader, PERIODS] > 1 and trace[t, before, P_OUTLIER] < 0.5
        )
        for j in range(len(dynamics.sources)):
            residuals[j, t] = (residuals[j, t] + value) * data.information[t] if ordinary else 0.0
    for t in range(len(data.adjusted) - 1, 0, -1):
        if data.information[t] > 0:
            for column in range(TRACED):
                lineage[column, t] = trace[t, leader, column]
            leader = int(trace[t, leader, ITS_PARENT])


@inlined
def _predict(state: Floats, t: int, terms: float, data: Observations, dynamics: Dynamics) -> Prediction:
    eta, x, factor = state[MULTIPLIER] * terms, data.adjusted[t], data.factor[t]
    for k in range(EWMAS):
        eta += dynamics.weights[k] * state[k]
    if state[EVENT] == GROWTH:
        mean = math.exp(min(state[LOG_MEAN] + state[SLOPE], 300.0))
    else:
        mean = link_mean(dynamics.link, eta)
    if not data.proportional:
        return eta, mean, x - mean, 0.0, 0.0
    rate = max(zero_rate(data.zeros, mean * factor), 1e-12)
    zero = math.exp(-rate) if rate < 30 else 0.0
    if x == 0:
        return eta, mean, -1.0, 1 / rate, zero
    size, pad = mean * factor / (1 - zero), 0.5 * data.small
    error = math.log((x * factor + pad) / (size + pad)) + 0.5 * min(state[VARIANCE], 2.0)
    return eta, mean, error, max(data.zeros.counts / (size + 1), 0.5 * zero), zero


@inlined
def _branch(pool: Floats, source: int, event: int, chance: float) -> int:
    """Copy a hypothesis over the least likely one, as the start of an event; the row, or -1."""
    row, weight = -1, pool[source, WEIGHT] * chance
    for other in range(1, len(pool)):
        replaceable = other != source and (pool[other, AGE] > 0 or pool[other, WEIGHT] == 0)
        if replaceable and (row < 0 or pool[other, WEIGHT] < pool[row, WEIGHT]):
            row = other
    if row < 0 or not weight > 0:
        return -1
    for column in range(COLUMNS):
        pool[row, column] = pool[source, column]
    if event in (SHIFT, GROWTH) and pool[row, EVENT] != GROWTH:
        for k in range(FORMER):
            pool[row, FORMER + k] = pool[row, k]
    pool[row, WEIGHT], pool[row, EVENT], pool[row, AGE] = weight, event, 0
    return row


@inlined
def _restart(state: Floats, level: float) -> None:
    for k in range(EWMAS):
        state[k] = level
    state[MULTIPLIER], state[PERIODS] = 0.0, 1.0


@inlined
def _begin_growth(state: Floats, mean: float, variance: float, prior: RegimePrior) -> None:
    state[LOG_MEAN], state[SLOPE] = math.log(mean), prior.onset_slope
    state[LOG_MEAN_VARIANCE], state[COVARIANCE], state[SLOPE_VARIANCE] = variance, 0.0, prior.onset_sd**2


@inlined
def _ending(state: Floats, prior: RegimePrior) -> float:
    """The probability that growth ends now: by chance, or since its slope is no longer positive."""
    falling = 0.5 * math.erfc(state[SLOPE] / math.sqrt(2 * state[SLOPE_VARIANCE]))
    return prior.growth_ends + (1 - prior.growth_ends) * falling


@inlined
def _begin_period(pool: Floats, leader: int, link: Link, prior: RegimePrior) -> None:
    """Add the events that need no surprise: going over to row 0, and the end of growth."""
    state, growing, heaviest = pool[leader], _integer(-1), prior.worth_ending
    for row in range(len(pool)):
        pool[row, PARENT] = row
        if pool[row, EVENT] == GROWTH and pool[row, WEIGHT] > heaviest:
            growing, heaviest = row, pool[row, WEIGHT]
    if pool[0, WEIGHT] < prior.rejoin:
        for column in range(PARENT, RETURNS + 1):
            pool[0, column] = state[column]
    pool[0, WEIGHT] += prior.rejoin
    if growing >= 0:
        ending = _ending(pool[growing], prior)
        _branch(pool, growing, _integer(RESUMED), ending * (1 - prior.settles))
        row = _branch(pool, growing, _integer(SETTLED), ending * prior.settles)
        if row >= 0:
            _restart(pool[row], to_link(link, math.exp(pool[row, LOG_MEAN])))
            pool[row, SHIFTS] += 1


@inlined
def _spawn(
    pool: Floats,
    leader: int,
    prediction: Prediction,
    x: float,
    seen: float,
    data: Observations,
    prior: RegimePrior,
) -> None:
    """Add the events that could explain the value ``x``, if it surprises the leader."""
    state, (_, mean, error, sampling, zero) = pool[leader], prediction
    if data.proportional and x == 0:
        if zero > 0.5:
            return
    elif error * error < prior.surprise**2 * (state[VARIANCE] + sampling) and zero < 0.95:
        return
    if state[EVENT] == SHIFT or state[EVENT] == SETTLED:
        temporary = temporary_chance(state[SHIFTS], state[RETURNS], prior)
        lasts = still_shifted(state[AGE], temporary, prior) / still_shifted(state[AGE] - 1, temporary, prior)
        row = _branch(pool, leader, _integer(RETURN), 1 - lasts)
        if row >= 0:
            for k in range(FORMER):
                pool[row, k] = pool[row, FORMER + k]
            pool[row, RETURNS] += 1
    for event, count, hazard in (
        (SHIFT, SHIFTS, prior.shift),
        (JUMP, JUMPS, prior.jump),
        (GROWTH, ONSETS, prior.growth),
    ):
        if event != SHIFT and state[EVENT] == GROWTH:
            break
        if event == GROWTH and not (data.proportional and x > mean):
            break
        chance = (state[count] + hazard * prior.prior_periods) / (seen + prior.prior_periods)
        row = _branch(pool, leader, event, chance / state[WEIGHT])  # the leader stands for all
        if row >= 0:
            pool[row, count] += 1
            if event == GROWTH:
                _begin_growth(pool[row], mean + 0.5 * data.small, sampling, prior)


@inlined
def _update(
    state: Floats,
    prediction: Prediction,
    t: int,
    value: float,
    seen: float,
    data: Observations,
    link: Link,
    prior: RegimePrior,
    t_density: float,
    trace: Floats,
) -> None:
    """Weigh one hypothesis by this period's likelihood, and move its state on. ``value`` is linked."""
    x, information, event = data.adjusted[t], data.information[t], int(state[EVENT])
    eta, mean, error, sampling, zero = prediction
    trace[ITS_PARENT], trace[ITS_EVENT], trace[ITS_AGE] = state[PARENT], state[EVENT], state[AGE]
    trace[ITS_MULTIPLIER], trace[ETA], trace[LAST], trace[MEAN] = state[MULTIPLIER], eta, state[0], mean
    # A quiet period, such as a night, strays further in proportion without any event.
    noise = (state[VARIANCE] / information**prior.quiet if prior.quiet else state[VARIANCE]) + sampling
    is_zero = data.proportional and x == 0
    variance = noise * (1 + 1 / state[PERIODS])
    if state[EVENT] == GROWTH:
        state[WEIGHT] *= 1 - _ending(state, prior)
        state[LOG_MEAN] += state[SLOPE]
        state[LOG_MEAN_VARIANCE] += 2 * state[COVARIANCE] + state[SLOPE_VARIANCE] + prior.level_sd**2
        state[COVARIANCE] += state[SLOPE_VARIANCE]
        variance = noise + state[LOG_MEAN_VARIANCE]
    if is_zero:
        square, usual, unusual = 2 / sampling, zero, prior.jump_to_zero
    else:
        square, deviation = error * error / variance, math.sqrt(variance)
        usual = (
            (1 - zero) * t_density * math.sqrt(prior.df / (prior.df + square)) ** (prior.df + 1) / deviation
        )
        unusual = min(data.factor[t], 1.0) / (
            math.pi * prior.jump_scale * deviation * (1 + square / prior.jump_scale**2)
        )
    state[AGE] += 1
    outlier, cleaned = 0.0, x
    if state[AGE] == 1 and event in (SHIFT, JUMP, GROWTH):  # a large change is likelier to be an outlier
        size = max(abs(error) - math.sqrt(noise), 0.0)
        size = size * (1 - zero) if data.proportional else math.log1p(size / data.typical)
        state[WEIGHT] *= math.exp(-prior.shift_decay * size)
    if state[AGE] == 1 and event in (SHIFT, JUMP):
        state[WEIGHT] *= unusual
    else:
        chance = min(
            (state[OUTLIERS] + prior.outlier * prior.prior_periods) / (seen + prior.prior_periods),
            prior.most_outliers,
        )
        likelihood = (1 - chance) * usual + chance * unusual + 1e-300
        outlier = chance * unusual / likelihood
        state[WEIGHT] *= likelihood
        state[OUTLIERS] += outlier
        if outlier > prior.suspect:  # ordinary values stay exact, so that ties in counts stay ties
            share = (outlier - prior.suspect) / (1 - prior.suspect)
            cleaned = x * (mean / x) ** share if data.proportional and x > mean else x + share * (mean - x)
        if not is_zero:  # a score-driven step, which one error cannot take far
            gain = (
                max(prior.variance_weight, 1 / (min(seen, state[PERIODS]) + prior.variance_periods))
                * information
            )
            step = (
                gain
                * ((prior.df + 1) * square / (prior.df + square) - 1)
                * math.sqrt(noise)
                * math.sqrt(state[VARIANCE])
            )
            least = 0.02 * sampling * information + 1e-14 * (1.0 if data.proportional else data.small**2)
            state[VARIANCE] = max(state[VARIANCE] + step, 0.7 * state[VARIANCE], least)
    trace[SQUARE], trace[P_OUTLIER], trace[CLEANED] = square, outlier, cleaned
    if state[AGE] == 1 and state[EVENT] == SHIFT:
        # In a lumpy series, a size stands for a mean that is lower by the share of zeros.
        share = -math.expm1(-zero_rate(data.zeros, x * data.factor[t])) if data.proportional else 1.0
        _restart(state, to_link(link, x * share / link.smearing))
        return
    if state[EVENT] == GROWTH:  # the Kalman filter of a damped local linear trend
        level, covariance, gain = state[LOG_MEAN_VARIANCE], state[COVARIANCE], (1 - outlier) / variance
        state[LOG_MEAN] += gain * level * error
        state[SLOPE] = prior.damping * (state[SLOPE] + gain * covariance * error)
        state[LOG_MEAN_VARIANCE] -= gain * level**2
        state[COVARIANCE] = prior.damping * covariance * (1 - gain * level)
        state[SLOPE_VARIANCE] = (
            prior.damping**2 * (state[SLOPE_VARIANCE] - gain * covariance**2) + prior.slope_sd**2
        )
    value = value if cleaned == x else to_link(link, cleaned)
    state[PERIODS] += information
    least_gain = information / state[PERIODS]
    state[MULTIPLIER] += prior.recovery * (1 - state[MULTIPLIER])
    for k in range(EWMAS):
        state[k] += max(data.gains[t, k], least_gain) * (value - state[k])


@inlined
def _prune(pool: Floats, data: Observations, prior: RegimePrior, trace: Floats) -> int:
    """Merge hypotheses that have come to agree with the leader, and drop unlikely ones; the leader."""
    total, leader, heaviest = 0.0, 0, pool[0, WEIGHT]
    for row in range(len(pool)):
        total += pool[row, WEIGHT]
        if pool[row, WEIGHT] > heaviest:
            leader, heaviest = row, pool[row, WEIGHT]
    for row in range(len(pool)):
        pool[row, WEIGHT] *= 1 / total
    close = (
        prior.merge
        * math.sqrt(pool[leader, VARIANCE])
        * (trace[leader, MEAN] + data.small if data.proportional else 1.0)
    )
    for row in range(1, len(pool)):
        if row == leader or pool[row, WEIGHT] == 0:
            continue
        settled = pool[row, AGE] > prior.merge_age and pool[row, EVENT] != GROWTH
        agrees = settled and abs(trace[row, MEAN] - trace[leader, MEAN]) < close
        if agrees or pool[row, WEIGHT] < prior.negligible * min(pool[row, AGE], 0.5 * prior.merge_age) ** 2:
            pool[leader, WEIGHT] += pool[row, WEIGHT]
            pool[row, WEIGHT] = 0.0
    return leader
