"""Short ways to read a few lines of text, and to look at the result."""

import io

import pytest

from monots import DataError
from monots.reading import read_series


def read(text, **options):
    return read_series(io.BytesIO(text.encode()), **options)


def refused(text, *causes, **options):
    with pytest.raises(DataError) as caught:
        read(text, **options)
    for cause in causes:
        assert cause in str(caught.value)


def days(table):
    return [str(time).removesuffix(" 00:00:00") for time in table["ds"]]


def values(table):
    return [None if y != y else y for y in table["y"]]


def by_series(table):
    return {name: values(rows) for name, rows in table.groupby("unique_id")}


def daily(cells, separator=",", header="cases"):
    rows = [f"2024-01-{day:02}{separator}{cell}" for day, cell in enumerate(cells, 1)]
    return "\n".join([f"date{separator}{header}", *rows]) + "\n"


def dated(dates, header="date"):
    return "\n".join([f"{header};cases", *(f"{date};{10 + 7 * i}" for i, date in enumerate(dates))])
