"""The covariate responses that a panel shares, and a series' departures from them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from monots import constants
from monots.arrays import Floats
from monots.features.detrending import lump_size
from monots.features.domain import Domain
from monots.features.local_level import LocalLevel
from monots.features.monotone_lines import centred
from monots.features.random_effects import RandomEffect
from monots.features.responses import EffectSize, Response, Responses, covariate_values
from monots.features.structural_zeros import is_shut
from monots.features.terms import Known
from monots.timeline import History


class Slope(NamedTuple):
    """A known covariate, in its logarithm or as it is; or, with a ``level``, one category of it."""

    name: str
    logs: bool = False
    level: str | None = None


class SharedSlope(NamedTuple):
    """The panel's effect of a unit of a :class:`Slope`, and how far it usually ranges within a series."""

    effect: RandomEffect
    span: float


def estimate_slopes(
    history: History, y: Floats, offset: Floats, period: float, domain: Domain
) -> dict[Slope, tuple[float, float, float]]:
    """Each known covariate's estimate, standard error and range in one series, with nothing shrunk."""
    y = np.where(domain.proportional & is_shut(offset), np.nan, y)
    n, seen, columns = len(y), ~np.isnan(y), dict[Slope, Floats]()
    for name in sorted(history.known):
        x = covariate_values(Known(name), history, n)
        if len(values := x[seen & ~np.isnan(x)]):
            logs = domain.proportional and values.min() > 0
            x = np.where(seen & ~np.isnan(x), x, np.median(values))
            columns[Slope(name, logs)] = np.log(x) if logs else x
    for name, labels in sorted(history.factors.items()):
        # Against the first level in order, which is the same one in most series.
        for level in sorted(set(labels[:n][seen]))[1 : constants.SHARED_CATEGORIES]:
            columns[Slope(name, level=level)] = 1.0 * (labels[:n] == level)
    spans = {slope: float(np.ptp(x[seen])) for slope, x in columns.items() if np.ptp(x[seen])}
    if not spans or seen.sum() < constants.ROWS_PER_TERM * (len(spans) + 1):
        return {}
    x = np.array([np.ones(n), *((columns[s] - columns[s][seen].mean()) / span for s, span in spans.items())])
    errors, effect = LocalLevel(y, offset, domain, lump_size(y, offset, period, domain)), np.zeros(n)
    for _ in range(constants.IRLS_STEPS + 1):
        errors.tune(effect)
        whitened, z, _ = errors.whiten(x, effect)
        gram = whitened @ whitened.T
        covariance = np.linalg.inv(gram + np.diag(1e-6 * gram.diagonal() + 1e-200))
        sizes = (covariance @ whitened @ z).clip(-errors.largest_effect, errors.largest_effect)
        errors.update(effect := sizes @ x)
    unit = 1.0 if domain.proportional else float(np.nanstd(y)) or 1.0
    found = zip(spans.items(), sizes[1:] / unit, np.sqrt(covariance.diagonal()[1:]) / unit, strict=True)
    return {slope: (size / span, error / span, span) for (slope, span), size, error in found}


def pool_slopes(estimates: Mapping[Slope, Floats], directions: Mapping[str, int]) -> dict[Slope, SharedSlope]:
    """From each series' estimate, standard error and range (rows); those with evidence or a direction."""
    shared: dict[Slope, SharedSlope] = {}
    for slope, rows in estimates.items():
        rival = estimates.get(slope._replace(logs=not slope.logs), ())
        if len(rows) < 2 or (len(rows), slope.logs) < (len(rival), not slope.logs):
            continue
        effect = RandomEffect.of(rows[:, 0], rows[:, 1])
        z = effect.mean / effect.standard_error
        if sign := directions.get(slope.name):  # the posterior mean under a half-normal prior
            kept = 1 / (1 + (effect.standard_error * rows[:, 2].max() / constants.UNSEEN_SD) ** 2)
            error, z = effect.standard_error * kept**0.5, sign * z * kept**0.5
            mean = sign * error * (z + np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2)))
            effect = effect._replace(mean=float(mean), standard_error=error)
        elif abs(z) > constants.LEAST_Z:
            effect = effect._replace(mean=effect.mean * z * z / (1 + z * z))
        else:
            continue
        shared[slope] = SharedSlope(effect, float(np.median(rows[:, 2])))
    return shared


def shared_responses(
    slopes: Mapping[Slope, SharedSlope], history: History, y: Floats, domain: Domain
) -> Responses:
    """The panel's slopes as one series' responses. Each line reaches as far as the others' ranges do."""
    lines, categories = [], dict[str, dict[str, EffectSize]]()
    unit = 1.0 if domain.proportional else float(np.nanstd(y))
    for (name, logs, level), (effect, span) in slopes.items():
        size, error = unit * effect.mean, unit * effect.predictive_sd
        if level is not None and name in history.factors:
            categories.setdefault(name, {})[level] = EffectSize(size, error)
        elif level is None and name in history.known and size:
            values = history.known[name][: len(y)]
            values = values[~np.isnan(values) & ~np.isnan(y)]
            if not len(values) or (logs and values.min() <= 0):
                continue
            x = np.log(values) if logs else values
            reach = max(span - np.ptp(x), 0.0) / 2 if np.ptp(x) else span
            knots = np.unique([x.min() - reach, x.max() + reach])
            line = Response(
                Known(name), np.exp(knots) if logs else knots, size * knots, 1e-100 if logs else None, size,
                abs(error / size) + 1e-9,
            )  # fmt: skip
            lines.append(centred(line, values))
    return Responses(tuple(lines), categories)


def with_shared(own: Responses, shared: Responses, directions: Mapping[str, int]) -> Responses:
    """Their sum, with each line kept monotone."""
    lines = {line.feature: line for line in own.numeric}
    for line in shared.numeric:
        departure = lines.pop(line.feature, None)
        total = line if departure is None else _added(line, departure, directions.get(line.feature.name))
        if np.ptp(total.heights):
            lines[line.feature] = total
    categories = {name: dict(sizes) for name, sizes in own.categories.items()}
    for name, sizes in shared.categories.items():
        levels = categories.setdefault(name, {})
        for level, effect in sizes.items():
            mine = levels.get(level, EffectSize(0.0, effect.standard_error))
            levels[level] = mine._replace(size=mine.size + effect.size)
    return replace(own, numeric=tuple(lines.values()), categories=categories)


def _added(line: Response, departure: Response, direction: int | None) -> Response:
    closes = bool(is_shut(departure.heights).any())
    knots = np.union1d(line.knots, departure.knots)
    heights = line(knots) + departure(knots)
    sign = direction or (1 if heights[-1] >= heights[0] else -1)
    heights = sign * heights
    heights = sign * (np.maximum.accumulate(heights) + np.minimum.accumulate(heights[::-1])[::-1]) / 2
    rise = heights[-1] - heights[0]
    if closes or not rise:
        return replace(line, knots=knots, heights=heights, slope=0.0)
    error = abs(departure.relative_error * np.ptp(departure.heights) / rise) + 1e-9
    return replace(
        line, knots=knots, heights=heights, slope=rise / np.ptp(line.scaled(knots)), relative_error=error
    )
