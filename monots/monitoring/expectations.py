"""What was expected of each monitored period, from the periods before it alone."""

from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.features.periods import seasonal_periods
from monots.features.phases import cycle_phases
from monots.monitoring.baseline import GUARD, LAGS, Baseline
from monots.monitoring.options import MonitorOptions
from monots.monitoring.regression import BaselineDesign, Effects
from monots.monitoring.scale import normal_scores
from monots.timeline import History
from monots.timeline.scales import DAY_SECONDS

FEWEST_VALUES = 8  # in a baseline
YEARS, FEWEST_PERIODS, MOST_PERIODS = 6, 100, 20_000  # from which effects are learned
NOISE_ROWS, NOISE_WEEKS = 750, 12  # the latest of them, or of weeks if that is more, for the rest of the fit
REFIT_SHARE, LONGEST_STRIDE = 16, 16  # the fit is renewed each time the series has grown by such a share
LONGEST_EXCURSION, EXCURSION_DAYS = 26, 4  # periods, or days if that is more, until it is the new level
VARIANCE_CYCLES = 8  # from which the parts of a season may differ in their noise
SHUT_MEAN = 1e-3  # of a period that has always been zero

# ``mean`` and ``spread`` are on the working scale, as are the normal scores of the periods ``before``.
EXPECTATION = np.dtype(
    [
        *((name, float) for name in ("y", "expected", "unit", "mean", "spread", "df", "near", "far")),
        *((name, bool) for name in ("counts", "logs", "whole")),
        ("before", float, LAGS),
    ]
)


def expectations(history: History, first: int, options: MonitorOptions, variances: Floats) -> np.ndarray:
    """A record for each period from ``first`` on; ``mean`` is NaN where too few values came before.

    The periods that a fit uses follow from the monitored period's position alone, so its record is the same
    whenever it is asked for. ``variances`` are those of the log exposure.
    """
    records = np.zeros(len(history) - first, EXPECTATION)
    records["y"], records["mean"], records["expected"] = history.y[first:], np.nan, np.nan
    known = np.flatnonzero(~np.isnan(history.y))
    ranks = range(int(known.searchsorted(first)), len(known))
    for trained, group in groupby(ranks, _training_values):
        if trained >= FEWEST_VALUES:
            positions = known[list(group)]
            cutoff = int(known[trained - 1]) + 1
            years = YEARS * history.timeline.year_periods
            start = int(known[max(trained - int(np.clip(years, FEWEST_PERIODS, MOST_PERIODS)), 0)])
            seen = history.window(start, int(positions[-1]) + 1)
            records[positions - first] = _from_one_fit(
                seen, cutoff - start, len(positions), options, variances[start:]
            )
    return records


