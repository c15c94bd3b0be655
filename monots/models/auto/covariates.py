"""Choosing covariates and fitting their effects, on what the guide cannot predict without them.

An effect is an offset: it moves its own period, and is taken out again before the levels see the value. So
a regressor is a covariate less the part of it that the levels have already absorbed.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from monots.arrays import Floats
from monots.estimators.signed import bounded_mode
from monots.features.holiday import holiday_columns
from monots.features.tape import Known, Past
from monots.models.auto.guide import GROWTH, GROWTHS, LEVELS, GuideFit
from monots.models.auto.memory import Memory
from monots.models.auto.responses import Response, Responses, covariate_values
from monots.models.auto.sample import Sample
from monots.timeline import History

KNOWN_EVIDENCE = 4.0  # the squared z-score that a covariate needs; more when its lag is searched for
CATEGORY_EVIDENCE = 2.0
LONGEST_LEAD = 28
LAGS_EACH = 3
MOST_CATEGORIES = 100
KNOT_LEVELS = (0, 0.05, 0.25, 0.5, 0.75, 0.95, 1)
LARGEST_LOG_EFFECT = 4.0  # a run of zeros would otherwise push an effect without end
BEND = 0.5  # the prior deviation of a segment's slope, relative to the overall one


class GuideErrors:
    """The errors of a guide fitted with the effect ``removed`` taken out, on the scale of effects."""

    def __init__(self, sample: Sample, memory: Memory, fit: GuideFit, removed: Floats) -> None:
        self.sample, self.memory, self.fit = sample, memory, fit
        self.removed = self.regressors([removed])[0]
        self.own = fit.columns
        if sample.domain.proportional:
            adjusted = fit.mean / sample.factor
            self.own = fit.columns / (fit.guide.link.slope(adjusted) * adjusted)

    def regressors(self, columns: list[Floats]) -> Floats:
        coefficients, rows = self.fit.guide.coefficients, self.sample.rows
        shares = coefficients[:LEVELS].copy()
        shares[:GROWTHS] += coefficients[GROWTH]
        shares[1 : GROWTHS + 1] -= coefficients[GROWTH]
        absorbed = (shares @ self.memory.run(x, x[0], 1e300)[0] for x in columns)
        return np.array([x[rows] - part[rows - 1] for x, part in zip(columns, absorbed, strict=True)])

    def equations(self, regressors: Floats, effect: Floats, robust: bool) -> tuple[Floats, Floats]:
        """The normal equations around ``effect``, with the guide's own columns refitted alongside."""
        sample, domain, change = self.sample, self.sample.domain, effect - self.removed
        mean = domain.restore(self.fit.mean, change.clip(-8, 8) if domain.proportional else change)
        variance, inlying = sample.variances(mean)
        errors, weights = sample.y - mean, (inlying if robust else np.sqrt(inlying)) / variance
        if domain.proportional:
            errors, weights = np.minimum(errors, 2 * mean + 10 * domain.small) / mean, weights * mean**2
        weights /= max(1.0, float(weights @ errors**2) / len(errors))
        stacked = np.vstack([regressors, errors + effect])
        cross, own_gram = (self.own * weights) @ stacked.T, (self.own * weights) @ self.own.T
        own_gram += np.diag(1e-3 * (own_gram.diagonal() + self.fit.guide.precision.diagonal()))
        gram = (stacked * weights) @ stacked.T - cross.T @ np.linalg.solve(own_gram, cross)
        gram = gram + np.diag(1e-6 * gram.diagonal() + 1e-12 * gram.diagonal().max() + 1e-200)
        return gram[:-1, :-1], gram[-1, :-1]


def fit_responses(history: History, place: str | None, errors: GuideErrors) -> Responses:
    """Every effect that the errors give evidence for."""
    indicators = _indicators(history, place, errors.sample)
    lines = _choose_lines(history, errors, list(indicators.values()))
    ramps = [_ramps(line, history) for line in lines]
    columns = [*indicators.values(), *(ramp.over(history, len(history)) for group in ramps for ramp in group)]
    if not columns:
        return Responses()
    regressors, free = errors.regressors(columns), len(indicators)
    spans = [slice(*ends) for ends in pairwise(free + np.cumsum([0, *map(len, ramps)]))]
    lowest = np.where(np.arange(len(columns)) < free, -np.inf, 0.0)
    sizes: Floats = np.zeros(len(columns))
    effect = errors.removed
    limit = LARGEST_LOG_EFFECT if errors.sample.domain.proportional else np.inf
    for round_ in range(5):
        # A large effect looks like a run of outliers until it is fitted.
        precision, target = errors.equations(regressors, effect, robust=round_ > 1)
        for span, group in zip(spans, ramps, strict=True):
            precision[span, span] += (np.eye(len(group)) - 1 / len(group)) / BEND**2
        precision[:free, :free] += np.diag(_sparse_prior(precision, target, free))
        sizes = bounded_mode(precision, target, sizes, lowest)
        sizes[:free] = sizes[:free].clip(-limit, limit)
        effect = sizes @ regressors
    numeric = []
    for span, group in zip(spans, ramps, strict=True):
        shrink = max(1 - group[0].doubt ** 2, 0)  # James and Stein's factor
        heights = shrink * sizes[span] @ [ramp.heights for ramp in group]
        if heights.any():
            numeric.append(replace(group[0], heights=heights.clip(-limit, limit)))
    found: dict[str | None, dict[str, float]] = {}
    for (column, name), size, certainty in zip(indicators, sizes, precision.diagonal(), strict=False):
        if size * size * certainty > 0.1:
            found.setdefault(column, {})[name] = float(size)
    holidays = found.pop(None, {})
    return Responses(tuple(numeric), {str(column): sizes for column, sizes in found.items()}, place, holidays)


