import gzip
import io
import sys
import zipfile
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pandas as pd
import pytest

from monots import DataError, DataNotice, limits
from monots.reading import read_series, read_table
from tests.reading.helpers import by_series, daily, days, read, refused, values

TEXT = "date,region,cases\n2024-01-01,Côte,3\n2024-01-02,Côte,4\n2024-01-03,Côte,5\n"
ROWS = [["date", "cases"], *([date(2024, 1, day), day] for day in range(1, 6))]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    file.seek(0)
    return file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_encodings_and_gzip_need_no_option_or_extension(tmp_path, encoding, pack):
    path = tmp_path / "export.dat"
    path.write_bytes(pack(TEXT.encode(encoding)))
    assert by_series(read_series(path)) == {"Côte": [3, 4, 5]}


def test_a_named_encoding_is_the_only_one_tried():
    data = TEXT.replace("Côte", "Москва").encode("cp1251")
    assert set(read_series(io.BytesIO(data), encoding="windows-1251")["unique_id"]) == {"Москва"}
    with pytest.raises(DataError, match="encoding="):
        read_series(io.BytesIO(data), encoding="utf-8")
    with pytest.raises(DataError, match="encoding="):
        read_series(io.BytesIO(data), encoding="no such thing")


def test_standard_input_and_text_streams(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    pd.testing.assert_frame_equal(read_series("-"), read_series(io.StringIO(TEXT)))


@pytest.mark.parametrize("start", [b"", b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0", b"%PDF"])
def test_damaged_files_are_refused(start):
    with pytest.raises(DataError):
        read_series(io.BytesIO(start + np.random.default_rng(0).bytes(500)))


def test_empty_and_absent_files_are_refused(tmp_path):
    refused("", "empty")
    refused("date,cases\n", "no rows")
    with pytest.raises(DataError, match="No such file"):
        read_series(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="not a list"):
        read_series([1, 2, 3])


def test_limits_hold_after_unpacking(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 6_000)
    for file in (io.BytesIO(gzip.compress(TEXT.encode() * 100)), workbook(data=ROWS)):
        assert len(file.getvalue()) < 6_000
        with pytest.raises(DataError, match="limit of 6,000"):
            read_series(file)


def test_a_wide_header_over_many_empty_lines_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 1_000)
    refused(
        daily(["1" + ",1" * 19] * 3, header=",".join("abcdefghijklmnopqrst")) + "\n" * 100 + "end", "cells"
    )


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_loaded():
    book = openpyxl.load_workbook(workbook(data=ROWS))
    book["data"]["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    with pytest.raises(DataError, match="stray cells"):
        read_series(io.BytesIO(file.getvalue()))


def test_a_zip_that_is_no_spreadsheet_is_refused():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("cases.csv", TEXT)
    with pytest.raises(DataError, match="unpack"):
        read_series(io.BytesIO(file.getvalue()))


def test_the_sheet_with_a_table_is_found():
    offset = [["Cases by day"], [], *([None, *row] for row in ROWS)]
    reading = read_table(workbook(notes=[["Exported", date(2024, 2, 1)]], data=offset))
    assert values(reading.table) == [1, 2, 3, 4, 5]
    assert "sheet: data" in reading.description


def test_two_tables_need_the_sheet_named():
    other = [*ROWS[:-1], [date(2024, 1, 5), 99]]
    with pytest.raises(DataError, match="sheet="):
        read_series(workbook(north=ROWS, south=other))
    for sheet in ("South", 2, "2"):
        assert values(read_series(workbook(north=ROWS, south=other), sheet=sheet))[-1] == 99


def test_typed_cells_of_a_sheet_are_never_ambiguous():
    rows = [["day", "time", "level"], *([datetime(2024, 2, 1), time(h), 1.234 + h] for h in range(4))]
    table = read_series(workbook(data=rows))
    assert values(table) == pytest.approx([1.234, 2.234, 3.234, 4.234])
    assert days(table)[1] == "2024-02-01 01:00:00"


def test_a_sheet_error_is_missing_and_pointed_out():
    with pytest.warns(DataNotice, match="#DIV/0!"):
        assert values(read(daily([1, "#DIV/0!", 3]))) == [1, None, 3]


def test_parquet_gives_what_csv_gives(tmp_path, monkeypatch):
    expected = read(TEXT)
    expected.assign(ds=expected["ds"].dt.date).to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(read_series(tmp_path / "a.parquet"), expected)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(DataError, match="needs pyarrow"):
        read_series(tmp_path / "a.parquet")


@pytest.mark.parametrize("dtype", ["int32", "Int64", "float32", "int64[pyarrow]", object, str, "category"])
@pytest.mark.parametrize(
    "index", [pd.period_range("2024-01", periods=3, freq="M"), pd.date_range("2024-01", periods=3, freq="MS")]
)
def test_a_frame_may_keep_its_times_in_the_index(dtype, index):
    frame = pd.DataFrame({"cases": [3, 4, 5]}, index=index).astype(dtype)
    before = frame.copy()
    table = read_series(frame, na_values=[4])
    assert (days(table), values(table)) == (["2024-01-01", "2024-02-01", "2024-03-01"], [3, None, 5])
    pd.testing.assert_frame_equal(frame, before)


def test_a_grouped_size_reads_as_it_is():
    events = pd.DataFrame(
        {"shop": list("aabab"), "day": pd.to_datetime(["2024-01-01"] * 3 + ["2024-01-02"] * 2)}
    )
    assert by_series(read_series(events.groupby(["shop", "day"]).size())) == {"a": [2, 1], "b": [1, 1]}


@pytest.mark.parametrize(
    "options", [{"freq": "fortnight"}, {"tz": "Mars/Olympus"}, {"weeks": "cdc"}, {"value": "deaths"}]
)
def test_a_bad_option_is_named(options):
    refused(TEXT, f"{next(iter(options))}=", **options)


def test_merged_cells_name_every_row_and_drifting_times_are_rounded():
    times = [datetime(2024, 1, 1, 0, 59, 59, 995_000), datetime(2024, 1, 1, 2, 0, 0, 5_000)]
    rows = [
        ["site", "time", "n"],
        ["a", times[0], 1],
        [None, times[1], 2],
        ["b", times[0], 3],
        [None, times[1], 4],
    ]
    book = openpyxl.load_workbook(workbook(data=rows))
    book["data"].merge_cells("A2:A3")
    book["data"].merge_cells("A4:A5")
    book.save(file := io.BytesIO())
    table = read_series(io.BytesIO(file.getvalue()))
    assert by_series(table) == {"a": [1, 2], "b": [3, 4]}
    assert days(table)[:2] == ["2024-01-01 01:00:00", "2024-01-01 02:00:00"]


def test_text_that_is_mostly_accents_is_not_rejected():
    assert set(read_series(io.BytesIO(TEXT.replace("Côte", "ÅÄÖ").encode("cp1252")))["unique_id"]) == {"ÅÄÖ"}


def test_a_long_narrow_file_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 50)
    refused(daily(range(30)), "60 cells")