def _training_values(before: int) -> int:
    """How many of the values ``before`` a period its fit uses."""
    usable = before - min(GUARD - 1, max(before - FEWEST_VALUES, 0) // 4)
    stride = min(1 << max(usable // REFIT_SHARE, 1).bit_length() - 1, LONGEST_STRIDE)
    return usable // stride * stride


class _Fit(NamedTuple):
    """``opened`` has the periods that the baseline runs through, and ``means`` theirs.

    ``skipped`` marks the excursions among those that it was trained on, as they were known then.
    """

    effects: Effects
    baseline: Baseline
    whole: BaselineDesign
    opened: BaselineDesign
    means: Floats
    skipped: Bools

    @classmethod
    def of(cls, history: History, training: History, options: MonitorOptions) -> "_Fit":
        timeline = history.timeline
        periods = seasonal_periods(options.season, timeline)
        effects = Effects.of(training, periods, options.family, options.holidays)
        day = DAY_SECONDS / (timeline.step_seconds or np.inf)
        whole = effects.design(history)
        opened = whole.take(~whole.shut)
        trained = int(opened.rows.searchsorted(len(training)))
        first = max(trained - max(NOISE_ROWS, round(NOISE_WEEKS * 7 * day)), 0)
        opened = opened.take(slice(first, None))
        longest = min(max(LONGEST_EXCURSION, EXCURSION_DAYS * day), max(timeline.year_periods, GUARD))
        baseline = Baseline.of(opened.take(slice(trained - first)), round(longest))
        fitted = baseline.regression.mean(opened)
        means = baseline.filter(opened.y, fitted)[0]
        skipped = baseline.filter(opened.y[: trained - first], fitted[: trained - first])[2]
        return cls(effects, baseline, whole, opened, means, skipped)

    def variance_factors(self, history: History, options: MonitorOptions) -> Floats | None:
        """For each of the ``opened`` periods, by its part of the shortest season: nights may be noisier."""
        period = next(iter(seasonal_periods(options.season, history.timeline)), np.inf)
        rows = self.opened.rows
        used = np.flatnonzero(~self.skipped)
        if len(used) < VARIANCE_CYCLES * period:
            return None
        size = min(round(period), constants.VARIANCE_SLOTS - 1)
        slots = cycle_phases(history.timeline, len(history), period)[rows] * size // round(period)
        y, mean = self.opened.y[used], self.means[used]
        variances = self.baseline.noise.at(mean)
        squares = (y - mean) ** 2 / (mean + variances * mean * mean if self.opened.counts else variances)
        return _slot_factors(squares, slots[used], size)[slots]

    def outbreaks(self) -> Ints:
        """The training periods in long excursions, if a year of days may have taken those for its season."""
        if self.effects.year or all(layer.name != "year" for layer in self.effects.calendar):
            return self.opened.rows[:0]
        long = ndimage.binary_opening(self.skipped, np.ones(GUARD))
        return self.opened.rows[np.flatnonzero(long & (long.mean() < 0.5))]


def _slot_factors(squares: Floats, slots: Ints, size: int) -> Floats:
    """Each slot's mean square over that of all, shrunk toward 1 as far as chance explains their spread."""
    ratios, counts = squares / (squares.mean() + 1e-300), np.bincount(slots, minlength=size) + 1e-9
    excess = np.bincount(slots, ratios - 1, size) / counts
    chi_square = excess**2 @ counts / (ratios.var() + 1e-9)
    return 1 + excess * max(1 - 2 * size / (chi_square + 1e-9), 0)


def _from_one_fit(
    history: History, cutoff: int, count: int, options: MonitorOptions, variances: Floats
) -> np.ndarray:
    """The records of the last ``count`` known periods, by a fit to those before ``cutoff``."""
    training = history.window(0, cutoff)
    fit = _Fit.of(history, training, options)
    if len(outbreaks := fit.outbreaks()):
        y = training.y.copy()
        y[outbreaks] = np.nan
        fit = _Fit.of(history, replace(training, y=y), options)
    effects, baseline, whole, opened, means, _ = fit

    asked, scale = whole.take(slice(-count, None)), effects.scale
    start = max(int(opened.rows.searchsorted(asked.rows[0])) - LAGS, 0)
    recent, means = opened.take(slice(start, None)), means[start:]
    noise, counting = baseline.noise.at(means), scale.counts / means
    if (factors := fit.variance_factors(history, options)) is not None:
        noise = np.maximum(factors[start:] * (noise + counting) - counting, 0.1 * noise)
    # A moving level corrects the constant and the trend, and its own error is in the noise already.
    shared = baseline.regression.variances(recent, 0 if baseline.discount == 1 else 2)
    own = recent.variances + scale.domain.proportional * variances[recent.rows]
    spreads = noise + np.minimum(shared + own, 1.0 if scale.counts else np.inf)
    scores = np.append(np.zeros(LAGS), normal_scores(recent.y, means, spreads, scale.counts))
    totals = spreads + counting

    records, is_open = np.zeros(count, EXPECTATION), ~asked.shut
    places = recent.rows.searchsorted(asked.rows[is_open])
    records["y"], records["unit"], records["df"] = history.y[asked.rows], asked.units, baseline.df
    records["counts"], records["logs"], records["whole"] = scale.counts, scale.logs, scale.domain.counts
    records["mean"] = SHUT_MEAN
    records["mean"][is_open], records["spread"][is_open] = means[places], spreads[places]
    records["before"][is_open] = scores[places[:, None] + np.arange(LAGS)]
    for name, correlation in zip(("near", "far"), baseline.correlations, strict=True):
        records[name][is_open] = ((correlation * noise + shared) / totals)[places]
    centre: Floats = np.exp(records["mean"] + records["spread"] / 2) if scale.logs else records["mean"]
    records["expected"] = centre * asked.units * is_open
    return records
