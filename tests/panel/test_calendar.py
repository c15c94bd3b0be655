import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import monots
from monots import DataNotice, Naive
from tests.panel.tables import long_table, series_of

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")


def forecast(table, **options):
    return monots.forecast(table, 3, model=Naive(), **options)


def keeping(table, key, positions):
    return table[(table.unique_id != key) | table.groupby("unique_id").cumcount().isin(positions)]


@pytest.mark.parametrize("freq", ["D", "B", "W-SAT", "ME", "h"])
@pytest.mark.parametrize("positions", [[58, 59], [31, 38, 45, 52, 59], [53, 55, 57, 59]])
def test_a_short_or_sparse_series_is_on_the_panels_calendar(freq, positions):
    table = long_table({"a": 5, "b": 500}, freq=freq)
    panel = forecast(keeping(table, "b", positions))
    assert list(panel["b"].index) == list(panel["a"].index)
    assert list(panel["b"].observed.dropna().index) == list(table.ds[positions])
    assert len(panel["b"].observed) == 60 - positions[0]


def test_absent_rows_are_zeros_up_to_the_panels_end_when_told():
    dense = long_table({"a": 0.2, "b": 0.3, "c": 0.4, "d": 3})
    dense.loc[dense.ds == dense.ds.min(), "y"] = 1
    sparse = dense[dense.y > 0]
    assert sparse.groupby("unique_id").ds.max().nunique() > 1
    assert_frame_equal(forecast(sparse, missing="zero").to_frame(), forecast(dense).to_frame())
    events = sparse.loc[sparse.index.repeat(sparse.y)].assign(y=7)
    assert_frame_equal(
        forecast(events, missing="zero", aggregate="count").to_frame(), forecast(dense).to_frame()
    )


def test_absent_rows_that_may_be_zeros_are_not_guessed():
    dense = long_table({"full": 30, "rare": 0.7})
    panel = forecast(dense[(dense.y > 0) | (dense.ds == dense.ds.max())].replace({"y": {0: 1}}))
    assert 'missing="zero"' in panel.failures.reason.item()


def test_a_series_that_ends_early_is_bridged_when_told():
    table = long_table()
    blanked = table.assign(y=table.y.mask((table.unique_id == "a") & (table.ds > "2021-02-22")))
    assert_frame_equal(forecast(blanked.dropna(), missing="unknown").to_frame(), forecast(blanked).to_frame())


def test_one_series_ahead_of_the_rest_fails_none():
    table = long_table()
    panel = forecast(table[(table.ds < table.ds.max()) | (table.unique_id == "a")])
    assert panel.failures.empty
    assert panel["a"].index[0] == panel["6"].index[1]


def test_series_with_no_end_in_common_each_go_on_from_their_own():
    table = pd.concat(
        long_table({key: 5}, periods=n).assign(ds=range(n)) for key, n in enumerate([20, 30, 40])
    )
    assert list(forecast(table).to_frame().groupby("unique_id").ds.min()) == [20, 30, 40]


@pytest.mark.parametrize(
    ("ours", "theirs"), [("D", "MS"), ("D", "B"), ("W-SUN", "W-MON"), ("MS", "ME"), ("h", "D")]
)
def test_series_on_different_calendars_keep_them(ours, theirs):
    table = pd.concat([long_table({"a": 5, "b": 5}, 200, ours), long_table({"c": 5}, 40, theirs)])
    panel = forecast(table)
    assert panel.failures.empty
    for key in "abc":
        assert_frame_equal(panel[key].to_frame(), forecast(series_of(table, key)).to_frame())


@pytest.mark.parametrize("missing", [None, "zero"])
@pytest.mark.parametrize("slip", ["2204-03-06", "2021-03-09"])
def test_a_mistyped_date_fails_only_its_own_series(slip, missing):
    table = long_table(freq="W-SAT")
    expected = forecast(table).to_frame()[3:].reset_index(drop=True)
    table.loc[8, "ds"] = pd.Timestamp(slip)
    with pytest.warns(DataNotice, match=slip):
        panel = forecast(table, missing=missing)
    assert list(panel.failures.unique_id) == ["06"]
    assert_frame_equal(panel.to_frame(), expected)


@pytest.mark.parametrize(
    "dates",
    [
        pd.date_range(end="2024-10-27", periods=60, tz="Europe/Berlin"),
        pd.date_range(end="2024-10-27 01:00", periods=60, freq="h", tz="Europe/Berlin"),
        pd.period_range("2010Q1", periods=60, freq="Q"),
        pd.Index(range(1900, 2020, 2)),
    ],
)
def test_the_future_is_in_the_kind_of_index_that_came_in(dates):
    table = long_table().assign(ds=dates.take(np.tile(np.arange(60), 4)))
    assert_frame_equal(forecast(table).to_frame()[:3], forecast(series_of(table, "06")).to_frame())
    cutoffs = monots.backtest(table, Naive(), origins=2).to_frame().cutoff
    assert list(cutoffs[:2]) == list(dates[-3:-1])
