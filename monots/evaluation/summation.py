"""Joint paths added up over series, in sums that come out the same however the panel is split."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.errors import DataError, Option
from monots.evaluation.joint import Factors, Groups, Paths, groups_of_each, with_mean
from monots.execution.sums import ExactSums
from monots.timeline import History, Panel, Timeline
from monots.timeline.indexes import label_text

TOTAL = "total"
BATCH_BYTES = 125_000_000  # of sums that are added to at a time
BYTES_A_PERIOD = 1000 * 8 * 4  # of a sum: the usual paths, as three digits of an exact sum and as floats


class Shape(NamedTuple):
    """What the forecasts in a sum must share, and whether one is of ``counts``."""

    name: str
    index: pd.Index
    paths: int
    counts: bool

    @classmethod
    def of(cls, paths: Paths) -> Self:
        return cls(paths.name, paths.index, paths.draws.shape[1], paths.counts)


def check_by(by: Sequence[Hashable], groups: Sequence[Hashable]) -> None:
    for name in by:
        if name not in groups:
            raise DataError(f"To sum by {name!r}, give forecast that column in ", Option("groups"), ".")


def sum_name(groups: Groups, by: Sequence[Hashable]) -> Any:
    """The id of the sum that a series belongs to: one column's own value, or several as text."""
    if len(by) == 1:
        return groups[by[0]]
    texts = (str(groups[name]) for name in by)
    return " / ".join(repr(text) if " / " in text else text for text in texts) or TOTAL


def members(panel: Panel, by: Sequence[Hashable]) -> dict[Any, list[int]]:
    """The positions of the series in each sum."""
    positions: dict[Any, list[int]] = {}
    for position, groups in enumerate(groups_of_each(panel)):
        positions.setdefault(sum_name(groups, by), []).append(position)
    return positions


def in_batches(panel: Panel, by: Sequence[Hashable], periods: int) -> Iterator[set[Any]]:
    """As many sums at a time as memory allows, if each has that many periods of paths."""
    names, size = list(members(panel, by)), max(BATCH_BYTES // (periods * BYTES_A_PERIOD), 1)
    return (set(names[start : start + size]) for start in range(0, len(names), size))


def path_terms(paths: Paths, factors: Factors, seed: int) -> dict[Hashable, Any]:
    """What a series adds to its sum's forecast. Periods run backward, to line up at their ends."""
    settled = paths.y[::-1].copy()
    settled[: paths.late] = 0
    return {
        "draws": paths.joint_draws(factors, seed)[::-1],
        "mean": paths.mean[::-1],
        "settled": _with_unknown(settled),
    }


def history_terms(y: Floats) -> dict[Hashable, Any]:
    """What a series adds to its sum's history."""
    return {"y": _with_unknown(y[::-1])}


def _with_unknown(backward: Floats) -> Floats:
    """The values, and 1 where one is unknown. Before its first value, a series adds nothing to a sum."""
    unknown = np.isnan(backward)
    begun = len(backward) - int(unknown[::-1].argmin())
    return np.array([np.where(unknown, 0, backward), unknown])[:, :begun]


def summed_history(name: Any, totals: Mapping[Hashable, Floats], after: Timeline) -> History:
    """``after`` begins with the period that follows the history."""
    values, unknown = totals["y"][:, ::-1]
    return History(str(name), after.shifted(-len(values)), np.where(unknown > 0, np.nan, values))


def summed_forecast(
    name: Any, model: str, shapes: Sequence[Shape], totals: Mapping[Hashable, Floats], history: History | None
) -> Forecast:
    """From the ``totals`` of forecasts with those ``shapes``; with a ``history``, the nowcast too."""
    first = shapes[0]
    for other in shapes:
        if not other.index.equals(first.index):
            raise DataError(
                f"{first.name!r} is forecast from {label_text(first.index, 0)} and {other.name!r} from "
                f"{label_text(other.index, 0)}, so they cannot be added up. Use one calendar, and give ",
                Option("missing", "zero"),
                " if nothing happened after a series' last row, or ",
                Option("missing", "unknown"),
                " to forecast it across the gap.",
            )
        if other.paths != first.paths:
            raise DataError(f"{model} must give each series as many paths, or they cannot be added up.")
    h, counts = len(first.index), all(shape.counts for shape in shapes)

    def forecast(index: pd.Index, draws: Floats, mean: Floats, **more: Any) -> Forecast:
        made = Forecast.from_paths(index, draws[::-1], counts=counts)
        return with_mean(replace(made, name=str(name), model=model, **more), mean[::-1].copy())

    draws, mean, nowcast = totals["draws"], totals["mean"], None
    values, unknown = totals["settled"][:, : len(draws) - h]
    # The nowcast goes back as far as every series has either a value or a nowcast.
    if history is not None and (late := int(np.append(unknown > 0, True).argmax())):
        index, rows = history.timeline.labels(len(history) - late, len(history)), slice(h, h + late)
        nowcast = forecast(index, draws[rows] + values[:late, None], mean[rows] + values[:late])
    return forecast(first.index, draws[:h], mean[:h], nowcast=nowcast, _history=history)


def add(sums: dict[Any, ExactSums], key: Hashable, terms: Mapping[Hashable, Any]) -> None:
    sums.setdefault(key, ExactSums()).add(ExactSums.of(terms))
