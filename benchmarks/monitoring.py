"""The figures of docs/monitoring.md.

    python benchmarks/monitoring.py outbreaks --seeds 0 1 2 --rscript Rscript   # with r-surveillance
    python benchmarks/monitoring.py transactions
    python benchmarks/monitoring.py level
    python benchmarks/monitoring.py real --data FOLDER     # nrw_infections.csv and flusight_admissions.csv
    python benchmarks/monitoring.py size
    python benchmarks/monitoring.py speed --series 10000

The weekly counts are simulated in the manner of Noufaily et al. (2013): negative binomial, with a trend and a
season, four outbreaks in the history, and one in the last 49 weeks, which are the ones monitored. In half of
the series the outbreaks are sharp, and in the others they grow for seven weeks.
"""

import argparse
import subprocess
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from panel import sales
from scipy import signal

import monots
from monots.diagnostics import shape_tests
from monots.timeline import prepare

WEEKS, MONITORED, ALPHA = 364, 49, 0.01
INDEX = pd.date_range("2010-01-04", periods=WEEKS, freq="W-MON")
# Frequency, periods, mean, and the log noise's AR(1) slope and standard deviation.
TRANSACTIONS = [
    ("D", 730, 200, 0.5, 0.1),
    ("D", 730, 20, 0.7, 0.2),
    ("D", 400, 200, 0.9, 0.15),
    ("D", 200, 200, 0.6, 0.1),
    ("h", 1344, 50, 0.5, 0.15),
    ("h", 1344, 200, 0.8, 0.2),
    ("h", 700, 10, 0.7, 0.2),
]


