"""Serial, joblib and Dask runs agree. The cluster is one that these tests start, on loopback."""

import os
import subprocess
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import monots
from monots import DataError, DataNotice, IsotonicAR, Naive
from monots.execution.outcome import in_turns
from tests.evaluation.naive import Spy
from tests.panel.tables import assert_same_rows, long_table, ragged_table, spread

pytestmark = pytest.mark.filterwarnings("ignore::monots.DataNotice")

TABLE = ragged_table()
SHUFFLED = TABLE.sample(frac=1, random_state=0).reset_index(drop=True)
BACKTEST = {"models": [IsotonicAR(), Naive()], "h": 2, "origins": 5}


def forecast(table, model=None, **options):
    return monots.forecast(table, 4, model=model or IsotonicAR(), **options)


def test_two_workers_and_shuffled_rows_change_nothing():
    serial = forecast(TABLE)
    with pytest.warns(DataNotice, match="'holed' has no row"):
        pooled = forecast(SHUFFLED, n_jobs=2)
    for other in (pooled, forecast(SHUFFLED)):
        assert_frame_equal(other.to_frame(), serial.to_frame(), check_exact=True)
        assert_frame_equal(other.failures, serial.failures)
        assert_frame_equal(other.notices, serial.notices)
        assert np.array_equal(other["s3"].draws, serial["s3"].draws)
    pooled, serial = monots.backtest(SHUFFLED, n_jobs=2, **BACKTEST), monots.backtest(TABLE, **BACKTEST)
    assert_frame_equal(pooled.to_frame(), serial.to_frame(), check_exact=True)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential"])
def test_other_joblib_backends_give_the_same(backend):
    with joblib.parallel_config(backend=backend):
        result = forecast(TABLE, n_jobs=2)
    assert_frame_equal(result.to_frame(), forecast(TABLE).to_frame(), check_exact=True)


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_workers_end_when_their_parent_is_terminated(backend, tmp_path):
    script = tmp_path / "stuck.py"
    script.write_text(f"""
import time, joblib, monots

class Stuck:
    def fit(self, y):
        print("fitting", flush=True)
        time.sleep(90)

if __name__ == "__main__":
    with joblib.parallel_config(backend="{backend}"):
        monots.forecast(monots.load_dataset("simulated_cases"), 1, model=Stuck(), n_jobs=2)
""")
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        assert run.stdout.readline().startswith(b"fitting")
        run.terminate()
        run.communicate(timeout=60)  # the pipe stays open for as long as any worker lives


def test_shuffling_changes_no_sum_of_repeated_rows():
    table = (
        long_table().loc[np.arange(240).repeat(9)].assign(y=np.random.default_rng(0).lognormal(0, 5, 2160))
    )
    first, second = (
        forecast(t, Naive(), aggregate="sum") for t in (table, table.sample(frac=1, random_state=0))
    )
    assert_frame_equal(first.to_frame(), second.to_frame(), check_exact=True)


@pytest.mark.parametrize("partitions", [1, 14])
def test_dask_gives_the_same_forecasts_failures_and_notices(partitions):
    filters = list(warnings.filters)
    lazy, serial = forecast(spread(SHUFFLED, partitions)), forecast(TABLE)
    result = lazy.compute()
    assert_same_rows(result, serial.to_frame())
    assert result.dtypes.equals(lazy.dtypes)
    assert_same_rows(lazy.failures.compute(), serial.failures)
    assert_same_rows(lazy.notices.compute(), serial.notices)
    assert warnings.filters[-len(filters) :] == filters


def test_dask_gives_the_same_backtest():
    lazy, serial = monots.backtest(spread(SHUFFLED), **BACKTEST), monots.backtest(TABLE, **BACKTEST)
    assert_same_rows(lazy.compute(), serial.to_frame())
    assert list(lazy.failures.compute().reason) == list(serial.failures.reason)
    whole = lazy.backtest.compute()
    assert_frame_equal(whole.summary(), serial.summary(), check_exact=True)
    assert whole.verdict() == serial.verdict()
    assert np.array_equal(whole.history("s2").y, serial.history("s2").y)


def test_dask_takes_other_names_text_dates_and_covariates():
    table = long_table({10: 5, 2: 9}).set_axis(["store", "day", "sold"], axis=1).astype({"day": str})
    table = table.assign(price=np.cos(np.arange(120)), sold=table.sold.mask(table.day > "2021-02-28"))
    options = {"id": "store", "known": "price", "levels": [0.2]}
    lazy = forecast(spread(table.set_index("store"), 3), **options)
    assert_same_rows(lazy.compute(), forecast(table, **options).to_frame())


