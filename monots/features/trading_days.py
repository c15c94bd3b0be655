"""Monthly and quarterly totals that follow the number of days, or of working days, in each period."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.detrending import robust_variance
from monots.features.domain import Domain
from monots.features.phases import EVERY_DAY, WORKING_WEEKS, Grouping, PhaseTable
from monots.features.seasonality import Tables
from monots.features.shrinkage import slab


def trading_days(y: Floats, offset: Floats, table: PhaseTable, year: int, domain: Domain) -> Tables:
    """The likeliest effect by number of days, if any is likelier than none.

    The mean may be proportional to the days of one working week, or to all days, as leap years show. The
    slope on the logarithm of those days may also be any other, with a heavy-tailed prior.
    """
    adjusted = domain.remove(y, offset)
    if domain.proportional:
        adjusted = np.log(adjusted + domain.small)
    groupings = [Grouping(week) for week in (EVERY_DAY, *WORKING_WEEKS)]
    rows = np.array([*(np.log(table[grouping].phase) for grouping in groupings), adjusted])
    rows = rows[:, np.isnan(adjusted).argmin() :]
    changes = rows[:, 2:] + rows[:, :-2] - 2 * rows[:, 1:-1]
    # The calendar shows in two ways: from one year to the next, and as a jagged edge on the average year.
    whole = changes[:, changes.shape[1] % year :].reshape(len(rows), -1, year)
    views = [changes[:, year:] - changes[:, :-year], whole.mean(axis=1) if whole.size else changes[:, :0]]
    information, score, noise = np.zeros(len(groupings)), np.zeros(len(groupings)), np.inf
    for view in views:
        if np.count_nonzero(known := ~np.isnan(view[-1])) >= max(year, constants.TRADING_DAY_ROWS):
            x, z = view[:-1, known], view[-1, known]
            weights, variance = _robust_precision(x, z)
            information, score = information + (weights * x * x).sum(axis=1), score + (weights * x) @ z
            noise = min(noise, variance)
    if noise == np.inf:
        return {}
    information += 1e-200
    spreads = rows[:-1].var(axis=1) + 1e-12
    free, kept = slab(score / np.sqrt(information), information * noise / spreads)
    exact = score - information / 2 if domain.proportional else np.full(len(groupings), -np.inf)
    best = int(np.maximum(free, exact).argmax())
    if max(free[best], exact[best]) + np.log(constants.TRADING_DAY_ODDS / len(groupings)) <= 0:
        return {}
    slope = 1.0 if exact[best] >= free[best] else kept[best] * score[best] / information[best]
    days = np.maximum(np.arange(table[groupings[best]].size), 1)
    return {groupings[best]: slope * (np.log(days) - rows[best].mean())}


def _robust_precision(x: Floats, z: Floats) -> tuple[Floats, float]:
    """Student t precisions of ``z`` about a line through each row of ``x``, and the least error variance."""
    weights = np.ones_like(x)
    for _ in range(2):
        slopes = (weights * x) @ z / ((weights * x * x).sum(axis=1) + 1e-200)
        squares = (z - slopes[:, None] * x) ** 2
        variance = (
            robust_variance(squares[np.sqrt(squares).sum(axis=1).argmin()]) + 1e-12 * float(z @ z) + 1e-100
        )
        # Halved, since differences that overlap are not independent.
        weights = (
            0.5 * (constants.EFFECT_TAIL_DF + 1) / (constants.EFFECT_TAIL_DF * variance + squares.min(axis=0))
            + 0 * x
        )
    return weights, variance
