"""The effect of each group of periods, such as Mondays or promotions, shrunk toward none."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from monots.arrays import Bools, Floats, Ints
from monots.kernels.moments import group_means

COUNT_AT_HALF_WEIGHT = 10.0  # far above it a ratio gets no more precise, so one outbreak cannot rule the rest


@dataclass(frozen=True, eq=False)
class Comparison:
    """Groups of periods, measured from the ``reference`` group or, in a cycle, from the mean of all.

    A method gives None where the groups do not differ at this ``significance``.
    """

    groups: Ints
    size: int
    reference: int | None
    significance: float

    def factors(self, y: Floats, base: Floats) -> Floats | None:
        """Each group's multiplier of ``base``, always positive."""
        base = np.where(base > 1e-9, base, 0.0)
        found = self._analyse(y / np.maximum(base, 1e-9), base / (base + COUNT_AT_HALF_WEIGHT))
        if found is None:
            return None
        means, centre, doubts = found
        half_an_event = 0.5 / (np.bincount(self.groups, base, self.size) + 0.5)
        ratios = np.maximum(means / (centre or means.mean()), half_an_event)
        # Counts scatter less where they are low, so a phase that is always zero stays near it.
        return 1 + (ratios - 1) / (1 + doubts * np.minimum(ratios, 1))

    def shifts(self, residuals: Floats, usable: Bools) -> Floats | None:
        """What each group adds."""
        found = self._analyse(residuals, usable.astype(np.float64))
        if found is None:
            return None
        means, centre, doubts = found
        return (means - centre) / (1 + doubts)

    def _analyse(self, values: Floats, weights: Floats) -> tuple[Floats, float, Floats] | None:
        """Each group's mean, the mean under no effect, and each one's error variance over the effects'."""
        table = np.zeros((3, self.size))
        between, within, overall, signal, noise = group_means(values, weights, self.groups, table)
        if between < 1 or within < (2 if self.reference is not None else max(2, between / 2)):
            return None
        if self.reference is None:  # the moving average has absorbed one period's noise in each cycle
            noise *= self.size / (self.size - 1)
        if signal <= noise + 1e-20 * overall**2:
            return None
        if noise and special.fdtrc(between, within, signal / noise) > self.significance:
            return None
        _, totals, means = table
        seen = totals > 0
        centre = overall if self.reference is None or not seen[self.reference] else means[self.reference]
        means[~seen] = centre
        errors = noise / np.where(seen, totals, np.inf)
        spread = ((means - centre) ** 2 - errors).sum() / between
        return (means, centre, errors / spread) if spread > 0 else None
