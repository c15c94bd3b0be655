"""Is a series monotone in its lag, in time, in its covariates?"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.errors import DataError, FitError, Message
from monots.estimators.monotonicity import monotonicity_test
from monots.estimators.monotonicity_result import MonotonicityResult
from monots.estimators.seasonal_trend import harmonics, remove_season
from monots.features.offsets import WHOLE_CYCLES, fit_offsets
from monots.features.periods import Season, seasonal_periods
from monots.features.terms import Feature, Known, Lag, Past, TermInputs
from monots.monitoring.findings import current_trend
from monots.timeline import History, is_counts

METHODS = ("l1", "hellinger")
MOST_ROWS_CORRECTED = 2_000
SURE = 0.99  # the probability from which a current trend overrules a test's reassurance
DIRECTIONS = {"increasing": True, "decreasing": False, 1: True, -1: False}


@dataclass(frozen=True, eq=False, repr=False)
class ShapeTest:
    """The test of one series against one feature. It prints as a sentence.

    Attributes
    ----------
    against : str
        The feature, such as ``"lag 1"``, ``"time"`` or a covariate.
    result : MonotonicityResult or None
        None where the test could not be run.
    reason : str or None
        Why it could not.
    direction : {"increasing", "decreasing"} or None
        The direction that was tested.
    chosen : bool
        Whether the data picked that direction.
    removed : tuple of str
        What was taken out of the series first, in words.
    season_left : float or None
        A seasonal period that could not be taken out, as the series spans fewer than two of its cycles.
    contrary_trend : str or None
        In a test against time, the current trend in words if it clearly goes the wrong way.
    """

    against: str
    result: MonotonicityResult | None
    reason: str | None
    chosen: bool
    removed: tuple[str, ...]
    season_left: float | None = None
    contrary_trend: str | None = None

    @property
    def outcome(self) -> str:
        """``"rejected"``, ``"consistent"``, ``"no power"`` or ``"not tested"``."""
        if self.result is None:
            return "not tested"
        if self.result.reject:
            return "rejected"
        return "no power" if self.result.unresolved or self.contrary_trend else "consistent"

    @property
    def direction(self) -> str | None:
        """``"increasing"`` or ``"decreasing"``; None where there is no result."""
        return None if self.result is None else "increasing" if self.result.increasing else "decreasing"

    def drawn(self, y_name: str) -> MonotonicityResult:
        """The result for a plot, in which a contrary trend marks the last bin as unresolved."""
        assert self.result
        result = replace(self.result, y_name=y_name)
        if self.outcome == "no power" and not result.unresolved:
            return replace(result, unresolved=tuple(result.edges[-2:]))
        return result

    def __repr__(self) -> str:
        if self.result is None:
            return Message(f"Not tested against {self.against}. ", self.reason)
        text = f"{self.result}"
        if self.contrary_trend and not (self.result.reject or self.result.unresolved):
            text = (
                f"The test of the whole of {self.result.y_name} has no power against a change this recent"
                f"{', or has taken it out with the season' * bool(self.removed)} ({self.result.evidence})."
            )
        if self.outcome != "no power":
            text += " The direction was picked from the data." * self.chosen
        if self.contrary_trend:
            text = f"{self.contrary_trend} {text}"
        if self.result.reject and self.season_left:
            text += (
                f" That may be a season of {self.season_left:.4g} periods, which takes {WHOLE_CYCLES} "
                "cycles of data to tell from a trend."
            )
        return text


def shape_tests(
    history: History,
    *,
    against: str | Sequence[str] | None = None,
    method: str = "l1",
    season: Season = "auto",
    direction: str | int | Mapping[str, str | int] | None = None,
) -> dict[str, ShapeTest]:
    """Test whether the mean of a series is monotone in each of some features, one at a time.

    The season, the exposure and the effects of categorical covariates are taken out first. A period is left
    out if its value or its feature is unknown, so a lag never reaches across a gap.

    Parameters
    ----------
    history : History
        From ``monots.timeline.prepare`` or :meth:`Backtest.history`.
    against : str or sequence of str, optional
        Any of ``"lag"``, ``"lag 7"``, ``"time"`` and the covariates' names. A past covariate enters at lag 1,
        or as in ``"searches lag 2"``. By default lag 1, time and every covariate.
    method : {"l1", "hellinger"}
        As in :func:`monots.monotonicity_test`.
    season : "auto", number, sequence of numbers or None
        As in the models.
    direction : {"increasing", "decreasing"} or mapping, optional
        For all features, or by name. By default, the way that the series goes on the whole.

    Returns
    -------
    dict of ShapeTest
        By the feature's name, in the order asked for.

    Examples
    --------
    >>> tests = shape_tests(prepare(monots.load_dataset("nile")))
    >>> tests["time"].direction
    'decreasing'
    """
    if method not in METHODS:
        raise DataError(f'method must be "l1" or "hellinger", not {method!r}.')
    features = _features(history, against)
    increasing = _directions(history, direction, list(features))
    inputs, y, removed, periods = _adjusted(history, season)
    too_long = [p for p in seasonal_periods(season, history.timeline) if not _spans(history, p)]

    tests = {}
    for name, feature in features.items():
        result = reason = None
        try:
            result = _test(inputs, y, periods, name, feature, method, increasing.get(name))
        except (DataError, FitError) as error:
            reason = str(error)
        left = too_long[0] if too_long and feature is None else None
        contrary = _contrary_trend(history, season, result) if result and feature is None else None
        tests[name] = ShapeTest(name, result, reason, name not in increasing, removed, left, contrary)
    return tests


def _contrary_trend(history: History, season: Season, result: MonotonicityResult) -> str | None:
    trend = current_trend(history, season)
    wrong = 1 - trend.rising if result.increasing else trend.rising
    return trend.sentence if wrong > SURE else None


def _features(history: History, against: str | Sequence[str] | None) -> dict[str, Feature | None]:
    """Each feature by name, with None for time."""
    if against is None:
        covariates = [*history.known, *history.past, *history.factors]
        against = ["lag 1", "trend" if "time" in covariates else "time", *covariates]
    return dict(_feature(history, name) for name in ([against] if isinstance(against, str) else against))


def _feature(history: History, name: str) -> tuple[str, Feature | None]:
    feature: Feature
    lagged = re.fullmatch(r"(?:(.+) )?lag[ _]?([1-9]\d{0,8})?", str(name))
    if name in history.known or name in history.factors:
        feature = Known(name)
    elif name in history.past:
        feature = Past(name)
    elif lagged and lagged[1] is None:
        feature = Lag(int(lagged[2] or 1))
    elif lagged and lagged[1] in history.past:
        feature = Past(lagged[1], int(lagged[2] or 1))
    elif name in ("time", "trend"):
        return name, None
    else:
        choices = ["lag", "lag 2", "time", *history.known, *history.past]
        raise DataError(f"Cannot test against {name!r}. Choose from {', '.join(map(repr, choices))}.")
    return feature.name, feature


def _directions(history: History, direction: Any, names: list[str]) -> dict[str, bool]:
    """Whether each feature with a given direction is increasing."""
    if isinstance(direction, Mapping):
        given = {_feature(history, name)[0]: way for name, way in direction.items()}
    else:
        given = {} if direction is None else dict.fromkeys(names, direction)
    for name, way in given.items():
        if name not in names:
            raise DataError(f"direction names {name!r}, which is not among the features tested: {names}.")
        if isinstance(way, bool) or way not in list(DIRECTIONS):
            raise DataError(f'A direction must be "increasing" or "decreasing", not {way!r}.')
    return {name: DIRECTIONS[way] for name, way in given.items()}


def _test(
    inputs: TermInputs,
    y: Floats,
    periods: set[float],
    name: str,
    feature: Feature | None,
    method: str,
    increasing: bool | None,
) -> MonotonicityResult:
    history, positions = inputs.history, np.arange(len(y))
    if name in history.factors:
        raise DataError("Its values are categories, which have no order.")
    numbers = positions if feature is None else feature.at(inputs, positions)
    usable = ~np.isnan(numbers + y)
    numbers, y = numbers[usable], y[usable]
    if not len(y):
        raise DataError(f"No period has both a value and its {name}.")
    if numbers.min() == numbers.max():
        raise DataError(f"There is only one value of {name}.")
    if increasing is None:
        # Any increasing mean has a positive covariance with the ranks, however far out a few values lie.
        ranks = pd.Series(numbers).rank().to_numpy()
        increasing = bool((ranks - ranks.mean()) @ (y - y[0]) >= 0)
    x = history.timeline.labels(0, len(usable))[usable] if feature is None else numbers
    # In a long series, a season takes a negligible share of the noise.
    seasons = [harmonics(positions[usable], each) for each in sorted(periods) if len(y) < MOST_ROWS_CORRECTED]
    return monotonicity_test(
        pd.Series(x, name=name),
        pd.Series(y, name=history.name),
        method=method,
        increasing=increasing,
        removed=np.hstack(seasons) if seasons else None,
    )


def _adjusted(history: History, season: Season) -> tuple[TermInputs, Floats, tuple[str, ...], set[float]]:
    """The adjusted series as lags read it and as it is tested, what was taken out, and its seasons."""
    counts = is_counts(history, "auto")
    offsets = fit_offsets(history, season, counts)
    # Offsets leave out the year of daily data, and mistake a jump for part of a long season.
    usable = [period for period in seasonal_periods(season, history.timeline) if _spans(history, period)]
    is_long = bool(usable and (len(usable) > 1 or offsets.periods) and _is_long(history, usable[-1]))
    if is_long and usable[-1] in offsets.periods and len(usable) == 1:
        offsets = fit_offsets(history, None, counts)  # fitted twice, a season would take noise twice
    adjustment = offsets.over(history, len(history))
    y, periods = adjustment.remove(history.y), set(offsets.periods)
    if is_long and not np.isnan(y).all():
        y = remove_season(y, usable[-1])
        periods.add(usable[-1])
    removed = (
        *(f"a season of {period:.4g} periods" for period in sorted(periods)),
        *(f"the effect of {column}" for column in offsets.responses.categories),
        *["the exposure"] * (history.exposure is not None),
    )
    return TermInputs(history, adjustment.bridge(y)), y, removed, periods


def _spans(history: History, period: float) -> bool:
    return len(history) >= WHOLE_CYCLES * round(period)


def _is_long(history: History, period: float) -> bool:
    """Whether a season is too slow to average out within the ``n ** (1/3)`` bins of a test."""
    return 4 * period > len(history) ** (2 / 3)
