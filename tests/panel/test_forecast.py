import pickle

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import monots
from monots import DataError, DataNotice, FitError, IsotonicAR, Naive
from monots.distributions.levels import HUB_LEVELS
from tests.evaluation.naive import Spy
from tests.panel.tables import long_table, ragged_table, series_of


def forecast(table, h=3, model=None, **options):
    return monots.forecast(table, h, model=model or IsotonicAR(), **options)


def test_each_series_has_the_forecast_that_it_would_have_alone():
    table = long_table()
    panel = forecast(table, seed=3)
    assert list(panel) == ["06", "6", "NA", "a"]
    alone = pd.concat(
        [forecast(series_of(table, key), seed=3).to_frame() for key in panel], ignore_index=True
    )
    assert_frame_equal(panel.to_frame(), alone, check_exact=True)
    assert_frame_equal(
        pd.concat([panel[key].to_frame() for key in panel], ignore_index=True), alone, check_exact=True
    )


def test_paths_are_independent_across_unrelated_series_and_joint_over_time():
    panel = forecast(long_table({"a": 50, "b": 50}, periods=500), model=Naive())
    a, b = panel["a"].draws, panel["b"].draws
    assert abs(np.corrcoef(a[0], b[0])[0, 1]) < 0.15
    assert np.corrcoef(a[0], a[1])[0, 1] > 0.5
    assert np.array_equal(a, panel["a"].draws)


def test_hub_levels_need_no_refit_and_others_work():
    panel = forecast(long_table(), model=(spy := Spy()), levels=[0.333, 0.5])
    assert list(panel.to_frame().columns) == ["unique_id", "ds", "mean", "q0.333", "q0.5"]
    assert panel.to_frame(HUB_LEVELS).shape == (12, 26)
    assert len(spy.seen("fit")) == 4
    assert np.array_equal(panel.to_frame([0.777, 0.001]).iloc[-3:, 3:], panel["a"].quantile([0.777, 0.001]))


def test_the_result_holds_no_paths():
    panel = forecast(long_table(), h=20)
    stored = pickle.dumps(panel)
    assert len(stored) < panel["a"].draws.nbytes / 4
    assert_frame_equal(pickle.loads(stored).to_frame(), panel.to_frame())


def test_a_series_with_one_value_or_an_early_end_is_listed_and_the_rest_are_forecast():
    with pytest.warns(DataNotice) as heard:
        panel = forecast(ragged_table())
    assert len(heard) == 2
    assert {warning.filename for warning in heard} == {__file__}
    reasons = panel.failures.set_index("unique_id").reason
    assert list(reasons.index) == ["ended", "one"]
    assert "ends at 2021-02-25" in reasons["ended"]
    assert "at least 2 values" in reasons["one"]
    assert len(panel) == 10
    assert panel.to_frame().ds.nunique() == 3
    assert "2 more failed" in repr(panel)
    assert "one" not in panel
    with pytest.raises(KeyError, match="at least 2 values"):
        panel["one"]
    with pytest.raises(KeyError, match="no series 'z'"):
        panel["z"]


def test_bad_values_fail_only_their_own_series():
    table = long_table().astype({"y": object})
    table.loc[[3, 70], "y"] = ["n/a", np.inf]
    with pytest.warns(DataNotice, match="2 series failed"):
        panel = forecast(table)
    assert "'n/a' at 2021-01-07" in panel.failures.reason[0]
    assert_frame_equal(panel.to_frame(), forecast(long_table()).to_frame()[6:].reset_index(drop=True))


def test_when_every_series_fails_the_call_does():
    with pytest.raises(FitError, match=r"All 4 series failed.*no luck"):
        forecast(long_table(), model=Spy(fails=(60,)))


def test_notices_are_gathered():
    table = long_table({f"s{number}": 200 for number in range(30)})
    with pytest.warns(DataNotice, match="29 more series") as heard:
        panel = forecast(table.drop(index=np.arange(30) * 61 + 5), model=Naive())
    assert len(heard) == 1
    assert list(panel.notices.unique_id) == list(panel)


