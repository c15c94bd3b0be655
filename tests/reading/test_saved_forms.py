"""Files as spreadsheets, statistical offices and loggers save them."""

import io

import numpy as np
import pandas as pd
import pytest

from monots import DataError, DataNotice
from monots.reading import read_series
from tests.reading.helpers import by_series, daily, dated, days, read, refused, values

DAYS = pd.date_range("2024-01-01", periods=60)
MONTHS = pd.date_range("2020-07", periods=30, freq="MS")


def counts(mean, size=60):
    return np.random.default_rng(0).poisson(mean, size)


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.filterwarnings("ignore::monots.DataNotice")
@pytest.mark.parametrize("order", [["item", "note", "when", "price"], ["price", "when", "note", "item"]])
def test_a_large_log_may_have_its_time_in_any_column(order):
    stamps = DAYS[0] + pd.to_timedelta(np.arange(70_000) * 60, "s")
    text = pd.DataFrame({"item": "bread", "note": "x", "when": stamps, "price": 1.5})[order].to_csv(
        index=False
    )
    assert len(text) > 2_000_000
    assert read(text, freq="D", id="item", value="price")["y"].sum() == 105_000


@pytest.mark.parametrize("mean", [0.3, 20])
@pytest.mark.parametrize(
    "names",
    [
        *(["LON"], ["Long"], ["LAT", "LON"], ["Day"], ["Dow"], ["Week", "Month"], ["Weekday"], ["NO"]),
        *(["Index"], ["Boise ID"], ["Code"], ["Hospital"], ["Hour"]),
    ],
    ids=" ".join,
)
def test_no_series_is_dropped_for_its_name(names, mean):
    series = {"NYC": counts(900)} | {name: np.roll(counts(mean), i) for i, name in enumerate(names)}
    assert by_series(read(csv(date=DAYS, **series))) == {name: list(y) for name, y in series.items()}


def test_temperatures_are_no_coordinates():
    assert list(by_series(read(csv(date=DAYS, LAT=counts(90) / 10, LON=counts(120) / 10)))) == ["LAT", "LON"]


@pytest.mark.parametrize("name", ["Long", "Day", "Hospital"])
def test_no_value_column_of_a_long_table_is_passed_over_for_its_name(name):
    text = csv(date=DAYS[:30].repeat(2), region=["a", "b"] * 30, Other=counts(30), **{name: counts(9)})
    refused(text, "value=", repr(name))


@pytest.mark.parametrize("index", [DAYS, pd.date_range("2020-11-01", periods=60, freq="W")])
def test_columns_that_restate_the_time_or_place_are_no_series(index):
    fiscal = index + pd.DateOffset(months=3)
    parts = {"year": fiscal.year, "quarter": fiscal.quarter, "month": index.month, "day": index.day}
    parts |= {"weekday": (index.day_of_week + 1) % 7 + 1, "week": index.strftime("%V")}
    parts |= {"yearweek": index.strftime("%G%V"), "lat": 51.5, "lon": -0.1, "store": 7}
    text = csv(no=range(60), order_id=np.arange(60) * 3 + 500, date=index, n=counts(9), **parts)
    assert list(by_series(read(text))) == ["n"]


def test_a_measurement_is_no_part_of_the_time_for_its_name():
    table = read(csv(Year=MONTHS.year, Month=MONTHS.month, Day=counts(12, 30), Night=counts(5, 30)))
    assert (list(by_series(table)), list(table["ds"][:30])) == (["Day", "Night"], list(MONTHS))
    table = read(csv(Year=range(1990, 2020), **{"Storms per month": counts(5, 30) + 1}))
    assert list(table["ds"]) == list(range(1990, 2020))


