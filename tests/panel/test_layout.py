import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import monots
from monots import DataError, Naive
from tests.panel.tables import long_table, series_of

TABLE = long_table()
WIDE = TABLE.pivot(index="ds", columns="unique_id", values="y")
RENAMED = TABLE.set_axis(["region", "when", "cases"], axis=1)
ONE = series_of(TABLE, "a").rename("cases")


def frame(y, **options):
    return monots.forecast(y, 2, model=Naive(), **options).to_frame()


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (TABLE.assign(note="unused"), {}),
        (TABLE.astype({"ds": str}), {}),
        (TABLE.assign(ds=TABLE.ds.dt.date), {}),
        (TABLE.astype({"y": "Int64", "unique_id": "string"}), {}),
        (TABLE.convert_dtypes(dtype_backend="pyarrow"), {}),
        (TABLE.astype({"y": np.float32}), {}),
        (TABLE.set_index("ds"), {}),
        (TABLE.set_index("unique_id"), {}),
        (TABLE.set_index(["ds", "unique_id"]), {}),
        (RENAMED, {"id": "region", "time": "when", "value": "cases"}),
        (RENAMED, {"id": "region"}),
        (RENAMED, {"value": "cases"}),
        (RENAMED, {}),
        (RENAMED.set_index("when"), {"id": "region"}),
        (RENAMED.set_index(["region", "when"]), {"id": "region"}),
        (RENAMED.set_index(["region", "when"]).cases, {}),
        (RENAMED.set_index(["when", "region"]).cases, {}),
        (WIDE, {}),
        (WIDE.reset_index(), {}),
        (WIDE.astype("Int64").rename_axis(None), {}),
        (WIDE.set_axis(WIDE.index.astype(str)).rename_axis(None), {}),
        (WIDE.rename_axis("Date").reset_index().astype({"Date": str}), {}),
    ],
)
def test_a_panel_in_any_shape(table, options):
    result, expected = frame(table, **options), frame(TABLE)
    assert list(result.unique_id) == list(expected.unique_id)
    assert list(result.ds) == list(expected.ds)
    assert_frame_equal(result.iloc[:, 2:], expected.iloc[:, 2:])


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (ONE.to_frame(), {}),
        (ONE.reset_index(), {}),
        (ONE.reset_index().iloc[::-1, ::-1], {}),
        (ONE.rename_axis("reported").reset_index().astype({"reported": str}), {}),
        (ONE.to_frame().assign(deaths=1), {"value": "cases"}),
        (ONE.reset_index().assign(region="north"), {}),
        (ONE.rename("y").reset_index().assign(price=1.5), {}),
    ],
)
def test_a_frame_of_one_series_gives_its_forecast(table, options):
    forecast = monots.forecast(table, 2, model=Naive(), **options)
    assert isinstance(forecast, monots.Forecast)
    assert_frame_equal(forecast.to_frame().iloc[:, 1:], frame(ONE).iloc[:, 1:], check_dtype=False)


def test_years_and_row_numbers():
    values = ONE.to_numpy()
    assert list(frame(pd.DataFrame({"Year": range(1960, 2020), "cases": values})).ds) == [2020, 2021]
    assert list(frame(pd.DataFrame({"cases": values})).ds) == [60, 61]
    assert list(frame(pd.DataFrame(np.c_[values, values])).unique_id) == [0, 0, 1, 1]


def test_a_wide_frame_takes_a_wide_exposure():
    sizes = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (62, 4)), columns=["a", "NA", "6", "06"])
    sizes.index = pd.date_range("2021-01-04", periods=62)
    assert list(frame(WIDE, exposure=sizes)["mean"][:2]) == list(
        frame(WIDE["06"], exposure=sizes["06"])["mean"]
    )
    with pytest.raises(DataError, match="series 'a'"):
        frame(WIDE, exposure=sizes.drop(columns="a"))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (RENAMED, {"id": "Region"}, "id='Region' is not a column. The columns are 'region'"),
        (RENAMED, {"id": ["region", "when"]}, "one column"),
        (RENAMED.assign(deaths=1), {"id": "region"}, "value="),
        (RENAMED.assign(reported=RENAMED.when), {"id": "region"}, "time="),
        (TABLE.drop(columns="ds"), {}, "time="),
        (TABLE, {"known": ["price"]}, "known='price' is not a column"),
        (TABLE, {"known": "y"}, "cannot also be known"),
        (WIDE.T, {}, "transpose"),
        (TABLE[:0], {}, "empty"),
        (TABLE.replace({"unique_id": {"NA": None}}), {}, "empty in row 120"),
        (TABLE.assign(ds=TABLE.ds.mask(TABLE.index == 7)), {}, "empty in row 7"),
        (TABLE.assign(ds=TABLE.ds.dt.strftime("%d/%m/%Y")), {}, "read_series"),
        (TABLE.set_axis(["ds", "ds", "y"], axis=1), {}, "one name of its own"),
        (ONE, {"id": "region"}, "single series"),
    ],
)
def test_an_unclear_table_is_refused(table, options, message):
    with pytest.raises(DataError, match=message):
        frame(table, **options)


@pytest.mark.parametrize("missing", [None, "zero", "unknown"])
@pytest.mark.parametrize("dtype", ["int32", "bool", "float64"])
def test_a_complete_series_is_read_the_same_by_the_short_way(missing, dtype):
    dates, y = pd.date_range("2024-01-01", periods=30), np.arange(30).astype(dtype)
    table = pd.concat(pd.DataFrame({"unique_id": k, "ds": dates, "y": y})[k:] for k in (0, 7))
    options = {"model": monots.Naive(), "missing": missing, "progress": False}
    plain, aggregated = (
        monots.forecast(table, 2, aggregate=how, **options).fitted(7).history for how in (None, "first")
    )
    assert (plain.name, plain.timeline, plain.absent_is_zero) == ("7", aggregated.timeline, missing == "zero")
    assert plain.y.tolist() == aggregated.y.tolist() == y[7:].tolist()
