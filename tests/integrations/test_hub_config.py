import numpy as np
import pandas as pd
import pytest

import monots
from monots.integrations import to_hub
from tests.versions.tables import versions
from tests.versions.test_reading import CASES

SUNDAYS = pd.date_range("2023-01-01", periods=14, freq="W-SUN").strftime("%Y-%m-%d").tolist()
TABLE = versions()[0].replace({"unique_id": {"s0": "01", "s1": "02"}})  # up to 2023-02-19


def config(ids=(), outputs=(), about=()):
    """A hub with one target, and those changes to it."""
    task_ids = {
        "reference_date": SUNDAYS[:10],
        "target": ["cases"],
        "horizon": [-1, 0, 1, 2],
        "location": ["US", "01", "02"],
        "target_end_date": SUNDAYS,
    }
    sampling = {"type": "character", "min_samples_per_task": 20, "max_samples_per_task": 20}
    task = {
        "task_ids": {name: {"required": None, "optional": x} for name, x in task_ids.items()} | dict(ids),
        "output_type": {
            "quantile": {
                "output_type_id": {"required": [0.1, 0.5, 0.9]},
                "is_required": True,
                "value": {"type": "double", "minimum": 0},
            },
            "sample": {"output_type_id_params": sampling, "is_required": False, "value": {"type": "integer"}},
        }
        | dict(outputs),
        "target_metadata": [
            {"target_id": "cases", "target_keys": {"target": "cases"}, "is_step_ahead": True} | dict(about)
        ],
    }
    return {"rounds": [{"round_id_from_variable": True, "round_id": "reference_date", "model_tasks": [task]}]}


@pytest.fixture(scope="module")
def panel():
    return monots.forecast(TABLE, 3, model=monots.Naive(), as_of="as_of")


def test_the_nowcast_is_horizon_minus_one(panel):
    rows = to_hub(panel, "cases").query("location == '02' and output_type_id == '0.9'")
    assert rows["horizon"].tolist() == [-1, 0, 1, 2]
    assert rows["value"].iloc[0] == panel["02"].nowcast.quantile(0.9).iloc[-1, 0]


@pytest.mark.filterwarnings("ignore:Not a whole period")
@pytest.mark.parametrize(("end", "reference"), [("2024-05-15", "2024-05-18"), ("2024-05-18", "2024-05-25")])
def test_a_week_that_is_under_way_is_horizon_zero(end, reference):
    cases = CASES[CASES["reported"] <= end]
    table = monots.count_events(cases, "W-SAT", time="onset", as_of="reported")
    rows = to_hub(monots.forecast(table, 1, model=monots.Naive(), as_of="as_of"), "cases")
    assert set(rows["reference_date"]) == {pd.Timestamp(reference)}
    assert rows["horizon"].unique().tolist()[:2] == [-1, 0]


def test_the_nation_is_the_sum_of_the_paths(panel):
    rows = to_hub(panel, "cases", samples=20, config=config()).query("output_type == 'sample'")
    paths = {location: part["value"].to_numpy() for location, part in rows.groupby("location")}
    assert len(paths["US"]) == 4 * 20
    np.testing.assert_array_equal(paths["US"], paths["01"] + paths["02"])


def test_a_total_replaces_the_series_of_that_name(panel):
    rows = to_hub(panel, "cases", total="02").groupby("location")["value"]
    assert rows.get_group("02").tolist() == rows.get_group("01").tolist()


def test_levels_bounds_and_types_are_the_hubs(panel):
    hub = config(ids={"age": {"required": ["all"], "optional": None}})
    outputs = hub["rounds"][0]["model_tasks"][0]["output_type"]
    del outputs["sample"]
    outputs["quantile"]["value"]["minimum"] = floor = panel["01"].quantile(0.5).iloc[0, 0].item()
    rows = to_hub(panel, "cases", config=hub)
    assert rows["output_type_id"].unique().tolist() == [0.1, 0.5, 0.9]
    assert rows["value"].min() == floor
    assert set(rows["age"]) == {"all"}


def test_codes_that_were_read_as_numbers_get_their_zeros_back():
    panel = monots.forecast(TABLE.astype({"unique_id": int}), 1, model=monots.Naive(), as_of="as_of")
    assert to_hub(panel, "cases", config=config())["location"].unique().tolist() == ["01", "02", "US"]


PMF = {"output_type_id": {"required": ["up"]}, "is_required": True, "value": {"type": "double"}}
SHARES = {"output_type_id": {"required": [0.5]}, "value": {"type": "double", "maximum": 1}}


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"target": "deaths"}, "no target 'deaths'. It has 'cases'"),
        ({"config": config(about={"is_step_ahead": False})}, "not a number of weeks ahead"),
        ({"config": config(about={"time_unit": "day"})}, "by the day"),
        ({"config": config(outputs={"pmf": PMF})}, "output type pmf"),
        ({"config": config(outputs={"quantile": SHARES})}, "values from -inf to 1"),
        ({"config": config({"location": {"optional": ["01"]}})}, "no location '02'"),
        ({"config": config({"location": {"required": ["01", "02", "03"]}})}, "requires the location '03'"),
        ({"config": config({"horizon": {"optional": [0, 1]}})}, "no horizon 2.*h=2"),
        ({"config": config({"horizon": {"required": [0, 1, 2, 3]}})}, "requires the horizon 3.*h=4"),
        ({"config": config({"target_end_date": {"optional": SUNDAYS[:10]}})}, "ends on 2023-03-12"),
        ({"config": config({"age": {"optional": ["young", "old"]}})}, "'age'"),
        ({"reference_date": "2023-03-19"}, "nearest is Sunday 2023-03-05"),
        ({"reference_date": "2023-01-01"}, "beyond the last horizon"),
        ({"samples": 5}, "takes 20 samples"),
        ({"config": {"rounds": [{}]}}, "this is not one"),
        ({"config": "nowhere.json"}, "cannot be read"),
    ],
)
def test_what_the_hub_would_refuse(panel, arguments, advice):
    with pytest.raises(monots.DataError, match=advice):
        to_hub(panel, **{"target": "cases", "config": config()} | arguments)
