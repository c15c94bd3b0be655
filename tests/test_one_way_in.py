"""Every way in reads a table alike, and no way in lets later rows reach an earlier forecast."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from typer.testing import CliRunner

import monots
from monots.cli.app import app

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")
CALENDARS = {
    "daily": pd.date_range("2024-01-01", periods=70),
    "weekdays": pd.bdate_range("2024-01-01", periods=70),
    "weekly": pd.date_range("2024-01-06", periods=70, freq="W-SAT"),
    "monthly": pd.date_range("2018-01-01", periods=70, freq="MS"),
}
# Columns that are no series, however they are typed.
EXTRAS = {
    "weekday": lambda table: table["date"].dt.day_of_week,
    "day_name": lambda table: table["date"].dt.day_name(),
    "index": lambda table: np.arange(len(table)),
    "latitude": lambda table: 51.5,
    "source": lambda table: "lab",
}
IDS = {"none": [None], "region": ["North", "South"], "store": [17, 23, 40], "wide": ["flu", "rsv"]}


def long_table(calendar, names, rng):
    dates = CALENDARS[calendar]
    parts = [
        pd.DataFrame({"date": dates, "id": name, "cases": rng.poisson(200, len(dates))}) for name in names
    ]
    return pd.concat(parts, ignore_index=True)


def means(frame, named):
    table = frame[["unique_id", "ds", "mean"] if named else ["ds", "mean"]]
    return sorted(
        (*tuple(map(str, row[:-2])), pd.Timestamp(row[-2]), round(row[-1], 1)) for row in table.values
    )


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.sampled_from(sorted(CALENDARS)),
    st.sampled_from(sorted(IDS)),
    st.sets(st.sampled_from(sorted(EXTRAS))),
    st.sets(st.sampled_from(["shuffled", "gap", "copy", "capitals"])),
    st.integers(0, 99),
)
@example("daily", "none", {"weekday"}, set(), 0)
def test_read_series_forecast_and_the_command_line_read_a_frame_alike(calendar, ids, extras, faults, seed):
    rng = np.random.default_rng(seed)
    table = long_table(calendar, IDS[ids], rng)
    if ids == "wide":
        table = (
            table.pivot(index="date", columns="id", values="cases").rename_axis(columns=None).reset_index()
        )
    else:
        table = table.drop(columns="id") if ids == "none" else table.rename(columns={"id": ids})
    if "capitals" in faults and ids == "region":
        table.loc[9, "region"] = "NORTH"
    table = table.drop(index=[20, 31] if "gap" in faults else [])
    table = pd.concat([table, table.loc[[5] if "copy" in faults else []]])
    table = table.sample(frac=1, random_state=seed) if "shuffled" in faults else table
    table = table.assign(**{name: EXTRAS[name] for name in sorted(extras)}).reset_index(drop=True)

    def forecast(data):
        result = monots.forecast(data, 2, model=monots.Naive())
        return result.to_frame() if "ds" in result.to_frame() else result.to_frame().reset_index(names="ds")

    run = CliRunner().invoke(
        app,
        ["forecast", "-", "--horizon", "2", "--model", "naive", "--format", "csv"],
        table.to_csv(index=False),
    )
    assert run.exit_code == 0, run.output
    direct = means(forecast(table), ids != "none")
    assert len(direct) == 2 * len(IDS[ids])
    assert direct == means(forecast(monots.read_series(table)), ids != "none")
    assert direct == means(pd.read_csv(io.StringIO(run.stdout)), ids != "none")


def later_rows(kind, future, rng):
    """The rows after the cutoff, changed in one way."""
    last = future.iloc[[-1]]
    if kind == "values":
        return future.assign(cases=rng.poisson(3, len(future)) + 0.5)
    if kind == "zeros":
        return future.assign(cases=0)
    if kind == "gaps":
        return future.iloc[np.r_[:3, 3 + np.flatnonzero(rng.random(len(future) - 3) < 0.7)]]
    if kind == "new series":
        return pd.concat([future, future[future["id"] == "North"].assign(id="West")])
    if kind == "capitals":
        return pd.concat([future.iloc[:-1], last.assign(id=last["id"].str.upper())])
    days = pd.date_range(future["date"].min(), future["date"].max()).difference(future["date"])
    days = days[:1] if kind == "stray" else days  # or else every day has a row from now on
    return pd.concat([future, pd.DataFrame({"date": days, "id": "North", "cases": 150})])


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sampled_from(["daily", "weekdays"]),
    st.sampled_from([["North"], ["North", "South"]]),
    st.sampled_from(["values", "zeros", "gaps", "new series", "capitals", "stray", "every day"]),
    st.sampled_from([{}, {"missing": "unknown"}, {"missing": "zero"}, {"cumulative": True}]),
    st.booleans(),
    st.integers(0, 99),
)
@example("weekdays", ["North"], "stray", {}, True, 0)
@example("weekdays", ["North", "South"], "every day", {}, True, 0)
@example("weekdays", ["North"], "stray", {"missing": "zero"}, False, 0)
def test_rows_after_a_cutoff_change_no_forecast_at_it(calendar, names, kind, options, as_frame, seed):
    rng = np.random.default_rng(seed)
    table = long_table(calendar, names, rng).sort_values("date", kind="stable")
    cutoff = CALENDARS[calendar][30 + seed % 9]
    if "cumulative" in options:
        table["cases"] = table.groupby("id")["cases"].cumsum()
    table["cases"] = table["cases"].mask(rng.random(len(table)) < 0.05)
    if options == {"missing": "zero"}:  # five blanks show that they are the file's way to write 0
        table["cases"] = table["cases"].mask(table["date"].isin(CALENDARS[calendar][2:22:4]))
    past, future = table[table["date"] <= cutoff], table[table["date"] > cutoff]
    missing = {"missing": options.get("missing")}

    def forecasts(rows):
        data = pd.concat([past, rows])
        if not as_frame or "cumulative" in options:
            data = monots.read_series(io.StringIO(data.to_csv(index=False)), **options)
        result = monots.backtest(data, [monots.GaussianAR(), monots.Naive()], 6, origins=[cutoff], **missing)
        frame = result.to_frame().drop(columns="unique_id" if len(names) == 1 else [])
        return frame.filter(regex="^(model|unique_id|ds|mean|q.*)$").reset_index(drop=True)

    expected = forecasts(future)
    assert expected["mean"].notna().all()
    try:
        changed = forecasts(later_rows(kind, future, rng))
    except monots.DataError:
        assert "cumulative" in options  # these rows are no running totals
    else:
        assert_frame_equal(changed, expected)
