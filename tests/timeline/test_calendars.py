import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monots.errors import DataError
from monots.limits import MAX_HORIZON, check_horizon
from monots.timeline import infer_timeline

FREQUENCIES = [
    *("250ms", "s", "5min", "30min", "h", "6h", "bh", "D", "3D", "B", "W-MON", "W-SAT", "2W-WED", "4W-SUN"),
    *("MS", "ME", "2MS", "BMS", "BME", "SMS", "SME", "WOM-2TUE"),
    *("QS", "QE", "QS-FEB", "BQE", "6MS", "YS", "YE", "YE-JUN"),
]


def bare(index):
    """The same labels without a stated frequency."""
    return pd.DatetimeIndex(index, freq=None) if isinstance(index, pd.DatetimeIndex) else index


def assert_continues(whole, seen, drop=(), freq=None):
    index = bare(whole[:seen].delete(list(drop)))
    timeline = infer_timeline(index, freq)
    labels = timeline.labels(0, len(whole))
    assert (list(labels), labels.dtype, labels.name) == (list(whole), whole.dtype, whole.name)
    np.testing.assert_array_equal(timeline.positions(whole), np.arange(len(whole)))
    return timeline


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
@pytest.mark.parametrize("freq", FREQUENCIES)
def test_the_future_continues_the_calendar(freq, zone):
    whole = pd.date_range("1991-03-05", periods=90, freq=freq, tz=zone, name="when")
    assert_continues(whole, 60)
    timeline = assert_continues(whole, 60, drop=[1, 17, 18, 43])
    assert (infer_timeline(whole[:60]).labels(0, 90) == whole).all()
    assert pickle.loads(pickle.dumps(timeline)).labels(80, 90).equals(whole[80:])
    assert timeline.shifted(7).labels(-2, 3).equals(whole[5:10])
    assert (timeline.clock(0, 90) == whole.tz_localize(None).floor("s")).all()


@given(
    st.sampled_from(["h", "D", "B", "W-THU", "MS", "ME", "QE", "YS"]),
    st.dates(pd.Timestamp("1950").date(), pd.Timestamp("2100").date()),
    st.sets(st.integers(1, 58), max_size=12),
)
def test_any_start_and_any_gaps(freq, start, gaps):
    assert_continues(pd.date_range(start, periods=70, freq=freq), 60, gaps)


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_any_unit_is_kept_and_any_other_is_placed(unit):
    whole = pd.date_range("2024-01-01", periods=30, freq="h", unit=unit)
    timeline = assert_continues(whole, 20, [3])
    assert timeline.positions(whole.as_unit("ms")).tolist() == list(range(30))
    with pytest.raises(DataError, match="not on the series' calendar"):
        timeline.positions(whole.as_unit("ns") + pd.Timedelta(1, "ns"))


@pytest.mark.parametrize("day", [2, 15, 28, 29, 30, 31])
def test_a_fixed_day_of_the_month(day):
    first = pd.Timestamp(2023, 1, day, 9)
    assert_continues(pd.DatetimeIndex([first + pd.DateOffset(months=k) for k in range(30)]), 13, [4])


@pytest.mark.parametrize("freq", ["D", "W-MON", "MS", "ME", "QS", "YS", "h"])
@pytest.mark.parametrize("seen", [2, 3])
def test_very_short_series(freq, seen):
    assert_continues(pd.date_range("2023-07-01", periods=9, freq=freq), seen)


@pytest.mark.parametrize("freq", ["h", "D", "W", "W-SAT", "M", "Q", "Q-MAR", "Y"])
@pytest.mark.parametrize("start", ["2020-01-01", "1500-01-01"])
def test_periods(freq, start):
    whole = pd.period_range(pd.Period(start, freq), periods=30, name="p")
    assert_continues(whole, 20, [2, 3])
    assert_continues(whole, 1)
    assert_continues(whole, 25, set(range(25)) - {0, 2, 4, 10, 12, 24})


def test_periods_on_working_days():
    assert_continues(pd.bdate_range("2024-01-01", periods=40).to_period("D"), 30)


@pytest.mark.parametrize(("first", "step"), [(0, 1), (1, 1), (1990, 1), (1790, 10), (-20, 5)])
def test_counters(first, step):
    timeline = assert_continues(pd.Index(first + step * np.arange(30), name="t"), 20, [4])
    assert (timeline.seasons, timeline.step_seconds, timeline.clock(0, 3)) == ((), None, None)


def test_durations():
    assert_continues(pd.timedelta_range("1h", periods=30, freq="15min"), 20, [4])


