"""Separators, headers, and the rows that are not data."""

import pandas as pd
import pytest

from monots import DataNotice
from tests.reading.helpers import by_series, daily, days, read, refused, values

HEADER = "date,region,cases\n"
BODY = "".join(f"2024-01-0{d},{r},{d * k}\n" for d in range(1, 5) for r, k in (("North", 1), ("South", 10)))
CLEAN = HEADER + BODY


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " ; ", "   ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", ",\n", ",,,\n", "\r\r\n")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Cases, by region, 2024\n\n" + CLEAN,
        "Report,,\n,,\n" + CLEAN + ",,\n,,\n",
        "From,2024-01-01\nTo,2024-01-04\nRows,8\n" + CLEAN,
        "# one, two, three, four, five\n" * 80 + CLEAN + "# 1, 2, 3, 4, 5\n",
        "# " + CLEAN,
        "```csv\n" + CLEAN + "```\n",
        "When,Where,What\n" + CLEAN,
        HEADER + "yyyy-mm-dd,text,persons\n" + BODY,
        HEADER + ",,(n)\n" + BODY,
        HEADER.upper() + BODY,
        BODY,
        "A title\n" + BODY,
        CLEAN.replace("2024-01-03,North", HEADER + "2024-01-03,North"),
        CLEAN + "\nSource: Office of Statistics 2024\nNotes,provisional,subject to change,see the website\n",
        "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.split())),
        HEADER + "".join(f"{i},{line}\n" for i, line in enumerate(BODY.split(), 1)),
        "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.split()),
        HEADER + "\n".join(BODY.split()[::-1]),
    ],
)
def test_ways_of_saving_give_the_clean_result(text):
    pd.testing.assert_frame_equal(read(text), read(CLEAN))


@pytest.mark.parametrize("total", ["Total,,110", "I alt,,110", "Total 2024,,110", ",Summe,110", ",,110"])
def test_a_total_row_is_left_out_and_pointed_out(total):
    with pytest.warns(DataNotice, match="row 10"):
        table = read(CLEAN + total)
    pd.testing.assert_frame_equal(table, read(CLEAN))


def test_subtotals_are_left_out():
    with pytest.warns(DataNotice, match="row 6"):
        table = read(CLEAN.replace("2024-01-03,North", "January total,,33\n2024-01-03,North"))
    pd.testing.assert_frame_equal(table, read(CLEAN))


@pytest.mark.parametrize("row", [",North,7", "2024-01-0x,North,7", "2024-02-30,North,7", "#N/A,North,7"])
def test_a_last_row_with_a_bad_date_is_no_total(row):
    refused(CLEAN + row, "Row 10", "'date'")


def test_a_row_without_a_date_in_the_middle_is_refused():
    refused(CLEAN.replace("2024-01-02,South", "soon,South"), "Row 5", "'soon'")


def test_a_row_that_spills_over_is_refused():
    refused(daily([900, "1,200", 950, 800]), "Row 3", "more cells")
    refused(daily(["1,5", "2,5", "3,5"]), "Row 2", "more cells")


def test_stray_quotes_do_not_swallow_rows():
    refused(daily(["1,a", '2,"b', "3,c"], header="cases,note"), "Row 3", "quote")
    refused(daily(["1,a", '2,"', "3,c", '4,"', "5,d"], header="cases,note"), "Row 3", "quote")


def test_quoted_cells_may_hold_separators_and_line_breaks():
    table = read('"The\ntitle"\n' + daily(['1,"a, b"', '2,"c\nd"', "3,"], header="cases,note"))
    assert values(table) == [1, 2, 3]


def test_a_header_of_two_rows_is_joined():
    text = "date,North,,South,\n,cases,deaths,cases,deaths\n2024-01-01,1,2,3,4\n2024-01-02,5,6,7,8\n"
    expected = {"North cases": [1, 5], "North deaths": [2, 6], "South cases": [3, 7], "South deaths": [4, 8]}
    assert by_series(read(text)) == expected


def test_a_repeated_name_is_not_picked_silently():
    text = daily(["1,2", "3,4"], header="cases,cases")
    refused(text, "value=", "cases (column 3)", value="cases")
    assert values(read(text, value=3)) == [2, 4]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cases\n3\n1\n4\n", [3, 1, 4]),
        ("3\n1\n4", [3, 1, 4]),
        ("cases\n3\n4\nNA\n\n", [3, 4, None]),
        ("visits per day\n3\n1\n", [3, 1]),
        ("level\n3,5\n1,25\n4\n", [3.5, 1.25, 4]),
        ("y\n1\n2\n3\n", [1, 2, 3]),
    ],
)
def test_a_lone_column_is_numbered_from_one(text, expected):
    table = read(text)
    assert values(table) == expected
    assert list(table["ds"]) == list(range(1, len(expected) + 1))


def test_a_title_over_years_and_values_is_no_lone_column():
    table = read("Cranes\n1990,5\n1991,7\n1992,6\n")
    assert (days(table), values(table)) == (["1990", "1991", "1992"], [5, 7, 6])


def test_a_bad_value_in_a_lone_column_is_refused():
    refused("cases\n3\n1\nabout 4\n1\n5\n", "Row 4", "about 4")


def test_long_footnotes_do_not_hide_the_separator():
    notes = "".join(f'"{i}. See the notes for 2020, page {i}."\n' for i in range(60))
    pd.testing.assert_frame_equal(read(CLEAN.replace(",", "\t") + notes), read(CLEAN))


def test_a_commented_header_over_aligned_columns():
    table = read("# some notes here\n# year  month  level\n  2023  12  1.5\n  2024   1  2.5\n")
    assert (days(table), by_series(table)) == (["2023-12-01", "2024-01-01"], {"level": [1.5, 2.5]})


def test_a_years_total_among_its_months_is_left_out():
    with pytest.warns(DataNotice, match="row 4"):
        assert values(read("year,month,n\n2023,Nov,1\n2023,Dec,2\n2023,Total,3\n2024,Jan,4\n")) == [1, 2, 4]


@pytest.mark.parametrize("row", [",a\n", "NA,b\n"])
def test_an_event_without_a_time_is_dropped_only_on_request(row):
    text = "onset,ward\n2024-01-01,a\n2024-01-01,b\n2024-01-03,a\n" + row
    refused(text, "Row 5", 'missing="unknown"', freq="D")
    with pytest.warns(DataNotice, match="row 5"):
        assert values(read(text, freq="D", missing="unknown")) == [2, 0, 1]


def test_an_empty_line_in_a_lone_column_keeps_its_place():
    with pytest.warns(DataNotice, match="row 3"):
        assert values(read("cases\n3\n\n4\n")) == [3, None, 4]


def test_rows_are_taken_in_order_only_if_nothing_could_be_a_time():
    assert values(read("cases,remarks\n3,ok\n1,late\n", value="cases")) == [3, 1]
    refused("cases,when\n3,2x2024\n1,1x2024\n", "time=", value="cases")
