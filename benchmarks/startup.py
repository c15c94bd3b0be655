"""The start-up of the command line, as whole processes. Needs statsforecast, and a Unix.

python benchmarks/startup.py [--repeats 3]
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import monots

PEER = """
import sys
import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

table = pd.read_csv("small.csv", parse_dates=["ds"])
forecaster = StatsForecast([AutoETS(season_length=7)], freq="D")
forecaster.forecast(df=table, h=14, level=[50, 80, 90, 95]).to_csv(sys.stdout, index=False)
"""
FORECAST = ["-m", "monots", "forecast", "small.csv", "--horizon", "14"]


def timed(arguments, folder, **environment):
    """Wall and CPU seconds of a Python process, and what it printed."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    env = {name: value for name, value in (os.environ | environment).items() if value}
    run = subprocess.run([sys.executable, *arguments], cwd=folder, env=env, capture_output=True, text=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if run.returncode:
        sys.exit(run.stderr)
    return np.array([wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime]), run


def without_cache(folder):
    """A forecast from a copy of the package. Files block every cache folder, as modes would not for root."""
    package = shutil.copytree(
        Path(monots.__file__).parent, folder / "install/monots", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    nowhere = str(package / "__pycache__")
    places = {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "NUMBA_CACHE_DIR": ""}
    return timed(FORECAST, folder, PYTHONPATH=str(package.parent), **places)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    commands = {
        "help": ["-m", "monots", "--help"],
        "pandas": ["-c", "import pandas"],
        "forecast": FORECAST,
        "peer": ["-c", PEER],
        "statsmodels": ["-c", "import statsmodels.api"],
    }
    with TemporaryDirectory() as name:
        folder = Path(name)
        small = monots.load_dataset("us_births").tail(200).rename("y").reset_index()
        small.assign(unique_id="births").to_csv(folder / "small.csv", index=False)
        cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
        # An install has its bytecode. Without it, every import would be timed with Python's own compiler.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
        for line in commands.values():
            timed(line, folder, NUMBA_CACHE_DIR=str(folder / "warm-up"))
        first, first_run = timed(FORECAST, folder, **cache)
        rounds = [
            {key: timed(line, folder, **cache) for key, line in commands.items()} for _ in range(repeats)
        ]
        uncached, uncached_run = without_cache(folder)
    best = {key: np.min([each[key][0] for each in rounds], axis=0) for key in commands}
    cached_run = rounds[0]["forecast"][1]

    print("| What | Seconds | Against | Seconds | Ratio | In CPU time |\n|---|--:|---|--:|--:|--:|")
    for what, own, against, other in (
        ("`monots --help`", best["help"], "`import pandas`", best["pandas"]),
        ("`monots forecast`, 200 days", best["forecast"], "an AutoETS script", best["peer"]),
        (
            "Added by the first run",
            first - best["forecast"],
            "`import statsmodels.api`",
            best["statsmodels"],
        ),
    ):
        wall, cpu = own / other
        print(f"| {what} | {own[0]:.2f} | {against} | {other[0]:.2f} | {wall:.2f} | {cpu:.2f} |")
    checks = {
        "The first run says that it is compiling": "Compiling" in first_run.stderr,
        "The second compiles nothing": "Compiling" not in cached_run.stderr,
        f"With no writable cache it gives the same forecast ({uncached[0]:.1f} s)": (
            uncached_run.stdout == cached_run.stdout and "NUMBA_CACHE_DIR" in uncached_run.stderr
        ),
    }
    print("", *(f"- {check}: {'yes' if holds else 'NO'}" for check, holds in checks.items()), sep="\n")


if __name__ == "__main__":
    main()