@pytest.mark.parametrize(
    "write",
    [
        lambda dates: pd.Index(dates.date),
        lambda dates: dates.strftime("%Y-%m-%d"),
        lambda dates: dates.strftime("%Y-%m"),
        lambda dates: dates.strftime(" %Y-%m-%dT%H:%M:%S"),
        lambda dates: dates.astype(object),
        pd.CategoricalIndex,
        lambda dates: pd.MultiIndex.from_arrays([dates]),
        lambda dates: dates.tz_localize("Europe/Berlin").astype(str),
    ],
)
def test_dates_held_as_objects_or_text(write):
    whole = pd.date_range("2020-01-01", periods=20, freq="MS")
    assert (infer_timeline(write(whole[:12])).labels(0, 20) == whole).all()


@pytest.mark.parametrize("dtype", ["timestamp[us][pyarrow]", "date32[pyarrow]"])
def test_arrow_dates(dtype):
    pytest.importorskip("pyarrow")
    whole = pd.date_range("2020-01-01", periods=20)
    assert (infer_timeline(whole[:12].astype(dtype)).labels(0, 20) == whole).all()


@pytest.mark.parametrize("dtype", [float, str, "Int64", "uint16", object])
def test_years_held_in_other_types(dtype):
    assert infer_timeline(pd.Index([2001, 2002, 2003]).astype(dtype)).labels(3, 5).tolist() == [2004, 2005]


@pytest.mark.parametrize("days", ["Mon Tue Wed Thu Fri Sat", "Sun Mon Tue Wed Thu", "Mon Wed Fri", "Sat Sun"])
def test_any_closed_weekdays_with_holidays(days):
    whole = pd.bdate_range("2024-01-01", periods=80, freq="C", weekmask=days)
    assert assert_continues(whole, 60, [10, 31]).seasons[0] == len(days.split())
    assert infer_timeline(whole[:2]).labels(0, 80).equals(whole)


def test_one_weekend_closes_weekends_but_one_other_day_closes_nothing():
    assert_continues(pd.bdate_range("2024-01-01", periods=20), 10)
    for day in range(1, 8):
        assert_continues(pd.date_range("2024-01-01", periods=20), 9, [day])


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_closed_nights_and_short_saturdays(zone):
    hours = pd.date_range("2024-02-05", "2024-04-30", freq="h", tz=zone)
    daytime = hours[(hours.hour >= 9) & (hours.hour < 18)]
    assert assert_continues(daytime, 270, [20, 100]).seasons[:2] == (9, 63)
    shop = daytime[(daytime.day_of_week < 5) | ((daytime.day_of_week == 5) & (daytime.hour < 13))]
    assert assert_continues(shop, 270, [20]).seasons[0] == 49
    assert_continues(hours[hours.day_of_week < 5], 500)


def test_no_hour_is_doubled_where_open_hours_cover_a_clock_change():
    hours = pd.date_range("2024-01-01", "2024-03-01", freq="h", tz="Europe/Berlin")
    assert infer_timeline(hours[hours.hour != 5]).labels(0, 9000).is_unique


@pytest.mark.parametrize(
    ("zone", "last"),
    [("Europe/Berlin", "2024-10-27"), ("Europe/Berlin", "2024-03-31"), ("Australia/Sydney", "2024-04-07")],
)
@pytest.mark.parametrize("freq", ["D", "h", "15min", "W-SUN"])
def test_clock_changes(zone, last, freq):
    start = pd.date_range(end=last, periods=20, freq=freq)[0]
    whole = pd.date_range(start, periods=400, freq=freq, tz=zone)
    for seen in (19, 20, 21, 300):
        assert_continues(whole, seen, [5])
        assert infer_timeline(whole[:seen]).labels(0, 400).equals(whole)


@pytest.mark.parametrize(
    ("zone", "start"),
    [
        ("America/Sao_Paulo", "2018-10-25"),
        ("America/Sao_Paulo", "2018-11-04"),
        ("America/Havana", "2023-10-25"),
        ("Europe/Berlin", "2024-03-20 02:30"),
    ],
)
def test_days_whose_usual_time_is_skipped_or_repeated(zone, start):
    whole = pd.date_range(start, periods=40).tz_localize(
        zone, nonexistent="shift_forward", ambiguous=np.ones(40, bool)
    )
    assert_continues(whole, 5)
    assert_continues(whole, 30, [2])


def test_utc_days_seen_from_another_zone():
    assert_continues(pd.date_range("2024-03-01", periods=300, tz="UTC").tz_convert("Europe/Berlin"), 60)


@pytest.mark.parametrize(
    ("freq", "seasons", "description"),
    [
        ("h", (24, 168, 8765.82), "hourly"),
        ("D", (7, 365.2425), "daily"),
        ("B", (5, 260.8875), "daily, Monday to Friday"),
        ("W-SAT", (52.1775,), "weekly on Saturdays"),
        ("MS", (12,), "monthly"),
        ("QS", (4,), "quarterly"),
        ("YS", (), "yearly"),
    ],
)
def test_seasons_and_words(freq, seasons, description):
    timeline = infer_timeline(bare(pd.date_range("2020", periods=30, freq=freq)))
    assert (timeline.seasons, timeline.description) == (seasons, description)


