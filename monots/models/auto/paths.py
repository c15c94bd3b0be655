"""What each simulated path takes the recent past to mean, and how far it may go."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.distributions.strata import noise_quantiles, shuffled, strata
from monots.kernels import regimes as k
from monots.kernels.paths import limit_paths
from monots.models.auto.regimes import Regimes


class PathRegimes:
    """One of the filter's hypotheses for each path (columns), carried on through its growth or its return."""

    def __init__(self, regimes: Regimes, link: k.Link, rng: np.random.Generator, size: int) -> None:
        self.link, self.rng, self.prior = link, rng, (prior := regimes.inputs.regime_prior)
        weights = regimes.hypotheses[:, k.WEIGHT].cumsum()
        chosen = shuffled(rng, weights.searchsorted(strata(size) * weights[-1]).astype(float)).astype(
            np.int64
        )
        columns = regimes.hypotheses.T
        self.state, events = columns[: k.FORMER].take(chosen, axis=1), columns[k.EVENT].take(chosen)

        self.growing = (events == k.GROWTH).nonzero()[0]
        if len(self.growing):
            growth, (first, second) = (
                columns[:, chosen[self.growing]],
                rng.standard_normal((2, len(self.growing))),
            )
            deviation = np.sqrt(growth[k.LOG_MEAN_VARIANCE])
            shared = growth[k.COVARIANCE] / deviation
            self.log_mean = growth[k.LOG_MEAN] + deviation * first
            own = np.sqrt(np.maximum(growth[k.SLOPE_VARIANCE] - shared**2, 0))
            self.slope = growth[k.SLOPE] + shared * first + own * second

        # When each new level is left for the former one, by inverting its survival function.
        self.returning = ((events == k.SHIFT) | (events == k.SETTLED)).nonzero()[0]
        if len(self.returning):
            shifted = columns[:, chosen[self.returning]]
            self.former = shifted[k.FORMER : 2 * k.FORMER]
            temporary = k.temporary_chance(shifted[k.SHIFTS], shifted[k.RETURNS], prior)
            survival = rng.random(len(temporary)) * k.still_shifted(shifted[k.AGE] - 1, temporary, prior)
            gone = np.minimum((1 - survival) / temporary, 1 - 1e-12)
            self.waits = np.ceil(prior.duration * gone / (1 - gone)) - shifted[k.AGE]

    def advance(self, ceiling: Floats) -> None:
        """Begin a period: some paths return, and some stop growing."""
        prior, state = self.prior, self.state
        if len(self.returning):
            if len(back := (self.waits == 0).nonzero()[0]):
                state[:, self.returning[back]] = self.former[:, back]
            self.waits -= 1
        if len(self.growing):
            luck, ending = (
                self.rng.random(len(self.growing)),
                np.where(self.slope > 0, prior.growth_ends, 1.0),
            )
            settles, goes_on = luck < ending * prior.settles, luck >= ending
            settled, self.growing = self.growing[settles], self.growing[goes_on]
            state[: k.EWMAS, settled] = k.to_link(self.link, np.exp(self.log_mean[settles]))
            state[k.MULTIPLIER, settled], state[k.PERIODS, settled] = 0, 1
            shocks = self.rng.standard_normal((2, len(self.growing)))
            grown = (self.log_mean + self.slope)[goes_on] + prior.level_sd * shocks[0]
            self.log_mean = np.minimum(grown, np.log(ceiling[self.growing]))
            self.slope = prior.damping * self.slope[goes_on] + prior.slope_sd * shocks[1]


class PathLimits:
    """How far each path's dynamics may carry it: a random multiple of what the series has shown.

    So a curve that has never fallen levels off, and growth stops at different heights on different paths.
    Noise is not limited.
    """

    def __init__(self, regimes: Regimes, link: k.Link, last: Floats, rng: np.random.Generator) -> None:
        inputs, domain = regimes.inputs, regimes.inputs.domain
        values, now = regimes.cleaned[inputs.rows], k.from_link(link, last)
        sizes, padding = np.abs(values), 2 * domain.small
        record = np.maximum((sizes * inputs.information[inputs.rows]).max(), np.abs(now)) + padding
        (ordered := sizes.copy()).partition(second := max(len(sizes) - 2, 0))
        reached = ordered[second]  # one spike is no growth
        grown = max((reached + padding) / (sizes[: len(sizes) // 2 + 1].max() + padding), 2.0)
        self.ceiling = (
            constants.HEADROOM
            * record
            * np.exp(constants.HEADROOM_FROM_GROWTH * np.log(grown) * rng.random(len(last)))
        )
        highest = k.to_link(link, self.ceiling) if domain.proportional else 1e6 * self.ceiling
        multiple, seen = 1 / (1 - rng.random(len(last))), k.to_link(link, values)  # Pareto
        bottom = now - multiple * (np.maximum.accumulate(values) - values).max()
        fall = last - k.to_link(link, bottom)
        if domain.proportional:
            fall[bottom <= 0] = np.inf
        rise = multiple * (seen - np.minimum.accumulate(seen)).max()
        self.decays = domain.proportional and link.power > 0
        self.lowest = float(k.to_link(link, link.floor))
        self.limits = np.array([last, last, fall, rise, highest, last])

    def clip(self, eta: Floats, ewmas: Floats) -> None:
        limit_paths(ewmas, self.limits, self.decays, self.lowest, eta)


def level_errors(regimes: Regimes, weights: Floats, rng: np.random.Generator, size: int) -> Floats | float:
    """Each path's log error in the level of an intermittent series, which few sales have measured."""
    inputs = regimes.inputs
    if inputs.zeros < constants.ZERO_ALLOWANCE:
        return 0.0
    # The quickest EWMAs follow a level that really moves, and the paths' own feedback spreads that.
    gains, weights, values = inputs.gains[inputs.rows[-1], 2:], weights[2:], regimes.cleaned[inputs.rows]
    overlaps = gains[:, None] * gains / (1 - (1 - gains[:, None]) * (1 - gains))  # their covariance in noise
    mean = values.sum() / len(values)
    relative = max((values / mean) @ (values / mean) / len(values) - 1, 0.0) if mean else 0.0
    variance = min(
        float(constants.LEVEL_ERROR * inputs.zeros * relative * (weights @ overlaps @ weights)), 1.0
    )
    return np.sqrt(variance) * shuffled(rng, noise_quantiles(np.inf, size)) - variance / 2
