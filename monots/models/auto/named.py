"""The guide's many columns, gathered into the few features that people read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from monots.arrays import Floats
from monots.models.auto.guide import GROWTH, LEVELS, Guide, design
from monots.models.auto.sample import Sample


@dataclass(frozen=True, eq=False)
class NamedGuide:
    """Each feature is the fitted blend of a group of columns, and its slope is the sum of theirs."""

    guide: Guide

    @cached_property
    def groups(self) -> dict[str, slice]:
        surprises, coefficients = self.guide.surprise_rows, self.guide.coefficients
        optional = {"growth": GROWTH, "seasonal lag": surprises}
        used = {name: rows for name, rows in optional.items() if coefficients[rows].any()}
        trend = slice(surprises.stop + 1, surprises.stop + 2)
        return {"level": slice(1, LEVELS), "last": slice(0, 1), **used, "trend": trend}

    @property
    def slopes(self) -> dict[str, float]:
        return {name: float(self.guide.coefficients[rows].sum()) for name, rows in self.groups.items()}

    def features(self, sample: Sample) -> Floats:
        """A column for each feature: the level and the last value as adjusted values, the trend as t/n."""
        link = self.guide.link
        base, columns = design(link, sample.recall, sample.clock)
        blends = {}
        for name, rows in self.groups.items():
            weights = self.guide.coefficients[rows]
            blends[name] = (weights @ columns[rows] / weights.sum()) if weights.any() else columns[rows][0]
        blends["level"] = link.scale.backward(base + blends["level"])
        blends["last"] = sample.recall.levels[0]
        blends["trend"] = blends["trend"] + 0.5
        return np.column_stack(list(blends.values()))

    def eta(self, features: Floats, coefficients: Floats) -> tuple[Floats, Floats]:
        """The guide, and the last value on the link scale, at rows of features, with no pull of the year."""
        link, columns = self.guide.link, dict(zip(self.groups, features.T, strict=True))
        if link.power < 1:
            columns["level"] = link.scale.forward(np.maximum(columns["level"], 1e-9 * link.floor))
        last = np.maximum(columns["last"], 0) if link.power < 1 else columns["last"]
        columns["last"] = link.of_levels(last[None], slice(1))[0]
        columns["trend"] = np.minimum(columns["trend"], 1) - 0.5
        slopes = {name: coefficients[rows].sum() for name, rows in self.groups.items()}
        # A posterior draw may stray past the bounds that the fit keeps.
        slopes |= {name: max(slope, 0) for name, slope in slopes.items() if name != "trend"}
        slopes["last"] = min(slopes["last"], 1)
        slopes["level"] = 1 - slopes["last"]
        terms = (slope * columns[name] for name, slope in slopes.items())
        return sum(terms, coefficients[self.guide.surprise_rows.stop]), columns["last"]
