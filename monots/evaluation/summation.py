"""Forecasts added up over series, path by path."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from monots.distributions.forecast import Forecast
from monots.errors import DataError, Option
from monots.timeline import Panel

TOTAL = "total"


def group_names(panel: Panel, by: Sequence[Hashable]) -> pd.Index:
    """The sum that each series belongs to."""
    groups = panel.groups
    for name in by:
        if name not in groups:
            raise DataError(f"To sum by {name!r}, give forecast that column in ", Option("groups"), ".")
    if len(by) == 1:
        return pd.Index(groups[by[0]])
    return pd.Index([" / ".join(map(str, row)) or TOTAL for row in groups[list(by)].to_numpy(object)])


def added(forecasts: Sequence[Forecast], name: str) -> Forecast:
    first = forecasts[0]
    for other in forecasts:
        if not other.index.equals(first.index):
            raise DataError(f"{first.name!r} and {other.name!r} are forecast for different periods.")
    draws, counts = np.sum([each.draws for each in forecasts], 0), all(each.counts for each in forecasts)
    total = replace(Forecast.from_paths(first.index, draws, counts=counts), name=name, model=first.model)
    total.__dict__["mean_array"] = np.sum([each.mean_array for each in forecasts], 0)
    return total
