import json
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

import monots
from tests.integrations.test_hub_config import TABLE, config
from tests.versions.test_reading import CASES

SUBMIT = "forecast versions.csv --as-of issued -m naive -h 3 --hub cases --hub-config tasks.json --samples 20"


def write_hub():
    named = TABLE.assign(location_name=TABLE["unique_id"].map({"01": "Alabama", "02": "Alaska"}))
    named.set_axis(["location", "date", "issued", "value", "location_name"], axis=1).to_csv(
        "versions.csv", index=False
    )
    Path("tasks.json").write_text(json.dumps(config()))


def test_one_command_makes_a_submission_in_the_hubs_schema(cli):
    write_hub()
    rows = cli(SUBMIT).table
    assert rows["location"].unique().tolist() == ["01", "02", "US"]
    assert rows["horizon"].unique().tolist() == [-1, 0, 1, 2]
    assert cli(f"{SUBMIT} -o out.parquet").status == 0
    types = [str(field.type) for field in pq.read_schema("out.parquet")]
    assert types == ["date32[day]", "string", "int32", "string", "date32[day]", "string", "string", "double"]
    assert pd.read_parquet("out.parquet")["value"].tolist() == rows["value"].tolist()
    assert "would overwrite" in cli(f"{SUBMIT} -o tasks.json").err


def test_codes_are_preferred_to_names_without_a_configuration_too(cli):
    write_hub()
    assert set(cli("forecast versions.csv --as-of issued -m naive --hub cases").table["location"]) == {
        "01",
        "02",
    }


def test_a_past_round_sees_no_later_version(cli):
    write_hub()
    assert cli(f"{SUBMIT} --reference-date 2023-01-22").table.equals(cli(f"{SUBMIT} --end 2023-01-19").table)


def test_a_line_list_is_counted_nowcast_and_backtested(cli):
    CASES.to_csv("cases.csv", index=False)
    options = "cases.csv --freq W --as-of reported --end 2024-05-19 -m naive -h 1"
    rows = cli(f"forecast {options} --nowcast").table
    counted = monots.count_events(
        CASES.query("reported <= '2024-05-19'"), "W", time="onset", as_of="reported"
    )
    made = monots.forecast(counted, 1, model=monots.Naive(), as_of="as_of")
    assert rows["q0.5"].tolist() == [*made.nowcast.quantile(0.5)[0.5], *made.quantile(0.5)[0.5]]
    scored = cli(f"backtest {options} --origins 3 --table forecasts").table
    assert scored["cutoff"].tolist() == ["2024-04-21", "2024-04-28", "2024-05-05"]  # the last week is short
