"""The default model once it is fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.features.responses import covariate_values
from monots.models.auto.departure import Departure
from monots.models.auto.guide import Guide, design
from monots.models.auto.inputs import Context, Inputs
from monots.models.auto.named import NamedGuide
from monots.models.auto.noise import Noise
from monots.models.auto.process import AutoProcess, bent_mean
from monots.models.shape import MonotoneFitted
from monots.models.simulator import Process

BAND_DRAWS = 400
BAND_ROWS = 5_000  # at a time, so that memory does not grow with draws times rows


@dataclass(frozen=True, eq=False, repr=False)
class AutoFitted(MonotoneFitted):
    """A fitted :class:`~monots.AutoMonotone`."""

    context: Context
    guide: Guide
    departure: Departure | None
    noise: Noise
    trained_on: Floats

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
        effects = self._observed.calendar | self.context.responses.calendar(self.history, n)
        table = pd.DataFrame(effects, self.history.timeline.labels(0, n))
        return table.apply(np.exp) if self.proportional and effects else table

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        inputs, noise = Inputs(self.context, self.history, start, stop), self.noise
        if self.history.y is not self.trained_on:
            sample = inputs.sample
            base, columns = design(self.guide.link, sample.recall, sample.clock)
            mean = bent_mean(
                self.guide, self.departure, base + self.guide.coefficients @ columns, base + columns[0]
            )
            noise = noise.after(sample, sample.expected(mean))
        return AutoProcess(inputs, self.guide, self.departure, noise, rng)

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
        inputs, n, responses = self._observed, len(self.history), self.context.responses
        own = np.full((n, len(self._named.groups)), np.nan)
        own[inputs.sample.rows] = self._named.features(inputs.sample)
        covariates = [covariate_values(response.feature, self.history, n) for response in responses.numeric]
        calendar = inputs.effect - responses.numeric_effect(self.history, n)
        return np.column_stack([own, *covariates]), self.context.domain.remove(inputs.y, calendar)

    def mean_at(self, points: Floats) -> Floats:
        return self._mean(points, self.guide.coefficients, self.departure, np.zeros(points.shape[1]))

    def band_at(self, points: Floats, level: float) -> tuple[Floats, Floats]:
        rng, root = np.random.default_rng(0), self.guide.root(self.guide.coefficients > self.guide.lowest)
        guides = self.guide.coefficients + rng.standard_normal((BAND_DRAWS, root.shape[1])) @ root.T
        departures: list[Departure | None] = [None] * BAND_DRAWS
        if self.departure:
            departures = [
                replace(self.departure, table=table) for table in self.departure.draw(rng, BAND_DRAWS)
            ]
        draws = list(zip(guides, departures, rng.standard_normal((BAND_DRAWS, points.shape[1])), strict=True))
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
        link = {1.0: "plain", 0.5: "square-root", 0.0: "log"}[self.guide.link.power]
        slopes = self._named.slopes
        trend = "rises" if slopes.pop("trend") >= 0 else "falls"
        lines = {}
        if self.context.first > np.isnan(self.history.y).argmin():
            lines["start"] = (
                f"{self.history.timeline.name_of(self.context.first)}; the zeros before are left out"
            )
        effects = [f"{name} ({self._span(x.min(), x.max())})" for name, x in self.calendar().items()]
        lines["calendar"] = "; ".join(effects) or "nothing that helps to predict"
        weights = ", ".join(f"{name} {slope:.2f}" for name, slope in slopes.items())
        lines["guide"] = f"{weights}, on the {link} scale; {trend} with the trend"
        lines["shape"] = "follows the guide"
        if self.departure:
            lines["shape"] = "bends away from the guide, on a grid of {} by {}".format(
                *self.departure.table.shape
            )
        if self.history.known or self.history.past:
            lines["covariates"] = self._covariate_findings()
        if self.history.exposure is not None:
            lines["exposure"] = (
                f"the mean is proportional to it; shapes are shown at {self.context.exposure:.4g}"
            )
        return lines | {"noise": self.noise.family.description}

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
        self, points: Floats, coefficients: Floats, departure: Departure | None, doubts: Floats
    ) -> Floats:
        own = len(self._named.groups)
        mean = bent_mean(self.guide, departure, *self._named.eta(points[:, :own], coefficients))
        for column, response in enumerate(self.context.responses.numeric, own):
            size = max(1 + response.relative_error * doubts[column], 0)
            mean = self.context.domain.restore(mean, size * response(points[:, column]))
        return mean

    @cached_property
    def _named(self) -> NamedGuide:
        return NamedGuide(self.guide)

    @property
    def _observed(self) -> Inputs:
        return Inputs(self.context, self.history, len(self.history), len(self.history))
