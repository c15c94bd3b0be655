"""Columns that are fixed within a series, such as its store or region."""

import numpy as np
import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError, Option
from monots.timeline.spellings import folded


def groups_of(columns: pd.DataFrame, series: Ints, ids: pd.Index) -> pd.DataFrame:
    """A row for each of ``ids``, from rows whose ``series`` point into them. One filled cell is enough."""
    return pd.DataFrame({name: _labels(column, series, ids) for name, column in columns.items()}, ids)


def _labels(column: pd.Series, series: Ints, ids: pd.Index) -> pd.Index:
    codes, labels = pd.factorize(column)
    if isinstance(labels, pd.CategoricalIndex):
        labels = labels.astype(labels.categories.dtype)
    filled = np.append(labels != "", False)[codes]
    series, codes, own = series[filled], codes[filled], np.full(len(ids), -1)
    # A series takes the commonest of its group's spellings.
    rarest_first = np.bincount(codes, minlength=len(labels)).argsort(kind="stable")
    labels, codes = labels.take(rarest_first), rarest_first.argsort()[codes]
    np.maximum.at(own, series, codes)
    if (own < 0).any():
        name = str(ids[own.argmin()])
        raise DataError(f"Column {column.name!r} is empty for the series {name!r}. Give each series a group.")
    alike = pd.factorize(labels.map(folded))[0]
    if (differs := alike[own[series]] != alike[codes]).any():
        row = int(differs.argmax())
        first, second = sorted(str(labels[code]) for code in (codes[row], own[series[row]]))
        raise DataError(
            Option("groups"),
            f" names columns that are fixed within a series, but {column.name!r} is both {first!r} and "
            f"{second!r} in {str(ids[series[row]])!r}. Correct it, or make it part of the series' ",
            Option("id"),
            ".",
        )
    return labels.take(own)
