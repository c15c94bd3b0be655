"""Forecasts whose mean keeps to the given directions from one scenario to another.

A simulated count feeds the next period's level, and how noisy it is depends on its mean. So a lower price
would change every later mean by chance. Here the dynamics run on a usual value of each directed covariate,
and the scenario's effect is put on what they give.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.distributions.explanation import Explanation
from monots.distributions.families import Distribution
from monots.models.auto.inputs import Inputs
from monots.models.auto.process import AutoProcess


def usual_future(scenario: Inputs, names: list[str]) -> Inputs:
    """Those known covariates stay at their recent median, in which closed periods have no weight."""
    history, known = scenario.history, dict(scenario.history.known)
    n, lines = len(history), {line.feature.name: line for line in scenario.context.responses.numeric}
    for name in names:
        recent = np.sort(known[name][:n][-constants.NOISE_ROWS :])
        effects = (
            lines[name](recent) if name in lines and scenario.domain.proportional else np.zeros(len(recent))
        )
        reached = np.exp(effects).cumsum()
        usual = recent[reached.searchsorted(reached[-1] / 2)]
        known[name] = np.append(known[name][:n], np.full(len(known[name]) - n, usual))
    return Inputs(scenario.context, replace(history, known=known), scenario.start, scenario.stop)


class ScenarioProcess(AutoProcess):
    """Runs on the usual inputs, and gives each period's distribution under the ``scenario``."""

    def __init__(self, scenario: Inputs, *usual: Any) -> None:
        self.scenario = scenario
        super().__init__(*usual)

    def distribution(self, t: int) -> Distribution:
        self.unchanged = super().distribution(t)
        if t < len(self.scenario.history):
            return self.unchanged
        domain, ahead = self.domain, t - self.inputs.start
        means, errors = domain.apply(self.mean, self.multiplier), self.errors[ahead]
        if domain.proportional:  # the errors of the effects widen the forecast, and leave its mean alone
            errors = errors - np.log(np.average(np.exp(errors), weights=means))
        means = domain.restore(means, errors + (self.scenario.effect[t] - self.inputs.effect[t]))
        self.random_state = self.rng.bit_generator.state
        return self._around(means, t, self.scenario)

    def record(self, t: int, values: Any) -> None:
        if t >= len(self.scenario.history):
            # With the same random numbers, so that a high draw raises its own path.
            self.rng.bit_generator.state = self.random_state
            values = self.unchanged.draw(self.rng, len(values))
        super().record(t, values)

    def explanation(self, start: int) -> Explanation:
        return self._explained(self.scenario, start)

    def _add_unknown(self) -> None:
        draws = self._effect_draws(self.scenario.history)
        self.errors: Floats = np.zeros(self.effects.shape)
        draws.add_errors(self.errors)
        draws.add_past(self.effects)
        late = len(self.inputs.history) - self.inputs.start
        self.effects[:late] += self.errors[:late]
