"""What is not known about future effects, drawn for each path."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.distributions.strata import noise_quantiles, random_key, shuffled
from monots.errors import notice
from monots.features.calendar_effects import CalendarEffect
from monots.features.domain import Domain
from monots.features.phases import phase_table
from monots.features.responses import Response, Responses
from monots.features.structural_zeros import is_shut
from monots.features.terms import Past
from monots.timeline import History


class EffectDraws:
    """Each path's departure from the fitted effects in the periods from ``start`` to ``stop``.

    It has three sources: the standard errors of special dates, holidays and covariates; known values of a
    kind that the training periods never had; and past covariates beyond their lags.
    """

    def __init__(
        self,
        calendar: list[CalendarEffect],
        responses: Responses,
        history: History,
        domain: Domain,
        start: int,
        stop: int,
        rng: np.random.Generator,
        paths: int,
    ) -> None:
        self.start, self.proportional = start, domain.proportional
        self.variances = np.zeros(stop)
        phases = phase_table(history.timeline, stop)
        for grouping, table in (item for layer in calendar for item in layer.variances.items()):
            self.variances += table[phases[grouping].phase]
        for (_, errors), columns in responses.indicators(history, stop).values():
            self.variances += errors**2 @ columns**2
        for line in responses.numeric:
            effect = line.over(history, stop)
            self.variances += (
                line.relative_error * np.where(domain.proportional & is_shut(effect), 0, effect)
            ) ** 2
        if responses.ranges or responses.levels:
            unseen = (
                constants.UNSEEN_SD
                if domain.proportional
                else constants.UNSEEN_SHIFT_SD * np.nanstd(history.y)
            )
            self.variances[start:] += unseen**2 * _novelty(responses, history, start, stop)
        if domain.proportional:  # a wide factor with a mean of 1 would have a median near 0
            self.variances = np.minimum(self.variances, constants.UNSEEN_SD**2)
        # Drawn even if unused, so that two scenarios differ by their covariates and not by chance.
        self.normal = shuffled(rng, noise_quantiles(np.inf, paths))
        self.key = random_key(rng)
        self.past = [
            _PastCovariate(response, response.feature, history)
            for response in responses.numeric
            if isinstance(response.feature, Past)
        ]

    def add_errors(self, effects: Floats) -> None:
        """Add the first two sources to ``effects``, which has a row for each period and a column a path."""
        variances = self.variances[self.start :]
        rows = variances.nonzero()[0]
        if len(rows):
            column = variances[rows, None]
            effects[rows] += np.sqrt(column) * self.normal - self.proportional * column / 2

    def add_past(self, effects: Floats) -> None:
        """And the third."""
        for number, each in enumerate(self.past):
            rng = np.random.default_rng([self.key, number])
            for t, row in enumerate(effects, self.start):
                row += each.change(t, rng, len(row))


def _novelty(responses: Responses, history: History, start: int, stop: int) -> Floats:
    """From 0 for a period whose known covariates are familiar, to 1 for one of a new kind; with a notice."""
    novelty = np.zeros(stop - start)

    def tell(name: str, new: np.ndarray, value: object, seen: str) -> None:
        when = history.timeline.name_of(start + int(new.argmax()))
        notice(
            f"The known covariate {name!r} is {value} at {when}, but {seen} where {history.name!r} was "
            "fitted. Its effect there is a guess, so the interval is wider."
        )

    for name, (low, high) in responses.ranges.items():
        values = history.known[name][start:stop]
        distance = np.nan_to_num(np.abs(values - values.clip(low, high)))
        # A price that has hardly moved is not of a new kind after one more small change.
        unit = max(high - low, constants.NARROWEST_RANGE * low)
        novelty += (distance / np.maximum(distance + unit, 1e-300)) ** 2
        if (new := distance > constants.NOTICED_DISTANCE * (high - low)).any():
            seen = f"was always {low:g}" if low == high else f"ran from {low:g} to {high:g}"
            tell(name, new, f"{values[new][0]:g}", seen)
    for name, levels in responses.levels.items():
        labels = history.factors[name][start:stop]
        novelty += (new := np.array([label not in levels for label in labels]))
        if new.any():
            tell(name, new, repr(labels[new][0]) if labels[new][0] else "empty", "never was")
    return np.minimum(novelty, 1)


class _PastCovariate:
    """Carries a past covariate's effect beyond its lag, as a first-order autoregression on every path.

    It stays within one shock of the effects that were seen.
    """

    def __init__(self, response: Response, feature: Past, history: History) -> None:
        values = history.past[feature.column]
        seen = np.flatnonzero(~np.isnan(values))
        effect = response(values[seen[-constants.PAST_COVARIATE_ROWS :]])
        before, after = effect[:-1] - effect.mean(), effect[1:] - effect.mean()
        self.kept = float(np.clip(after @ before / (before @ before + 1e-300), -1, 1))
        self.shock = float(np.sqrt(np.mean((after - self.kept * before) ** 2)))
        self.first = seen[-1] + 1 + feature.periods
        self.to_mean = effect.mean() - response(values[-1:])[0]
        self.state, self.limits = (
            after[-1],
            (effect.min() - effect.mean() - self.shock, effect.max() - effect.mean() + self.shock),
        )

    def change(self, t: int, rng: np.random.Generator, size: int) -> Floats | float:
        if t < self.first:
            return 0.0
        self.state = (self.kept * self.state + self.shock * rng.standard_normal(size)).clip(*self.limits)
        return self.to_mean + self.state
