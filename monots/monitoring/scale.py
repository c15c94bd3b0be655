"""The scale on which a series is judged, and the distribution that it has there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from monots.arrays import Bools, Floats
from monots.distributions.families import count_log_pmf
from monots.features.domain import Domain
from monots.timeline.history import not_counts

LOG_FLOOR = 1e-6  # of the typical value, which stands in for a zero that comes after the fit
LEAST_TAIL = 1e-300


@dataclass(frozen=True)
class WorkingScale:
    """Negative binomial ``counts`` of a ``unit``, or normal errors, in ``logs`` or not.

    Amounts that are sometimes nothing are counted in small units, which gives them a mass at zero and a
    gamma tail.
    """

    domain: Domain
    counts: bool
    logs: bool

    @classmethod
    def of(cls, y: Floats, family: str) -> "WorkingScale":
        known = y[~np.isnan(y)]
        domain = Domain.of(known, family != "continuous" and not not_counts(known).any())
        counts = domain.counts or (domain.proportional and not known.all())
        return cls(domain, counts, domain.proportional and not counts)

    @property
    def unit(self) -> float:
        return self.domain.small if self.counts else self.domain.typical

    def forward(self, y: Floats) -> Floats:
        return to_working(y, self.unit, self.counts, self.logs)


def to_working(y: Floats, unit: Any, counts: Any, logs: Any) -> Floats:
    scaled = y / unit
    return np.where(
        logs, np.log(np.maximum(scaled, LOG_FLOOR)), np.where(counts, np.maximum(scaled, 0), scaled)
    )


def normal_scores(y: Floats, mean: Floats, spread: Floats, counts: Bools | bool) -> Floats:
    """The standard normal quantile of each value's probability, with half of a count's own mass on each side.

    ``spread`` is the dispersion of ``counts``, and otherwise the variance.
    """
    scores = (y - mean) / np.sqrt(np.maximum(spread, 1e-300))
    where = np.broadcast_to(counts, scores.shape)
    y, mean, spread = y[where], mean[where], spread[where]
    size = 1 / np.maximum(spread, 1e-7 / np.maximum(mean, 1))
    high, failure, success = y > mean, mean / (size + mean), size / (size + mean)
    # The nearer tail is summed, so that it keeps its digits.
    first, second, at = (
        np.where(high, y + 1, size),
        np.where(high, size, y + 1),
        np.where(high, failure, success),
    )
    mass = 0.5 * np.exp(count_log_pmf(y, mean, 1 / size))
    tail = special.betainc(first, second, at) + np.where(high, mass, -mass)
    scores[where] = np.where(high, -1, 1) * special.ndtri(np.maximum(tail, LEAST_TAIL))
    return scores
