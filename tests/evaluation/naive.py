"""Scores as their definitions state them, and small models whose forecasts are known exactly."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from monots import Forecast
from monots.distributions.families import NegativeBinomial
from monots.distributions.levels import HUB_LEVELS


def interval_score_wis(quantile, y):
    """Bracher, Ray, Gneiting and Reich (2021), equation 1; ``quantile`` maps a level to its value."""
    alphas = [2 * level for level in HUB_LEVELS if level < 0.5]
    total = abs(y - quantile(0.5)) / 2
    for alpha in alphas:
        lower, upper = quantile(alpha / 2), quantile(round(1 - alpha / 2, 12))
        total += alpha / 2 * (upper - lower + 2 / alpha * (max(lower - y, 0) + max(y - upper, 0)))
    return total / (len(alphas) + 0.5)


def pairwise_crps(draws, y):
    return np.abs(draws - y).mean() - np.abs(draws[:, None] - draws).mean() / 2


def ranked_probability_score(support, cdf, y):
    return np.sum((cdf - (support >= y)) ** 2)


def daily(values, start="2021-01-04", name="y"):
    return pd.Series(values, pd.date_range(start, periods=len(values)), name=name)


def poisson_series(n=80, mean=8, seed=0):
    return daily(np.random.default_rng(seed).poisson(mean, n))


@dataclass(frozen=True)
class Fixed:
    """A model of a user's own, which always forecasts the same negative binomial."""

    mean: float
    dispersion: float = 0.0

    @property
    def name(self):
        return f"Fixed({self.mean:g})"

    def fit(self, y, **covariates):
        return self

    update = fit

    def forecast(self, h, *, seed=0, **covariates):
        step, rng = NegativeBinomial(self.mean, self.dispersion), np.random.default_rng(seed)
        return Forecast(
            pd.RangeIndex(h), np.array([step.draw(rng, 1000) for _ in range(h)]), [step] * h, True
        )


@dataclass
class Spy:
    """Notes all that it is shown, and fails on the training lengths in ``fails``."""

    fails: tuple = ()
    calls: list = field(default_factory=list)

    def fit(self, y, **covariates):
        self.calls.append(("fit", y, covariates))
        if len(y) in self.fails:
            raise ZeroDivisionError("no luck")
        return self

    def update(self, y, **covariates):
        self.calls.append(("update", y, covariates))
        return self

    def forecast(self, h, *, seed=0, **covariates):
        self.calls.append(("forecast", h, covariates))
        return Forecast.from_paths(pd.RangeIndex(h), np.random.default_rng(seed).poisson(8, (h, 200)))

    def seen(self, kind):
        return [call[1:] for call in self.calls if call[0] == kind]
