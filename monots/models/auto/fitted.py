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
from monots.models.auto.inputs import Context, Inputs
from monots.models.auto.isotonic import IsotonicCorrection
from monots.models.auto.named import NamedFeatures
from monots.models.auto.noise import Noise
from monots.models.auto.panel_prior import PanelPrior
from monots.models.auto.posterior import Predictor, make_dynamics
from monots.models.auto.process import AutoProcess
from monots.models.auto.regimes import FilterStart, Regimes
from monots.models.auto.residuals import OneStep
from monots.models.noise.families import SCALE_NAMES
from monots.models.shape import MonotoneFitted
from monots.models.simulator import Process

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
        effects = dict(self._regimes.inputs.calendar)
        for name, effect in self.context.responses.calendar(self.history, n).items():
            effects[name] = effects.get(name, 0.0) + effect
        table = pd.DataFrame(effects, self.history.timeline.labels(0, n))
        return table.apply(np.exp) if self.proportional and effects else table

    @property
    def earliest_origin(self) -> int:
        return int(self.trained.inputs.rows[:2][-1]) + 1

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        inputs, regimes, noise = Inputs(self.context, self.history, start, stop), self.trained, self.noise
        if not self._is_trained_on(start):
            regimes = self._filter(inputs)
            noise = noise.after(OneStep.of(regimes, self.predictor.link, self.correction))
        direct = self.panel.direct if self.panel else None
        borrowing = Borrowing(direct, inputs, self.predictor, regimes) if direct else None
        return AutoProcess(inputs, self.predictor, self.correction, regimes, noise, rng, borrowing)

    def residuals(self) -> Floats:
        inputs, residuals = self._regimes.inputs, np.full(len(self.history), np.nan)
        steps, rows = OneStep.of(self._regimes, self.predictor.link, self.correction), inputs.rows[1:]
        residuals[rows] = (steps.y - steps.mean) * inputs.size[rows]
        return residuals

    @property
    def directions(self) -> Mapping[str, int]:
        directions = {name: -1 if slope < 0 else 1 for name, slope in self._named.slopes.items()}
        for response in self.context.responses.numeric:
            name = response.feature.name
            while name in directions or name == "y":
                name += " (covariate)"
            directions[name] = response.direction
        return directions

    def design_arrays(self) -> tuple[Floats, Floats]:
        inputs, n, responses = self._regimes.inputs, len(self.history), self.context.responses
        own = np.full((n, len(self._named.groups)), np.nan)
        own[inputs.rows[1:]] = self._named.features(self._regimes)
        covariates = [covariate_values(response.feature, self.history, n) for response in responses.numeric]
        return np.column_stack([own, *covariates]), self.context.domain.remove(inputs.y, self._offset)

    def with_effects(self, adjusted: Floats) -> Floats:
        return self.context.domain.restore(adjusted, self._offset) * self._regimes.inputs.size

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
        slopes, link = self._named.slopes, SCALE_NAMES[self.predictor.link.power]
        trend = "rises" if slopes.pop("trend") >= 0 else "falls"
        lines = {}
        if self.context.first > np.isnan(self.history.y).argmin():
            lines["start"] = (
                f"{self.history.timeline.name_of(self.context.first)}; the zeros before are left out"
            )
        effects = [f"{name} ({self._span(x.min(), x.max())})" for name, x in self.calendar().items()]
        lines["calendar"] = "; ".join(effects) or "nothing that helps to predict"
        parts = [
            f"{slopes.pop('last'):.0%} the last value",
            f"{slopes.pop('level'):.0%} EWMAs of past values",
        ]
        extras = "".join(f", plus {slope:.2f} x {name}" for name, slope in slopes.items() if slope >= 0.005)
        lines["autoregression"] = f"{' and '.join(parts)}{extras}; {link} link; {trend} with the trend"
        lines["isotonic correction"] = "none"
        if self.correction:
            lines["isotonic correction"] = "on a grid of {} by {}".format(*self.correction.table.shape)
        lines["events"] = self._event_findings()
        if self.history.known or self.history.past:
            lines["covariates"] = self._covariate_findings()
        if self.history.exposure is not None:
            lines["exposure"] = (
                f"the mean is proportional to it; shapes are shown at {self.context.exposure:.4g}"
            )
        return lines | {"noise": self.noise.description}

    def _event_findings(self) -> str:
        regimes, name_of = self._regimes, self.history.timeline.name_of
        rows, found = regimes.inputs.rows[1:], []
        onsets = regimes.growing & (regimes.lineage[k.ITS_AGE] == 0)
        kinds = {
            "outlier": regimes.outliers,
            "jump or level shift": regimes.shifts,
            "onset of growth": onsets,
        }
        for kind, marked in kinds.items():
            if count := np.count_nonzero(marked):
                found.append(
                    f"{kind} at {name_of(rows[marked][-1])}"
                    + (f" and {count - 1} earlier" if count > 1 else "")
                )
        growing = regimes.hypotheses[regimes.hypotheses[:, k.EVENT] == k.GROWTH, k.WEIGHT].sum()
        if growing >= 0.1:
            found.append(f"exponential growth now, with probability {growing:.2f}")
        if self.noise.returns:
            found.append(f"net returns in {self.noise.returns.chance:.1%} of periods")
        return "; ".join(found) or "none"

    def _covariate_findings(self) -> str:
        responses, found = self.context.responses.numeric, []
        for response in responses:
            values = covariate_values(response.feature, self.history, len(self.history))
            ends = self.context.domain.restore(
                float(self.proportional), response(np.nanquantile(values, [0, 1]))
            )
            found.append(f"{response.feature.name} ({self._span(*ends)} over its range)")
        used = {getattr(response.feature, "column", response.feature.name) for response in responses}
        if idle := [name for name in (*self.history.known, *self.history.past) if name not in used]:
            found.append(f"no evidence for {', '.join(idle)}")
        return "; ".join(found)

    def _span(self, first: float, last: float) -> str:
        return f"x{first:.2f} to x{last:.2f}" if self.proportional else f"{first:+.3g} to {last:+.3g}"

    def _mean(
        self, points: Floats, coefficients: Floats, correction: IsotonicCorrection | None, normals: Floats
    ) -> Floats:
        """``normals`` has how many standard errors each covariate's effect is from its estimate."""
        own = len(self._named.groups)
        eta, last = self._named.eta(points[:, :own], coefficients)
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
    def _regimes(self) -> Regimes:
        n = len(self.history)
        return (
            self.trained if self._is_trained_on(n) else self._filter(Inputs(self.context, self.history, n, n))
        )

    @cached_property
    def _offset(self) -> Floats:
        """The effects that are not features."""
        return self._regimes.inputs.effect - self.context.responses.numeric_effect(
            self.history, len(self.history)
        )

    @cached_property
    def _named(self) -> NamedFeatures:
        return NamedFeatures(self.predictor)
