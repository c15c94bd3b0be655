import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import monots
from monots import DataNotice, Naive
from tests.versions.tables import LAG, latest, versions

TABLE, _ = versions()
FORECAST = ["mean", "q0.05", "q0.5", "q0.95"]


def run(table, model=None, **options):
    result = monots.backtest(table, model or Naive(), 2, as_of="as_of", **options)
    assert result.failures.empty
    return result.to_frame()


def assert_as_forecast(table, rows, model, **options):
    for cutoff, made in rows.groupby("cutoff"):
        then = monots.forecast(
            table[table["as_of"] <= cutoff + LAG], 2, model=model, as_of="as_of", **options
        )
        both = made.merge(then.to_frame(), on=["unique_id", "ds"], suffixes=("", " then"))
        assert len(both) == len(made)
        np.testing.assert_array_equal(both[FORECAST], both[[f"{name} then" for name in FORECAST]])


@pytest.mark.parametrize("model", [monots.AutoMonotone(), monots.IsotonicAR()], ids=str)
def test_a_row_is_the_forecast_from_the_versions_published_by_then(model):
    rows = run(TABLE, model, origins=2)
    assert_as_forecast(TABLE, rows, model)
    assert rows["y"].tolist() == rows[["unique_id", "ds"]].merge(latest(TABLE))["y"].tolist()


def test_so_it_is_with_a_late_series_a_backfill_and_a_revised_covariate():
    dates, table = TABLE["ds"].unique(), TABLE.assign(x=np.random.default_rng(0).normal(size=len(TABLE)))
    table = table[~((table["unique_id"] == "s0") & (table["as_of"] == dates[50] + LAG))]
    table.loc[table["ds"] < dates[5], "as_of"] += pd.Timedelta(weeks=52)
    rows = run(table, monots.PoissonAR(), origins=[dates[48], dates[50]], past="x")
    assert len(rows) == 8
    assert_as_forecast(table, rows, monots.PoissonAR(), past="x")


@pytest.mark.filterwarnings("ignore:.*scored on incomplete values")
def test_later_versions_change_no_forecast():
    cutoffs = TABLE["ds"].unique()[[40, 45]]
    later = TABLE["as_of"] > cutoffs[-1] + LAG
    restated = latest(TABLE).assign(as_of=pd.Timestamp("2024-01-01"), y=0.5)
    changed = pd.concat([TABLE.assign(y=TABLE["y"].mask(later, 7 * TABLE["y"])), restated])
    assert run(changed, origins=cutoffs)[FORECAST].equals(run(TABLE, origins=cutoffs)[FORECAST])


@pytest.mark.filterwarnings("ignore:.*scored on incomplete values")
def test_origins_keep_to_the_periods_that_were_once_the_newest():
    first = TABLE["ds"].unique()[50]
    archived = pd.concat([latest(TABLE[TABLE["as_of"] <= first + LAG]).assign(as_of=first + LAG), TABLE])
    archived = archived[archived["as_of"] >= first + LAG]
    assert run(archived)["cutoff"].min() == run(archived, origins=8)["cutoff"].min() == first
    with pytest.warns(DataNotice, match="1 of the 1 cutoffs.*along with later periods"):
        run(archived, origins=[first - pd.Timedelta(weeks=3)])


@pytest.mark.parametrize(("shares", "unsettled"), [((1.0,), 0), ((0.6, 0.97, 1), 1), ((0.1, 0.5, 0.8, 1), 3)])
@pytest.mark.parametrize("origins", [None, 3])
def test_origins_end_before_forecasts_reach_incomplete_periods(shares, unsettled, origins):
    table = versions(shares, wobble=0.005)[0]
    dates = table["ds"].unique()
    assert run(table, origins=origins)["ds"].max() == dates[-1 - unsettled]
    # The same after an archive's first version, which holds the earlier periods.
    archived = pd.concat(
        [latest(table[table["as_of"] <= dates[40] + LAG]).assign(as_of=dates[40] + LAG), table]
    )
    assert run(archived[archived["as_of"] >= dates[40] + LAG], origins=3)["ds"].max() == dates[-1 - unsettled]


def test_a_listed_cutoff_that_reaches_them_gets_a_notice():
    with pytest.warns(DataNotice, match="from 2023-02-12 on are still being reported.*1 of the 2 cutoffs"):
        run(TABLE, origins=TABLE["ds"].unique()[[-5, -3]])


def test_updates_between_fits_take_the_revisions_in():
    rows, refitted = run(TABLE, origins=6, refit=0), run(TABLE, origins=6)
    np.testing.assert_allclose(rows["mean"], refitted["mean"], rtol=0.03)


def test_dask_agrees():
    lazy = monots.backtest(dd.from_pandas(TABLE, 3), Naive(), 2, origins=2, as_of="as_of")
    rows = lazy.compute(scheduler="synchronous").sort_values(["unique_id", "cutoff", "ds"])
    np.testing.assert_array_equal(rows[FORECAST], run(TABLE, origins=2)[FORECAST])
