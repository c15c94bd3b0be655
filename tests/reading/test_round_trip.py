"""Random series, written in random forms, come back as they were."""

import csv
import gzip
import io
import warnings
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from monots import DataError, DataNotice
from monots.reading import read_series

NAMES = ["North", "Zürich", "Côte d'Or", "NA", "06", "=1+1", "a;b", "x, y", 'The "Hub"', "80+", "05-14"]
CLEAR_DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"]
OPEN_DATES = {"%d/%m/%Y": "dmy", "%m/%d/%Y": "mdy", "%d.%m.%Y": "dmy", "%m/%d/%y": "mdy", "%d-%m-%y": "dmy"}


@dataclass
class Form:
    layout: str
    date: str
    decimal: str
    thousands: str
    blank: str
    above: list
    total: bool
    newest_first: bool
    separator: str
    encoding: str
    line_end: str
    quoting: int
    container: str


forms = st.builds(
    Form,
    layout=st.sampled_from(["long", "wide", "dates", "events"]),
    date=st.sampled_from([*CLEAR_DATES, *OPEN_DATES]),
    decimal=st.sampled_from(".,"),
    thousands=st.sampled_from(["", "other", "\xa0", "'"]),
    blank=st.sampled_from(["", "NA", "n/a", "-", "***"]),
    above=st.sampled_from(
        [[], [["Monthly report"], []], [["# note"]], [["Exported", "2024-05-01"], ["Rows", "9"]]]
    ),
    total=st.booleans(),
    newest_first=st.booleans(),
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    container=st.sampled_from(["text", "text", "gzip", "xlsx"]),
)


@st.composite
def panels(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    start = pd.Timestamp("1990-01-01") + pd.Timedelta(days=draw(st.integers(0, 12_000)))
    index = pd.date_range(
        start, periods=draw(st.integers(4, 40)), freq=draw(st.sampled_from(["D", "W", "MS", "ME"]))
    )
    names = sorted(draw(st.lists(st.sampled_from(NAMES), min_size=2, max_size=4, unique=True)))
    places = draw(st.sampled_from([0, 1, 2]))
    y = rng.uniform(-0.2 * bool(places), 1, (len(index), len(names))) * 10 ** draw(st.integers(1, 7))
    y[1:-1][rng.random(y[1:-1].shape) < 0.1] = np.nan
    return pd.DataFrame(y.round(places), index, names), places


def spelled(y, places, form):
    thousands = ".,".replace(form.decimal, "") if form.thousands == "other" else form.thousands
    return form.blank if np.isnan(y) else f"{y:,.{places}f}".translate({44: thousands, 46: form.decimal})


def rows_of(panel, places, form):
    panel = panel[::-1] if form.newest_first else panel
    dates = list(panel.index.strftime(form.date))
    cells = [[spelled(y, places, form) for y in row] for row in panel.to_numpy()]
    if form.layout == "wide":
        rows = [["Date", *panel], *([date, *row] for date, row in zip(dates, cells, strict=True))]
    elif form.layout == "dates":
        rows = [["Place", *dates], *([name, *row] for name, *row in zip(panel, *cells, strict=True))]
    else:
        clock = " 13:45" * (form.layout == "events")
        rows = [["DATE", "Place", "Amount"]]
        for date, row in zip(dates, cells, strict=True):
            rows += [[date + clock, name, cell] for name, cell in zip(panel, row, strict=True)]
    totals = [spelled(y, places, form) for y in panel.sum(axis=int(form.layout == "dates"))]
    total = ["Total", *(totals if form.layout in ("wide", "dates") else ["", totals[0]])]
    return [*form.above, *rows, *[total] * form.total]


def saved(rows, form):
    if form.container == "xlsx":
        book = openpyxl.Workbook()
        for number, row in enumerate(rows, 1):
            for position, text in enumerate(row, 1):
                book.active.cell(number, position, text).data_type = "s"
        book.save(file := io.BytesIO())
        return file.getvalue()
    text = io.StringIO()
    csv.writer(text, delimiter=form.separator, lineterminator=form.line_end, quoting=form.quoting).writerows(
        rows
    )
    data = text.getvalue().encode(form.encoding)
    return gzip.compress(data) if form.container == "gzip" else data


def read_telling_only_what_is_asked(data, form, options):
    answers = {"date_order": OPEN_DATES.get(form.date), "decimal": form.decimal * (form.thousands == "other")}
    try:
        with warnings.catch_warnings(action="ignore", category=DataNotice):
            return read_series(io.BytesIO(data), **options)
    except DataError as error:
        asked = {name: answer for name, answer in answers.items() if answer and f"{name}=" in str(error)}
        if asked.keys() <= options.keys():
            raise
        return read_telling_only_what_is_asked(data, form, options | asked)


@settings(max_examples=150)
@given(panels(), forms)
def test_series_come_back_from_any_form(drawn, form):
    panel, places = drawn
    # Between commas, 1.234 is exactly what a clean file of decimals holds.
    assume((form.separator, form.decimal, form.thousands, places) != (",", ",", "other", 0))
    options = {}
    if form.layout == "events":
        options = {"freq": "D", "value": "amount", "id": "place", "layout": "events"}
    table = read_telling_only_what_is_asked(saved(rows_of(panel, places, form), form), form, options)
    expected = panel.asfreq("D", fill_value=0) if form.layout == "events" else panel
    assert list(table["unique_id"]) == list(expected.columns.repeat(len(expected)))
    assert list(table["ds"]) == list(expected.index) * expected.shape[1]
    np.testing.assert_array_equal(table["y"], expected.to_numpy().T.ravel())


@pytest.mark.parametrize("name", ["x, y", "St. Louis"])
def test_a_name_with_a_mark_beside_a_numeric_id_is_no_decimal(name):
    rows = [f'1990-01-0{day},"{place}",{day + 2}' for day in range(1, 5) for place in ("06", name)]
    table = read_series(io.StringIO("\n".join(["Date,Place,Amount", *rows])))
    assert list(table["unique_id"].unique()) == ["06", name]
