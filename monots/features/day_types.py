"""Days that follow another weekday's profile, as a holiday follows Sunday's."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.day_profiles import DayProfiles
from monots.features.detrending import robust_variance
from monots.features.domain import Domain
from monots.features.structural_zeros import is_shut
from monots.features.windows import moving_average


def day_type_effect(season: DayProfiles, y: Floats, rest: Floats, domain: Domain) -> Floats | None:
    """What moves each day to the posterior mean of the week's profiles, given the values that it has so far.

    ``rest`` has the effects other than the ``season``, for ``y`` and the periods ahead. A day begins at its
    quietest period. None unless two weeks have been seen.
    """
    (day, days, usual, _), n, stop = season, len(y), len(rest)
    if days == 1 or n < 2 * days * day:
        return None
    profiles = np.array([usual[k * day :][:stop] for k in range(days)])
    profiles = np.where(is_shut(profiles) | is_shut(profiles[0]), profiles[0], profiles)
    number = (np.arange(stop) - int(np.exp(profiles[:, :day]).sum(axis=0).argmin())) // day + 1

    factors, seen = np.exp(profiles[:, :n] + rest[:n]), ~np.isnan(y)
    values, padding = np.where(seen, y, 0.0), domain.small + constants.DAY_PADDING * domain.typical
    level = moving_average(values, days * day, factors[0] * seen)
    errors = np.log((values + padding) / (level * factors + padding)) * seen
    carried = errors[0, 1:] @ errors[0, :-1] / (errors[0] @ errors[0] + 1e-200)
    squares = (errors[:, 1:] - max(carried, 0) * errors[:, :-1]) ** 2 * (seen[1:] & seen[:-1])
    df, variance = constants.EFFECT_TAIL_DF, robust_variance(squares[0])
    misfit = 0.5 * (df + 1) * np.log1p(squares / (df * variance))
    log_odds = -constants.DAY_EVIDENCE * np.array(
        [np.bincount(number[1:n], x, number[-1] + 1) for x in misfit]
    )
    log_odds[1:] += np.log(constants.OTHER_DAY_ODDS / (days - 1))
    chances = np.exp(log_odds - log_odds.max(axis=0))
    chances /= chances.sum(axis=0)
    chances[:, chances[0] > constants.USUAL_DAY] = np.eye(days, 1)
    return (chances[:, number] * (profiles - profiles[0])).sum(axis=0)
