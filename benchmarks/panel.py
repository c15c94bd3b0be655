"""A panel forecast against StatsForecast's AutoETS, and how it scales with workers and series.

Needs statsforecast: ``pip install -e ".[bench]"``. Each run is a process of its own, timed by the clock after
a small warm-up, so that starting workers counts and compiling does not. Memory is the peak of its whole
process tree, the table included. The full size is ``--series 10000 --sample 200``.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import pandas as pd
import psutil

INTERVALS = [50, 80, 90, 95]  # with the median, the nine default quantiles of monots


def sales(series, periods):
    """Daily counts from one in five days to hundreds a day, with a weekly cycle, drift and overdispersion."""
    rng, y = np.random.default_rng(0), np.empty((series, periods), np.int32)
    for row in y:
        week = rng.normal(0, 0.2, 7)[np.arange(periods) % 7]
        mean = np.exp(rng.normal(1.5, 1.5) + week + rng.normal(0, 0.02, periods).cumsum())
        row[:] = rng.poisson(mean * rng.gamma(10, 0.1, periods))
    ids = pd.Index([f"item {number:05}" for number in range(series)])
    dates = pd.date_range("2023-01-01", periods=periods)
    return pd.DataFrame({"unique_id": ids.repeat(periods), "ds": np.tile(dates, series), "y": y.ravel()})


def with_monots(table, h, jobs):
    import monots

    return monots.forecast(table, h, n_jobs=jobs, progress=False).to_frame()


def with_sums(table, h, jobs):
    """The forecast, its total, and the sum of each of ten stores."""
    import monots

    stores = np.arange(len(table), dtype=np.int32) // table["ds"].nunique() % 10
    panel = monots.forecast(table.assign(store=stores), h, groups="store", n_jobs=jobs, progress=False)
    by_store = panel.sum(by="store")
    assert np.array_equal(panel.sum().draws, sum(by_store[store].draws for store in by_store))
    return panel.to_frame()


def with_autoets(table, h, jobs):
    from statsforecast import StatsForecast
    from statsforecast.models import AutoETS

    return StatsForecast([AutoETS(season_length=7)], "D", n_jobs=jobs).forecast(h, table, level=INTERVALS)


TOOLS = {"monots": with_monots, "monots, with sums": with_sums, "AutoETS": with_autoets}


def time_here(tool, series, jobs, args):
    TOOLS[tool](sales(2, args.periods), args.horizon, 1)
    table = sales(series, args.periods)
    start = time.perf_counter()
    rows = len(TOOLS[tool](table, args.horizon, jobs))
    print(time.perf_counter() - start)
    assert rows == series * args.horizon


def measure(tool, series, jobs, args):
    """Seconds, and peak gigabytes."""
    sizes = ["--periods", args.periods, "--horizon", args.horizon, "--run", tool, series, jobs]
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    command = [sys.executable, __file__, *map(str, sizes)]
    child, peak = psutil.Popen(command, stdout=subprocess.PIPE, env=os.environ | threads), 0
    while child.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(part.memory_info().rss for part in [child, *child.children(recursive=True)]))
        time.sleep(0.1)
    if child.returncode:
        sys.exit(f"{tool} failed on {series} series.")
    seconds, gigabytes = float(child.stdout.read()), peak / 1e9
    row = [tool, f"{series:,}", jobs, f"{seconds:.1f}", f"{1000 * seconds / series:.1f}", f"{gigabytes:.2f}"]
    print(f"| {' | '.join(map(str, row))} |", flush=True)
    return seconds, gigabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=1000)
    parser.add_argument("--sample", type=int, default=40, help="series that the peer is timed on")
    parser.add_argument("--periods", type=int, default=730)
    parser.add_argument("--horizon", type=int, default=28)
    parser.add_argument("--run", nargs=3, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.run:
        return time_here(args.run[0], int(args.run[1]), int(args.run[2]), args)

    print("| Tool | Series | Jobs | Seconds | ms a series | Peak GB |\n|---|---|---|---|---|---|")
    tenth, _ = measure("monots", args.series // 10, 1, args)
    ours = {jobs: measure("monots", args.series, jobs, args) for jobs in (1, 2)}
    _, with_sums_peak = measure("monots, with sums", args.series, 2, args)
    peer = {jobs: measure("AutoETS", args.sample, jobs, args)[0] / args.sample for jobs in (1, 2)}
    # Starting workers weighs more on a sample than at full size, so grant the peer perfect scaling.
    peer[2] = min(peer[2], peer[1] / 2)
    print("\n| Measure | Result |\n|---|---|")
    for jobs, (seconds, _) in ours.items():
        print(f"| Times as fast as AutoETS, n_jobs={jobs} | {peer[jobs] * args.series / seconds:.1f} |")
    print(f"| Peak GB | {max(with_sums_peak, *(gigabytes for _, gigabytes in ours.values())):.2f} |")
    print(f"| Two workers against one | {ours[1][0] / ours[2][0]:.2f} |")
    print(f"| Time for ten times the series | {ours[1][0] / tenth:.1f} |")


if __name__ == "__main__":
    main()
