"""The default model while it runs."""

from dataclasses import replace
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import Distribution, Smooth
from monots.features.effect_draws import EffectDraws
from monots.models.auto.departure import Departure
from monots.models.auto.guide import Guide, design
from monots.models.auto.inputs import Inputs
from monots.models.auto.noise import Noise
from monots.models.simulator import PATHS, Process

NO_CLOCK = np.empty((0, 1))  # the time columns are the same on every path, so they are added apart


def bent_mean(guide: Guide, departure: Departure | None, eta: Floats, last: Floats) -> Floats:
    """The adjusted mean, from the guide's value and the last value on the link scale."""
    return guide.link.mean(eta + departure.at(eta, last) if departure else eta)


class AutoProcess(Process):
    """Each path has its own levels, its own draw of the guide, and its own size of noise."""

    def __init__(
        self,
        inputs: Inputs,
        guide: Guide,
        departure: Departure | None,
        noise: Noise,
        rng: np.random.Generator,
    ) -> None:
        self.inputs, self.guide, self.departure, self.family = inputs, guide, departure, noise.family
        self.domain = inputs.context.domain
        self.coefficients = guide.draw(rng, PATHS)
        self.variances = noise.path_variances(rng, PATHS, inputs.slots[inputs.start :])
        self.effect_draws = EffectDraws(
            inputs.context.calendar,
            inputs.context.responses,
            inputs.history,
            self.domain,
            inputs.start,
            inputs.stop,
            rng,
            PATHS,
        )
        self.effect: Any = 0.0

    def distribution(self, t: int) -> Distribution:
        inputs = self.inputs
        base, columns = design(self.guide.link, inputs.memory.now(t), NO_CLOCK)
        eta = base + np.einsum("ij,ij->j", self.coefficients[: len(columns)], columns)
        eta += inputs.clock[:, t] @ self.coefficients[len(columns) :]
        self.effect = inputs.effect[t] + self.effect_draws.change(t)
        mean = self.domain.restore(bent_mean(self.guide, self.departure, eta, base + columns[0]), self.effect)
        step = self.family.distribution(mean, next(self.variances))
        if (size := inputs.size[t]) != 1 and isinstance(step, Smooth):
            return replace(step, centre=step.centre * size, spread=step.spread * size)
        return step

    def record(self, t: int, values: Any) -> None:
        self.inputs.memory.record(t, self.domain.remove(values / self.inputs.size[t], self.effect))
