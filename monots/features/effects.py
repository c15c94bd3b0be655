"""The order in which a series' effects are learned."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.calendar import CalendarEffect, fit_calendar
from monots.features.covariates import CovariateRegression
from monots.features.domain import Domain
from monots.features.phases import cycle_phases
from monots.features.responses import Responses
from monots.features.structural_zeros import is_shut
from monots.timeline import History


def fit_effects(
    history: History, y: Floats, offset: Floats, periods: tuple[float, ...], domain: Domain, place: str | None
) -> tuple[list[CalendarEffect], Responses]:
    """Backfit the calendar and the covariates. Special dates come last, after the holidays."""
    responses, n = Responses(), len(y)
    effect: Floats = np.zeros(n)
    if history.known or history.past or history.factors or place:
        regression = CovariateRegression(history, y, domain, place, periods[0] if periods else 0.0)
        effect = np.where(regression.shut, constants.SHUT, 0.0)
        for first in (True, False):
            layers = fit_calendar(history, y, offset + effect, periods, domain, dates=False)
            # A wave that an indicator leads, or a peak in a holiday's week, is theirs before the year's.
            seasons = [
                layer.fitted
                * (domain.proportional & is_shut(layer.fitted) if first and layer.name == "year" else 1)
                for layer in layers
            ]
            responses = regression.fit(sum(seasons, offset), _harmonics(history, layers), final=not first)
            effect = responses.total(history, n)
    return fit_calendar(history, y, offset + effect, periods, domain), responses


def _harmonics(history: History, layers: list[CalendarEffect]) -> list[Floats]:
    """Fourier terms of the seasons found, so that a covariate is judged on what it adds to them."""
    n, columns = len(history), []
    periods = sorted({period for layer in layers for _, period in layer.tables if period})
    for period in periods:
        orders = min(constants.SEASONAL_HARMONICS, round(period) // 2, int(n / period))
        angle = 2 * np.pi * cycle_phases(history.timeline, n, period) / round(period)
        columns += [wave(k * angle) for k in range(1, orders + 1) for wave in (np.cos, np.sin)][
            : round(period) - 1
        ]
    return columns