def _indicators(history: History, place: str | None, sample: Sample) -> dict[tuple[str | None, str], Floats]:
    """A column for each category but the commonest, and for each holiday, that occurs in the sample."""
    n = len(history)
    columns: dict[tuple[str | None, str], Floats] = {}
    for column, values in sorted(history.factors.items()):
        for value, _ in Counter(values[sample.rows]).most_common(MOST_CATEGORIES + 1)[1:]:
            columns[column, value] = 1.0 * (values[:n] == value)
    if place:
        holidays = holiday_columns(place, history.timeline, n)
        columns |= {(None, name): x for name, x in holidays.items() if np.ptp(x[sample.rows])}
    return columns


def _sparse_prior(precision: Floats, target: Floats, free: int) -> Floats:
    """Prior precisions for the first ``free`` coefficients: high for each that does not stand out."""
    prior = np.zeros(len(target))
    prior[:free] = 0.1 * precision.diagonal()[:free]
    for _ in range(8 if free else 0):
        covariance = np.linalg.inv(precision + np.diag(prior))
        mean, variance = (covariance @ target)[:free], covariance.diagonal()[:free]
        determined = np.maximum(1 - prior[:free] * variance, 1e-6)
        ceiling = 1e3 * precision.diagonal()[:free]
        prior[:free] = np.minimum(CATEGORY_EVIDENCE * determined / (mean * mean + 1e-300), ceiling)
    return prior[:free]


def _candidates(history: History, sample: Sample) -> Iterator[tuple[Response, float]]:
    """A rising line for each covariate at each lag, with the evidence that it needs."""
    leads = range(1, max(1, min(LONGEST_LEAD, len(sample.rows) // 10)) + 1)
    searched = KNOWN_EVIDENCE + 2 + 2 * np.log(len(leads))
    options: list[tuple[list[Known] | list[Past], Floats, float]] = [
        *(([Known(name)], x[sample.rows], KNOWN_EVIDENCE) for name, x in sorted(history.known.items())),
        *(([Past(name, k) for k in leads], x, searched) for name, x in sorted(history.past.items())),
    ]
    for features, values, needed in options:
        values = values[~np.isnan(values)]
        knots = np.unique(np.quantile(values, KNOT_LEVELS, method="nearest")) if len(values) else values
        if len(knots) < 2:
            continue
        compounds = sample.domain.proportional and knots[0] >= 0
        heights = np.log(knots + 0.1 * values.mean()) if compounds else knots.copy()
        heights = (heights - heights[0]) / (heights[-1] - heights[0])
        for ends in (knots, heights):  # the outer segments go on for as far again
            ends[[0, -1]] = 2 * ends[[0, -1]] - ends[[1, -2]]
        heights -= np.interp(values, knots, heights).mean()
        yield from ((Response(feature, knots, heights, 0.0), needed) for feature in features)


def _choose_lines(history: History, errors: GuideErrors, indicators: list[Floats]) -> list[Response]:
    """Forward selection, once the indicators have had their say."""
    candidates = list(_candidates(history, errors.sample))
    if not candidates:
        return []
    regressors = errors.regressors(
        [*indicators, *(line.over(history, len(history)) for line, _ in candidates)]
    )
    gram, target = errors.equations(regressors, errors.removed, robust=False)
    taken, chosen = list(range(len(indicators))), list[int]()
    gram[taken, taken] *= 1.1
    needed = np.array([np.inf] * len(indicators) + [evidence for _, evidence in candidates])
    names = [getattr(line.feature, "column", None) for line, _ in candidates]
    while len(chosen) < len(errors.sample.rows) // 5:
        explained = np.linalg.solve(gram[np.ix_(taken, taken)], gram[taken])
        left = np.maximum(gram.diagonal() - (gram[taken] * explained).sum(axis=0), 1e-4 * gram.diagonal())
        margins = (target - target[taken] @ explained) ** 2 / left - needed
        if margins.max() <= 0:
            break
        taken.append(best := int(margins.argmax()))
        chosen.append(best - len(indicators))
        needed[best] = np.inf
        if (name := names[chosen[-1]]) and sum(names[i] == name for i in chosen) == LAGS_EACH:
            needed[len(indicators) :][[other == name for other in names]] = np.inf
    covariance = np.linalg.inv(gram[np.ix_(taken, taken)])
    slopes, deviations = (
        x[len(indicators) :] for x in (covariance @ target[taken], covariance.diagonal() ** 0.5)
    )
    return [
        replace(candidates[i][0], heights=slope * candidates[i][0].heights, doubt=deviation / abs(slope))
        for i, slope, deviation in sorted(zip(chosen, slopes, deviations, strict=True))
    ]


def _ramps(line: Response, history: History) -> list[Response]:
    """A line as the sum of its segments, each of which may then be scaled; all have a mean of 0."""
    values = covariate_values(line.feature, history, len(history))
    values, ramps = values[~np.isnan(values)], []
    for segment, rise in enumerate(np.diff(line.heights)):
        heights = rise * (np.arange(len(line.knots)) > segment)
        ramps.append(replace(line, heights=heights - np.interp(values, line.knots, heights).mean()))
    return ramps
