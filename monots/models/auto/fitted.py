"""The default model once it is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.features.responses import covariate_values
from monots.kernels import regimes as k
from monots.models.auto.borrowing import Borrowing
from monots.models.auto.findings import findings, shared_findings
from monots.models.auto.inputs import Context, Inputs
from monots.models.auto.isotonic import IsotonicCorrection
from monots.models.auto.named import NamedFeatures
from monots.models.auto.noise import Noise
from monots.models.auto.panel_prior import PanelPrior
from monots.models.auto.posterior import Predictor, make_dynamics
from monots.models.auto.process import AutoProcess
from monots.models.auto.regimes import FilterStart, Regimes
from monots.models.auto.residuals import OneStep
from monots.models.auto.scenarios import ScenarioProcess, usual_future
from monots.models.base import Summary
from monots.models.shape import MonotoneFitted
from monots.models.simulator import Process
from monots.stages import Stages, finish

BAND_DRAWS = 400
BAND_ROWS = 5_000  # at a time, so that memory does not grow with draws times rows


@dataclass(frozen=True, eq=False, repr=False)
class AutoFitted(MonotoneFitted):
    """A fitted :class:`~monots.AutoMonotone`."""

    context: Context
    predictor: Predictor
    correction: IsotonicCorrection | None
    start: FilterStart
    noise: Noise
    trained: Regimes
    panel: PanelPrior | None
    signs: Mapping[str, int]

    @property
    def proportional(self) -> bool:
        """Whether effects are factors, rather than differences."""
        return self.context.domain.proportional

    def calendar(self) -> pd.DataFrame:
        """The seasons, special dates, holidays and categories that were found.

        Returns
        -------
        pandas.DataFrame
            A row for each period and a column for each effect: a factor where :attr:`proportional`, and
            otherwise a difference.
        """
        n = len(self.history)
        effects = dict(self.regimes.inputs.calendar)
        for name, effect in self.context.responses.calendar(self.history, n).items():
            effects[name] = effects.get(name, 0.0) + effect
        table = pd.DataFrame(effects, self.history.timeline.labels(0, n))
        return table.apply(np.exp) if self.proportional and effects else table

    @property
    def earliest_origin(self) -> int:
        return int(self.trained.inputs.rows[:2][-1]) + 1

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        return finish(self.process_in_stages(start, stop, rng))

    def process_in_stages(self, start: int, stop: int, rng: np.random.Generator) -> Stages[Process]:
        yield
        inputs, regimes, noise = Inputs(self.context, self.history, start, stop), self.trained, self.noise
        if not self._is_trained_on(start):
            regimes = self._filter(inputs)
            noise = noise.after(OneStep.of(regimes, self.predictor.link, self.correction))
        scenario = inputs
        if directed := [name for name in self.signs if name in self.history.known]:
            inputs = usual_future(scenario, directed)
        direct = self.panel.direct if self.panel else None
        borrowing = Borrowing(direct, inputs, self.predictor, regimes) if direct else None
        yield
        parts = inputs, self.predictor, self.correction, regimes, noise, rng, borrowing
        return ScenarioProcess(scenario, *parts) if directed else AutoProcess(*parts)

    def residuals(self) -> Floats:
        inputs, residuals = self.regimes.inputs, np.full(len(self.history), np.nan)
        steps, rows = OneStep.of(self.regimes, self.predictor.link, self.correction), inputs.rows[1:]
        residuals[rows] = (steps.y - steps.mean) * inputs.size[rows]
        return residuals

    @property
    def directions(self) -> Mapping[str, int]:
        directions = {name: -1 if slope < 0 else 1 for name, slope in self.named.slopes.items()}
        for response in self.context.responses.numeric:
            name = response.feature.name
            while name in directions or name == "y":
                name += " (covariate)"
            directions[name] = response.direction
        return directions

    def design_arrays(self) -> tuple[Floats, Floats]:
        inputs, n, responses = self.regimes.inputs, len(self.history), self.context.responses
        own = np.full((n, len(self.named.groups)), np.nan)
        own[inputs.rows[1:]] = self.named.features(self.regimes)
        covariates = [covariate_values(response.feature, self.history, n) for response in responses.numeric]
        return np.column_stack([own, *covariates]), self.context.domain.remove(inputs.y, self._offset)

    def with_effects(self, adjusted: Floats) -> Floats:
        return self.context.domain.restore(adjusted, self._offset) * self.regimes.inputs.size

    def mean_at(self, points: Floats) -> Floats:
        return self._mean(points, self.predictor.coefficients, self.correction, np.zeros(points.shape[1]))

    def band_at(self, points: Floats, level: float) -> tuple[Floats, Floats]:
        rng, root = np.random.default_rng(0), self.predictor.root()
        coefficients = self.predictor.coefficients + rng.standard_normal((BAND_DRAWS, root.shape[1])) @ root.T
        corrections: list[IsotonicCorrection | None] = [None] * BAND_DRAWS
        if self.correction:
            corrections = [
                replace(self.correction, table=table) for table in self.correction.draw(rng, BAND_DRAWS)
            ]
        draws = list(
            zip(coefficients, corrections, rng.standard_normal((BAND_DRAWS, points.shape[1])), strict=True)
        )
        bands = [
            np.quantile(
                [self._mean(part, *draw) for draw in draws], [(1 - level) / 2, (1 + level) / 2], axis=0
            )
            for part in np.array_split(points, len(points) // BAND_ROWS + 1)
        ]
        lower, upper = np.hstack(bands)
        mean = self.mean_at(points)
        return np.minimum(lower, mean), np.maximum(upper, mean)

    def findings(self) -> dict[str, str]:
        return findings(self)

    def shared_summary(self) -> Summary:
        """What the series of its panel have in common, in a few lines of text.

        Returns
        -------
        str
        """
        if self.panel is None:
            return Summary(f"{self.history.name} was fitted alone, and learned from no other series.")
        return Summary.of(f"{self.model.name}, pooled", shared_findings(self))

    def _mean(
        self, points: Floats, coefficients: Floats, correction: IsotonicCorrection | None, normals: Floats
    ) -> Floats:
        """``normals`` has how many standard errors each covariate's effect is from its estimate."""
        own = len(self.named.groups)
        eta, last = self.named.eta(points[:, :own], coefficients)
        mean = k.link_mean(self.predictor.link, eta + correction.at(eta, last) if correction else eta)
        for column, response in enumerate(self.context.responses.numeric, own):
            size = max(1 + response.relative_error * normals[column], 0)
            mean = self.context.domain.restore(mean, size * response(points[:, column]))
        return mean

    def _is_trained_on(self, start: int) -> bool:
        inputs = self.trained.inputs
        return self.history.y is inputs.history.y and start == inputs.start

    def _filter(self, inputs: Inputs) -> Regimes:
        return Regimes(
            inputs, make_dynamics(self.predictor.link, self.predictor.coefficients, inputs), self.start
        )

    @cached_property
    def regimes(self) -> Regimes:
        n = len(self.history)
        return (
            self.trained if self._is_trained_on(n) else self._filter(Inputs(self.context, self.history, n, n))
        )

    @cached_property
    def _offset(self) -> Floats:
        """The effects that are not features."""
        return self.regimes.inputs.effect - self.context.responses.numeric_effect(
            self.history, len(self.history)
        )

    @cached_property
    def named(self) -> NamedFeatures:
        return NamedFeatures(self.predictor)
