"""All the forecasts of a backtest as arrays, and the scores that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats
from monots.distributions.levels import HUB_LEVELS, central_levels, check_levels
from monots.errors import DataError, Option
from monots.evaluation.rolling import FIELDS, SeriesRecord
from monots.scores import weighted_interval_score

SUMMARY_COVERAGES = {"coverage_50": 0.5, "coverage_90": 0.9}


@dataclass(frozen=True, eq=False)
class ScoreTable:
    """``rows`` says what was forecast; every other array is models by those rows."""

    models: list[str]
    ids: pd.Index
    rows: pd.DataFrame
    values: Floats
    levels: Floats

    @classmethod
    def of(
        cls, records: Sequence[SeriesRecord], ids: pd.Index, models: list[str], levels: Floats
    ) -> "ScoreTable":
        columns = {name: join([record.columns[name] for record in records]) for name in records[0].columns}
        series = np.arange(len(records)).repeat([record.values.shape[1] for record in records])
        values = np.concatenate([record.values for record in records], axis=1)
        return cls(models, ids, pd.DataFrame({"series": series, **columns}), values, levels)

    @property
    def is_panel(self) -> bool:
        return len(self.ids) > 1

    def field(self, name: str) -> Floats:
        return self.values[..., FIELDS.index(name)]

    def quantiles(self, levels: Any) -> Floats:
        wanted = check_levels(levels)
        for level in np.setdiff1d(wanted, self.levels):
            raise DataError(
                f"The quantile {level:g} was not kept. Give it to backtest in ", Option("levels"), "."
            )
        return self.values[..., len(FIELDS) + np.searchsorted(self.levels, wanted)]

    def covered(self, probability: float) -> Floats:
        """1 where the central interval holds the value, ends included, and 0 where it does not."""
        y, (lower, upper) = self._y, np.moveaxis(self.quantiles(central_levels(probability)), -1, 0)
        return np.where(np.isnan(lower + y), np.nan, (lower <= y) & (y <= upper))

    @cached_property
    def failed(self) -> Bools:
        return np.isnan(self.field("counts"))

    @cached_property
    def scores(self) -> dict[str, Floats]:
        """Each forecast's scores, in the units of its series."""
        y, hub = self._y, np.array(HUB_LEVELS)
        error = np.abs(self.quantiles(0.5)[..., 0] - y)
        return {
            "wis": weighted_interval_score(self.quantiles(hub), hub, y),
            **{name: self.field(name) for name in ("crps", "log_score", "pit_lower", "pit_upper")},
            "absolute_error": error,
            "squared_error": (self.field("mean") - y) ** 2,
            "scaled_error": error / self.rows["mase_scale"].to_numpy(),
            **{name: self.covered(probability) for name, probability in SUMMARY_COVERAGES.items()},
        }

    @property
    def bias_terms(self) -> tuple[Floats, Floats]:
        """The errors of the means and the absolute values, in units of each series' mean absolute value."""
        magnitude = self.rows["magnitude"].to_numpy()
        return (self.field("mean") - self._y) / magnitude, np.abs(self._y) / magnitude

    def losses(self, name: str) -> Floats:
        """A score as it is averaged over series: in a panel, in units of each series' typical change."""
        score, unit = self.scores[name], self.rows["unit"].to_numpy()
        if not self.is_panel:
            return score
        if name == "log_score":
            return score - (1 - self.field("counts")) * np.log(unit)
        return score / unit ** {"wis": 1, "crps": 1, "absolute_error": 1, "squared_error": 2}.get(name, 0)

    @cached_property
    def ranked(self) -> Bools:
        """The models that are compared: all, unless no forecast is then left that each of them made."""
        failed = self.failed[:, ~np.isnan(self._y)]
        ranked = np.ones(len(self.models), dtype=bool)
        for worst in np.argsort(-failed.sum(axis=1), kind="stable"):
            if not failed[ranked].any(axis=0).all():
                break
            ranked[worst] = False
        return ranked

    @cached_property
    def common(self) -> Bools:
        """The rows with a known value that every compared model forecast."""
        return ~np.isnan(self._y) & ~self.failed[self.ranked].any(axis=0) & self.ranked.any()

    def totals(self, values: Floats, by: str) -> tuple[Floats, Floats]:
        """Sums of each model's common rows for each value of ``by`` that has any, and their numbers."""
        _, groups, sizes = np.unique(
            self.rows[by].to_numpy()[self.common], return_inverse=True, return_counts=True
        )
        sums = np.array([np.bincount(groups, row[self.common], len(sizes)) for row in values], dtype=float)
        sums[~self.ranked] = np.nan
        return sums, sizes.astype(np.float64)

    @property
    def _y(self) -> Floats:
        return self.rows["y"].to_numpy()


def join(parts: list[Any]) -> Any:
    """Arrays, or indexes, end to end."""
    return parts[0].append(parts[1:]) if isinstance(parts[0], pd.Index) else np.concatenate(parts)
