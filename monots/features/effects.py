"""The order in which a series' effects are learned."""

from collections.abc import Mapping

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.calendar_effects import CalendarEffect, fit_calendar
from monots.features.covariates import CovariateRegression
from monots.features.domain import Domain
from monots.features.phases import cycle_phases
from monots.features.responses import Responses
from monots.features.shared_responses import with_shared
from monots.features.structural_zeros import is_shut
from monots.timeline import History


def fit_effects(
    history: History,
    y: Floats,
    offset: Floats,
    periods: tuple[float, ...],
    domain: Domain,
    place: str | None,
    plain: float | None = None,
    *,
    directions: Mapping[str, int] | None = None,
    shared: Responses | None = None,
) -> tuple[list[CalendarEffect], Responses]:
    """The calendar, and the responses to covariates and holidays.

    ``plain`` is as in ``fit_calendar``. The responses keep to the ``directions``, and
    depart from a panel's ``shared`` ones where the series has evidence.
    """
    responses, shared, directions = Responses(), shared or Responses(), directions or {}
    if history.known or history.past or history.factors or place:
        lines = {line.feature.name for line in shared.numeric}  # a departure may have either sign
        signs = {name: sign for name, sign in directions.items() if name not in lines}
        own = fit_responses(history, y, offset + shared.total(history, len(y)), periods, domain, place, signs)
        responses = with_shared(own, shared, directions)
        offset = offset + responses.total(history, len(y))
    return fit_calendar(history, y, offset, periods, domain, plain=plain), responses


def fit_responses(
    history: History,
    y: Floats,
    offset: Floats,
    periods: tuple[float, ...],
    domain: Domain,
    place: str | None,
    directions: Mapping[str, int] | None = None,
) -> Responses:
    """Backfit them with the seasons. Special dates wait until the holidays have taken what is theirs."""
    regression = CovariateRegression(
        history, y, domain, place, periods[0] if periods else 0.0, directions or {}
    )
    layers = fit_calendar(history, y, offset + constants.SHUT * regression.shut, periods, domain, dates=False)
    # A wave that an indicator leads, or a peak in a holiday's week, is theirs before it is the year's.
    seasons = [_shut_only(layer, domain) if layer.name == "year" else layer.fitted for layer in layers]
    first = regression.fit(sum(seasons, offset), _harmonics(history, layers), final=False)
    layers = fit_calendar(history, y, offset + first.total(history, len(y)), periods, domain, dates=False)
    return regression.fit(
        sum((layer.fitted for layer in layers), offset), _harmonics(history, layers), final=True
    )


def _shut_only(layer: CalendarEffect, domain: Domain) -> Floats:
    return layer.fitted * (domain.proportional & is_shut(layer.fitted))


def _harmonics(history: History, layers: list[CalendarEffect]) -> list[Floats]:
    """Fourier terms of the seasons found, so that a covariate is judged on what it adds to them."""
    n, columns = len(history), []
    periods = sorted({period for layer in layers for _, period in layer.tables if period})
    for period in periods:
        orders = min(constants.SEASONAL_HARMONICS, round(period) // 2, int(n / period))
        angle = 2 * np.pi * cycle_phases(history.timeline, n, period) / round(period)
        waves = [wave(k * angle) for k in range(1, orders + 1) for wave in (np.cos, np.sin)]
        columns += waves[: round(period) - 1]
    return columns
