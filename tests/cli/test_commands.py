import inspect
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import monots
from monots.cli.options import FileOptions

COMMANDS = ("backtest", "forecast", "test", "read")


def assert_same_numbers(printed, expected):
    numbers = expected.select_dtypes("number").columns
    np.testing.assert_allclose(printed[numbers].to_numpy(float), expected[numbers].to_numpy(float))


@pytest.fixture
def sales(tmp_path):
    """Sales that fall with the price, and three future rows that hold only the price."""
    rng = np.random.default_rng(1)
    price = np.append(rng.integers(1, 6, 120), [1, 5, 1])
    table = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=123), "price": price})
    table = table.assign(units=rng.poisson(200 / price), shops=rng.integers(8, 10, 123))
    table["units"] = table["units"].astype("Int64").where(table.index < 120)
    table.to_csv(tmp_path / "sales.csv", index=False)
    return table


def test_version(cli):
    assert cli("--version").out == f"monots {monots.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_every_reading_option(cli, command):
    keywords = set(inspect.signature(monots.read_series).parameters) - {"source"}
    assert keywords <= {field.name for field in fields(FileOptions)}
    shown = cli(f"{command} --help").out
    assert f"  monots {command} " in shown
    assert all(f"--{keyword.replace('_', '-')} " in shown for keyword in keywords)


def test_datasets_are_listed(cli):
    assert cli("datasets").table["name"].tolist() == monots.list_datasets().index.tolist()


def test_a_file_wins_over_a_data_set_of_its_name(cli):
    assert len(cli("read nile").table) == 100
    Path("nile").write_text("date,n\n2024-01-01,1\n2024-01-02,2\n")
    assert len(cli("read nile").table) == 2


def test_read_says_what_it_understood(cli):
    run = cli(
        "read - --date-order dmy", stdin="Tag;Fälle\n01.02.2024;1\n02.02.2024;\n03.02.2024;3\n".encode()
    )
    assert run.out == "unique_id,ds,y\nFälle,2024-02-01,1\nFälle,2024-02-02,\nFälle,2024-02-03,3\n"
    assert run.err.startswith("Read standard input: 1 series, daily, 2024-02-01 to 2024-02-03, 1 missing")
    assert run.err.count("\n") == 1


def test_commas_separate_columns_but_not_within_a_name(cli):
    text = b'year,week,"Cases, all","per 100,000"\n2024,1,5,0.5\n2024,2,6,0.6\n2024,3,7,0.7\n'
    run = cli("read - --time year,week --weeks mmwr --value 'Cases, all,per 100,000'", stdin=text)
    assert set(run.table["unique_id"]) == {"Cases, all", "per 100,000"}


def test_the_default_forecast_is_the_librarys(cli):
    expected = monots.forecast(monots.load_dataset("nile"), h=3).to_frame()
    printed = cli("forecast nile --horizon 3").table
    assert list(printed) == list(expected)
    assert printed["unique_id"].tolist() == ["nile"] * 3
    assert_same_numbers(printed, expected)


@pytest.mark.parametrize(
    ("typed", "model"),
    [
        ("-m iso --lags 2 --no-trend", monots.IsotonicAR(lags=2, trend=False)),
        ("-m iso --lags 2, --season 4", monots.IsotonicAR(lags=[2], season=4)),
        ("-m 'isotonicar(lags=[1, 3])' --lags 1 --season none", monots.IsotonicAR(lags=[1, 3], season=None)),
        ("-m 'Bayes(on=trend)'", monots.BayesIsotonicAR(on="trend")),
        ("-m naive --season 4,13 --family continuous", monots.Naive(season=4, family="continuous")),
    ],
)
def test_models_and_their_settings(cli, weekly, typed, model):
    expected = monots.forecast(weekly("a", "b"), 4, model=model, seed=3, levels=[0.1, 0.9]).to_frame()
    assert_same_numbers(cli(f"forecast weekly.csv {typed} --seed 3 --levels 0.1,0.9").table, expected)


def test_rows_without_a_value_give_the_future_of_covariates(cli, sales):
    line = "forecast sales.csv --value units -m iso --known PRICE --exposure shops"
    printed = cli(f"{line} -h 3").table
    assert printed["ds"].tolist() == sales["date"].tail(3).astype(str).tolist()
    assert printed["mean"][1] < 0.5 * printed["mean"][[0, 2]].min()
    assert "has no value for 2024-05-03" in cli(f"{line} -h 4").err
    assert "the forecast starts after" in cli("forecast sales.csv --value units -m naive").err


def test_totals_thresholds_and_nowcasts(cli, weekly):
    expected = monots.forecast(weekly("a", "b"), 4, model=monots.Naive(), incomplete=2)["b"]
    line = "forecast weekly.csv -m naive --incomplete 2"
    total = cli(f"{line} --total --above 160").table.iloc[-1]
    assert total["mean"] == pytest.approx(expected.mean.sum())
    assert total["prob_above"] == pytest.approx(expected.total().prob_above(160).item())
    rows = cli(f"{line} --nowcast --series b").table
    assert rows["nowcast"].tolist() == [True] * 2 + [False] * 4
    np.testing.assert_allclose(rows["mean"], [*expected.nowcast.mean, *expected.mean])


