"""The days ahead from similar past days: a Gaussian process on the square-root scale.

Its mean is an analog forecast. Its kernel adds the past days' own covariance to a level that wanders and a
level for each part of the day, so the last day's residuals update the periods ahead.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import median_filter, uniform_filter1d

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.estimators.triangular import cholesky, solve_lower
from monots.features.day_profiles import DayProfiles

LEAST_VARIANCE = 1e-8
BINS = 12  # the widest bin of residuals is a day divided by this


class AnalogForecast(NamedTuple):
    """For each period ahead, the mean and the standard deviation of the value's square root.

    ``signal`` is the share of the variance between like days that is not white noise.
    """

    means: Floats
    deviations: Floats
    signal: float


def analog_forecast(y: Floats, season: DayProfiles, steps: int) -> AnalogForecast | None:
    """Up to ``steps`` from values whose mean is about 1. None if too few days are known, or not the last."""
    prior, day = constants.SIMILAR_DAYS, season.day
    if season.ticks[len(y)] < prior.fewest * day:
        return None
    windows, profiles, slope = _windows(y, season)
    latest, known, gaps = windows[0, :day], ~np.isnan(windows[1:]), profiles[1:] - profiles[0]
    days, lag = np.where(known, windows[1:], 0.0), season.week if len(known) > 2 * season.week else 1
    pairs = known[lag:] & known[:-lag]
    if known[:, day : 2 * day].sum() < prior.fewest * day or not pairs.any() or np.isnan(latest).all():
        return None
    width, changes = int(prior.window * day) | 1, (days[lag:] - days[:-lag]) * pairs
    squares = np.array([changes**2 / 2, np.diff(changes, prepend=changes[:, :1]) ** 2 / 4])
    squares = np.maximum(uniform_filter1d(squares, width)[:, pairs], LEAST_VARIANCE)
    variance, noise = np.median(squares, axis=1)
    signal = max(1 - squares[1].sum() / squares[0].sum(), 0.02)

    adjusted = days - prior.adjustment * gaps
    similarity = _similarity(latest, adjusted[:, :day], known[:, :day], variance)[:, None] ** signal
    weights = known / (1 + np.abs(uniform_filter1d(gaps**2, width // 2 | 1)) / variance) ** prior.profile
    mean = _average(adjusted, weights * similarity**prior.sharpness)
    similarity **= prior.spread_sharpness
    variances = np.abs(uniform_filter1d(_average((adjusted - mean) ** 2, weights * similarity), width))

    errors = (days - mean) * known
    shares = np.where(np.arange(1, len(days) + 1) % season.week, prior.other_days, 1.0) * similarity[:, 0]
    shares /= 1 + (errors[:, : 2 * day] ** 2).mean(axis=1) / (prior.odd_day * variance)
    errors *= np.sqrt(prior.empirical * shares / shares.sum())[:, None]
    reach = prior.reach * day
    ticks = (season.ticks[len(y) :][: min(steps, reach)] - season.ticks[len(y)]).clip(0, reach - 1)
    stop = day + ticks.max() + 1
    moves, deviations = _condition(
        latest - mean[:day], errors[:, :stop], variances[:stop], prior.nugget * noise
    )
    deviations = np.hypot(deviations, prior.trend * slope * mean[day:stop] * np.arange(day, stop) / day)
    deviations[~known[:, day:stop].any(axis=0)] = np.inf
    return AnalogForecast((mean[day:stop] + moves)[ticks], prior.margin * deviations[ticks], signal)


def _windows(y: Floats, season: DayProfiles) -> tuple[Floats, Floats, float]:
    """The roots of the values and of the usual profile, from a day before the origin's time of day.

    Row ``k`` is ``k`` days ago, and is brought toward the level of row 0. Last comes the size of any daily
    growth that has been steady or fast.
    """
    prior, (day, _, usual, ticks), n = constants.SIMILAR_DAYS, season, len(y)
    now = int(ticks[n])
    values, profile = np.full(ticks.max() + 2, np.nan), np.zeros(ticks.max() + 2)
    values[ticks[:n] + 1], profile[ticks + 1] = y, np.exp(usual)
    most = min(prior.most, max(constants.MOST_ROWS // day, 2 * prior.fewest))
    origins = now + 1 - day * np.arange(min(now // day, most) + 1)
    places = origins[:, None] + np.arange(-day, prior.reach * day)
    values, profile = values.take(places, mode="clip"), profile.take(places, mode="clip")
    seen = ~np.isnan(values[:, :day])
    totals, expected = np.nansum(values[:, :day], axis=1), (profile[:, :day] * seen).sum(axis=1)
    levels = np.log((totals + 0.1) / (seen.sum(axis=1) + 0.1))
    adjusted = np.log((totals + 0.1) / (expected + 0.1))
    # A level that has held for days, and is far from another, is corrected in full.
    held = median_filter(adjusted, 3, mode="mirror", origin=-1)
    factors = np.exp(prior.level * (levels[0] - levels) + (1 - prior.level) * _if_large(held[0] - held))
    slopes = -np.diff(adjusted[: prior.fewest + 1])
    slope = np.hypot(_in_common(*np.sort(slopes)[[1, -2]]), _if_large(_in_common(*slopes[:2])))
    return np.sqrt(values * factors[:, None]), np.sqrt(profile * np.exp(held[0])), slope


def _if_large(log_ratios: Any) -> Any:
    """Small ones are shrunk to nothing, as the days' own noise."""
    return log_ratios**3 / (log_ratios**2 + constants.SIMILAR_DAYS.shift**2)


