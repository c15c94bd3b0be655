import os
import re
from itertools import combinations
from pathlib import Path

import pandas as pd
import pytest

from monots.cli.messages import with_flags
from monots.errors import Message, Option, PythonOnly


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("forecast us_birth", "Did you mean 'us_births'?"),
        ("forecast nowhere.csv", "no file or data set"),
        ("forecast -", "empty"),
        ("forecast nile --value flow", "--value flow names no single column"),
        ("forecast nile --series nil", "Did you mean 'nile'?"),
        ("forecast nile --horizon 0", "horizon must be"),
        ("forecast nile --levels 95", "Did you mean 0.95?"),
        ("forecast nile --levels low", "--levels takes numbers"),
        ("forecast nile --missing skip", "--missing must be one of"),
        ("forecast nile -m arima", "Choose from AutoMonotone"),
        ("forecast nile -m i", "Choose from IsotonicAR, INGARCH."),
        ("forecast nile -m 'iso(lag=1)'", "It takes"),
        ("forecast nile -m 'iso(lags=len([1]))'", "is not a model"),
        ("forecast nile -m 'iso(('", "is not a model"),
        ("forecast nile -m iso,naive", "one model"),
        ("forecast nile -m naive --lags 2", "--lags does not apply to Naive"),
        ("forecast nile --covariates price", "--known if"),
        ("forecast nile --samples 5", "go with --hub"),
        ("forecast nile --hub x --reference-date 1/2/2024", "--reference-date takes a date"),
        ("forecast nile -m naive --hub x", "--freq W-SAT"),
        ("forecast co2 -m poisson", "counts are whole numbers"),
        ("backtest nile -m naive --origins 500", "not --origins 500"),
        ("backtest nile --origins 5 --cutoff 1950-01-01", "leave out --origins"),
        ("backtest nile -m naive --baseline iso", "Choose from Naive"),
        ("backtest nile --table all", "--table must be"),
        ("backtest co2 -m poisson --origins 2", "No forecast could be scored"),
        ("test nile --direction up", "must be"),
    ],
)
def test_bad_input_gets_a_line_and_leaves_the_output_alone(cli, line, advice):
    Path("out.csv").write_text("kept")
    run = cli(f"{line} --output out.csv")
    assert (run.status, run.out) == (1, "")
    assert run.err.splitlines()[-1].startswith("Error: ")
    assert advice in run.err.splitlines()[-1]
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("out.csv", "kept")]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("--output missing/out.csv", "there is no folder"),
        ("--output .", "is a folder"),
        ("--output out.xlsx", "must end in"),
        ("--output ./weekly.csv", "would overwrite the input"),
        ("--output soft.csv", "would overwrite the input"),
        ("--output missing/../weekly.csv", "would overwrite the input"),
        ("--output here/weekly.csv", "would overwrite the input"),
        ("--output new.csv --report here/new.csv", "would overwrite the file of --output"),
        ("--output new.csv --failures dangling.csv", "would overwrite the file of --output"),
        ("--report hard.csv", "would overwrite the input"),
        ("--output a.csv --failures ./a.csv", "would overwrite the file of --output"),
        ("--plot plot", "must end in"),
        ("--report missing/report.html", "there is no folder"),
        ("--format parquet", "--output"),
        ("--format xml", "--format must be"),
    ],
)
def test_a_bad_destination_is_refused_before_anything_is_read(cli, weekly, options, advice):
    weekly("a")
    Path("soft.csv").symlink_to("weekly.csv")
    Path("here").symlink_to(".")
    Path("dangling.csv").symlink_to("new.csv")
    os.link("weekly.csv", "hard.csv")
    run = cli(f"backtest weekly.csv {options}")
    assert run.status == 1
    assert run.err.startswith("Error: ")
    assert advice in run.err


@pytest.mark.parametrize("command", ["forecast", "backtest", "test"])
def test_no_two_options_may_name_a_file_that_one_of_them_writes(cli, command):
    flags = re.findall(r"(--[\w-]+) FILE", cli(f"{command} --help").out)
    assert {"--known-file", "--output", "--plot"} <= set(flags)
    Path("file").write_text("kept")
    for first, second in combinations(flags, 2):
        assert "would overwrite" in cli(f"{command} nile {first} file {second} ./file").err
    assert Path("file").read_text() == "kept"


def test_a_bundled_data_set_is_an_input_too(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("monots.datasets.files", lambda package: tmp_path)
    Path("nile.csv").write_text("kept")
    assert "would overwrite the input" in cli("read nile --output nile.csv").err


def test_no_file_is_replaced_if_a_later_one_cannot_be_written(cli, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("monots.cli.output.write_json", full_disk)
    Path("failed.csv").write_text("kept")
    run = cli("forecast nile -m naive --failures failed.csv --output out.json")
    assert run.status == 1
    assert "No space left" in run.err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("failed.csv", "kept")]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (
            ["Give ", Option("missing", "zero"), ", ", Option("date_order")],
            "Give --missing zero, --date-order",
        ),
        ([Option("cumulative", True), " or ", Option("decimal", ",")], "--cumulative or --decimal ','"),
        ([Option("value", "New cases"), PythonOnly("; see .failures")], "--value 'New cases'"),
        (["The series id=3 needs ", Option("max_bins", 3)], "The series id=3 needs max_bins=3"),
    ],
)
def test_messages_name_options_as_they_are_typed(message, expected):
    assert with_flags(Message(*message)) == expected


@pytest.mark.parametrize("command", ["forecast", "backtest"])
def test_a_failed_series_names_its_option_as_a_flag(cli, command):
    days = pd.date_range("2024-01-01", periods=90)
    rows = [(name, day, 1 + day.day % 2) for name in "ab" for day in days if name == "a" or day.day % 3]
    pd.DataFrame(rows, columns=["shop", "date", "n"]).to_csv("sales.csv", index=False)
    (line,) = [
        line for line in cli(f"{command} sales.csv -m naive").err.splitlines() if "Failed: 'b'" in line
    ]
    assert "--missing zero" in line