@pytest.mark.parametrize(
    ("stated", "real"),
    [("W", "W-MON"), ("M", "MS"), ("MS", "ME"), ("H", "h"), ("Q", "QS-FEB"), ("B", "B"), ("daily", "D")],
)
def test_a_stated_frequency_takes_its_anchor_from_the_data(stated, real):
    whole = pd.date_range("2024-01-01", periods=20, freq=real)
    assert_continues(whole, 1, freq=stated)
    assert_continues(whole, 9, [1, 2, 3, 5, 6, 7], freq=stated)


def test_a_stated_frequency_opens_closed_days():
    assert infer_timeline(pd.bdate_range("2024-01-01", periods=30), "D").name_of(5) == "2024-01-06"


@pytest.mark.parametrize("freq", ["W", "MS", "B", "2D", "fortnightly", 3, "-1D", "0D"])
def test_a_wrong_frequency_is_refused(freq):
    with pytest.raises(DataError, match="freq="):
        infer_timeline(pd.date_range("2024-01-01", periods=30), freq)


@pytest.mark.parametrize(
    ("freq", "slip"), [("W-MON", "1D"), ("D", "12h"), ("B", "5h"), ("h", "7min"), ("MS", "2D"), ("YS", "40D")]
)
@pytest.mark.parametrize("row", [0, 11, 29])
def test_one_date_out_of_step_is_named(freq, slip, row):
    dates = list(pd.date_range("1990-01-01", periods=30, freq=freq))
    dates[row] += pd.Timedelta(slip)
    with pytest.raises(DataError, match=str(dates[row]).removesuffix(" 00:00:00")):
        infer_timeline(dates)


@pytest.mark.parametrize("unit", ["ms", "s", "min", "D"])
def test_event_times_are_refused_with_the_way_to_count_them(unit):
    waits = np.random.default_rng(0).integers(1, 40, 200).cumsum()
    with pytest.raises(DataError, match=r"count_events.*read_series"):
        infer_timeline(pd.Timestamp("2001-01-01") + pd.to_timedelta(waits, unit=unit))


@pytest.mark.parametrize("freq", ["s", "h", "D", "B", "W", "MS", "QE", "YS"])
@pytest.mark.parametrize("periods", [4, 30, 300])
def test_a_mistyped_year_is_named_at_any_frequency(freq, periods):
    dates = list(pd.date_range(end="2024-06-28", periods=periods, freq=freq))
    dates[2] = dates[2].replace(year=2204)
    for index in (pd.DatetimeIndex(dates), pd.DatetimeIndex(dates).to_period("s")):
        with pytest.raises(DataError, match=r"^2204-.*limit"):
            infer_timeline(index)


@pytest.mark.parametrize("first", [1700, 2015])
@pytest.mark.parametrize("typo", [2204, 202])
def test_a_mistyped_integer_year(first, typo):
    with pytest.raises(DataError, match=f"^{typo} "):
        infer_timeline([*range(first, 2024), typo])


def test_a_long_outage_is_not_a_mistyped_date():
    assert_continues(pd.date_range("2018-01-01", periods=1500), 1400, range(300, 1200))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ([], "empty"),
        (pd.DatetimeIndex(["2024-01-01"]), "one date"),
        (pd.DatetimeIndex(["2024-01-01", None]), "Row 2 has no date"),
        (["01/02/2024", "02/02/2024"], "01/02/2024"),
        (["2024-02-28", "2024-02-30"], "2024-02-30"),
        ([1990.0, 1990.25], "1990.25"),
        ([202011, 202012, 202101], "month or week"),
        ([20200130, 20200131, 20200201], "look like a date"),
        (pd.MultiIndex.from_product([["a"], [1, 2]]), "long table"),
    ],
)
def test_unusable_indexes(labels, cause):
    with pytest.raises(DataError, match=cause):
        infer_timeline(labels)


def test_too_many_periods():
    with pytest.raises(DataError, match="limit of 5,000,000"):
        infer_timeline(pd.date_range("2024", periods=100), "ms")


@pytest.mark.parametrize(("unit", "stop"), [("ns", 300), ("us", 9000)])
@pytest.mark.parametrize("freq", ["YS", "52W"])
def test_labels_past_the_last_date_of_pandas(unit, stop, freq):
    with pytest.raises(DataError, match="Shorten the horizon"):
        infer_timeline(pd.date_range("2000", periods=9, freq=freq, unit=unit)).labels(9, stop)


@pytest.mark.parametrize("h", [0, -1, 2.5, "7", None, True, MAX_HORIZON + 1, 10**9])
def test_bad_horizons(h):
    with pytest.raises(DataError, match="horizon"):
        check_horizon(h)
