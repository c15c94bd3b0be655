"""A model that learns from the whole panel, here a toy that shrinks each series' mean toward the panel's."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import monots
from monots import DataNotice, FitError, Forecast, Naive
from monots.execution.sums import ExactSums
from monots.protocol import ArrayFitted, ArrayModel
from tests.panel.tables import assert_same_rows, long_table, ragged_table, series_of, spread

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")

TABLE = ragged_table().pipe(lambda t: t.assign(y=t.y + np.random.default_rng(0).lognormal(0, 4, len(t))))
SHUFFLED = TABLE.sample(frac=1, random_state=0).reset_index(drop=True)


@dataclass(frozen=True, eq=False, repr=False)
class Level(ArrayFitted):
    level: float
    spread: float

    def forecast_history(self, h, seed):
        n = len(self.history)
        paths = self.level + self.spread * np.tile([-1.0, 1.0], (h, 500))
        return replace(
            Forecast.from_paths(self.history.timeline.labels(n, n + h), paths), name=self.history.name
        )


@dataclass(frozen=True)
class Shrunk(ArrayModel):
    """Learns the panel's mean in one round, and the spread about it in another."""

    centre: float | None = None
    spread: float = 0.5
    faults: dict = field(default_factory=dict)

    pooling_rounds = 2

    def statistics(self, history):
        y = history.y[~np.isnan(history.y)] * self.faults.get(history.name, 1)
        if self.centre is None:
            return {"n": len(y), "sum": y.sum()}
        return {"n": len(y), "squares": ((y - self.centre) ** 2).sum()}

    def pooled(self, totals):
        if totals["n"] == self.faults.get("rows"):
            raise ZeroDivisionError("no luck")
        if self.centre is None:
            return replace(self, centre=totals["sum"] / totals["n"])
        return replace(self, spread=np.sqrt(totals["squares"] / totals["n"]))

    def fit_history(self, history):
        own = np.nanmean(history.y)
        return Level(history, own if self.centre is None else (own + self.centre) / 2, self.spread)


def means(table, model=None):
    return monots.forecast(table, 1, model=model or Shrunk()).to_frame().set_index("unique_id")["mean"]


def backtest(table, **options):
    return monots.backtest(table, [Shrunk(), Naive()], 2, **{"origins": 4} | options)


def test_each_series_is_fitted_with_the_sums_of_all():
    panel = monots.forecast(TABLE, 2, model=Shrunk())
    level = (series_of(TABLE, "s3").mean() + TABLE.y.mean()) / 2
    assert list(panel["s3"].mean) == pytest.approx([level, level])
    assert np.ptp(panel["s3"].draws) == pytest.approx(2 * TABLE.y.std(ddof=0))
    assert panel.to_frame([0.123]).set_index("unique_id").loc["s3", "mean"].iloc[0] == pytest.approx(level)


def test_a_fault_after_a_cutoff_changes_no_other_series_forecast_from_it():
    table = long_table()
    faulty = pd.concat([table, table.tail(1).assign(y=999)])
    rows = backtest(faulty).to_frame()
    assert rows.unique_id.nunique() == table.unique_id.nunique() - 1
    assert_same_rows(rows, backtest(table).to_frame().pipe(lambda t: t[t.unique_id.isin(rows.unique_id)]))


def test_a_lone_series_is_not_pooled():
    alone = TABLE[TABLE.unique_id == "s3"]
    assert np.ptp(monots.forecast(alone, 1, model=Shrunk())["s3"].draws) == pytest.approx(1)
    assert_same_rows(
        monots.forecast(spread(alone), 1, model=Shrunk()).compute(),
        monots.forecast(alone, 1, model=Shrunk()).to_frame(),
    )


def test_serial_two_worker_and_dask_runs_agree_to_the_last_bit():
    forecasts, scores = monots.forecast(TABLE, 2, model=Shrunk()).to_frame(), backtest(TABLE).to_frame()
    assert_same_rows(monots.forecast(SHUFFLED, 2, model=Shrunk(), n_jobs=2).to_frame(), forecasts)
    assert_same_rows(backtest(SHUFFLED, n_jobs=2).to_frame(), scores)
    for partitions in (1, 11):
        assert_same_rows(
            monots.forecast(spread(SHUFFLED, partitions), 2, model=Shrunk()).compute(), forecasts
        )
        assert_same_rows(backtest(spread(SHUFFLED, partitions)).compute(), scores)


