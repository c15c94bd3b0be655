"""One series' paths as its panel needs them: what they add to the common factors, and their joint order."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from monots.arrays import Floats, Ints
from monots.distributions.families import Distribution
from monots.distributions.forecast import Forecast
from monots.evaluation.copula import generator, joint_ranks, standardised_residuals
from monots.execution.sums import ExactSums
from monots.protocol import ArrayFitted
from monots.timeline import Panel, Timeline

Groups = Mapping[Hashable, Any]  # a series' value in each of the columns that are fixed within it
Factors = Mapping[Hashable, np.ndarray]


@dataclass(frozen=True, eq=False)
class Paths:
    """A forecast without its distributions. ``draws`` and ``mean`` begin with any nowcast's periods.

    ``scope`` tells the series that are forecast together from those of other origins and models. Position 0
    of ``timeline`` is the first period of ``index``, which follows those of ``y``.
    """

    name: str
    scope: Hashable
    groups: Groups
    index: pd.Index
    draws: np.ndarray
    mean: Floats
    counts: bool
    residuals: np.ndarray
    timeline: Timeline
    y: Floats

    @classmethod
    def of(cls, fitted: ArrayFitted, forecast: Forecast, groups: Groups, scope: Hashable = None) -> Self:
        history, counts = fitted.history, forecast.counts
        parts = [forecast] if forecast.nowcast is None else [forecast.nowcast, forecast]
        draws = np.vstack([part.draws for part in parts]) if forecast.nowcast else forecast.draws
        return cls(
            history.name,
            (scope, str(forecast.index[0])),
            groups,
            forecast.index,
            _narrowed(draws) if counts else draws.astype(float),
            np.concatenate([part.mean_array for part in parts]),
            counts,
            standardised_residuals(fitted, counts),
            history.timeline.shifted(len(history)),
            history.y,
        )

    @property
    def late(self) -> int:
        return len(self.draws) - len(self.index)

    def add_to_factors(self, sums: dict[Any, ExactSums]) -> None:
        """A factor is the sum of the standardised residuals of the whole panel, or of a group."""
        term = ExactSums.of({None: np.where(np.isnan(self.residuals), 0, self.residuals).astype(np.int32)})
        for key in self._factor_keys:
            sums.setdefault(key, ExactSums()).add(term)

    def ranks(self, factors: Factors, seed: int) -> Ints:
        """For each period and joint path, the rank of the draw that it takes."""
        first = str(self.index[0])
        own, common = (
            generator(seed, self.name, first),
            [factors[k] for k in self._factor_keys if k in factors],
        )
        if not common:  # with no other series to move with, whole paths will do
            return self.draws.argsort(kind="stable").argsort()[:, own.permutation(self.draws.shape[1])]
        return joint_ranks(self.draws, self.late, self.residuals, common, own, (seed, first))

    def joint_draws(self, factors: Factors, seed: int) -> np.ndarray:
        ordered = np.sort(self.draws, kind="stable" if self.draws.itemsize == 1 else None)
        return np.take_along_axis(ordered, self.ranks(factors, seed), 1)

    @property
    def _factor_keys(self) -> list[Hashable]:
        return [(self.scope,), *((self.scope, *group) for group in self.groups.items())]


def factors_of(sums: Mapping[Any, ExactSums]) -> Factors:
    """Those that more than one series has added to."""
    return {key: each.totals()[None].astype(np.float32) for key, each in sums.items() if each.terms > 1}


def groups_of_each(panel: Panel) -> list[Groups]:
    columns = {name: column.tolist() for name, column in panel.groups.items()}
    return [{name: labels[row] for name, labels in columns.items()} for row in range(len(panel))]


def reordered(forecast: Forecast, ranks: Ints) -> Forecast:
    """The same forecast, with its draws in the order of ``ranks``, whose first rows are the nowcast's."""
    late = len(ranks) - len(forecast)
    order = np.take_along_axis(forecast.draws.argsort(kind="stable"), ranks[late:], 1)
    result = replace(
        forecast,
        draws=np.take_along_axis(forecast.draws, order, 1),
        steps=list(map(_on_paths, forecast.steps, order)),
        nowcast=forecast.nowcast and reordered(forecast.nowcast, ranks[:late]),
    )
    return with_mean(result, forecast.mean_array)  # a sum in another order differs by rounding


def with_mean(forecast: Forecast, mean: Floats) -> Forecast:
    vars(forecast)["mean_array"] = mean
    return forecast


def _narrowed(counts: Floats) -> np.ndarray:
    """In as few bytes as hold them, which also sort faster."""
    fits = counts.min() >= 0 and (largest := counts.max()) < 2**32
    return counts.astype(np.min_scalar_type(int(largest))) if fits else counts


def _on_paths(part: Any, order: Ints) -> Any:
    """A distribution, or a parameter of one, with what it holds for each path in that order."""
    if isinstance(part, Distribution) and is_dataclass(part):
        return replace(part, **{f.name: _on_paths(getattr(part, f.name), order) for f in fields(part)})
    if isinstance(part, Sequence) and all(isinstance(each, Distribution) for each in part):
        return tuple(_on_paths(each, order) for each in part)
    return part[order] if isinstance(part, np.ndarray) and part.shape == order.shape else part
