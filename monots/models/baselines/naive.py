"""The random walk, plain and seasonal."""

from dataclasses import dataclass, field

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import Scale
from monots.errors import DataError, FitError
from monots.features.offsets import fit_holiday_offsets
from monots.features.periods import Season, check_season, seasonal_periods
from monots.features.terms import Lag
from monots.models.baselines.gaussian import FittedGaussian, least_spread
from monots.models.baselines.regression import Adjusted
from monots.models.holidays import HolidayModel
from monots.timeline import History

CYCLES_BRIDGED = 8


@dataclass(frozen=True, repr=False)
class Naive(HolidayModel):
    """The last value, or that of one season ago, with the intervals of a random walk.

    It ignores covariates. The exposure and the holidays are taken out of the value, and put back.

    Parameters
    ----------
    season : None, float or "auto"
        ``None`` repeats the last value, and a period, rounded to whole steps, repeats the last cycle.
        ``"auto"`` takes the calendar's shortest season if the series covers it twice, and none otherwise.
    family : {"auto", "count", "continuous"}
        Forecasts of counts are rounded, and cut at zero.
    holidays : str, optional
        A country such as ``"US"``, or a part of one such as ``"DE-BY"``, whose public holidays to learn.

    Examples
    --------
    >>> Naive(season=2).fit([10, 20, 11, 21]).forecast(3).quantile(0.5)[0.5].tolist()
    [11, 21, 11]
    """

    season: Season = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (periods := check_season(self.season)) != "auto" and len(periods) > 1:
            raise DataError(f"Naive repeats one season, so give one period, not {self.season!r}.")

    def estimate(self, history: History, counts: bool) -> "FittedNaive":
        offsets, lag = fit_holiday_offsets(history, counts, self.holidays), self._lag(history)
        z = Adjusted(history, offsets).rates
        spread = max(_step_deviation(z, lag), least_spread(z, Scale(), counts))
        return FittedNaive(history, self, counts, (Lag(lag),), np.array([0.0, 1.0]), offsets, spread, Scale())

    def _lag(self, history: History) -> int:
        lag = round(min(seasonal_periods(self.season, history.timeline), default=1))
        if self.season == "auto":
            return lag if len(history) >= 2 * lag else 1
        if len(history) < lag:
            raise FitError(f"{self} needs a whole season, and {history.name!r} has {len(history)} periods.")
        return lag


@dataclass(frozen=True, eq=False, repr=False)
class FittedNaive(FittedGaussian):
    """A fitted :class:`Naive`: an autoregression with one slope of 1."""

    @property
    def memory(self) -> int:
        """Back to where each phase was last known, if that is within a few cycles."""
        lag = super().memory
        cycles = min(len(self.history) // lag, CYCLES_BRIDGED)
        known = ~np.isnan(self.history.y[::-1][: cycles * lag].reshape(cycles, lag))
        return lag * max(int(known.argmax(axis=0).max()), 1)


def _step_deviation(z: Floats, lag: int) -> float:
    """The walk's deviation, from the changes between known values at the same phase, however far apart."""
    known = np.flatnonzero(~np.isnan(z))
    known = known[np.argsort(known % lag, kind="stable")]
    same_phase = np.diff(known % lag) == 0
    if not same_phase.any():
        return float(np.sqrt(2) * np.nanstd(z))
    changes, steps = np.diff(z[known])[same_phase], np.diff(known)[same_phase] / lag
    return float(np.sqrt(np.mean(changes**2 / steps)))