def test_a_partial_last_period_is_not_fitted(cli):
    days = pd.DataFrame({"date": pd.date_range("2024-01-07", periods=7 * 20 + 1), "n": 10})
    run = cli("forecast - --freq W-SAT -m naive -h 1", stdin=days.to_csv(index=False).encode())
    assert run.table["q0.5"].item() == 70
    assert "Note: Not a whole period" in run.err
    for saved in ("weeks.csv", "weeks.parquet"):
        cli(f"read - --freq W-SAT --output {saved}", stdin=days.to_csv(index=False).encode())
        assert cli(f"forecast {saved} -m naive -h 1").table["q0.5"].item() == 70


def test_failed_series_are_listed_and_the_rest_forecast(cli, weekly):
    weekly("early", "whole").drop(range(50, 60)).to_csv("weekly.csv", index=False)
    run = cli("forecast weekly.csv -m naive --failures failed.csv")
    assert set(run.table["unique_id"]) == {"whole"}
    assert re.search(r"^Failed: 'early': .*--missing zero", run.err, re.MULTILINE)
    assert ".failures" not in run.err
    assert pd.read_csv("failed.csv")["unique_id"].tolist() == ["early"]
    assert cli("forecast weekly.csv -m naive --missing unknown").table["unique_id"].nunique() == 2


def test_hub_output(cli, weekly):
    weekly("06", "US")
    line = "forecast weekly.csv -m naive --hub 'wk inc flu hosp' --reference-date 2024-03-09 --samples 5"
    run = cli(line)
    assert re.fullmatch(
        r"2024-03-09,wk inc flu hosp,-1,2024-03-02,06,quantile,0.01,\d+", run.out.split("\n")[1]
    )
    assert len(run.table) == 2 * 4 * (23 + 5)
    cli(f"{line} -o hub.parquet")
    assert str(pytest.importorskip("pyarrow.parquet").read_schema("hub.parquet")[0].type).startswith("date32")


def test_a_backtest_with_no_option_ends_in_a_verdict(cli):
    Path("short.csv").write_text(monots.load_dataset("nile").head(16).to_csv())
    piped = cli("backtest short.csv")
    assert {"AutoMonotone", "IsotonicAR", "PoissonAR", "Naive"} <= set(piped.table["model"])
    verdict = monots.backtest(monots.load_dataset("nile").head(16), h=4).verdict()
    assert piped.err.endswith(f"{verdict}\n")


def test_a_terminal_gets_a_table_that_fits_and_then_the_verdict(cli):
    shown = cli("backtest nile -m bayes,naive --origins 30", terminal=True).out
    plain = re.sub(r"\x1b\[\d+m", "", shown)
    assert re.search(r"model +WIS +MAE +in 90% +bias +skill +95% interval +p\n", plain)
    assert max(map(len, plain.splitlines())) <= 80
    assert "lowest WIS" in plain.split("\n\n")[-1]


@pytest.mark.parametrize(
    ("typed", "settings"),
    [
        ("--origins 3 --step 2 --window 30 --refit 0", {"origins": 3, "step": 2, "window": 30, "refit": 0}),
        ("--cutoff 2023-10-07,2023-12-02 --gap 1", {"origins": ["2023-10-07", "2023-12-02"], "gap": 1}),
    ],
)
def test_windows(cli, weekly, typed, settings):
    expected = monots.backtest(weekly("a", "b"), monots.IsotonicAR(), 2, **settings).to_frame()
    printed = cli(f"backtest weekly.csv -m iso -h 2 --table forecasts {typed}").table
    assert printed["cutoff"].tolist() == expected["cutoff"].astype(str).tolist()
    assert_same_numbers(printed, expected)


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize(
    ("kind", "column"), [("steps", "step"), ("series", "series|unique_id"), ("nixtla", "Naive-lo-95")]
)
def test_other_tables_of_a_backtest(cli, weekly, kind, column, terminal):
    weekly("a", "b")
    run = cli(f"backtest weekly.csv -m naive --origins 2 --table {kind}", terminal=terminal)
    assert run.status == 0
    assert re.search(column, run.out)


def test_cutoffs_of_numbered_periods_and_a_baseline(cli):
    text = pd.DataFrame({"ds": range(1, 31), "y": np.arange(30) % 7}).to_csv(index=False).encode()
    scores = cli("backtest - -m naive,iso --cutoff 20,24 --baseline iso", stdin=text).table.set_index("model")
    assert scores.loc["Naive", ["forecasts", "baseline"]].tolist() == [8, "IsotonicAR"]


def test_the_test_finds_a_named_column_and_its_direction(cli, sales):
    line = "test sales.csv --value units --against price"
    assert cli(line).table[["direction", "reject"]].to_numpy().tolist() == [["decreasing", False]]
    assert cli(f"{line} --direction increasing --plot test.png").table["reject"].item()
    assert Path("test.png").read_bytes().startswith(b"\x89PNG")
    assert cli(f"{line},'shops lag 2'").table["against"].tolist() == ["price", "shops lag 2"]
    assert "consistent with units being decreasing" in cli(line, terminal=True).out


def test_each_series_of_a_panel_is_tested(cli, weekly):
    weekly("a", "b")
    rows = cli("test weekly.csv").table[["unique_id", "against"]].to_numpy().tolist()
    assert rows == [["a", "lag 1"], ["a", "time"], ["b", "lag 1"], ["b", "time"]]


def test_the_table_claims_no_gain_that_the_verdict_denies(cli, weekly):
    weekly("a")
    out = cli("backtest weekly.csv -m naive,gauss,poisson -h 1 --origins 14", terminal=True).out
    assert "no clear difference" in " ".join(out.split())
    assert "could be luck" in out
