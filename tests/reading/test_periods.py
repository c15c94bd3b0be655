"""Counting events, coarsening tables, and the partial periods of both."""

import io

import numpy as np
import pandas as pd
import pytest

from monots import DataError, DataNotice, limits
from monots.reading import (
    count_events,
    delimited,
    large_files,
    read_series,
    read_table,
    whole_periods,
)
from tests.reading.helpers import by_series, daily, days, read, refused, values

LOG = """time,shop,amount
2024-01-01 09:12:01,a,5
2024-01-01 09:12:01,a,5
2024-01-01 23:30:40,b,2.5
2024-01-04 10:05:17,a,1
"""


def events(start="2024-01-01", end="2024-01-29", size=3000, tz=None):
    rng = np.random.default_rng(0)
    first, last = pd.Timestamp(start, tz=tz), pd.Timestamp(end, tz=tz)
    times = first + pd.to_timedelta(np.sort(rng.integers(0, (last - first).total_seconds(), size)), "s")
    return pd.DataFrame(
        {"time": times, "shop": rng.choice(["a", "b"], size), "amount": rng.integers(1, 9, size)}
    )


def test_every_event_counts_and_quiet_periods_are_zero():
    assert values(read(LOG, freq="D")) == [3, 0, 0, 1]
    assert by_series(read(LOG, freq="daily", id="shop", value="amount")) == {
        "a": [10, 0, 0, 1],
        "b": [2.5, 0, 0, 0],
    }
    assert values(read(LOG, freq="D", value="amount", aggregate="max")) == [5, None, None, 1]


def test_a_log_needs_a_frequency():
    refused(events().to_csv(index=False), "freq=")
    refused("day\n2024-01-01\n2024-01-01\n2024-01-03\n", "freq=")


def test_a_line_list_of_dates_is_counted():
    log = events(size=400).assign(time=lambda log: log["time"].dt.date, case=[f"c{i}" for i in range(400)])
    assert values(read(log.to_csv(index=False), freq="D")) == log.groupby("time").size().tolist()


def test_rows_that_hold_counts_are_not_counted_silently():
    text = "date,cases\n2024-01-01,2\n2024-01-01,3\n2024-01-09,4\n"
    refused(text, 'value="cases"', 'layout="events"', freq="D")
    assert sum(values(read(text, freq="D", value="cases"))) == 9
    assert sum(values(read(text, freq="D", layout="events"))) == 3


def test_the_clock_of_the_zone_cuts_the_days():
    stamped = LOG.replace(",a", "Z,a").replace(",b", "Z,b")
    assert values(read(stamped, freq="D")) == values(read(LOG, freq="D", tz="Asia/Tokyo")) == [3, 0, 0, 1]
    assert values(read(stamped, freq="D", tz="Europe/Berlin")) == [2, 1, 0, 1]


def test_stamps_from_many_zones_need_one_named():
    text = "time\n2024-01-01T10:00:05+09:00\n2024-01-01T22:00:09-05:00\n2024-01-02T10:00:00+09:00\n"
    refused(text, "tz=", freq="D")
    assert values(read(text, freq="D", tz="UTC")) == [1, 2]


@pytest.mark.filterwarnings("ignore::monots.DataNotice")
@pytest.mark.parametrize("zone", [None, "Europe/Berlin", "Asia/Kolkata"])
@pytest.mark.parametrize("freq", ["15min", "h", "D", "B", "W", "W-SAT", "MS", "ME", "QS", "QE-NOV", "YS"])
def test_counts_agree_with_pandas(freq, zone):
    log = events("2024-03-20", "2024-11-10", tz=zone)
    expected = log.resample(freq, on="time")["amount"].sum()
    table = count_events(log.sample(frac=1, random_state=0), freq, value="amount")
    labels = expected.index if freq in ("15min", "h") else expected.index.tz_localize(None)
    assert (list(table["ds"]), values(table)) == (list(labels), expected.tolist())


def test_the_repeated_hour_of_a_log_is_told_apart_by_order():
    log = events("2024-10-27", "2024-10-28", tz="Europe/Berlin")
    naive = log.assign(time=log["time"].dt.tz_localize(None))
    pd.testing.assert_frame_equal(count_events(naive, "h", tz="Europe/Berlin"), count_events(log, "h"))


def test_partial_days_stand_but_are_not_fitted():
    log = events("2024-01-01 15:00", "2024-01-20 06:00")
    with pytest.warns(DataNotice, match="2024-01-01 and 2024-01-20"):
        reading = read_table(log, freq="D")
    table = reading.table
    assert table["y"].sum() == len(log)
    assert table.attrs["partial"] == list(reading.partial) == ["2024-01-01", "2024-01-20"]
    assert values(whole_periods(table)) == [None, *values(table)[1:-1], None]


def test_partial_hours_are_found_in_a_zone():
    with pytest.warns(DataNotice):
        table = count_events(events(end="2024-01-01 09:20", tz="Europe/Berlin"), "h")
    assert values(whole_periods(table)) == [*values(table)[:-1], None]


def test_days_that_look_whole_are_not_partial():
    log = events()
    office = log[log["time"].dt.hour.between(9, 16)]
    weekdays = office[office["time"].dt.day_of_week < 5]
    for frame, freq in (
        (log, "D"),
        (office, "D"),
        (log.assign(time=log["time"].dt.date), "D"),
        (weekdays, "W"),
    ):
        table = count_events(frame, freq)
        assert whole_periods(table) is table


