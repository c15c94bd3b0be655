"""The prior of the dynamics: the default one, or a panel's by empirical Bayes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.constants import PriorComponent
from monots.kernels.regimes import EWMAS


class Priors(NamedTuple):
    """The mixture prior of the coefficients, and the log odds of each link."""

    components: tuple[PriorComponent, ...] = tuple(constants.PRIOR_COMPONENTS.values())
    links: tuple[float, ...] = constants.LINK_LOG_ODDS

    @classmethod
    def of(cls, slopes: Floats, probabilities: Floats, links: Floats) -> "Priors":
        """From series (rows) fitted under the default: one more component, and odds that follow theirs."""
        default, count = cls(), constants.PANEL_PRIOR_SERIES
        odds = np.array([each.odds for each in default.components])
        odds = probabilities.sum(axis=0) + count * odds / odds.sum()
        mean = slopes.mean(axis=0).tolist()
        sd = (slopes.std(axis=0, ddof=1) + constants.LEAST_SLOPE_SD).tolist()
        drift = odds @ [each.drift_sd for each in default.components] / odds.sum()
        panel = PriorComponent(
            constants.PANEL_ODDS * len(slopes),
            *(tuple(part) for part in (mean[:EWMAS], sd[:EWMAS], mean[EWMAS:], sd[EWMAS:], drift.tolist())),
        )
        others = (each._replace(odds=x) for each, x in zip(default.components, odds.tolist(), strict=True))
        chosen = np.log(links.sum(axis=0) + count * np.exp(default.links) / np.exp(default.links).sum())
        return cls((*others, panel), tuple(chosen.tolist()))

    @lru_cache(maxsize=64)  # noqa: B019
    def tables(self, lags: int, deterministic: int) -> tuple[Floats, Floats, Floats]:
        """Each component's log odds, means and precisions."""
        seasonal, years = lags * len(constants.SEASONAL_RESIDUALS_FROM), deterministic - 2
        means = [each.shares + each.growth + (0,) * (seasonal + 2 + years) for each in self.components]
        deviations = [
            each.shares_sd
            + each.growth_sd
            + (constants.SEASONAL_LAG_SD,) * seasonal
            + each.drift_sd
            + (constants.YEAR_SD,) * years
            for each in self.components
        ]
        odds = [each.odds for each in self.components]
        return np.log(odds), np.array(means, dtype=float), np.array(deviations) ** -2.0
