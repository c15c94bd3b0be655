"""The default backtest on long tables of sub-daily counts, beside another checkout's.

    python benchmarks/default_backtest.py FILE ... [--against CHECKOUT]

Each backtest has a process of its own, and is timed after a small one has loaded or compiled the kernels.
The checkouts take turns by file, so that a change in the machine's load falls on both.
"""

import argparse
import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd


def timed(checkout, file, h, rows):
    """CPU seconds, the settings, and each model's WIS."""
    sys.path.insert(0, str(checkout))
    import monots

    assert Path(monots.__file__).parents[1] == checkout, f"{checkout} is no checkout of monots"
    warnings.simplefilter("ignore", monots.DataNotice)
    table = pd.read_csv(file, usecols=["unique_id", "ds", "y"], parse_dates=["ds"], nrows=rows)
    h = h or pd.Timedelta(days=1) // table["ds"].diff().mode()[0]
    monots.backtest(table[:2000], h=h, origins=2, progress=False)
    start = time.process_time()
    backtest = monots.backtest(table, h=h, progress=False)
    return time.process_time() - start, backtest.settings | {"rows": len(table)}, backtest.summary()["wis"]


def in_new_process(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, *arguments).result()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--horizon", type=int, help="a day by default")
    parser.add_argument("--rows", type=int, help="read only so many, for a quick check")
    options = parser.parse_args()
    columns = ["File", "Rows", "Steps", "Origins", "CPU seconds"]
    columns += ["The other's", "Times as fast", "WIS over the other's"] if options.against else []
    print(f"| {' | '.join(columns)} |\n|---|" + "--:|" * (len(columns) - 1))
    for file in options.files:
        job = file, options.horizon, options.rows
        seconds, settings, wis = in_new_process(Path(__file__).resolve().parents[1], *job)
        cells = [file.name, *(f"{settings[name]:,}" for name in ("rows", "h", "origins")), f"{seconds:.1f}"]
        if options.against:
            other_seconds, other_settings, other_wis = in_new_process(options.against.resolve(), *job)
            assert settings["cutoffs"].equals(other_settings["cutoffs"]), "the origins differ"
            ratios = ", ".join(f"{model} {ratio:.3f}" for model, ratio in (wis / other_wis).items())
            cells += [f"{other_seconds:.1f}", f"{other_seconds / seconds:.1f}", ratios]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
