"""Time counting a log of events against pandas.read_csv with the dates parsed.

Usage: python benchmarks/reading.py [EVENTS] [--all]

By default this times a log of 5 million events with ISO stamps. --all adds other forms of log.
"""

import argparse
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from monots import DataNotice, read_series

# Each form of stamp: how to write it from an ISO one, and what pandas must be told.
FORMS = {
    "2024-01-31 09:30:00": (lambda iso: f"{iso[:10]} {iso[11:19]}", {}),
    "2024-01-31T09:30:00.123Z": (lambda iso: f"{iso}Z", {}),
    "2024-01-31T09:30:00+01:00": (lambda iso: f"{iso[:19]}+01:00", {}),
    "2024-01-31": (lambda iso: iso[:10], {}),
    "31/01/2024 09:30:00": (
        lambda iso: f"{iso[8:10]}/{iso[5:7]}/{iso[:4]} {iso[11:19]}",
        {"date_format": "%d/%m/%Y %H:%M:%S"},
    ),
}
JOBS = {"count": {}, "sum by shop": {"value": "amount", "id": "shop"}}


def write_log(path, events, stamp):
    rng = np.random.default_rng(0)
    times = np.datetime64("2022-01-01") + np.sort(rng.integers(0, 730 * 86_400_000, events)).astype("m8[ms]")
    with path.open("w") as file:
        file.write("time,shop,amount\n")
        for part in np.array_split(times, 50):
            shops, cents = rng.integers(20, size=len(part)), rng.integers(1, 20_000, len(part))
            rows = zip(part.astype(str).tolist(), shops.tolist(), cents.tolist(), strict=True)
            file.writelines(f"{stamp(iso)},shop {shop},{amount / 100}\n" for iso, shop, amount in rows)


def timed(call, *args, **options):
    """The result, and the better of two times."""
    seconds = []
    for _ in range(2):
        start = time.process_time()
        result = call(*args, **options)
        seconds.append(time.process_time() - start)
    return result, min(seconds)


def compare(path, form, told):
    log, theirs = timed(pd.read_csv, path, parse_dates=["time"], **told)
    assert log["time"].dtype.kind == "M"
    totals = {"count": len(log), "sum by shop": log["amount"].sum()}
    del log
    for job, options in JOBS.items():
        table, ours = timed(read_series, path, freq="D", **options)
        assert np.isclose(table["y"].sum(), totals[job])
        print(f"| `{form}` | {job} | {theirs:.2f} | {ours:.2f} | {ours / theirs:.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int, nargs="?", default=5_000_000)
    parser.add_argument("--all", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", DataNotice)
    print(f"{arguments.events:,} events, counted by day; pandas {pd.__version__}; CPU seconds.\n")
    print("| Stamps | Job | `pandas.read_csv` | `read_series` | Ratio |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for form, (stamp, told) in list(FORMS.items())[: None if arguments.all else 1]:
            write_log(path, arguments.events, stamp)
            compare(path, form, told)


if __name__ == "__main__":
    main()