@pytest.mark.parametrize("ids", [[10, 2, 33], [6, "06", "6"], [2.5, 1.0], ["<b>", "b"]])
@pytest.mark.parametrize("categorical", [False, True])
def test_ids_stay_as_given(ids, categorical):
    table = long_table(dict.fromkeys(ids, 5))
    panel = forecast(table.astype({"unique_id": "category"}) if categorical else table)
    assert sorted(map(repr, panel.to_frame().unique_id.drop_duplicates().tolist())) == sorted(map(repr, ids))
    for key in ids:
        assert np.array_equal(panel[key].observed, series_of(table, key))
    assert "<b>" not in panel._repr_html_()


def test_covariates_come_from_columns_with_rows_for_the_future():
    rng, table = np.random.default_rng(0), long_table()
    table[["price", "searches", "size"]] = rng.uniform(1, 2, (len(table), 3))
    table["promotion"] = rng.choice(["none", "flyer"], len(table))
    table.loc[table.ds > "2021-03-01", ["y", "searches"]] = np.nan
    table.loc[(table.ds == "2021-03-01") & (table.unique_id == "a"), "y"] = np.nan
    names = {"known": ["promotion", "price"], "past": "searches", "exposure": "size"}
    panel = forecast(table.sample(frac=1, random_state=0), **names)
    for key, rows in table.set_index("ds").groupby("unique_id"):
        alone = forecast(rows.y[:-3], **{role: rows[columns] for role, columns in names.items()})
        assert_frame_equal(panel[key].quantile(), alone.quantile(), check_names=False)
    one = table[table.unique_id == "6"].drop(columns="unique_id")[::-1]
    assert list(forecast(one, **names).mean) == list(panel["6"].mean)
    with pytest.raises(DataError, match="no value for 2021-03-05"):
        forecast(table, 4, **names)


def test_a_constant_exposure_needs_no_future_rows():
    table = long_table()
    panel = forecast(table.assign(people=1000 * table.unique_id.str.len()), exposure="people")
    assert list(panel["06"].mean) == list(forecast(series_of(table, "06"), exposure=2000).mean)


def test_a_covariate_indexed_by_date_is_shared_and_one_by_row_is_refused():
    table = long_table()
    price = pd.Series(np.sin(np.arange(63)), pd.date_range("2021-01-04", periods=63), name="price")
    assert list(forecast(table, known=price)["a"].mean) == list(
        forecast(series_of(table, "a"), known=price).mean
    )
    for by_row in (table.y, table.y.to_numpy(), table[["unique_id", "ds"]][5:]):
        with pytest.raises(DataError, match="names its columns"):
            forecast(table, past=by_row)


def test_partial_periods_are_not_fitted_whatever_the_columns_are_called():
    table = long_table()
    table.attrs["partial"] = ["2021-03-04"]
    expected = forecast(long_table().pipe(lambda t: t.assign(y=t.y.mask(t.ds == t.ds.max())))).to_frame()
    assert_frame_equal(forecast(table).to_frame(), expected)
    assert_frame_equal(forecast(table.rename(columns={"y": "cases"})).to_frame(), expected)
    assert table.y.notna().all()


def test_series_that_stopped_on_different_dates_are_pointed_out():
    table = long_table()
    ends = table.unique_id.map({"06": 20, "6": 30, "NA": 40, "a": 60})
    stopped = table[table.groupby("unique_id").cumcount() < ends]
    with pytest.warns(DataNotice, match="'06' ends at 2021-01-23, before other series.*2 more series"):
        panel = monots.forecast(stopped, 2, model=Naive())
    assert list(panel.notices.unique_id) == ["06", "6", "NA"]
    assert monots.forecast(stopped, 2, model=Naive(), missing="unknown").to_frame().ds.nunique() == 2
    numbered = stopped.assign(ds=stopped.groupby("unique_id").cumcount())
    assert monots.forecast(numbered, 2, model=Naive()).notices.empty


def test_the_model_behind_a_series_is_the_one_that_forecast_it():
    panel = monots.forecast(long_table(), 3)
    assert panel.fitted("a").forecast(3).mean.equals(panel["a"].mean)
    assert not monots.forecast(series_of(long_table(), "a"), 3).mean.equals(panel["a"].mean)
    assert panel.summary() == panel.fitted("a").shared_summary()
    assert "forecast apart" in forecast(long_table(), model=Naive()).summary()
    with pytest.raises(KeyError, match="no series 'b'"):
        panel.fitted("b")
