"""The default model while it runs."""

from dataclasses import replace
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.distributions.explanation import Explanation, unique
from monots.distributions.families import Distribution, Smooth
from monots.features.effect_draws import EffectDraws
from monots.kernels.paths import predict_paths, update_paths
from monots.kernels.regimes import EWMAS, MULTIPLIER, centre_errors, link_means, to_link
from monots.models.auto.borrowing import Borrowing
from monots.models.auto.inputs import Inputs
from monots.models.auto.isotonic import IsotonicCorrection
from monots.models.auto.noise import Noise
from monots.models.auto.paths import PathLimits, PathRegimes, level_errors
from monots.models.auto.posterior import GROWTH, SOURCES, Predictor, ewma_weights
from monots.models.auto.regimes import Regimes
from monots.models.auto.similar_days import SimilarDays
from monots.models.auto.trend_changes import trend_changes
from monots.models.simulator import PATHS, Process
from monots.timeline import History


class AutoProcess(Process):
    """Each path has its own hypothesis, EWMAs, coefficients, limits and volatility."""

    def __init__(
        self,
        inputs: Inputs,
        predictor: Predictor,
        correction: IsotonicCorrection | None,
        regimes: Regimes,
        noise: Noise,
        rng: np.random.Generator,
        borrowing: Borrowing | None,
    ) -> None:
        self.borrowing, self.similar = borrowing, SimilarDays.of(inputs)
        self.inputs, self.domain, self.link, self.rng = inputs, inputs.domain, predictor.link, rng
        self.correction, self.noise, context = correction, noise, inputs.context
        coefficients = predictor.draw(rng, PATHS, len(inputs.rows), inputs.domain)
        self.coefficients = np.concatenate([ewma_weights(coefficients), coefficients[GROWTH.stop :]])
        self.lags, self.shared = np.array(context.lags, np.int64), _shared_terms(inputs, regimes.residuals)
        kept = min(max(context.lags, default=1), inputs.stop - inputs.start)
        self.residuals = np.empty((kept, len(SOURCES), PATHS))
        self.paths = PathRegimes(regimes, self.link, rng, PATHS)
        self.limits = PathLimits(regimes, self.link, self.paths.state[0], rng)
        # A row for each period and a column for each path: every effect, and the noise's variance parameter.
        start, stop = inputs.start, inputs.stop
        self.variances = noise.volatility.path_variances(rng, noise.variances[inputs.slots[start:]], PATHS)
        outliers = noise.outliers.draw(rng, stop - start, PATHS)
        errors = level_errors(regimes, ewma_weights(predictor.coefficients), rng, PATHS)
        self.effects = trend_changes(inputs, predictor, regimes, rng, PATHS)
        self.effects += inputs.effect[start:, None]
        self.effects += errors
        reach = max(blend.reach if blend else 0 for blend in (self.similar, borrowing))
        self.usual = self.effects[:reach].copy()  # what other forecasts are compared with
        self.outlying = np.zeros(self.effects.shape, bool)
        if outliers is not None:
            self.effects += outliers
            self.outlying = outliers != 0
        self._add_unknown()

        levels = predictor.coefficients[:EWMAS] @ self.paths.state[:EWMAS]
        self.level = float(link_means(self.link, levels).sum()) / PATHS

    def distribution(self, t: int) -> Distribution:
        inputs, paths, state, link = self.inputs, self.paths, self.paths.state, self.link
        paths.advance(self.limits.ceiling)
        self.eta, ahead = np.empty(PATHS), t - inputs.start
        predict_paths(
            self.coefficients, self.shared[ahead], self.lags, self.residuals, ahead, state, EWMAS, self.eta
        )
        if self.correction:
            self.eta += state[MULTIPLIER] * self.correction.at(self.eta, state[0])
        self.limits.clip(self.eta, state[:EWMAS])
        self.mean = link_means(link, self.eta)
        if len(paths.growing):
            self.mean[paths.growing] = np.exp(paths.log_mean)
            self.eta[paths.growing] = to_link(link, self.mean[paths.growing])
        domain, family = self.domain, self.noise.family
        effect, variance = self.effects[ahead], self.variances[ahead]
        if self.similar and self.similar.reaches(ahead):
            means = domain.restore(self.mean, self.usual[ahead])
            draws = family.distribution(means, variance).draw(self.rng, PATHS)
            effect += (moves := self.similar.blend(ahead, means, draws, variance))
            self.usual[ahead] += moves
        if self.borrowing and ahead < self.borrowing.reach:
            alone = family.distribution(domain.restore(self.mean, self.usual[ahead]), variance)
            self.borrowing.blend(ahead, self.mean, alone.draw(self.rng, PATHS), effect, variance)
        elif self.borrowing:
            effect += self.borrowing.beyond(ahead)
        self.multiplier = domain.multiplier(effect)
        return self._around(domain.apply(self.mean, self.multiplier), t, inputs)

    def record(self, t: int, values: Any) -> None:
        inputs, link, ahead = self.inputs, self.link, t - self.inputs.start
        rates = values if inputs.size[t] == 1 else values / inputs.size[t]
        linked = to_link(link, self.domain.undo(rates, self.multiplier))
        if self.domain.proportional:
            # As in the filter, an outlier or a return says nothing about the level.
            # The regression's errors have mean zero on the link scale, whatever the noise family makes them.
            centre_errors(link, self.eta, self.mean, self.outlying[ahead], values, linked)
        paths, residuals = self.paths, self.residuals[ahead % len(self.residuals)]
        update_paths(
            linked,
            inputs.gains[t],
            inputs.information[t],
            paths.prior.recovery,
            SOURCES,
            paths.state,
            residuals,
            self.eta,
        )
        if len(paths.growing):
            residuals[:, paths.growing] = 0

    def explanation(self, start: int) -> Explanation:
        return self._explained(self.inputs, start)

    def _add_unknown(self) -> None:
        """What is not known about the effects."""
        draws = self._effect_draws(self.inputs.history)
        draws.add_errors(self.effects)
        draws.add_past(self.effects)

    def _effect_draws(self, history: History) -> EffectDraws:
        context, start, stop = self.inputs.context, self.inputs.start, self.inputs.stop
        return EffectDraws(
            context.calendar, context.responses, history, self.domain, start, stop, self.rng, PATHS
        )

    def _around(self, means: Floats, t: int, inputs: Inputs) -> Distribution:
        """The noise about means that have all their effects."""
        step = self.noise.family.distribution(means, self.variances[t - inputs.start])
        if (size := inputs.size[t]) != 1 and isinstance(step, Smooth):
            return replace(step, centre=step.centre * size, spread=step.spread * size)
        return self.noise.returns.mixed(step, inputs.factor[t]) if self.noise.returns else step

    def _explained(self, inputs: Inputs, start: int) -> Explanation:
        effects = inputs.named_effects()
        for name, blend in ("similar days", self.similar), ("pooling", self.borrowing):
            if blend:
                effects[unique(name, effects)] = np.append(np.zeros(inputs.start), blend.shifts)
        level, size = self.level, inputs.size[start:]
        if (size != 1).any():  # the exposure scales each term of a series with negative values
            effects = {name: effect * inputs.size for name, effect in effects.items()}
            effects[unique("exposure", effects)] = level * (inputs.size - 1)
        return Explanation(level, {name: x[start:] for name, x in effects.items()}, self.domain.proportional)


def _shared_terms(inputs: Inputs, residuals: Floats) -> Floats:
    """For each period to simulate: the seasonal residuals that were observed, and the deterministic terms."""
    steps, (sources, n), lags = inputs.stop - inputs.start, residuals.shape, inputs.context.lags
    terms = np.zeros((len(lags) * sources + len(inputs.deterministic), steps))
    for row, lag in enumerate(lags):
        seen = residuals[:, max(n - lag, 0) :]
        first = min(lag - seen.shape[1], steps)
        terms[row * sources : (row + 1) * sources, first : min(lag, steps)] = seen[:, : steps - first]
    terms[len(lags) * sources :] = inputs.deterministic[:, inputs.start :]
    return terms.T.copy()
