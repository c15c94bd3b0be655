"""The wrapper that puts a nowcast in front of any model."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.distributions.families import Distribution, around
from monots.distributions.forecast import Forecast
from monots.distributions.mixtures import Mixture
from monots.models.nowcast.delays import Delays, Revisions
from monots.models.nowcast.posterior import Unsettled
from monots.protocol import ArrayFitted, ArrayModel, Model, as_array_model, name_of
from monots.timeline import History

SPREADS = np.array([0.2, 0.6])  # of a nowcast, over a one-step forecast's, from which it takes 3 and 5 strata


@dataclass(frozen=True, eq=False)
class Nowcasting(ArrayModel):
    """The ``inner`` model on completed values. The first round of pooling learns the ``delays``."""

    inner: ArrayModel
    name: str
    delays: Delays | None = field(default=None, repr=False)

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(as_array_model(model), name_of(model))

    @property
    def pooling_rounds(self) -> int:
        return 1 + self.inner.pooling_rounds

    def statistics(self, history: History) -> Mapping[Hashable, ArrayLike]:
        if self.delays is None:
            return Revisions.of(history).statistics
        return self.inner.statistics(self.completed(history))

    def pooled(self, totals: Mapping[Hashable, Floats]) -> "Nowcasting":
        if self.delays is None:
            return replace(self, delays=Delays.of(totals))
        return replace(self, inner=self.inner.pooled(totals))

    def unsettled(self, history: History) -> Unsettled | None:
        """The periods that are still changing, if there are any."""
        return Unsettled.of(history, self.delays)

    def completed(self, history: History) -> History:
        """The series with those periods scaled up, or unknown where their reports say little."""
        unsettled = self.unsettled(history)
        return history if unsettled is None else unsettled.completed

    def fit_history(self, history: History) -> "NowcastFitted":
        unsettled = self.unsettled(history)
        inner = self.inner.fit_history(history if unsettled is None else unsettled.completed)
        fitted = NowcastFitted(history, self, inner)
        vars(fitted)["unsettled"] = unsettled
        return fitted


@dataclass(frozen=True, eq=False, repr=False)
class NowcastFitted(ArrayFitted):
    """``history`` holds the reports, and ``inner`` is fitted to the completed values."""

    model: Nowcasting
    inner: ArrayFitted

    @cached_property
    def unsettled(self) -> Unsettled | None:
        return self.model.unsettled(self.history)

    def residuals(self) -> Floats | None:
        return self.inner.on(self.unsettled.completed if self.unsettled else self.history).residuals()

    def forecast_history(self, h: int, seed: int) -> Forecast:
        """Cut the nowcast's paths into equal strata, and carry each on by a forecast from its own means."""
        if (unsettled := self.unsettled) is None:
            return self.inner.on(self.history).forecast_history(h, seed)
        # Series share the seed, and sampling errors that they shared would add up in their sum.
        rng = np.random.default_rng([seed, crc32(np.nan_to_num(self.history.y).tobytes())])
        draws, expected = unsettled.draws(self.inner, seed, rng)
        count = 1 + 2 * np.count_nonzero(draws[-1].std() > SPREADS * expected.std())
        strata = np.array_split(draws[-1].argsort(kind="stable"), min(count, draws.shape[1]))
        histories = (unsettled.with_values(draws[:, paths].mean(axis=1)) for paths in strata)
        forecasts = [self.inner.on(history).forecast_history(h, seed) for history in histories]

        # The scenarios share their random numbers, so paths are dealt out in order of their first step.
        middle = forecasts[len(forecasts) // 2]
        scenario = np.empty(draws.shape[1], np.int64)
        scenario[middle.draws[0].argsort(kind="stable")] = np.arange(len(scenario)) % len(strata)
        dealt = np.empty_like(draws)
        dealt[:, scenario.argsort(kind="stable")] = draws[:, np.concatenate([*map(rng.permutation, strata)])]

        steps: list[Distribution] = [around(row, middle.counts) for row in dealt]
        if middle.nowcast is not None:  # the periods that have no report yet
            unreported = _mixed([each.nowcast for each in forecasts if each.nowcast is not None], scenario)
            dealt, steps = np.vstack([dealt, unreported.draws]), [*steps, *unreported.steps]
        labels = self.history.timeline.labels(unsettled.start, unsettled.start + len(dealt))
        nowcast = Forecast(labels, dealt, steps, middle.counts, middle.name, middle.model)
        return replace(_mixed(forecasts, scenario), nowcast=nowcast, _history=self.history)


def _mixed(forecasts: list[Forecast], scenario: np.ndarray) -> Forecast:
    """Each path from the forecast of its scenario."""
    middle = forecasts[len(forecasts) // 2]
    if len(forecasts) == 1:
        return middle
    draws = np.take_along_axis(np.array([each.draws for each in forecasts]), scenario[None, None], 0)[0]
    means = np.mean([each.mean_array for each in forecasts], axis=0)
    steps = map(Mixture, zip(*(each.steps for each in forecasts), strict=True), means.tolist())
    return replace(middle, draws=draws, steps=list(steps))
