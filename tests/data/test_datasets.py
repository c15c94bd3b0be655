from importlib.resources import files

import pandas as pd
import pytest

from monots import DataError, list_datasets, load_dataset
from monots.datasets import CATALOGUE


@pytest.mark.parametrize("name", CATALOGUE)
def test_each_set_is_complete_and_as_listed(name):
    data, listed = load_dataset(name), list_datasets().loc[name]
    dates = pd.date_range(listed["start"], listed["end"], freq=listed["frequency"])
    if listed["series"] == 1:
        assert (data.name, data.index.freq) == (name, dates.freq)
        wide = data.to_frame()
    else:
        assert list(data.columns) == ["unique_id", "ds", "y"]
        wide = data.pivot(index="ds", columns="unique_id", values="y")
    assert list(wide.index) == list(dates)
    assert wide.shape == (listed["periods"], listed["series"])
    assert (wide >= 0).all(axis=None)


def test_every_file_is_listed_with_its_source_and_terms():
    folder = files("monots._data")
    assert {file.name[:-4] for file in folder.iterdir() if file.name.endswith(".csv")} == set(CATALOGUE)
    for section in (folder / "README.md").read_text(encoding="utf-8").split("## Terms"):
        assert all(f"`{name}`" in section for name in CATALOGUE)


def test_counts_are_integers_and_each_load_is_fresh():
    births = load_dataset("us_births")
    births.iloc[0] = 0
    assert births.dtype == "int64"
    assert load_dataset("us_births")["2000-01-01"] == 9083


@pytest.mark.parametrize("name", ["births", "../pyproject", None, ["co2"]])
def test_an_unknown_name_lists_the_names(name):
    with pytest.raises(DataError, match="us_births, cholera_deaths"):
        load_dataset(name)