def _in_common(first: float, second: float) -> float:
    """The one nearer to 0, or 0 if their signs differ."""
    return sorted([0.0, first, second])[1]


def _similarity(latest: Floats, days: Floats, known: Bools, variance: float) -> Floats:
    """Of each past day to the latest one, up to the same time. The most similar has 1."""
    prior, day = constants.SIMILAR_DAYS, len(latest)
    weights = np.exp(np.arange(day) / (prior.recent * day)) * ~np.isnan(latest)
    weights /= weights.sum()
    errors = (days - np.nan_to_num(latest)) * known
    squares = errors**2 @ weights - prior.shape * (errors @ weights) ** 2
    distances = 1 + squares / (prior.distance * variance) + prior.missing * (~known @ weights)
    return distances.min() / distances


def _average(values: Floats, weights: Floats) -> Floats:
    return (values * weights).sum(axis=0) / (weights.sum(axis=0) + 1e-300)


@lru_cache(maxsize=8)
def _bin_starts(day: int) -> Ints:
    """Older periods are binned more widely, so the cost grows only in proportion to the day."""
    ages = [1]
    while ages[-1] < day:
        ages.append(min(ages[-1] + max(1, min(ages[-1] // 3, round(day / BINS))), day))
    return day - np.array(ages[::-1])


def _condition(residuals: Floats, errors: Floats, variances: Floats, nugget: float) -> tuple[Floats, Floats]:
    """The mean and the standard deviation of the residuals ahead, given those of the last day.

    ``errors`` is a root of the empirical covariance, and ``variances`` scale the rest of the kernel.
    """
    prior, day, seen = constants.SIMILAR_DAYS, len(residuals), ~np.isnan(residuals)
    columns = np.vstack([errors, variances, np.arange(1 - day, len(variances) + 1 - day) / day])
    sums = np.add.reduceat(
        np.where(seen, np.vstack([columns[:, :day], residuals, seen]), 0.0), _bin_starts(day), axis=1
    )
    sums = sums[:, sums[-1] > 0]
    observed, counts, bins = sums[-2] / sums[-1], sums[-1], sums.shape[1]
    columns = np.hstack([sums[:-2] / counts, columns[:, day:]])
    errors, variances, times = columns[:-2], columns[-2], columns[-1]

    apart, deviations = np.abs(times[:bins, None] - times), np.sqrt(variances)
    smooth = prior.wandering + prior.periodic * np.exp(-((np.sin(np.pi * apart) / prior.periodic_scale) ** 2))
    covariance = errors[:, :bins].T @ errors + np.outer(deviations[:bins], deviations) * smooth
    covariance *= np.exp(-apart / prior.memory)
    # Such as a storm, which no past day shows, and which would otherwise be taken for noise.
    shock = prior.shock * max(observed[-1] ** 2 - variances[bins - 1] / 2, 0)
    onset = np.exp(np.minimum(times, 0) / prior.shock_times[0])
    # A storm or an outage lasts. A crowd soon leaves, and a lone value says little.
    fall = min(_in_common(observed[-1], observed[-min(bins, 2)]), 0.0)
    lasts = prior.shock_times[1] * (1 + fall**2 / (variances[bins - 1] + nugget))
    covariance += shock * np.outer(onset[:bins], onset) * np.exp(-apart / lasts)

    root = cholesky(covariance[:, :bins] + np.diag(nugget / counts))
    innovations, gains = solve_lower(root, observed), solve_lower(root, covariance[:, bins:])
    before = (errors**2).sum(axis=0) + variances * (prior.wandering + prior.periodic) + shock
    after = np.maximum(before[bins:] - (gains**2).sum(axis=0), 0) + nugget
    recency = np.exp(times[:bins] / prior.volatility)
    volatility = np.sqrt((recency @ innovations**2 + 1) / (recency.sum() + 1))
    return innovations @ gains, np.sqrt(after * volatility)
