import pandas as pd
import pytest

from monots import DataNotice
from tests.reading.helpers import dated, days, read, refused, values

DAYS = pd.date_range("2023-12-28", periods=20)
HOURS = pd.date_range("2024-01-30", periods=60, freq="h")
MONTHS = pd.date_range("1998-01-01", periods=30, freq="MS")


@pytest.mark.parametrize(
    ("index", "form"),
    [
        *(
            (DAYS, f)
            for f in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y")
        ),
        *((DAYS, f) for f in ("%m/%d/%y", "%y-%m-%d", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %B %Y")),
        *(
            (DAYS, f)
            for f in ("%d%b%Y", "%YM%mD%d", "%Y年%m月%d日", "%Y-%m-%d 00:00:00", "%G-W%V-%u", "%d. %m. %Y")
        ),
        *((HOURS, f) for f in ("%Y-%m-%dT%H:%M", "%d/%m/%Y %H:%M:%S", "%m/%d/%Y %I:%M %p", "%Y%m%d%H")),
        *(
            (HOURS, f)
            for f in ("%a %b %d %H:%M:%S %Y", "%d/%b/%Y:%H:%M:%S", "%b %d, %Y %I%p", "%Y%m%dT%H%M%S")
        ),
        *((MONTHS, f) for f in ("%Y-%m", "%Y%m", "%m/%Y", "%b %Y", "%b-%y", "%YM%m", "%m.%Y", "%Y %B")),
        *((MONTHS, f) for f in ("%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%y")),
    ],
)
def test_forms(index, form):
    assert list(read(dated(index.strftime(form)))["ds"]) == list(index)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["31. März 2024", "1. April 2024"], ["2024-03-31", "2024-04-01"]),
        (["1er août 2024", "2 août 2024"], ["2024-08-01", "2024-08-02"]),
        (["June 1st, 2024", "June 2nd, 2024"], ["2024-06-01", "2024-06-02"]),
        (["2023Q4", "2024Q1"], ["2023-10-01", "2024-01-01"]),
        (["2023 Q4", "2024 Q1"], ["2023-10-01", "2024-01-01"]),
        (["2023 M12", "2024 M01"], ["2023-12-01", "2024-01-01"]),
        (["Q4 2023", "Q1 2024"], ["2023-10-01", "2024-01-01"]),
        (["2020-W53", "2021-W01"], ["2020-12-28", "2021-01-04"]),
        (["45351", "45352"], ["2024-02-29", "2024-03-01"]),
        (["1704067200", "1704070800"], ["2024-01-01 00:00:00+00:00", "2024-01-01 01:00:00+00:00"]),
        (["Week 1", "Week 2"], ["1", "2"]),
        (["15/01/2024 - 21/01/2024", "22/01/2024 - 28/01/2024"], ["2024-01-15", "2024-01-22"]),
        (["1990", "1991"], ["1990", "1991"]),
        (["2010/11", "2011/12", "2012/13"], ["2010", "2011", "2012"]),
        (["1999.75", "2000", "2000.25"], ["1999-10-01", "2000-01-01", "2000-04-01"]),
        (["Dec-49", "Jan-50"], ["1949-12-01", "1950-01-01"]),
        (["1659-01", "1659-02"], ["1659-01-01", "1659-02-01"]),
        (["2024-01-01 23:00", "2024-01-01 24:00"], ["2024-01-01 23:00:00", "2024-01-02"]),
    ],
)
def test_other_forms(written, expected):
    assert days(read(dated(written))) == expected


def test_an_open_day_order_is_refused_until_told():
    text = dated(f"{day:02}/03/2024" for day in range(1, 11))
    refused(text, "Row 2", "2024-03-01", "2024-01-03", "date_order=")
    assert days(read(text, date_order="dmy"))[-1] == "2024-03-10"
    assert days(read(text, date_order="mdy"))[-1] == "2024-10-03"


def test_a_day_order_never_swaps_iso_dates():
    assert days(read(dated(["2024-01-02", "2024-01-03"]), date_order="dmy")) == ["2024-01-02", "2024-01-03"]


@pytest.mark.parametrize("odd", ["01/15/2024", "2024-01-15", "15.01.2024", "32/01/2024", "2024"])
def test_one_format_holds_for_the_column(odd):
    refused(dated(["13/01/2024", "14/01/2024", odd, "16/01/2024"]), "Row 4", odd)


def test_dates_without_a_year_are_refused():
    refused(dated(DAYS.strftime("%b %d")), "no year")


def test_a_format_can_be_given():
    assert list(read(dated(DAYS.strftime("day %j in %Y")), date_format="day %j in %Y")["ds"]) == list(DAYS)
    refused(dated(["2024-01-01", "2024-01-02"]), "Row 2", "date_format=", date_format="%d.%m.%Y")


@pytest.mark.parametrize(
    "text", [dated([202052, 202053, 202101], "week"), "YEAR,WEEK,n\n2020,52,1\n2020,53,2\n2021,1,3\n"]
)
def test_week_numbers_must_be_told(text):
    refused(text, 'weeks="iso"', 'weeks="mmwr"')
    assert days(read(text, weeks="iso")) == ["2020-12-21", "2020-12-28", "2021-01-04"]
    assert days(read(text, weeks="mmwr")) == ["2020-12-26", "2021-01-02", "2021-01-09"]