@pytest.mark.filterwarnings("ignore::monots.DataNotice")
@pytest.mark.parametrize("first", [1, 1001, 1901])
@pytest.mark.parametrize(
    "placed", [45316 + np.arange(200) / 10, 45316 + np.arange(200) // 10, 1706140800 + np.arange(200) * 8640]
)
def test_order_numbers_are_no_time(first, placed):
    text = csv(order_id=range(first, first + 200), placed=placed, amount=5)
    refused(text, 'time="placed"')
    refused(csv(year=2024, placed=placed), 'time="placed"', freq="D")
    refused(text, 'time="placed"', freq="D", layout="events")
    table = read(text, freq="D", layout="events", time="placed")
    assert (str(table["ds"][0].date()), values(table)) == ("2024-01-25", [10] * 20)


@pytest.mark.parametrize("stray", [b"\xe9", b"\x81", b"\xc3"])
def test_a_stray_byte_garbles_no_name(stray):
    data = daily(["Zürich,1,", "Zürich,2,caf?", "Zürich,3,"], header="city,n,note").encode()
    with pytest.raises(DataError, match="stray byte in line 3"):
        read_series(io.BytesIO(data.replace(b"?", stray)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "UTF8", "utf_8_sig", "utf-16-be", "latin-1", "mac-roman"])
def test_an_encoding_may_go_by_any_of_its_names(encoding):
    data = daily([1, 2], header="Zürich").encode(encoding)
    assert by_series(read_series(io.BytesIO(data), encoding=encoding)) == {"Zürich": [1, 2]}


def test_windows_text_that_forms_utf8_by_chance_is_read():
    data = daily(["Café\xa0» été,1"], header="city,n").encode("cp1252")
    assert list(by_series(read_series(io.BytesIO(data)))) == ["Café\xa0» été"]


def written_once(frame, labels):
    frame = frame.astype(dict.fromkeys(labels, str))
    return frame.assign(
        **{name: frame[name].mask(frame.duplicated(labels[: i + 1]), "") for i, name in enumerate(labels)}
    )


STORES = np.repeat([7, 12, 30], 30)
BY_MONTH = {"Year": np.tile(MONTHS.year, 3), "Month": np.tile(MONTHS.month, 3)}


@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        ({"Year": MONTHS.year, "Month": MONTHS.strftime("%b")}, ["Year"]),
        ({"Year": MONTHS.year[:9], "Month": MONTHS.month[:9]}, ["Year"]),
        ({"Year": MONTHS.year[::-3], "Quarter": MONTHS.quarter[::-3]}, ["Year"]),
        ({"Year": DAYS.year, "Month": DAYS.month, "Day": DAYS.day}, ["Year", "Month"]),
        ({"store": STORES, "date": np.tile(DAYS[:30], 3)}, ["store"]),
        ({"ward": STORES, "date": [*DAYS[:30], *DAYS[10:40], *DAYS[15:45]]}, ["ward"]),
        ({"region": STORES.astype(str).astype(object) + "x", "date": np.tile(DAYS[:30], 3)}, ["region"]),
        ({"store": STORES[:60], "date": DAYS}, ["store"]),
        ({"store": STORES, **BY_MONTH}, ["store", "Year"]),
        ({"date": DAYS[:30].repeat(2).astype(str), "region": ["a", "b"] * 30}, ["date"]),
    ],
)
def test_a_label_written_once_holds_for_its_group(columns, labels):
    frame = pd.DataFrame(columns)
    frame["n"] = counts(500, len(frame))
    expected = read(frame.to_csv(index=False))
    pd.testing.assert_frame_equal(read(written_once(frame, labels).to_csv(index=False)), expected)
    frame.set_index(list(columns)).to_excel(file := io.BytesIO())
    pd.testing.assert_frame_equal(read_series(io.BytesIO(file.getvalue())), expected)
    pd.testing.assert_frame_equal(read_series(pd.read_excel(file, engine="openpyxl")), expected)


def test_years_merged_over_their_quarters():
    table = read(",2020,,,,2021,,,\n,Q1,Q2,Q3,Q4,Q1,Q2,Q3,Q4\nA,1,2,3,4,5,6,7,8\nB,8,7,6,5,4,3,2,1\n")
    assert (days(table)[7], by_series(table)["A"]) == ("2021-10-01", list(range(1, 9)))


def test_other_empty_cells_are_not_filled():
    sparse = [3, "", "", 4, "", ""]
    assert by_series(read(csv(a=sparse, date=DAYS[:6], b=range(6))))["a"] == [3, None, None, 4, None, None]
    paid = ["2024-01-01", "", "", "2024-01-02", "", "2024-01-04", "", ""]
    refused(csv(paid=paid, item=list("abbacabc"), amount=2), "Row 3", freq="D")
    paid = [cell for day in DAYS[:20] for cell in (f"{day:%F}", "")]
    refused(csv(paid=paid, item=["a", "b"] * 20, amount=2), "Row 3", freq="D")
    refused("year,month,n\n2023,10,1\n,11,1\n,12,1\n,1,1\n,2,1\n", "Row 3")


