import io

import pandas as pd
import pytest

from monots import DataNotice
from monots.reading import read_series, read_table, whole_periods
from tests.reading.helpers import by_series, daily, days, read, refused, values

NAMES = ["<script>x</script>", "=1+1", "$a_b$", "[red]", "../x", "NA", "06", "6", "#1", "Total", "null"]


def long(header, cells):
    return "\n".join([f"date,{header}", *(f"2024-01-0{d},{c},{d}" for d in (1, 2, 3) for c in cells)])


def test_a_tidy_file_needs_no_options():
    text = "unique_id,ds,y,price,kind,open\nb,2,5,1.5,x,True\na,1,,2,,False\nb,1,4,,NA,True\na,4,3,1,y,True\n"
    table = read(text, covariates=["price", "kind", "open"])
    assert list(table) == ["unique_id", "ds", "y", "price", "kind", "open"]
    assert list(table["ds"]) == [1, 4, 1, 2]
    assert by_series(table) == {"a": [None, 3], "b": [4, 5]}
    assert table["price"].fillna(0).tolist() == [2, 1, 0, 1.5]
    assert table["kind"].fillna("").tolist() == ["", "y", "NA", "x"]
    assert table["open"].tolist() == [0, 1, 1, 1]
    assert list(read(text)) == ["unique_id", "ds", "y"]


@pytest.mark.parametrize("names", [NAMES, ["NA", "06", "6"], ["06", "6", "007"]])
def test_names_stay_text_and_distinct_in_every_layout(names):
    wide = daily([",".join([str(day)] * len(names)) for day in (1, 2, 3)], header=",".join(names))
    across = "place,2024-01-01,2024-01-02,2024-01-03\n" + "".join(f"{name},1,2,3\n" for name in names)
    for text in (long("place,n", names), long("unique_id,y", names), wide, across):
        assert by_series(read(text)) == {name: [1, 2, 3] for name in names}


def test_a_guard_against_formulas_is_taken_off_unless_names_would_merge():
    assert set(read(long("id,n", ["'=1+1", "'-x", "'tis"]))["unique_id"]) == {"=1+1", "-x", "'tis"}
    assert set(read(long("id,n", ["'=1+1", "=1+1"]))["unique_id"]) == {"=1+1", "'=1+1"}


def test_names_of_several_parts_stay_distinct():
    assert read(long("a,b,n", ["x,", ",x", "x,y", "x / y,"]), id=["a", "b"])["unique_id"].nunique() == 4


@pytest.mark.parametrize(
    ("header", "cells", "names"),
    [
        ("kind,state,n", ["State,NY", "State,TX"], ["NY", "TX"]),
        (
            "state,age,n",
            ["NY,0-4", "NY,5+", "TX,0-4", "TX,5+"],
            ["NY / 0-4", "NY / 5+", "TX / 0-4", "TX / 5+"],
        ),
        ("fips,state,n", ["36,NY", "48,TX"], ["NY", "TX"]),
        ("ward,n", ["1", "2", "3"], ["1", "2", "3"]),
        ("lat,lon,site,n", ["1.5,2.5,a", "3.5,4.5,b"], ["a", "b"]),
        ("unit,n", ["kg"], ["n"]),
    ],
)
def test_ids_are_found(header, cells, names):
    assert by_series(read(long(header, cells))) == {name: [1, 2, 3] for name in names}


def test_a_series_of_one_row_is_found():
    text = daily([f"a,{i}" for i in range(30)], header="region,n") + "2024-01-05,b,7"
    assert by_series(read(text))["b"] == [7]


def test_several_value_columns_of_a_long_table_need_a_choice():
    text = long("region,deaths,cases", ["a,0", "b,5"])
    refused(text, "value=", "'deaths', 'cases'")
    assert by_series(read(text, value="CASES")) == {"a": [1, 2, 3], "b": [1, 2, 3]}
    assert list(by_series(read(text, layout="wide"))) == [
        "a / cases",
        "a / deaths",
        "b / cases",
        "b / deaths",
    ]


def test_a_running_total_beside_the_counts_is_passed_over():
    text = "week,age,all,new\n2020-W52,0+,2,2\n2020-W52,80+,1,1\n2020-W53,0+,7,5\n2020-W53,80+,4,3\n"
    assert by_series(read(text)) == {"0+": [2, 5], "80+": [1, 3]}


def test_empty_columns_of_a_wide_table_are_pointed_out():
    with pytest.warns(DataNotice, match="'closed'"):
        assert by_series(read(daily(["1;;", "2;;5"], ";", "a;closed;b"))) == {"a": [1, 2], "b": [None, 5]}


def test_a_column_for_each_date():
    text = "Province,Country,Lat,Long,1/30/20,1/31/20,2/1/20,Total\n,Peru,1.5,2.5,0,1,3,4\n"
    text += "Hubei,China,3.1,4.1,5,6,7,18\n,China,3.2,4.2,1,,1,2\nTotal,,,,6,7,11,24\n"
    with pytest.warns(DataNotice, match="row 5"):
        table = read(text)
    assert by_series(table) == {"China": [1, None, 1], "Hubei / China": [5, 6, 7], "Peru": [0, 1, 3]}
    assert days(table)[:3] == ["2020-01-30", "2020-01-31", "2020-02-01"]