def test_a_header_can_tell_the_weeks():
    assert days(read("MMWR Year,MMWR Week,n\n2014,53,1\n2015,1,2\n")) == ["2015-01-03", "2015-01-10"]
    refused("iso_year,iso_week,n\n2014,53,1\n2015,1,2\n", "Row 2", "no week 53")


@pytest.mark.parametrize(
    ("text", "second"),
    [
        ("Year,Month,n\n2023,12,5\n2024,1,7\n", "2024-01-01"),
        ("Jahr,Monat,n\n2023,Dezember,5\n2024,Januar,7\n", "2024-01-01"),
        ("year,quarter,n\n2023,Q4,5\n2024,Q1,7\n", "2024-01-01"),
        ("year,month,day,hour,n\n2024,2,1,0,5\n2024,2,1,1,7\n", "2024-02-01 01:00:00"),
        ("date,time,n\n13/02/2024,11:30 PM,5\n14/02/2024,12:30 AM,7\n", "2024-02-14 00:30:00"),
        ("date,time,n\n20240201,900,5\n20240201,930,7\n", "2024-02-01 09:30:00"),
        ("date,hour,n\n2024-02-01,8,5\n2024-02-01,9,7\n", "2024-02-01 09:00:00"),
        ("as_of,week,n\n2024-03-01,2024-01-01,5\n2024-03-01,2024-01-08,7\n", "2024-01-08"),
        ("year,week,week_ending,n\n2024,1,2024-01-06,5\n2024,2,2024-01-13,7\n", "2024-01-13"),
    ],
)
def test_times_in_several_columns(text, second):
    table = read(text)
    assert (days(table)[1], values(table)) == (second, [5, 7])


def test_time_columns_can_be_named():
    text = "a,b,n\n2023,12,5\n2024,1,7\n"
    assert days(read(text, time=["a", "b"])) == ["2023-12-01", "2024-01-01"]
    refused("onset,report,n\n2024-01-01,2024-01-03,1\n2024-01-02,2024-01-05,2\n", "time=", "'onset'")


@pytest.mark.parametrize("start", ["2024-03-30 22:00", "2024-10-26 22:00"])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z", "%d.%m.%Y %H:%M %Z"])
@pytest.mark.parametrize("step", [1, -1])
def test_no_hour_is_lost_or_doubled_when_the_clocks_change(start, form, step):
    hours = pd.date_range(start, periods=10, freq="h", tz="Europe/Berlin")
    table = read(dated(hours.strftime(form)[::step]), tz="Europe/Berlin")
    assert list(table["ds"]) == list(hours)
    assert values(table) == list(range(10, 80, 7))[::step]


def test_changing_offsets_without_a_zone():
    midnights = pd.date_range("2024-10-25", periods=5, tz="Europe/Berlin")
    assert list(read(dated(midnights))["ds"]) == list(midnights.tz_localize(None))
    hours = pd.date_range("2024-10-27", periods=6, freq="h", tz="Europe/Berlin")
    with pytest.warns(DataNotice, match="tz="):
        assert list(read(dated(hours))["ds"]) == list(hours)


def test_stamps_with_and_without_a_zone_are_refused():
    refused(dated(["2024-01-01T00:00:00Z", "2024-01-01T01:00:00", "2024-01-01T02:00:00Z"]), "Row 3", "zone")


def test_years_that_start_in_mid_year_are_refused():
    refused("year,month,n\n2023,8,1\n2023,9,1\n2024,10,1\n2024,11,1\n2024,12,1\n", "Row 4", "calendar years")
    months = ",".join(pd.date_range("2020-07", periods=12, freq="MS").strftime("%b"))
    refused(f"year,{months}\n2020{',1' * 12}\n2021{',2' * 12}\n", "Jul to Jun")


def test_weeks_of_a_season_are_not_taken_for_series():
    rows = [
        f"{season},{week},{week + len(season)}"
        for season in ("2018-19", "2019-20")
        for week in (51, 52, 1, 2)
    ]
    refused("\n".join(["season,week,n", *rows]), "more than once")


def test_months_without_a_header_are_months():
    table = read("".join(f"{month.year};{month.month};{month.day_of_year / 2}\n" for month in MONTHS))
    assert list(table["ds"]) == list(MONTHS)


def test_a_time_of_day_that_is_only_a_fact_about_the_day_is_passed_over():
    assert days(read("date,sunrise,n\n2024-01-01,08:06,1\n2024-01-02,08:05,2\n")) == [
        "2024-01-01",
        "2024-01-02",
    ]


@pytest.mark.parametrize("form", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M", "%d/%m/%Y;%H:%M"])
def test_hours_in_a_row_settle_the_day_order(form):
    hours = pd.date_range("2024-03-01", periods=100, freq="h")
    assert list(read(dated(hours.strftime(form), "date;time" if ";" in form else "date"))["ds"]) == list(
        hours
    )


def test_days_across_changing_offsets_need_a_zone_unless_it_is_a_usual_one():
    def log(zone):
        return dated(pd.date_range("2024-03-01", "2024-04-30 23:00", freq="h", tz=zone))

    assert len(read(log("America/Chicago"), freq="D")) == 61
    refused(log("America/Santiago"), "tz=", freq="D")
    assert len(read(log("America/Santiago"), freq="D", tz="America/Santiago")) == 61
