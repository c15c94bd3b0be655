import pytest

from monots import DataNotice
from tests.reading.helpers import by_series, daily, read, refused, values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "2", "-0,25"], [1.5, 2, -0.25]),
        (["1.234,5", "2.000", "3"], [1234.5, 2000, 3]),
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["987", "1.230", "1.456"], [987, 1230, 1456]),
        (["1 234", "1\xa0234,5", "1\u202f000\u202f000"], [1234, 1234.5, 1e6]),
        (["1'234.5", "1’000"], [1234.5, 1000]),
        (["12,34,567", "1,000"], [1234567, 1000]),
        (["-.18", ".04", "+1.", "1e3", "2.5E-1"], [-0.18, 0.04, 1, 1000, 0.25]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["−5", "(6)", "7-", "'-8", "１２"], [-5, -6, -7, -8, 12]),
        (["$1,200.50", "-$3", "($4)", "$(5)", "0"], [1200.5, -3, -4, -5, 0]),
        (["1,5 €", "2 €"], [1.5, 2]),
        (["5%", "7.5 %"], [5, 7.5]),
        (["1", "", "NA", "n/a", "NaN", "-", "..", "***", "X", "#N/A", "null"], [1, *[None] * 10]),
        (["0.1", "0.30000000000000004", "999999999"], [0.1, 0.30000000000000004, 999999999]),
    ],
)
def test_spellings(cells, expected):
    assert values(read(daily(cells, ";"))) == expected


@pytest.mark.parametrize("mark", ".,")
def test_three_digits_after_a_mark_need_telling(mark):
    text = daily([f"1{mark}234", f"5{mark}678"], ";")
    refused(text, "Row 2", "decimal=")
    assert values(read(text, decimal=mark)) == [1.234, 5.678]
    assert values(read(text, decimal=".,".replace(mark, ""))) == [1234, 5678]


def test_another_column_settles_the_mark():
    assert by_series(read(daily(["1.234;0,5", "5.678;1,5"], ";", "a;b")))["a"] == [1234, 5678]


def test_commas_between_cells_imply_a_decimal_point():
    assert values(read(daily(["1.234", "5.670", "2"]))) == [1.234, 5.67, 2]
    with pytest.warns(DataNotice, match='decimal=","'):
        assert values(read(daily(['"1,234"', '"5,678"']))) == [1234, 5678]
    refused(daily(["987", "1.230", "1.456"]), "decimal=")


@pytest.mark.parametrize(
    "cell", ["about 5", "<5", "5*", "inf", "1e999", "1_000", "1,5", "1.2.3", "5 k", "--5", "(5"]
)
def test_what_is_no_number_is_refused_with_its_date(cell):
    refused(daily(["1.5", "2.5", cell, "3.5"], ";"), "Row 4", "2024-01-03", repr(cell))


def test_more_marks_can_be_named():
    table = read(daily(["<5", "7", "-999.0", "inf", "<5"]), na_values=["<5", -999, "inf"])
    assert values(table) == [None, 7, None, None, None]


def test_a_likely_mark_for_missing_is_pointed_out():
    with pytest.warns(DataNotice, match='na_values="-999"'):
        assert values(read(daily([3, -999, 4]))) == [3, -999, 4]


def test_a_unit_in_every_cell_is_dropped():
    with pytest.warns(DataNotice, match="'kg'"):
        assert values(read(daily(["3 kg", "4.5 kg"]))) == [3, 4.5]
    refused(daily(["3 kg", "4 kg", "500 g"]), "'500 g'")


def test_mostly_suppressed_counts_are_still_the_values():
    text = daily([f"{cell},5000" for cell in ["<5"] * 6 + [6, 7, 8]], header="cases,population")
    refused(text, "'<5'", "na_values=")
