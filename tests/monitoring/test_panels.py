import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats
from typer.testing import CliRunner

import monots
from monots.cli.app import app

DAYS = pd.date_range("2024-01-01", periods=90)


@pytest.fixture
def table():
    wide = pd.DataFrame(np.random.default_rng(0).poisson(100, (90, 12)), DAYS, list("abcdefghijkl"))
    wide.loc[DAYS[-1], ["k", "c", "e"]] = 200, 155, 128
    return wide.rename_axis(index="ds", columns="unique_id").stack().rename("y").reset_index()


@pytest.fixture
def versions():
    """Half of a week's cases are reported at once, and the rest a week later."""
    rng, weeks = np.random.default_rng(0), pd.date_range("2023-01-01", periods=70, freq="W")
    final = rng.poisson(400, 70)
    parts = [
        pd.DataFrame({"unique_id": name, "ds": weeks, "as_of": weeks + pd.Timedelta(days=days), "y": y})
        for name in "ab"
        for days, y in ((2, rng.binomial(final, 0.5)), (9, final))
    ]
    return pd.concat(parts).query("as_of < '2024-05-01'").reset_index(drop=True)


def test_series_are_ranked_and_match_their_own_runs(table):
    frame = monots.monitor(table, last=3).to_frame()
    assert list(frame["unique_id"][:9]) == list("kkkccceee") and list(frame["ds"][:3]) == list(DAYS[-3:])
    alone = monots.monitor(table[table["unique_id"] == "k"], last=3).to_frame()
    pd.testing.assert_frame_equal(frame[:3], alone)


def test_the_false_discovery_rate_is_benjamini_and_hochbergs(table):
    frame = monots.monitor(table, last=2, fdr=0.01).to_frame()
    adjusted = frame.groupby("ds")["p_value"].transform(stats.false_discovery_control)
    assert frame["alarm"].equals(adjusted <= 0.01) and not frame["alarm"].equals(frame["p_value"] <= 0.01)
    assert frame["alarm"].equals(frame["y"] > frame["threshold"])


def test_dask_gives_the_same_table(table):
    frames = pytest.importorskip("dask.dataframe")
    lazy = monots.monitor(frames.from_pandas(table, npartitions=3), fdr=0.05)
    wanted = monots.monitor(table, fdr=0.05).to_frame()
    pd.testing.assert_frame_equal(lazy.compute(scheduler="sync"), wanted, check_dtype=False)


def test_a_series_that_falls_silent_is_never_passed_over(table):
    silent = table.drop(index=table.index[-1])
    assert monots.monitor(silent, direction="down", missing="zero").to_frame().iloc[0]["alarm"]
    with pytest.warns(monots.DataNotice, match="1 series failed"):
        assert list(monots.monitor(silent).failures["unique_id"]) == ["l"]
    with pytest.warns(monots.DataNotice, match="'l' at 2024-03-29"):
        monots.monitor(silent, missing="unknown")


def test_incomplete_periods_are_not_checked(table):
    assert set(monots.monitor(table, incomplete=2).to_frame()["ds"]) == {DAYS[-3]}


def test_a_first_report_is_judged_against_its_usual_share(versions):
    frame = monots.monitor(versions, as_of="as_of", direction="both", alpha=0.001).to_frame()
    assert not frame["alarm"].any() and frame["expected"].between(180, 220).all()
    assert frame["prob_rising"].between(0.1, 0.9).all()
    versions.loc[versions["ds"] == versions["ds"].max(), "y"] = 330
    assert monots.monitor(versions, as_of="as_of").to_frame()["alarm"].all()


@pytest.mark.filterwarnings("ignore::monots.DataNotice")
@pytest.mark.parametrize(
    ("freq", "end", "checked"),
    [
        ("W-SAT", "2024-05-05", "2024-05-04"),
        ("W-SAT", "2024-05-07", "2024-05-04"),
        ("W-SAT", "2024-05-08", "2024-05-11"),
        ("W-SAT", "2024-05-11", "2024-05-11"),
        ("W-MON", "2024-05-07", "2024-05-06"),
        ("MS", "2024-05-02", "2024-04-01"),
        ("ME", "2024-05-20", "2024-05-31"),
    ],
)
def test_a_period_that_has_hardly_begun_hides_no_outbreak(freq, end, checked):
    rng, days = np.random.default_rng(0), pd.date_range("2022-06-01", end)
    onset = days.repeat(rng.poisson(np.where(days > "2024-04-10", 30, 10)))
    delays = pd.to_timedelta(1 + rng.poisson(3, len(onset)), "D")  # nothing is reported on its own day
    cases = pd.DataFrame({"onset": onset, "reported": onset + delays})
    table = monots.count_events(cases, freq, time="onset", as_of="reported", end=end)
    frame = monots.monitor(table, 2, as_of="as_of").to_frame()
    row = frame.iloc[-1]
    assert row["ds"] == pd.Timestamp(checked) and row["alarm"]
    assert row["y"] == table.loc[table["ds"] == checked, "y"].iloc[-1]
    assert frame[1:].reset_index(drop=True).equals(monots.monitor(table, as_of="as_of").to_frame())


def test_later_versions_change_no_earlier_row(versions):
    def rows(data, last):
        frame = monots.monitor(data, last, as_of="as_of").to_frame()
        return frame[frame["ds"] == "2024-04-14"].sort_values("unique_id", ignore_index=True)

    later = versions["as_of"] > "2024-04-16"
    wanted = rows(versions[~later], 1)
    versions.loc[later, "y"] *= 3
    assert len(wanted) == 2
    pd.testing.assert_frame_equal(rows(versions, 3), wanted)


def test_the_plot_marks_the_alarms_after_some_history(table):
    ax = monots.monitor(table).plot(Figure().add_subplot(), periods=20)
    observed, _, alarms = ax.lines
    assert len(observed.get_ydata()) == 20 and alarms.get_ydata()[-1] == 200
    assert ax.get_title().startswith("k ")


def test_the_command(table, tmp_path):
    table.to_csv(file := tmp_path / "sales.csv", index=False)

    def run(*options):
        result = CliRunner().invoke(app, ["monitor", str(file), *options])
        assert result.exit_code == 0, result.output
        return result.stdout

    alarms = pd.read_csv(io.StringIO(run("--table", "alarms", "--fdr", "0.01")))
    assert list(alarms["unique_id"]) == ["k", "c"]
    assert "finding" in run("--table", "trends")
    assert "ALARM" in run("--format", "table", "--series", "k", "--plot", str(tmp_path / "k.png"))
    assert (tmp_path / "k.png").stat().st_size > 10_000
