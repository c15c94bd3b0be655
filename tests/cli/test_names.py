"""Series names stay text, and stay distinct, in every output."""

import csv
import html
import io
import json
from pathlib import Path

import pandas as pd
import pytest

NAMES = ["<script>x</script>", "=1+1", "$a_b$", "[red]", "../x", "NA", "06", "6", "-5", "@a"]
GUARDED = {f"'{name}" if name[0] in "=-@" else name for name in NAMES}
LINES = [
    "read weekly.csv",
    "forecast weekly.csv -m naive",
    "backtest weekly.csv -m naive --origins 2 --table series",
    "test weekly.csv --against time",
]


@pytest.mark.parametrize("line", LINES)
def test_tables(cli, weekly, line):
    weekly(*NAMES)
    assert set(cli(line).table["unique_id"]) == GUARDED
    assert {row["unique_id"] for row in json.loads(cli(f"{line} --format json").out)} == set(NAMES)
    assert set(NAMES) <= set(cli(f"{line} --format table").out.split())
    pytest.importorskip("pyarrow")
    assert cli(f"{line} -o out.parquet").out == ""
    assert set(pd.read_parquet("out.parquet")["unique_id"]) == set(NAMES)


def test_hub_locations(cli, weekly):
    weekly(*NAMES)
    assert set(cli("forecast weekly.csv -m naive --hub x").table["location"]) == GUARDED


def test_the_guard_is_undone_by_reading_and_spares_numbers(cli):
    names = ["=1+1", "'=1+1", "''=x", "'plain", 'a "b", c', "two\nlines", "a\r=1"]
    rows = [(name, f"2024-01-{day}", -0.25 * day) for name in names for day in (13, 14, 15)]
    text = pd.DataFrame(rows, columns=["unique_id", "ds", "y"]).to_csv(index=False, quoting=csv.QUOTE_ALL)
    Path("in.csv").write_text(text, newline="")
    first = cli("read in.csv --format json").out
    assert len({row["unique_id"] for row in json.loads(first)}) == len(names)
    cli("read in.csv -o out.csv")
    assert cli("read out.csv --format json").out == first
    cells = list(csv.reader(io.StringIO(Path("out.csv").read_bytes().decode(), newline="")))
    assert not any(row[0].startswith("=") for row in cells)
    assert cells[1][2] == "-3.25"


@pytest.mark.parametrize("name", ["ds", "y", "unique_id", "06"])
def test_a_lone_series_keeps_any_name(cli, weekly, name):
    weekly(name)
    assert set(cli("forecast weekly.csv -m naive").table["unique_id"]) == {name}


@pytest.mark.parametrize("options", ["", "--format csv", "--format json"])
def test_no_name_sends_an_escape_to_a_terminal(cli, weekly, options):
    weekly("a\x1b[2Jb\x9b", "b").drop(range(10, 12)).to_csv("weekly.csv", index=False)
    run = cli(f"forecast weekly.csv -m naive {options}", terminal=True)
    assert "x1b[2Jb" in run.out
    assert "x1b[2Jb" in run.err
    assert "\x1b[2J" not in run.out + run.err
    assert "\x9b" not in run.out + run.err


def test_plots_and_reports(cli, weekly):
    weekly(*NAMES[:5])
    assert cli("forecast weekly.csv -m naive --plot fan.svg").status == 0
    assert "$a_b$" in Path("fan.svg").read_text()
    assert cli("backtest weekly.csv -m naive -h 1 --origins 2 --report page.html").status == 0
    page = Path("page.html").read_text()
    assert "<script>" not in page
    assert all(html.escape(name) in page for name in NAMES[:5])
    assert sorted(path.name for path in Path().iterdir()) == ["fan.svg", "page.html", "weekly.csv"]
