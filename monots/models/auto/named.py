"""The linear predictor's many columns, gathered into the few features that people read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monots.arrays import Floats
from monots.kernels.regimes import EWMAS, from_link, to_link
from monots.models.auto.posterior import GROWTH, Predictor
from monots.models.auto.regimes import Regimes
from monots.models.auto.regression import design


@dataclass(frozen=True, eq=False)
class NamedFeatures:
    """Each feature is the fitted blend of a group of columns, and its slope is the sum of theirs."""

    predictor: Predictor

    @cached_property
    def groups(self) -> dict[str, slice]:
        seasonal, coefficients = self.predictor.seasonal_rows, self.predictor.coefficients
        optional = {"growth": GROWTH, "seasonal lag": seasonal}
        used = {name: rows for name, rows in optional.items() if coefficients[rows].any()}
        trend = slice(seasonal.stop + 1, seasonal.stop + 2)
        return {"level": slice(1, EWMAS), "last": slice(0, 1), **used, "trend": trend}

    @property
    def slopes(self) -> dict[str, float]:
        return {name: float(self.predictor.coefficients[rows].sum()) for name, rows in self.groups.items()}

    def features(self, regimes: Regimes) -> Floats:
        """A column for each feature: the level and the last value as adjusted values, the trend as t/n."""
        link = self.predictor.link
        _, base, columns = design(link, regimes)
        blends = {}
        for name, rows in self.groups.items():
            weights = self.predictor.coefficients[rows]
            blends[name] = (weights @ columns[rows] / weights.sum()) if weights.any() else columns[rows][0]
        return np.column_stack(
            [from_link(link, base + x) if name in ("level", "last") else x for name, x in blends.items()]
        )

    def eta(self, features: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
        """The linear predictor, without the pull of the year, and the last value on the link scale."""
        link, columns = self.predictor.link, dict(zip(self.groups, features.T, strict=True))
        columns |= {name: to_link(link, columns[name]) for name in ("level", "last")}
        slopes = {name: coefficients[rows].sum() for name, rows in self.groups.items()}
        # A posterior draw may stray past the bounds that the fit keeps.
        slopes |= {name: max(slope, 0) for name, slope in slopes.items() if name != "trend"}
        slopes["last"] = min(slopes["last"], 1)
        slopes["level"] = 1 - slopes["last"]
        terms = (slope * columns[name] for name, slope in slopes.items())
        return sum(terms, coefficients[self.predictor.seasonal_rows.stop]), columns["last"]
