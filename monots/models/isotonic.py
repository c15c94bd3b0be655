"""Autoregression by the hyperrectangle estimator of Fokianos, Leucht and Neumann."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any, cast

import numpy as np

from monots.arrays import Floats
from monots.errors import DataError
from monots.estimators.boxes import BoxFit, fit_boxes
from monots.estimators.grid import Bins
from monots.estimators.posterior_draws import PosteriorDraws
from monots.features.lags import check_lags, is_whole
from monots.features.terms import Feature, Known, Lag, Level, Past, Trend
from monots.models.adjusted import AdjustedFitted, Means, TrainingSet, fit_noise, training_sample
from monots.models.directions import Directions, check_directions
from monots.models.holidays import HolidayModel
from monots.timeline import History

MAX_FEATURES = 16
MOST_CELLS = 4096


@dataclass(frozen=True, repr=False)
class IsotonicAR(HolidayModel):
    """A mean that is monotone in each of the features you name, and otherwise free.

    The mean is an average of past values, so once the season and the exposure are taken out it never
    leaves their range. Past the end of the training data the trend stays at its last level.

    Parameters
    ----------
    lags : int or sequence of int
        The lags of ``y``; 3 means 1 to 3, and 0 none.
    trend : bool
        Whether time, as ``t/n``, is a feature.
    levels : float or sequence of float
        An exponentially weighted mean of ``y`` for each, which is the weight of its newest value.
    past_lags : int or sequence of int
        The lags of each ``past=`` covariate. Numeric ``known=`` covariates enter without a lag.
    directions : dict, str or int, optional
        ``"increasing"`` (1) or ``"decreasing"`` (-1), for all features or by name, as in
        ``{"lag 1": 1, "price": -1}``. Any other feature takes the sign of its slope in a linear regression.
    max_bins : "auto", int or None
        The most bins on each feature. None is exact: slow, and it overshoots at the edge in time.
    season : "auto", float, sequence of float or None
        The periods to take out first; by default the calendar's shortest, and the week for sub-daily data.
    family : "auto", "count" or "continuous"
        By default, non-negative whole numbers are counts.
    holidays : str, optional
        A country such as ``"US"``, or a part of one such as ``"DE-BY"``, whose public holidays to learn.

    Examples
    --------
    >>> fitted = IsotonicAR(lags=1, trend=False).fit([0, 9] * 18)
    >>> fitted.directions
    {'lag 1': -1}
    """

    lags: int | Sequence[int] = (1,)
    trend: bool = True
    levels: float | Sequence[float] = ()
    past_lags: int | Sequence[int] = (1,)
    directions: Directions = None
    max_bins: Bins = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "lags", check_lags(self.lags, "lags", MAX_FEATURES))
        object.__setattr__(self, "past_lags", check_lags(self.past_lags, "past_lags", MAX_FEATURES))
        object.__setattr__(self, "levels", _check_weights(self.levels))
        object.__setattr__(self, "directions", check_directions(self.directions))
        if self.trend not in (True, False):
            raise DataError(f"trend must be True or False, not {self.trend!r}.")
        if self.max_bins not in ("auto", None) and not is_whole(self.max_bins, 1):
            raise DataError(f'max_bins must be "auto", None or a whole number from 1, not {self.max_bins!r}.')

    def estimate(self, history: History, counts: bool) -> "FittedIsotonic":
        sample = training_sample(self, history, counts, self._features(history), self.directions)
        surface = fit_boxes(sample.X, sample.y, sample.weights, sample.increasing, self._bins(sample))
        means = _estimate(surface, sample, sample.X)
        ordered = np.sort(means)
        used = 1 + int(np.count_nonzero(ordered[1:] - ordered[:-1] > 1e-9 * (ordered[-1] - ordered[0])))
        floor = _floor(sample, means, ordered[-1]) if counts else -np.inf
        noise = fit_noise(sample, np.maximum(means, floor), used, used / len(means))
        return FittedIsotonic(history, self, counts, sample, noise, surface, floor)

    def _features(self, history: History) -> list[Feature]:
        lags, levels, past_lags = cast("tuple[tuple, ...]", (self.lags, self.levels, self.past_lags))
        features: list[Feature] = [
            *map(Lag, lags),
            *map(Level, levels),
            *([Trend(len(history))] if self.trend else []),
            *map(Known, history.known),
            *(Past(column, lag) for column in history.past for lag in past_lags),
        ]
        if history.past and not past_lags:
            raise DataError("Past covariates enter only lagged, so past_lags cannot be empty.")
        if not 0 < len(features) <= MAX_FEATURES:
            raise DataError(
                f"IsotonicAR takes 1 to {MAX_FEATURES} features (lags, levels, the trend and numeric "
                f"covariates), and was given {len(features)}."
            )
        names = [*(feature.name for feature in features), "y"]
        if len(set(names)) < len(names):
            raise DataError(f"The name {max(names, key=names.count)!r} is taken. Rename that covariate.")
        return features

    def _bins(self, sample: TrainingSet) -> list[Bins]:
        if self.max_bins != "auto":
            return [self.max_bins] * len(sample.features)
        # The paper's boxes have sides of n^(-1/(d+2)); a clear signal is worth more data, and time gets wider
        # bins because a forecast is made in the last, with nothing beyond to steady it.
        rows, d = len(sample.y), len(sample.features)
        bins = min(2.5 * (rows * sample.variance_ratio) ** (1 / (d + 2)), MOST_CELLS ** (1 / d), rows / 2)
        return [max(2, round(0.6 * bins if isinstance(f, Trend) else bins)) for f in sample.features]


@dataclass(frozen=True, eq=False, repr=False)
class FittedIsotonic(AdjustedFitted):
    """A fitted :class:`IsotonicAR`."""

    surface: BoxFit
    floor: float

    @property
    def memory(self) -> int:
        return max((lag.periods for lag in self.sample.features if isinstance(lag, Lag)), default=1)

    def mean_at(self, points: Floats) -> Floats:
        return np.maximum(_estimate(self.surface, self.sample, points), self.floor)

    @cached_property
    def posterior(self) -> PosteriorDraws:
        return self.sample.posterior()

    def path_means(self) -> Means:
        return self.mean_at


def _estimate(surface: BoxFit, sample: TrainingSet, points: Floats) -> Floats:
    """The bound that looks back in time, as the other has no data ahead; with no trend, the midpoint."""
    lower, upper = surface.bounds(points)
    for feature, sign in zip(sample.features, sample.signs, strict=True):
        if isinstance(feature, Trend):
            return lower if sign > 0 else upper
    return (lower + upper) / 2


def _floor(sample: TrainingSet, means: Floats, highest: float) -> float:
    """Half an event over the periods fitted as zero, so that no path is caught there for good."""
    floor = 0.5 / (sample.scale @ (means <= 1e-12 * highest) or sample.scale.sum())
    return float(min(floor, 0.5 * means.sum() / len(means) or floor))


def _check_weights(levels: Any) -> tuple[float, ...]:
    weights = levels if isinstance(levels, tuple) else (levels,)
    if not all(isinstance(weight, Real) and 0 < float(weight) <= 1 for weight in weights):
        raise DataError(f"levels must be weights above 0 and at most 1, such as [0.5, 0.1], not {levels!r}.")
    return tuple(dict.fromkeys(map(float, weights)))