def test_a_column_for_each_year():
    text = (
        "Source,Bank\n\nUpdated,2024-01-31\n\nCountry,Code,2000,2001,2002,\nPeru,PE,,2,3,\nChad,TD,4,5,6,\n"
    )
    table = read(text)
    assert (by_series(table), days(table)[:3]) == (
        {"Chad": [4, 5, 6], "Peru": [None, 2, 3]},
        ["2000", "2001", "2002"],
    )


def test_numbered_series_are_no_years():
    assert list(by_series(read(daily(["1,2,3", "4,5,6"], header="2001,2002,2003")))) == [
        "2001",
        "2002",
        "2003",
    ]


def test_a_grid_of_years_and_months_either_way_round():
    months = pd.date_range("2020-01", periods=12, freq="MS").strftime("%b")
    grid = pd.DataFrame(
        [range(12), [*range(12, 18), *["***"] * 6]], pd.Index([2020, 2021], name="Year"), months
    )
    for text in (grid.assign(Annual=[5.5, "***"]).to_csv(), grid.T.to_csv()):
        table = read("Anomalies\n" + text)
        assert (values(table), days(table)[-1]) == (list(range(18)), "2021-06-01")
    table = read(grid.assign(Annual=[5.5, "***"]).to_csv(), value="Annual")
    assert (days(table), values(table)) == (["2020", "2021"], [5.5, None])


def test_a_grid_of_days_and_hours():
    table = read(daily(["1,2,3,4", "5,6,7,8"], header="00:00,06:00,12:00,18:00"))
    assert (values(table), days(table)[5]) == (list(range(1, 9)), "2024-01-02 06:00:00")


def test_identical_rows_count_once_unless_aggregated():
    text = daily([1, 2, 3]) + "2024-01-02,2\n"
    with pytest.warns(DataNotice, match="2024-01-02"):
        assert values(read(text)) == [1, 2, 3]
    assert values(read(text, aggregate="sum")) == [1, 4, 3]


def test_conflicting_rows_are_refused_unless_aggregated():
    text = long("region,n", "ab") + "\n2024-01-02,b,8\n"
    refused(text, "2024-01-02 in series 'b'", "aggregate=")
    assert by_series(read(text, aggregate="last")) == {"a": [1, 2, 3], "b": [1, 8, 3]}
    refused(daily(range(28)) + "2024-01-02,8\n", "aggregate=", freq="W")


def test_absent_rows_stay_absent_unless_they_are_zeros():
    text = daily([1, 2, "", 4, 5]).replace("2024-01-02,2\n", "")
    assert values(read(text)) == values(read(text, missing="unknown")) == [1, None, 4, 5]
    assert values(read(text, missing="zero")) == [1, 0, 0, 4, 5]


def test_a_fall_in_a_total_leaves_its_period_unknown():
    with pytest.warns(DataNotice, match="largest is 4, at 2024-01-05"):
        assert values(read(daily([2, 5, 8, 10, 6, 9]), cumulative=True)) == [2, 3, 3, 2, None, 0]


def test_a_total_holds_across_a_gap():
    with pytest.warns(DataNotice, match="2024-01-03"):
        assert values(read(daily([2, "", 8, 9]), cumulative=True)) == [2, None, 6, 1]


def test_a_first_total_that_holds_a_backlog_is_not_fitted():
    with pytest.warns(DataNotice, match="2024-01-01"):
        table = read(daily([5000, 5010, 5030, 5035]), cumulative=True)
    assert (values(table), values(whole_periods(table))) == ([5000, 10, 20, 5], [None, 10, 20, 5])


def test_counts_are_not_taken_for_totals():
    refused(daily([5, 1] * 15), "not running totals", cumulative=True)


def test_the_description():
    text = long("region,cases", "ab").replace("2024-01-02,b,2\n", "")
    reading = read_table(io.StringIO(text))
    assert reading.description == (
        "2 series, daily, 2024-01-01 to 2024-01-03, 1 missing value (time: date; value: cases; id: region)"
    )
    pd.testing.assert_frame_equal(reading.table, read_series(reading.table))


def test_a_wide_table_keeps_series_with_names_like_ids_or_calendar_parts():
    table = read(daily(["5,1,7,1,2024,40", "9,3,2,4,2024,40"], header="Hospital,ID,MO,ICU,year,store"))
    assert by_series(table) == {"Hospital": [5, 9], "ICU": [1, 4], "ID": [1, 3], "MO": [7, 2]}


def test_a_title_over_a_few_rows_with_a_column_for_each_date():
    text = "Report\n\nPlace,1990-01-01,1990-01-02,1990-01-03,1990-01-04\n06,6,0,8,6\nNorth,3,0,,7\n"
    assert by_series(read(text)) == {"06": [6, 0, 8, 6], "North": [3, 0, None, 7]}
