import numpy as np
import pandas as pd
import pytest

import monots
from monots import DataError, Naive
from tests.versions.tables import LAG, latest, versions

TABLE, FINALS = versions()


def forecast(table, model=None, **options):
    return monots.forecast(table, 2, model=model or Naive(), as_of="as_of", **options)


def test_the_shortfall_is_not_read_as_a_fall():
    made, final = forecast(TABLE, monots.AutoMonotone())["s1"], FINALS["s1"]
    assert made.nowcast.index.equals(final.index[-2:])
    np.testing.assert_allclose(made.nowcast.mean, final.iloc[-2:], rtol=0.1)
    np.testing.assert_allclose(made.mean, final.iloc[-1], rtol=0.15)
    assert made.observed.tolist() == latest(TABLE).query("unique_id == 's1'").sort_values("ds")["y"].tolist()


@pytest.mark.parametrize("level", [8, 3000])
def test_intervals_cover_and_means_are_unbiased(level):
    table, finals = versions(levels=[level] * 60, weeks=30, wobble=0.06)
    panel = forecast(table)
    made = pd.DataFrame(
        (*(nowcast := panel[name].nowcast).interval(0.8).iloc[-1], nowcast.mean.iloc[-1], final.iloc[-1])
        for name, final in finals.items()
    )
    assert 0.7 <= made[3].between(made[0], made[1]).mean() <= 0.96
    assert made[2].sum() == pytest.approx(made[3].sum(), rel=0.06)


def test_doubt_about_the_last_period_is_carried_along_the_paths():
    made = forecast(versions(wobble=0.15, shares=(0.5, 1.0))[0])["s1"]
    assert np.corrcoef(made.nowcast.draws[-1], made.draws[0])[0, 1] > 0.4
    assert made.prob_above(made.quantile(0.9).iloc[0, 0]).iloc[0] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("repeats", [1, 3])
def test_data_that_are_never_revised_give_the_same_forecast(repeats):
    table, model = versions(shares=[1.0])[0], monots.AutoMonotone()
    again = pd.concat([table.assign(as_of=table["as_of"] + pd.Timedelta(weeks=k)) for k in range(repeats)])
    made = forecast(again, model)
    assert made.to_frame().equals(monots.forecast(latest(table), 2).to_frame())
    assert made["s0"].nowcast is None


def test_a_series_that_is_never_revised_is_left_alone_among_late_ones():
    prompt = versions(shares=[1.0])[0].query("unique_id == 's0'").assign(unique_id="prompt")
    assert forecast(pd.concat([TABLE, prompt]))["prompt"].nowcast is None


def test_a_new_series_takes_the_delays_of_the_others():
    table, finals = versions(levels=[500] * 4)
    last = table["as_of"].max()
    new = latest(table.query("unique_id == 's0'")).assign(as_of=last)
    nowcast = forecast(pd.concat([table.query("unique_id != 's0'"), new]))["s0"].nowcast
    assert nowcast.mean.iloc[-1] == pytest.approx(finals["s0"].iloc[-1], rel=0.12)


def test_downward_revisions_and_amounts():
    table = latest(versions(shares=[1.0])[0]).eval("y = y / 7")
    first = table.assign(as_of=table["ds"] + LAG, y=1.25 * table["y"])
    table = pd.concat([first, table.assign(as_of=first["as_of"] + pd.Timedelta(weeks=1))])
    nowcast = forecast(table[table["as_of"] <= first["as_of"].max()])["s0"].nowcast
    assert not nowcast.counts
    assert nowcast.mean.tolist() == pytest.approx([FINALS["s0"].iloc[-1] / 7], rel=0.03)


@pytest.mark.parametrize("zero", [False, True])
def test_a_skipped_report_is_no_collapse(zero):
    last = (TABLE["as_of"] == TABLE["as_of"].max()) & (TABLE["unique_id"] == "s0")
    blank = TABLE[last & (TABLE["ds"] == TABLE["ds"].max())].assign(y=0)
    made = forecast(pd.concat([TABLE[~last], blank][: 1 + zero]))["s0"]
    assert made.nowcast.index.equals(FINALS["s0"].index[-3:])
    np.testing.assert_allclose(made.nowcast.mean, FINALS["s0"].iloc[-3:], rtol=0.2)


@pytest.mark.parametrize("weeks", [1, 500])
def test_a_later_copy_of_the_same_values_settles_nothing(weeks):
    copy = latest(TABLE).assign(as_of=TABLE["as_of"].max() + pd.Timedelta(weeks=weeks))
    assert forecast(pd.concat([TABLE, copy])).to_frame().equals(forecast(TABLE).to_frame())