@pytest.mark.parametrize("week", ["2020W{:02} ", "2020-W{:02} "])
def test_eurostat_flags_and_its_unknown_week(week):
    rows = [
        ["sex,unit,geo\\time", *map(week.format, [99, 3, 2, 1])],
        ["T,NR,AT", ": ", "116 p", "117 ep", "118 "],
        ["T,NR,BE", "4 ", "216 e", ": c", "218 b"],
    ]
    with pytest.warns(DataNotice) as notices:
        table = read("\n".join(map("\t".join, rows)))
    assert by_series(table) == {"T,NR,AT": [118, 117, 116], "T,NR,BE": [218, None, 216]}
    assert any("unknown week" in str(notice.message) for notice in notices)


@pytest.mark.parametrize("flag", [" p", " (p)", "[e]"])
def test_flags_in_a_column(flag):
    with pytest.warns(DataNotice, match="flags"):
        assert values(read(daily([114, 115, f"116{flag}"]))) == [114, 115, 116]


@pytest.mark.parametrize(
    "text", ["week,n\n2020W01,1\n2020W99,7\n2020W02,2", "iso_year,week,n\n2020,1,1\n2020,2,2\n2020,99,7"]
)
def test_rows_of_an_unknown_week_are_pointed_out(text):
    with pytest.warns(DataNotice, match="Week 99"):
        assert values(read(text)) == [1, 2]


@pytest.mark.parametrize(("year", "second"), [(2015, "2015-12-28"), (2014, "2015-01-03")])
def test_a_week_53_that_only_one_system_has_settles_it(year, second):
    assert days(read(f"year,week,n\n{year},52,1\n{year},53,2\n{year + 1},1,3\n"))[1] == second
    assert days(read(dated([f"{year}52", f"{year}53", f"{year + 1}01"], "week")))[1] == second


@pytest.mark.parametrize(
    "form", [";%H.%M.%S", ";%H.%M", " %H.%M.%S", " %H.%M", " klo %H.%M", ";%Hh%M", " %Hh%M"]
)
@pytest.mark.parametrize("day", ["%d/%m/%Y", "%d.%m.%Y"])
def test_times_of_day_with_points(day, form):
    hours = pd.date_range("2004-03-13 18:00", periods=40, freq="30min")
    table = read(dated(hours.strftime(day + form), "Date;Time" if ";" in form else "Date"))
    assert (list(table["ds"]), list(by_series(table))) == (list(hours), ["cases"])


def test_a_time_taken_is_no_time_of_day():
    assert values(read(daily(["12.35", "12.10", "11.55"], header="time"))) == [12.35, 12.1, 11.55]


CASES = csv(date=DAYS[:12], cases=range(12))


@pytest.mark.parametrize(
    "other",
    [
        csv(date=DAYS[:12], deaths=2),
        csv(date=DAYS[12:24], deaths=2),
        "South\n" + csv(date=DAYS[:12], cases=50),
        csv(date=DAYS[:12], a=2, b=3),
        csv(region=list("abcdefghijklmnopqrst"), total=2),
        csv(month=MONTHS.strftime("%Y-%m"), total=2),
        csv(region="a", date=DAYS, n=2),
    ],
    ids=lambda text: text[:24],
)
def test_several_tables_are_refused_as_such(other):
    refused(f"{CASES}\n{other}", "more than one table")
    refused(f"{other}\n{CASES}", "more than one table")


def test_a_note_among_the_rows_starts_no_table():
    with pytest.warns(DataNotice, match="row 8"):
        table = read(CASES.replace("2024-01-06", "\nNote,method changed\n2024-01-06"))
    assert values(table) == list(range(12))


def test_tables_side_by_side_are_one_only_on_the_same_dates():
    def beside(shift):
        rows = [f"{a:%F},1,,{b:%F},2" for a, b in zip(DAYS[:5], DAYS[shift:], strict=False)]
        return "\n".join(["date,cases,,date,deaths", *rows])

    refused(beside(9), "more than one table", time=1)
    assert by_series(read(beside(0))) == {"cases": [1] * 5, "deaths": [2] * 5}
