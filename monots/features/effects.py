"""The order in which a series' effects are learned."""

import numpy as np

from monots.arrays import Floats
from monots.features.calendar import CalendarEffect, fit_calendar
from monots.features.constants import SHUT
from monots.features.covariates import CovariateRegression
from monots.features.detrending import lump_size
from monots.features.domain import Domain
from monots.features.responses import Responses
from monots.timeline import History


def fit_effects(
    history: History, y: Floats, offset: Floats, periods: tuple[float, ...], domain: Domain, place: str | None
) -> tuple[list[CalendarEffect], Responses]:
    """Backfit the calendar and the covariates. Special dates come last, after the holidays."""
    responses, n = Responses(), len(y)
    effect: Floats = np.zeros(n)
    if history.known or history.past or history.factors or place:
        regression = CovariateRegression(history, y, domain, place)
        lump = lump_size(regression.y, periods[0] if periods else 0.0, domain)
        effect = np.where(regression.shut, SHUT, 0.0)
        for _ in range(2):
            seasons = fit_calendar(history, y, offset + effect, periods, domain, dates=False)
            responses = regression.fit(offset, [season.fitted for season in seasons], lump)
            effect = responses.total(history, n)
    return fit_calendar(history, y, offset + effect, periods, domain), responses
