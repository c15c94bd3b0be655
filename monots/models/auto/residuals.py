"""The observed periods beside their one-step means."""

from typing import NamedTuple

import numpy as np

from monots.arrays import Bools, Floats, Ints
from monots.features.domain import Domain
from monots.kernels import regimes as k
from monots.models.auto.isotonic import IsotonicCorrection
from monots.models.auto.regimes import Regimes


class OneStep(NamedTuple):
    """``level`` is the mean before any effect. ``shifts`` marks the first period of each new level."""

    y: Floats
    mean: Floats
    level: Floats
    recency: Floats
    slots: Ints
    outliers: Bools
    shifts: Bools
    domain: Domain

    @classmethod
    def of(cls, regimes: Regimes, link: k.Link, correction: IsotonicCorrection | None) -> "OneStep":
        """Under the likeliest account of the history."""
        inputs, lineage = regimes.inputs, regimes.lineage
        rows, level = inputs.rows[1:], lineage[k.MEAN]
        if correction:
            bend = lineage[k.ITS_MULTIPLIER] * correction.at(lineage[k.ETA], lineage[k.LAST])
            level = np.where(regimes.growing, level, k.link_means(link, lineage[k.ETA] + bend))
        mean = inputs.domain.restore(level, inputs.effect[rows])
        return cls(
            inputs.y[rows],
            mean,
            level,
            inputs.recency,
            inputs.slots[rows],
            regimes.outliers,
            regimes.shifts,
            inputs.domain,
        )

    def without(self, marked: Bools) -> "OneStep":
        """The other periods, if there are any."""
        if np.count_nonzero(marked) in (0, len(marked)):
            return self
        kept = np.flatnonzero(~marked)
        return self._replace(**{name: getattr(self, name)[kept] for name in self._fields[:-1]})