def simulate(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The counts, and the outbreak cases among them, with a column for each series."""
    rng, t = np.random.default_rng(seed), np.arange(WEEKS)
    counts, outbreaks = [], []
    designs = product((0.5, 2, 8, 40, 200), (1.2, 2, 5), (0, 0.3, 0.8), (2, 3, 5, 8), (False, True))
    for level, dispersion, season, size, growing in designs:
        wave = np.cos(2 * np.pi * (t / 52.1775 + rng.random()))
        mean = level * np.exp(season * wave + rng.choice([-0.003, 0, 0, 0.003]) * (t - WEEKS / 2))
        extra = np.zeros(WEEKS, dtype=int)
        starts = [
            *rng.integers(52, WEEKS - MONITORED - 10, 4),
            rng.integers(WEEKS - MONITORED + 5, WEEKS - 8),
        ]
        for start, deviations in zip(starts, [*rng.choice([2, 3, 5, 10], 4), size], strict=True):
            cases = max(1, rng.poisson((1 + growing) * deviations * np.sqrt(dispersion * mean[start])))
            weeks = rng.triangular(0, 7, 7, cases) if growing else rng.lognormal(0, 0.5, cases)
            np.add.at(extra, np.minimum(start + weeks.astype(int), WEEKS - 1), 1)
        counts.append(rng.negative_binomial(mean / (dispersion - 1), 1 / dispersion) + extra)
        outbreaks.append(extra)
    return pd.DataFrame(np.array(counts).T, INDEX), pd.DataFrame(np.array(outbreaks).T, INDEX)


def judge(p_values: np.ndarray, outbreaks: pd.DataFrame) -> dict[str, float]:
    """False alarms at the nominal level, and the outbreaks found when 1% of quiet weeks raise an alarm."""
    active = outbreaks.to_numpy()[-MONITORED:] > 0
    started, unfinished = np.maximum.accumulate(active), np.maximum.accumulate(active[::-1])[::-1]
    during = started & unfinished
    quiet = ~started | ~np.vstack(
        [unfinished[:1]] * 2 + [unfinished[:-2]]
    )  # an alarm may linger for two weeks
    threshold = np.quantile(p_values[quiet], ALPHA)
    return {
        "false_alarms": float((p_values[quiet] <= ALPHA).mean()),
        "found": float(((p_values <= ALPHA) & during).any(axis=0).mean()),
        "found_at_equal_false_alarms": float(((p_values < threshold) & during).any(axis=0).mean()),
    }


def show(*row):
    print(f"| {' | '.join(map(str, row))} |", flush=True)


def farrington(counts, rscript):
    """Its p-values, and its CPU milliseconds a series."""
    with tempfile.TemporaryDirectory() as folder:
        counts.to_csv(Path(folder) / "counts.csv", index=False)
        told = subprocess.check_output([rscript, Path(__file__).with_name("farrington.R"), folder], text=True)
        p_values = pd.read_csv(Path(folder) / "farrington.csv").fillna(1).to_numpy()
    return p_values, float(told.split()[-1]) * MONITORED


def outbreaks(args):
    def own(y):
        return monots.monitor(y, last=MONITORED).to_frame()["p_value"]

    own(simulate(0)[0][0])
    show("seed", "method", "false alarms", "found", "found at 1% false alarms", "CPU ms a series")
    for seed in args.seeds:
        (counts, extra), start = simulate(seed), time.process_time()
        p_values = np.column_stack([own(y) for _, y in counts.items()])
        runs = {"monots": (p_values, 1000 * (time.process_time() - start) / counts.shape[1])}
        if args.rscript:
            runs["Farrington"] = farrington(counts, args.rscript)
        for name, (p_values, cost) in runs.items():
            false, found, equal = judge(p_values, extra).values()
            show(seed, name, f"{false:.2%}", f"{found:.3f}", f"{equal:.3f}", f"{cost:.0f}")


def ordinary(freq, n, mean, slope, spread, series, trends=True):
    """Poisson counts with log-normal AR(1) noise, the calendar's cycles and, in half, a trend."""
    rng, t = np.random.default_rng(0), np.arange(n)[:, None]
    shocks = rng.normal(0, spread * np.sqrt(1 - slope**2), (n + 200, series))
    logs = signal.lfilter([1], [1, -slope], shocks, axis=0)[200:]
    if freq == "h":
        logs += np.sin(2 * np.pi * (t / 24 + rng.random(series))) - 0.3 * (t // 24 % 7 >= 5)
    elif freq == "D":
        year = rng.choice([0, 0.15], series) * np.sin(2 * np.pi * (t / 365.25 + rng.random(series)))
        logs += rng.normal(0, 0.25, (7, series))[t[:, 0] % 7]
        logs += trends * (year + rng.choice([-3e-4, 0, 0, 3e-4], series) * t)
    return pd.DataFrame(rng.poisson(mean * np.exp(logs)), pd.date_range("2022-01-03", periods=n, freq=freq))


def transactions(args):
    show("frequency", "periods", "mean", "AR(1) slope", "sd", "up", "down")
    for design in TRANSACTIONS:
        table = ordinary(*design, args.series or 300)
        frames = (monots.monitor(table, 48, direction=way).to_frame() for way in ("up", "down"))
        show(*design, *(f"{frame['alarm'].mean():.2%}" for frame in frames))


def level(args):
    show("frequency", "mean", "AR(1) slope", "prob_rising above 0.9")
    for freq, mean, slope in product("WD", (2, 200), (0, 0.5, 0.9)):
        frame = monots.monitor(ordinary(freq, 60, mean, slope, 0.2, args.series or 500, False)).to_frame()
        show(freq, mean, slope, f"{(frame['prob_rising'] > 0.9).mean():.1%}")


def real(args):
    def wide(name):
        table = pd.read_csv(args.data / name, parse_dates=["ds"])
        return table.pivot(index="ds", columns="unique_id", values="y")

    infections, flu = wide("nrw_infections.csv"), wide("flusight_admissions.csv")[:"2024-12-28"]
    for name, first, last in (("measles", "2006-01-30", "2006-07-17"), ("ehec", "2011-05-16", "2011-08-01")):
        y = infections[name][:last]
        show(
            name,
            first,
            last,
            f"{monots.monitor(y, len(y[first:])).to_frame()['alarm'].sum()} of {len(y[first:])}",
        )
    risen = flu.loc[:, flu.iloc[-1] >= 5 * flu.iloc[-7]]
    rising = monots.monitor(risen).to_frame()["prob_rising"] > 0.9
    show("fivefold rises with prob_rising above 0.9", f"{rising.sum()} of {len(rising)}")


def size(args):
    """Of the test of monotonicity in time, on seasonal counts with no trend."""
    rng = np.random.default_rng(0)
    show("frequency", "periods", "rejected", "no power")
    for freq, year, n in (("W", 52.18, 110), ("W", 52.18, 260), ("MS", 12, 36), ("MS", 12, 120)):
        index, outcomes = pd.date_range("2000", periods=n, freq=freq), []
        for phase in rng.random(args.series or 400):
            y = pd.Series(
                rng.poisson(30 * np.exp(0.6 * np.sin(2 * np.pi * (np.arange(n) / year + phase)))), index
            )
            outcomes.append(shape_tests(prepare(y), against="time", direction="increasing")["time"].outcome)
        show(freq, n, *(f"{outcomes.count(each) / len(outcomes):.1%}" for each in ("rejected", "no power")))


def speed(args):
    import dask.dataframe as dd

    table = sales(args.series or 10_000, 730)
    tasks = {"monitor": monots.monitor, "forecast": lambda y, **options: monots.forecast(y, 7, **options)}
    engines = {
        "joblib": lambda task, y: task(y, n_jobs=2, progress=False).to_frame(),
        "Dask": lambda task, y: task(dd.from_pandas(y, npartitions=8)).compute(),
    }
    show("engine", "task", "seconds")
    for (engine, run), (name, task) in product(engines.items(), tasks.items()):
        run(task, sales(16, 730))
        start = time.perf_counter()
        run(task, table)
        show(engine, name, f"{time.perf_counter() - start:.1f}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (outbreaks, transactions, level, real, size, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--rscript")
    parser.add_argument("--series", type=int)
    parser.add_argument("--data", type=Path)
    arguments = parser.parse_args()
    parts[arguments.part](arguments)
