import io

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import monots
from monots import DataError, DataNotice, count_events, read_series
from tests.versions.tables import latest, versions

pytestmark = pytest.mark.filterwarnings("ignore:(Not a whole period|Reports after the end)")

TABLE = versions(weeks=20)[0].sort_values(["unique_id", "ds", "as_of"], ignore_index=True)


def line_list(days=140, rate=40, seed=0, closed=()):
    """Cases with a geometric delay, and no reports on the ``closed`` weekdays."""
    rng = np.random.default_rng(seed)
    onset = pd.date_range("2024-01-01", periods=days).repeat(rng.poisson(rate, days))
    reported = onset + pd.to_timedelta(rng.geometric(0.3, len(onset)) - 1, "D")
    for weekday in closed:
        reported += pd.to_timedelta((reported.day_of_week == weekday).astype(int), "D")
    return pd.DataFrame({"onset": onset, "reported": reported, "age": rng.integers(0, 90, len(onset))})


CASES = line_list()


@pytest.mark.parametrize(
    ("freq", "end"), [("D", "2024-05-19"), ("W", "2024-05-19"), ("W", "2024-05-15"), ("MS", "2024-04-30")]
)
def test_each_version_of_a_line_list_counts_the_cases_reported_by_then(freq, end):
    table = count_events(CASES, freq, time="onset", as_of="reported", end=end)
    assert list(table) == ["unique_id", "ds", "as_of", "y"]
    assert table["as_of"].max() == pd.Timestamp(end)
    for day in table.groupby("ds")["as_of"].min().iloc[[-4, -2, -1]]:
        then = count_events(CASES[CASES["reported"] <= day], freq, time="onset", end=day)
        assert latest(table[table["as_of"] <= day]).sort_values("ds")["y"].tolist() == then["y"].tolist()


def test_a_week_that_is_under_way_is_nowcast_whole():
    table = count_events(CASES, "W", time="onset", as_of="reported", end="2024-05-15")
    nowcast = monots.forecast(table, 1, as_of="as_of").nowcast
    assert table["y"].iloc[-1] < 100
    assert nowcast.mean["2024-05-19"] == pytest.approx(280, rel=0.1)


@pytest.mark.parametrize("end", ["2024-05-12", "2024-05-13", "2024-05-16"])
def test_daily_nowcasts_allow_for_weekends_without_reports(end):
    cases = line_list(rate=400, closed=(5, 6))
    table = count_events(cases, "D", time="onset", as_of="reported", end=end)
    nowcast = monots.forecast(table, 1, as_of="as_of").nowcast
    assert nowcast.index[-1] == pd.Timestamp(end)
    np.testing.assert_allclose(nowcast.mean, cases["onset"].value_counts()[nowcast.index], rtol=0.15)


def test_a_file_of_cases_needs_only_the_period_and_the_column_of_reports():
    text = CASES.to_csv(index=False, sep=";", date_format="%d.%m.%Y")
    expected = count_events(CASES, "W", time="onset", as_of="reported")
    assert_frame_equal(read_series(io.StringIO(text), freq="W", as_of="Reported"), expected)


def rare_cases(rate):
    cases = pd.concat(line_list(300, rate, seed).assign(place=f"P{seed}") for seed in range(20))
    return cases.assign(case_id=np.random.default_rng(0).permutation(len(cases)) + 1000)


@pytest.mark.filterwarnings("ignore::monots.DataNotice")
@pytest.mark.parametrize("freq", ["D", "W"])
@pytest.mark.parametrize(
    ("rate", "as_of", "dropped"), [(0.05, "reported", []), (0.05, None, []), (0.4, "reported", ["case_id"])]
)
def test_rare_cases_are_counted_and_their_ages_not_added_up(freq, rate, as_of, dropped):
    cases, options = rare_cases(rate).drop(columns=dropped), {"time": "onset", "id": "place", "as_of": as_of}
    assert_frame_equal(read_series(cases, freq=freq, **options), count_events(cases, freq, **options))


def test_rare_rows_that_may_be_cases_or_versions_are_refused():
    cases = rare_cases(0.05).drop(columns="case_id").drop_duplicates(["place", "onset", "reported"])
    with pytest.raises(DataError, match='layout="events" to count them, or value="age"'):
        read_series(cases, freq="W", id="place", as_of="reported")


def test_versions_with_a_row_number_and_any_name_for_the_value_are_no_events():
    days = count_events(CASES, "D", time="onset", as_of="reported")
    saved = days.rename(columns={"y": "admissions"}).assign(id=np.arange(len(days)))
    assert_frame_equal(*(read_series(each, as_of="as_of", freq="W") for each in (saved, days)))


@pytest.mark.parametrize(
    "saved",
    [
        TABLE,
        TABLE.set_axis(["Region", "Week ending", "Issued", "Cases"], axis=1).sample(frac=1, random_state=0),
        TABLE.pivot(index=["ds", "as_of"], columns="unique_id", values="y").reset_index(),
        pd.concat([TABLE, TABLE.head(3)]),
    ],
)
def test_a_file_of_versions(saved):
    table = read_series(
        io.StringIO(saved.to_csv(index=False)), as_of="Issued" if "Issued" in saved else "as_of"
    )
    assert_frame_equal(table, TABLE, check_dtype=False)


def test_end_leaves_later_versions_out():
    with pytest.warns(DataNotice, match="Reports after the end"):
        table = read_series(TABLE, as_of="as_of", end="2022-03-03")
    assert table["y"].tolist() == TABLE.query("as_of <= '2022-03-03'")["y"].tolist()


def test_daily_versions_add_up_to_weekly_ones():
    options = {"time": "onset", "as_of": "reported", "end": "2024-05-15"}
    weekly = read_series(count_events(CASES, "D", **options), as_of="as_of", freq="W")
    assert_frame_equal(weekly, count_events(CASES, "W", **options))


@pytest.mark.parametrize(
    ("source", "options", "advice"),
    [
        (TABLE, {}, "set as_of=.as_of. to learn"),
        (pd.concat([TABLE, TABLE.head(1).assign(y=1)]), {"as_of": "as_of"}, "conflicting"),
        (TABLE.assign(as_of=TABLE["as_of"] - pd.Timedelta(days=11)), {"as_of": "as_of"}, "before its period"),
        (TABLE, {"as_of": "as_of", "cumulative": True}, "differences"),
        (TABLE, {"as_of": "as_of", "end": "2020-01-01"}, "before the first report"),
        (CASES, {"as_of": "onset", "time": "reported", "freq": "W"}, "before its period began"),
        (CASES.assign(reported=CASES["reported"][1:]), {"as_of": "reported", "freq": "W"}, "'reported'"),
    ],
)
def test_refusals(source, options, advice):
    with pytest.raises(DataError, match=advice):
        read_series(source, **options)


def test_days_without_cases_say_nothing_about_completeness():
    cases = pd.concat(line_list(150, 0.3, seed).assign(place=seed) for seed in range(25))
    table = count_events(cases, "D", time="onset", as_of="reported", id="place", end="2024-05-29")
    total = monots.forecast(table, 1, as_of="as_of").sum()
    unreported = (total.nowcast.mean - total.observed).dropna().sum()
    assert unreported == pytest.approx(25 * 0.3 * 0.7 / 0.3, rel=0.2)  # the sum of the delay's tail