def test_a_drift_in_completeness_is_followed():
    (slow, finals), (quick, _) = versions((0.5, 1.0), 100), versions((0.9, 1.0), 100, levels=[400])
    table = pd.concat([slow[slow["ds"] < "2023-09"], quick[quick["ds"] >= "2023-09"]])
    nowcast = forecast(table.query("unique_id == 's0'")).nowcast
    assert nowcast.quantile(0.5).iloc[-1, 0] == pytest.approx(finals["s0"].iloc[-1], rel=0.08)


def test_a_restatement_of_the_whole_history_is_no_delay():
    day = TABLE["as_of"].max() - pd.Timedelta(weeks=10)
    before = TABLE[TABLE["as_of"] < day]
    restated = latest(TABLE[TABLE["as_of"] <= day]).assign(as_of=day)
    table = pd.concat([before.assign(y=2 * before["y"]), restated, TABLE[TABLE["as_of"] > day]])
    nowcast = forecast(table)["s1"].nowcast
    assert nowcast.mean.tolist() == pytest.approx(FINALS["s1"].iloc[-2:].tolist(), rel=0.1)


def test_one_series_in_any_order_and_with_its_own_names():
    one = TABLE.query("unique_id == 's0'")
    own = one.drop(columns="unique_id").set_axis(["week", "issued", "cases"], axis=1).sample(frac=1)
    made = monots.forecast(own.astype({"issued": str}), 2, model=Naive(), as_of="issued")
    assert made.name == "cases"
    np.testing.assert_array_equal(made.quantile(), forecast(one).quantile())


@pytest.mark.parametrize(
    "recast",
    [
        lambda t: t.assign(ds=t["ds"].dt.to_period("W-SUN")),
        lambda t: t.assign(ds=t["ds"] - pd.Timedelta(days=6)),
        lambda t: t.assign(as_of=t["as_of"].dt.tz_localize("Europe/Berlin") + pd.Timedelta(hours=9)),
        lambda t: t.assign(**{name: (t[name] - t["ds"].min()).dt.days // 7 for name in ("ds", "as_of")}),
        lambda t: t.rename(columns={"unique_id": "state", "y": "cases"}),
        lambda t: t.pivot(index=["ds", "as_of"], columns="unique_id", values="y").reset_index(),
    ],
)
def test_other_forms_of_the_table(recast):
    expected = forecast(TABLE)["s0"].nowcast.mean_array
    np.testing.assert_allclose(forecast(recast(TABLE))["s0"].nowcast.mean_array, expected, rtol=0.01)


def test_a_model_of_ones_own_sees_the_completed_values():
    class Own:
        def fit(self, y):
            return Naive().fit(y)

    np.testing.assert_allclose(
        *(forecast(TABLE, model).to_frame()["mean"] for model in (Own(), Naive())), 0.01
    )


@pytest.mark.parametrize(
    ("table", "options", "advice"),
    [
        (TABLE.assign(as_of=TABLE["as_of"] - pd.Timedelta(days=11)), {}, "before its period began"),
        (pd.concat([TABLE, TABLE[:1].assign(y=1)]), {}, "2022-01-02 in 's0' as of 2022-01-06.*conflicting"),
        (TABLE.assign(as_of=TABLE["as_of"].mask(TABLE.index == 3)), {}, "'as_of' is empty in row 3"),
        (TABLE.assign(as_of=1), {}, "of the periods' kind"),
        (TABLE.drop(columns="as_of"), {}, "is not a column"),
        (TABLE, {"incomplete": 1}, "leave out incomplete"),
        (TABLE, {"aggregate": "sum"}, "count_events"),
        (FINALS["s0"], {}, "single series"),
    ],
)
def test_refusals(table, options, advice):
    with pytest.raises(DataError, match=advice):
        forecast(table, **options)


@pytest.mark.parametrize("factor", [1.05, 3])
def test_without_versions_a_nowcast_is_never_below_the_report(factor):
    y = FINALS["s1"].copy()
    y.iloc[-1] = report = int(factor * y.iloc[-2])
    made = monots.forecast(y, 2, incomplete=1)
    assert report <= made.nowcast.draws.min() < made.nowcast.quantile(0.5).iloc[0, 0]
    assert made.nowcast.prob_above(report - 1).iloc[0] == 1
    assert made.nowcast.quantile(1e-5).iloc[0, 0] >= report


def test_a_forecast_goes_on_from_incomplete_counts_that_are_high_already():
    y = FINALS["s1"].copy()
    y.iloc[-2:] = [round(1.5 * y.iloc[-3]), round(1.6 * y.iloc[-3])]
    made = monots.forecast(y, 2, incomplete=2)
    assert (made.nowcast.draws.min(axis=1) >= y.iloc[-2:]).all()
    assert made.mean.iloc[0] > 0.9 * y.iloc[-1]
    assert made.observed.tail(2).isna().all()