@pytest.mark.parametrize("backend", [{}, {"dtype_backend": "pyarrow"}], ids=["numpy", "arrow"])
@pytest.mark.parametrize("dates", ["DATE", "TIMESTAMP", "zoned"])
def test_dask_reads_the_dates_of_a_parquet_file(dates, backend, tmp_path):
    table = long_table()
    if dates == "zoned":
        table["ds"] = table.ds.dt.tz_localize("Europe/Berlin")
    table.assign(ds=table.ds.dt.date if dates == "DATE" else table.ds).to_parquet(tmp_path / "in.parquet")
    lazy = pytest.importorskip("dask.dataframe").read_parquet(tmp_path / "in.parquet", **backend)
    assert_same_rows(forecast(lazy).compute(), forecast(table).to_frame())
    assert_same_rows(
        monots.backtest(lazy, **BACKTEST).compute(), monots.backtest(table, **BACKTEST).to_frame()
    )


def test_dask_joins_the_spellings_of_an_id():
    table = long_table(dict.fromkeys(["North", "South", "East", "West"], 5))
    table.loc[30::60, "unique_id"] = table.unique_id[30::60].str.upper()
    with pytest.warns(DataNotice, match="case or spacing"):
        assert_same_rows(forecast(spread(table, 9)).compute(), forecast(table).to_frame())
    whole = monots.backtest(spread(table, 9), **BACKTEST).backtest.compute()
    assert np.array_equal(whole.history("North").y, table.y[:60])


def test_dask_does_not_take_numbered_periods_for_dates():
    table = long_table().assign(ds=np.tile(np.arange(60), 4))
    assert_same_rows(forecast(spread(table)).compute(), forecast(table).to_frame())
    with pytest.raises(DataError, match="int64"):
        forecast(spread(table.astype({"ds": str}))).compute()


def test_dask_leaves_out_partial_periods():
    table = long_table()
    table.attrs["partial"] = ["2021-03-04"]
    assert_same_rows(forecast(spread(table)).compute(), forecast(table).to_frame())
    saved = long_table().assign(partial_period=table["ds"] == "2021-03-04")
    assert_same_rows(forecast(spread(saved)).compute(), forecast(table).to_frame())


def test_dask_computes_nothing_until_asked():
    def unreadable(part):
        raise OSError("read")

    table = spread(TABLE)
    table = table.map_partitions(unreadable, meta=table._meta)
    for lazy in (forecast(table), monots.backtest(table, Spy())):
        with pytest.raises(OSError, match="read"):
            lazy.compute()
    with pytest.raises(DataError, match="id="):
        forecast(table.drop(columns="unique_id"))
    with pytest.raises(DataError, match="order of rows"):
        forecast(table, aggregate="last")


def test_a_dask_run_that_loses_a_worker_gives_the_same(tmp_path):
    dask, distributed = map(pytest.importorskip, ["dask", "distributed"])

    @dataclass
    class Mortal:
        """Ends its own worker process, once, on reaching one series."""

        marker: Path
        parent: int = os.getpid()

        def fit(self, y):
            if y.name == "s5" and os.getpid() != self.parent and not self.marker.exists():
                self.marker.touch()
                os._exit(1)
            return Naive().fit(y)

    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=50, **options) as cluster,
        distributed.Client(cluster),
    ):
        lazy = forecast(spread(SHUFFLED), Mortal(tmp_path / "died"))
        result, total = dask.compute(lazy, lazy.sum(skip_failed=True))
    assert (tmp_path / "died").exists()
    serial = forecast(TABLE, Mortal(tmp_path / "died"))
    assert_same_rows(result, serial.to_frame())
    assert_same_rows(total, serial.sum(skip_failed=True).to_frame())


def test_series_that_take_turns_keep_their_own_results_notices_and_failures():
    order = []

    def work(panel, position):
        for stage in range(4 - position):
            order.append(position)
            warnings.warn(f"stage {'abcd'[stage]} of {'wxyz'[position]}", stacklevel=1)
            yield
        if position == 1:
            raise monots.DataError("no good")
        return 10 * position

    outcome = in_turns(work, SimpleNamespace(ids=pd.Index(list("wxyz"))), 3)
    assert order == [0, 1, 2, 0, 1, 2, 0, 1, 0, 3]
    assert dict(zip(outcome.ids, outcome.results, strict=True)) == {"w": 0, "y": 20, "z": 30}
    assert outcome.failures == [("x", "no good", True)]
    assert [notice.unique_id for notice in outcome.notices] == list("wwwwxxxyyz")
    assert all(notice.message.endswith(notice.unique_id) for notice in outcome.notices)
