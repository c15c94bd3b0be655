"""The current trend, from a fixed span of the latest periods, so that older history cannot change it."""

from functools import cache

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.calendar_effects import fit_calendar
from monots.features.domain import Domain
from monots.features.exposure import exposure_offset, mean_exposure, relative_exposure
from monots.features.periods import seasonal_periods
from monots.features.windows import moving_average
from monots.kernels.running_median import middle, running_median
from monots.kernels.trend import slope_mixture, summarise_slope
from monots.models.noise.families import MEDIAN_SQUARE
from monots.monitoring.options import MonitorOptions
from monots.timeline import History
from monots.timeline.history import not_counts
from monots.timeline.scales import DAY_SECONDS

LEVEL = 0.9  # of the growth's interval
PERIODS, SHORTEST = 16, 3  # the span, and the shortest trend within it
DAYS, SHORTEST_DAYS = 42, 7  # the same for daily and finer data
FEWEST = 5  # known periods, or days
CYCLES = 5  # from which a season is learned, if they are longer than the span
LONGEST_YEAR = 13  # periods: a year of months is taken out, but a wave of some weeks is a trend
SEASON_CHANCE = 0.5
CLOSED = 0.05  # a period with a smaller seasonal factor is left out
PADDING = 0.5  # cases, added before a logarithm
OUTLIER_Z = 3.0
# The slope's prior: the probability of each ratio of its variance to that of its estimate.
SLABS = np.array([[np.log(0.5), 0.2], [np.log(0.2), 5.0], [np.log(0.2), 50.0], [np.log(0.1), 2000.0]])
# The noise's prior: its probability, AR(1) slope and white share, at each multiple of a rough variance.
NOISES = np.array(
    [
        [np.log(chance), size * white, size * (1 - white) * (1 + slope), slope]
        for chance, slope, white in ((0.35, 0.0, 1.0), (0.4, 0.6, 0.1), (0.25, 0.9, 0.1))
        for size in (0.02, 0.1, 0.25, 0.5, 1, 2, 4, 10)
    ]
)

# Slopes are for one period, in logs if ``relative``. ``age`` counts the periods since the trend began, and
# ``censored`` says that it began no later than the span.
TREND = np.dtype(
    [
        *((name, float) for name in ("rising", "lower", "slope", "upper", "age")),
        *((name, bool) for name in ("relative", "censored", "by_day")),
    ]
)
UNKNOWN = (np.nan,) * 5 + (False,) * 3


def trends(history: History, first: int, options: MonitorOptions, variances: Floats) -> np.ndarray:
    """A record for each period from ``first`` on, from the periods up to it.

    ``variances`` are those of the log exposure.
    """
    step = history.timeline.step_seconds or 0.0
    periods = seasonal_periods(options.season, history.timeline)
    cycles = tuple(each for each in periods if each <= LONGEST_YEAR or each * step <= 31 * DAY_SECONDS)
    day = 1
    if 0 < step < DAY_SECONDS:  # a day has fewer periods where some hours are closed
        own = history.timeline.seasons[:1]
        day = round(own[0] if own and own[0] * step <= DAY_SECONDS else DAY_SECONDS / step)
    records = []
    for stop in range(first + 1, len(history) + 1):
        block = day if stop >= SHORTEST_DAYS * day else 1
        daily = block > 1 or step == DAY_SECONDS
        span, shortest = (DAYS, SHORTEST_DAYS) if daily else (PERIODS, SHORTEST)
        start = max(stop - max(span * block, round(CYCLES * max(cycles, default=0))), 0)
        if np.isnan(history.y[stop - 1]):
            records.append(UNKNOWN)
            continue
        totals, sizes, domain = _adjusted(history.window(start, stop), cycles, options.family)
        rows = np.array([totals, sizes, variances[start:stop] / block])
        blocks = min(span, (stop - start) // block)
        sums = rows[:, stop - start - blocks * block :].reshape(3, blocks, block).sum(axis=2)
        records.append(_trend(sums[0], sums[1], sums[2], domain, block, shortest))
    return np.array(records, TREND)


def _adjusted(history: History, cycles: tuple[float, ...], family: str) -> tuple[Floats, Floats, Domain]:
    """Values and their sizes, whose ratio is free of short cycles and the exposure; both 0 where unknown."""
    y = history.y
    effect: Floats = np.zeros(len(y))
    seen = ~np.isnan(y)
    domain = Domain.of(y[seen], family != "continuous" and not not_counts(y).any())
    if history.exposure is not None:
        relative = relative_exposure(history, mean_exposure(history) or 1.0, len(y))
        y, effect = exposure_offset(y, relative, domain.proportional)
    if usable := tuple(each for each in cycles if seen.sum() >= 2 * each):
        layers = fit_calendar(history, y, effect, usable, domain, plain=SEASON_CHANCE)
        effect = sum((layer.fitted for layer in layers), effect)
    if domain.proportional:
        return np.where(seen, y, 0.0), np.exp(effect) * seen, domain
    return np.where(seen, y - effect, 0.0), 1.0 * seen, domain


def _trend(totals: Floats, sizes: Floats, added: Floats, domain: Domain, block: int, shortest: int) -> tuple:
    """From sums over each ``block`` of periods. ``added`` is the variance of the log of each size."""
    largest = sizes.max()
    times = np.flatnonzero(sizes > CLOSED * largest)
    if len(times) < FEWEST:
        return UNKNOWN
    z, variances = _working(totals[times], sizes[times] / largest, domain, block)
    variances, rough = _without_outliers(z, variances + domain.proportional * added[times], shortest | 1)
    places, noises = times.astype(np.float64), NOISES * [1, rough, rough, 1]
    mixture = slope_mixture(places, z - z[-1], variances, places[_knots(len(z), shortest)], noises, SLABS)
    rising, *slopes, began = summarise_slope(mixture, (1 - LEVEL) / 2)
    scale = 1 / block if domain.proportional else domain.typical / block / largest
    age = (len(totals) - 1 - began) * block
    return (
        rising,
        *(slope * scale for slope in slopes),
        age,
        domain.proportional,
        began == times[0],
        block > 1,
    )


def _working(totals: Floats, sizes: Floats, domain: Domain, block: int) -> tuple[Floats, Floats]:
    """The adjusted values, in logs unless some are negative, and the variance that comes of counting."""
    rates = totals / sizes
    if not domain.proportional:
        return rates / domain.typical, np.zeros(len(rates))
    if not domain.counts:
        return np.log(rates + (0 if rates.all() else domain.typical * block / 2)), np.zeros(len(rates))
    level = moving_average(totals, 3, sizes) + PADDING
    return np.log(rates + PADDING), (level - PADDING / 2) / level**2 / sizes


def _without_outliers(z: Floats, variances: Floats, width: int) -> tuple[Floats, float]:
    """Variances that discount the values far from a running median, and a rough variance of the noise."""
    steps = z[1:] - z[:-1]
    squares = (steps - middle(steps)) ** 2 / 2
    rough = max(
        middle(squares) / MEDIAN_SQUARE, constants.LEAST_VARIANCE_SHARE * squares.sum() / len(z), 1e-14
    )
    errors = z - running_median(z, min(width // 2, (len(z) - 1) // 3))
    excess = errors * errors - OUTLIER_Z**2 * np.maximum(rough, variances)
    return variances + 4 * np.maximum(excess, 0), rough


@cache
def _knots(n: int, shortest: int) -> np.ndarray:
    return np.append(0, np.arange(n - 1 - shortest, 1, -(shortest // 2))[::-1])
