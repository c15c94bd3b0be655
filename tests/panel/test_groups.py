"""Columns that are fixed within a series, in frames, files and on the command line."""

import io

import numpy as np
import pandas as pd
import pytest

import monots
from monots import DataError, Naive
from monots.timeline import Panel, ReadOptions, Roles
from tests.panel.tables import long_table

SALES = long_table(dict.fromkeys(["1a", "1b", "2a", "2b"], 9), periods=20)
SALES = SALES.assign(store=SALES.unique_id.str[0].astype(int), item=SALES.unique_id.str[1])


def groups(table, names, aggregate=None):
    return Panel.of(table, Roles(groups=names), ReadOptions(None, aggregate, None, 0)).groups


def test_a_group_needs_one_cell_in_each_series():
    sparse = SALES.assign(item=SALES["item"].where(SALES.ds == "2021-01-09").astype("category"))
    assert groups(sparse, ["store", "item"]).to_dict("list") == {"store": [1, 1, 2, 2], "item": [*"abab"]}


@pytest.mark.parametrize(
    ("columns", "aggregate", "ids"),
    [
        (["store", "item"], None, ["a / 1", "a / 2", "b / 1", "b / 2"]),
        (["store", "sku"], None, ["1a", "1b", "2a", "2b"]),
        (["store", "item"], "sum", [1, 2]),
    ],
)
def test_groups_are_never_values_and_help_to_tell_series_apart(columns, aggregate, ids):
    table = SALES.rename(columns={"unique_id": "sku", "y": "sold"})[["ds", "sold", *columns]]
    assert list(groups(table, "store", aggregate).index) == ids


@pytest.mark.parametrize(
    ("table", "names", "message"),
    [
        (SALES, "shop", "groups='shop' is not a column"),
        (SALES, SALES.store, "names of the table's columns"),
        (SALES.assign(store=np.arange(80) // 30), "store", "'store' is both '0' and '1' in '1b'"),
        (SALES.assign(item=SALES["item"].replace("b", "")), "item", "empty for the series '1b'"),
        (pd.Series([1, 2, 3]), "store", "single series"),
    ],
)
def test_what_is_no_group_is_refused(table, names, message):
    with pytest.raises(DataError, match=message):
        monots.forecast(table, 2, model=Naive(), groups=names)


def test_a_file_keeps_its_groups_as_text_in_any_layout():
    log = "sold,item,store\n2024-05-01 10:31,a,06\n2024-05-01 11:07,b,6\n2024-05-02 09:12,a,06\n"
    across = "item,store,2024-05-01,2024-05-02\na,06,1,1\nb,6,1,0\n"
    for table in (
        monots.count_events(io.StringIO(log), "D", id="item", groups="store", end="2024-05-02"),
        monots.read_series(io.StringIO(across), id="item", groups="store"),
    ):
        assert table[["store", "y"]].to_dict("list") == {"store": ["06", "06", "6", "6"], "y": [1, 1, 1, 0]}


@pytest.mark.filterwarnings("ignore::monots.DataNotice")
def test_a_group_takes_the_usual_spelling_as_its_id_does():
    log = pd.DataFrame(
        {"date": pd.date_range("2024-01-01", periods=8), "store": "Leeds", "item": ["a", "b"] * 4}
    )
    log.loc[[0, 7], "store"] = ["LEEDS", "leeds"]
    table = monots.count_events(log, "D", id=["store", "item"], groups="store")
    assert set(table["store"]) == {"Leeds"} and table["y"].sum() == 8
