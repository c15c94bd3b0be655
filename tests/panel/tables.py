import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal


def long_table(means=None, periods=60, freq="D", start="2021-01-04", seed=0):
    """Poisson series under the keys of ``means``."""
    rng, dates = np.random.default_rng(seed), pd.date_range(start, periods=periods, freq=freq)
    means = means or {"06": 3, "6": 40, "NA": 0.5, "a": 8}
    parts = [
        pd.DataFrame({"unique_id": key, "ds": dates, "y": rng.poisson(m, periods)})
        for key, m in means.items()
    ]
    return pd.concat(parts, ignore_index=True)


def ragged_table():
    """Twelve series, of which "one" has a single value, "ended" stops early and "holed" lacks a row."""
    table = long_table(
        {f"s{number}": 2 + number for number in range(9)} | {"one": 5, "ended": 5, "holed": 90}
    )
    day = table.groupby("unique_id").cumcount()
    lost = {"one": day < 59, "ended": day > 52, "holed": day == 20}
    return table[~sum((table.unique_id == key) & rows for key, rows in lost.items()).astype(bool)]


def series_of(table, key):
    return table[table.unique_id == key].set_index("ds").y.rename(key)


def spread(table, partitions=5):
    return pytest.importorskip("dask.dataframe").from_pandas(table, npartitions=partitions, sort=False)


def assert_same_rows(result, expected):
    keys = [key for key in ("model", "unique_id", "cutoff", "ds") if key in expected]
    result, expected = (frame.sort_values(keys, ignore_index=True) for frame in (result, expected))
    assert_frame_equal(result, expected, check_exact=True, check_dtype=False)
