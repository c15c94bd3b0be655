"""The public calls."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from monots.reading.options import Options


@dataclass(frozen=True, eq=False)
class Reading:
    """A file as it was understood."""

    table: pd.DataFrame
    description: str
    partial: tuple[str, ...] = ()


def read_table(source: Any, **options: Any) -> Reading:
    """Read a tidy CSV, and say what was understood."""
    settings = Options(**options)
    if not isinstance(source, pd.DataFrame):
        source = pd.read_csv(source, dtype={"unique_id": str}, keep_default_na=False, na_values={"y": [""]})
    table = source[["unique_id", "ds", "y", *settings.covariates]].astype({"y": float})
    if table["ds"].dtype.kind != "i":
        table["ds"] = pd.to_datetime(table["ds"])
    table = table.sort_values(["unique_id", "ds"], ignore_index=True)
    return Reading(
        table, f"{table['unique_id'].nunique()} series, {table['ds'].min()} to {table['ds'].max()}"
    )


def read_series(source: Any, **options: Any) -> pd.DataFrame:
    """Read a tidy CSV."""
    return read_table(source, **options).table


def count_events(frame: pd.DataFrame, freq: str, **options: Any) -> pd.DataFrame:
    """Count events per period."""
    return read_series(frame, freq=freq, layout="events", **options)