@pytest.mark.parametrize("window", [None, 20])
def test_a_backtests_row_is_the_forecast_from_the_table_up_to_its_cutoff(window):
    late = long_table({"late": 500}, periods=5, start="2021-02-28")
    table = pd.concat([long_table(), late], ignore_index=True)
    rows = backtest(table, window=window).to_frame().query("model == 'Shrunk' and step == 1")
    for cutoff, at_cutoff in rows.groupby("cutoff"):
        seen = table[table.ds <= cutoff].groupby("unique_id").tail(window or 999)
        assert list(at_cutoff["mean"]) == pytest.approx(list(means(seen)[at_cutoff.unique_id]))


def test_nothing_after_a_cutoff_in_any_series_changes_a_forecast():
    cutoff, table = pd.Timestamp("2021-02-20"), long_table()
    table = table[(table.unique_id != "6") | ~table.ds.between("2021-02-17", "2021-02-22")]
    later = table.ds > cutoff
    changed = table.assign(y=table.y.mask(later, 1000))[~later | (table.unique_id != "6")]
    changed = pd.concat([changed, long_table({"new": 70}, periods=9, start="2021-02-21")], ignore_index=True)
    first, second = (
        backtest(t, origins=[cutoff], window=30).to_frame().query("unique_id == 'a'")[["mean", "q0.95"]]
        for t in (table, changed)
    )
    assert_frame_equal(first.reset_index(drop=True), second.reset_index(drop=True), check_exact=True)


def test_models_are_pooled_as_often_as_they_are_fitted():
    rows = backtest(long_table(), refit=2).to_frame().query("model == 'Shrunk' and unique_id == 'a'")
    each = backtest(long_table()).to_frame().query("model == 'Shrunk' and unique_id == 'a'")
    assert list(rows["mean"]) == list(each["mean"].iloc[[0] * 4 + [4] * 4])


@pytest.mark.parametrize("fault", [np.inf, "raises"])
def test_a_broken_series_is_left_out_of_the_sums_and_spoils_no_other(fault):
    table = long_table().assign(y=lambda t: t.y + 0.5)
    with pytest.warns(DataNotice, match="learn nothing from '6'"):
        with_broken = means(table, Shrunk(faults={"6": fault}))
    assert with_broken.drop("6").equals(means(table[table.unique_id != "6"]))
    assert np.isfinite(with_broken["6"])


def test_a_series_that_cannot_be_read_spoils_no_other():
    table = long_table()
    conflicting = pd.concat([table, table.tail(1).assign(y=99)])
    assert means(conflicting).equals(means(table[table.unique_id != "a"]))


def test_a_failure_to_pool_costs_one_model_one_origin():
    table = long_table()
    bt = monots.backtest(table, [Shrunk(faults={"rows": 4 * 58}), Naive()], origins=3)
    assert bt.failures.groupby(["model", "cutoff"]).size().to_dict() == {
        ("Shrunk", pd.Timestamp("2021-03-02")): 4
    }
    with pytest.raises(FitError, match=r"could not be pooled.*no luck"):
        means(table, Shrunk(faults={"rows": len(table)}))


@given(st.lists(st.floats(-1e300, 1e300), min_size=1, max_size=12), st.randoms(use_true_random=False))
def test_sums_are_exact_in_any_order_and_grouping(values, random):
    def total(values, cut):
        whole = ExactSums()
        for group in (values[:cut], values[cut:]):
            part = ExactSums()
            for value in group:
                part.add(ExactSums.of({"x": [value, 1.0]}))
            whole.add(part)
        return whole.totals()["x"].tolist()

    expected = total(values, 0)
    assert expected == pytest.approx([float(sum(map(Fraction, values))), len(values)], rel=1e-12, abs=0)
    assert total(random.sample(values, len(values)), random.randrange(len(values))) == expected


def test_sums_take_any_keys_and_pad_short_arrays():
    sums = ExactSums.of({"b": [1e30, 1, 0], ("a", 1): 0})
    for term in ({"b": [1.5]}, {"b": [-1e30, 2], "c": np.eye(2)}):
        sums.add(ExactSums.of(term))
    assert {key: x.tolist() for key, x in sums.totals().items()} == {
        "b": [1.5, 3, 0],
        ("a", 1): 0,
        "c": [[1, 0], [0, 1]],
    }