def test_days_become_weeks():
    with pytest.warns(DataNotice, match="2024-01-21"):
        table = read(daily([1] * 17), freq="W")
    assert (days(table), values(table)) == (["2024-01-07", "2024-01-14", "2024-01-21"], [7, 7, 3])
    assert values(whole_periods(table)) == [7, 7, None]
    assert values(read(daily(range(14)), freq="W", aggregate="mean")) == [3, 10]
    assert values(read(daily(range(1, 15)), freq="W", cumulative=True)) == [7, 7]


def test_a_panel_keeps_its_series_when_coarsened():
    frame = pd.MultiIndex.from_product([pd.bdate_range("2024-01-01", periods=20), ["a", "b"]]).to_frame(False)
    frame = frame.set_axis(["day", "shop"], axis=1).assign(sales=[1, 2] * 20, price=np.arange(40) // 10)
    table = read_series(frame, freq="W", covariates="price")
    assert by_series(table) == {"a": [5] * 4, "b": [10] * 4}
    assert table["price"].tolist() == [0, 1, 2, 3] * 2


def test_a_week_with_a_day_unknown_is_unknown():
    text = daily([1] * 21).replace("2024-01-10,1\n", "")
    with pytest.warns(DataNotice, match='missing="zero"'):
        assert values(read(text, freq="W")) == [7, None, 7]
    assert values(read(text, freq="W", missing="zero")) == [7, 6, 7]


def test_a_table_is_never_made_finer_and_keeps_its_own_weeks():
    text = "week,n\n2024-01-01,1\n2024-01-08,2\n2024-01-15,3\n"
    pd.testing.assert_frame_equal(read(text, freq="W"), read(text))
    refused(text, "weekly", 'layout="events"', freq="D")


def test_a_mistyped_year_is_refused():
    log = events().astype(str)
    log.loc[7, "time"] = "2204-01-01 10:00:00"
    with pytest.raises(DataError, match="2204-01-01"):
        count_events(log, "D")


def test_too_many_periods_are_refused_before_they_are_made():
    with pytest.raises(DataError, match=f"limit of {limits.MAX_ROWS_OUT:,}"):
        count_events(events("2020-01-01", "2024-01-01"), "s")


LARGE = events(size=600).assign(price=lambda log: log["amount"] / 4, note="x")
PANEL = LARGE.assign(time=pd.date_range("2024-01-01", periods=300).repeat(2), shop=["a", "b"] * 300)


@pytest.mark.parametrize("options", [{}, {"id": 2, "value": "price"}, {"id": "shop", "value": "amount"}])
@pytest.mark.parametrize(
    "text",
    [
        LARGE.to_csv(index=False),
        LARGE.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S"),
        LARGE.to_csv(index=False, date_format="%Y-%m-%d"),
        LARGE.to_csv(index=False) + "Total,,12,3.5,\n",
        LARGE.to_csv(index=False) + "2024-01-28 23:59:59.5,,,,\n",
        LARGE.to_csv(index=False) + "2024-01-28 23:59:59,a,n/a,n/a,\n",
        LARGE.to_csv(index=False) + "2024-01-28 23:59:59,a,1,2,3,4\n",
        LARGE.to_csv(index=False) + ",a,1,2,x\n",
        LARGE.to_csv(index=False) + "2024,a,1,2,x\n",
        LARGE.assign(note="a\nb").to_csv(index=False),
        LARGE.assign(shop=["a"] * 100 + ["06", "6"] * 250).to_csv(index=False),
        PANEL.drop(columns="price").sample(frac=1, random_state=0).to_csv(index=False),
    ],
    ids=lambda text: str(len(text)),
)
@pytest.mark.filterwarnings("ignore::monots.DataNotice")
def test_a_large_file_reads_as_a_small_one_does(monkeypatch, text, options):
    def outcome():
        try:
            reading = read_table(io.StringIO(text), freq="D", **options)
        except DataError as error:
            return str(error)
        return reading.description, reading.table.to_csv()

    expected = outcome()
    monkeypatch.setattr(large_files, "LARGE_CHARACTERS", 0)
    monkeypatch.setattr(large_files, "TRIAL_ROWS", 100)
    monkeypatch.setattr(delimited, "_CHUNK_CELLS", 1_000)
    assert outcome() == expected


@pytest.mark.parametrize(("start", "hours"), [("2024-03-30", 23), ("2024-10-26", 25)])
def test_hours_become_days_across_a_clock_change(start, hours):
    frame = pd.DataFrame(
        {"time": pd.date_range(start, periods=48 + hours, freq="h", tz="Europe/Berlin"), "n": 1}
    )
    naive = frame.assign(time=frame["time"].dt.tz_localize(None))
    assert values(read(frame.to_csv(index=False), freq="D")) == [24, hours, 24]
    assert values(read_series(naive, freq="D", tz="Europe/Berlin")) == [24, hours, 24]


def test_dates_alone_cannot_be_counted_by_the_hour():
    refused("day\n2024-01-01\n2024-01-01\n2024-01-03\n", "no times of day", freq="h")
