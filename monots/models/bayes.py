"""Autoregression by the projection posterior of Chakraborty and Ghosal."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from monots.arrays import Floats
from monots.estimators.posterior_draws import PosteriorDraws
from monots.estimators.posterior_settings import Settings, check_choice
from monots.features.terms import Feature, Lag, Trend
from monots.models.adjusted import AdjustedFitted, Means, fit_noise, training_sample
from monots.models.directions import Direction, check_direction
from monots.models.holidays import HolidayModel
from monots.models.simulator import PATHS
from monots.timeline import History


@dataclass(frozen=True, repr=False)
class BayesIsotonicAR(HolidayModel):
    """A mean that is monotone in the last value or in time, with a posterior draw of it behind each path.

    The exposure, the season, holidays and covariates are taken out first.
    Past the end of the training data, each draw of a trend stays at its last level.

    Parameters
    ----------
    on : "lag" or "trend"
        The one feature: the last value, or time.
    prior : "fixed", "random_knots" or "adaptive"
        The prior on the steps, as in :class:`monots.ProjectionPosterior`.
    direction : "increasing" or "decreasing", optional
        By default, that of a straight line through the training data.
    season : "auto", float, sequence of float or None
        The periods to take out first; by default the calendar's shortest, and the week for sub-daily data.
    family : "auto", "count" or "continuous"
        By default, non-negative whole numbers are counts.
    holidays : str, optional
        A country such as ``"US"``, or a part of one such as ``"DE-BY"``, whose public holidays to learn.

    Examples
    --------
    >>> BayesIsotonicAR(on="trend").fit([9, 8, 8, 6, 7, 4, 3, 3]).directions
    {'trend': -1}
    """

    on: Literal["lag", "trend"] = "lag"
    prior: Literal["fixed", "random_knots", "adaptive"] = "fixed"
    direction: Direction | None = None

    fewest_values: ClassVar[int] = 3

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("on", self.on, ("lag", "trend"))
        Settings(prior=self.prior)
        if self.direction is not None:
            check_direction(self.direction)

    def estimate(self, history: History, counts: bool) -> "FittedBayes":
        feature: Feature = Lag(1) if self.on == "lag" else Trend(len(history))
        sample = training_sample(self, history, counts, [feature], self.direction, numeric=True)
        draws = sample.posterior(self.prior)
        # A monotone fit has about n^(1/3) levels, and the paths carry its uncertainty themselves.
        noise = fit_noise(sample, draws.mean(sample.X), len(sample.y) ** (1 / 3), estimation_variance=0)
        return FittedBayes(history, self, counts, sample, noise, draws)


@dataclass(frozen=True, eq=False, repr=False)
class FittedBayes(AdjustedFitted):
    """A fitted :class:`BayesIsotonicAR`."""

    draws: PosteriorDraws

    @property
    def posterior(self) -> PosteriorDraws:
        return self.draws

    def mean_at(self, points: Floats) -> Floats:
        return self.draws.mean(points)

    def path_means(self) -> Means:
        return lambda rows: self.draws.paired(np.broadcast_to(rows, (PATHS, 1)))
