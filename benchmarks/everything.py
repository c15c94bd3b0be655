"""Every public feature through each interface: CPU time and peak memory at three sizes, beside a peer.

Sizes are rows: of one daily series, or of a panel of 100-day series. Memory is the peak that tracemalloc
sees, in a run of its own. The command line runs in this process; startup.py times a whole one.
"""

import argparse
import io
import itertools
import tempfile
import time
import tracemalloc
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from matplotlib.figure import Figure
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.isotonic import IsotonicRegression
from statsmodels.tsa.ar_model import AutoReg

import monots
from monots import plots
from monots.cli import main
from monots.cli.models import MODELS

SIZES = (200, 2_000, 20_000)
FOLDER = tempfile.TemporaryDirectory()


@cache
def series(n):
    rng, t = np.random.default_rng(n), np.arange(n)
    drift = np.convolve(rng.normal(0, 0.04, n), 0.97 ** np.arange(200))[:n]
    mean = 14 * np.exp(drift + 0.3 * np.cos(2 * np.pi * t / 7) + 0.4 * t / n)
    return pd.Series(rng.negative_binomial(12, 12 / (12 + mean)), pd.date_range("1970", periods=n), name="y")


@cache
def panel(n):
    dates = np.tile(pd.date_range("2020", periods=100), n // 100)
    return pd.DataFrame({"unique_id": np.arange(n) // 100, "ds": dates, "y": series(n).to_numpy()})


@cache
def scatter(n, d):
    rng = np.random.default_rng(n)
    X = rng.random((n, d))
    return X, np.sqrt(X).sum(axis=1) + rng.normal(0, 0.3, n)


def path(name):
    return str(Path(FOLDER.name) / name)


@cache
def csv(n):
    series(n).rename_axis("ds").to_csv(path(f"{n}.csv"))
    return path(f"{n}.csv")


@cache
def fitted(name, n):
    return getattr(monots, name)().fit(series(n)[:-1])


def backtest(n):
    return monots.backtest(series(n), [monots.AutoMonotone(), monots.Naive()], h=7, origins=5)


finished = cache(backtest)


def regress(make, d, n):
    X, y = scatter(n, d)
    return make().fit(X, y).predict(X)


def draw(plot, subject):
    figure = Figure()
    plot(subject, figure.subplots())
    figure.savefig(io.BytesIO(), format="png")


def command(name, options, n):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()), suppress(SystemExit):
        main([name, csv(n), *options, "--output", path("out.csv")])
    Path(path("out.csv")).unlink()  # raises if the command failed


def poisson_glm(n):
    y = series(n).to_numpy()
    return sm.GLM(y[1:], np.vander(np.log1p(y[:-1]), 2), sm.families.Poisson()).fit()


def features():
    """The name of each, how to run it at a size, and its peer's name and run."""
    boosting = partial(HistGradientBoostingRegressor, monotonic_cst=[1, 1])
    box = partial(regress, monots.HyperrectangleRegressor)
    yield (
        "HyperrectangleRegressor, d = 1",
        partial(box, 1),
        "IsotonicRegression",
        partial(regress, IsotonicRegression, 1),
    )
    yield (
        "HyperrectangleRegressor, d = 2",
        partial(box, 2),
        "monotone boosting",
        partial(regress, boosting, 2),
    )
    for prior in ("fixed", "random_knots", "adaptive"):
        yield (
            f"ProjectionPosterior, {prior}",
            partial(regress, partial(monots.ProjectionPosterior, prior=prior), 1),
        )
    for method in ("l1", "hellinger"):
        yield (
            f"monotonicity_test, {method}",
            lambda n, m=method: monots.monotonicity_test(np.arange(n), series(n), method=m),
        )
    peers = {
        "GaussianAR": ("one AutoReg", lambda n: AutoReg(series(n).to_numpy(), 7).fit()),
        "IsotonicAR": ("one Poisson GLM", poisson_glm),
    }
    for name in MODELS:
        yield f"{name}, fit", lambda n, m=name: getattr(monots, m)().fit(series(n)), *peers.get(name, ())
        yield f"{name}, forecast", lambda n, m=name: fitted(m, n).forecast(14).quantile()
        yield f"{name}, update", lambda n, m=name: fitted(m, n).update(series(n)[-1:])
    yield "forecast, with holidays", lambda n: monots.forecast(series(n), 14, holidays="US")
    yield "forecast, a panel", lambda n: monots.forecast(panel(n), 14).to_frame()
    yield "backtest, 5 origins", lambda n: backtest(n).summary()
    yield (
        "backtest, a panel",
        lambda n: monots.backtest(panel(n), monots.IsotonicAR(), h=7, origins=2).summary(),
    )
    read_csv = "read_csv", lambda n: pd.read_csv(csv(n), parse_dates=["ds"])
    yield "read_series", lambda n: monots.read_series(csv(n)), *read_csv
    yield "plot, forecast", lambda n: draw(plots.plot_forecast, fitted("AutoMonotone", n).forecast(14))
    yield "plot, shape", lambda n: draw(plots.plot_shape, fitted("AutoMonotone", n))
    yield "plot, surface", lambda n: draw(plots.plot_surface, fitted("IsotonicAR", n))
    yield "plot, backtest", lambda n: draw(plots.plot_backtest, finished(n))
    yield "report", lambda n: finished(n).report(path("report.html"))
    for name, *options in (
        ["read"],
        ["forecast"],
        ["test"],
        ["backtest", "--models", "auto", "--origins", "5"],
    ):
        yield f"monots {name}", partial(command, name, options)


def milliseconds(run, n):
    """The best of a few runs, after one that fills the caches."""
    run(n)
    times = []
    while sum(times) < 0.1:
        start = time.process_time()
        run(n)
        times.append(time.process_time() - start)
    return 1000 * min(times)


def megabytes(run, n):
    tracemalloc.start()
    run(n)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="the features whose names hold this text")
    only = parser.parse_args().only
    warnings.simplefilter("ignore", monots.DataNotice)
    heads = [
        "Feature",
        *(f"ms at {n:,}" for n in SIZES),
        f"MB at {SIZES[-1]:,}",
        "Tenfold time",
        "Tenfold memory",
    ]
    print(f"| {' | '.join(heads)} | Peer, ms at {SIZES[-1]:,} |\n|" + "---|" * (len(heads) + 1))
    for name, run, *peer in features():
        if only in name:
            times, memory = [milliseconds(run, n) for n in SIZES], [megabytes(run, n) for n in SIZES[1:]]
            growth = max(after / before for before, after in itertools.pairwise(times))
            cells = [f"{value:.1f}" for value in (*times, memory[1], growth, memory[1] / memory[0])]
            rival = f"{peer[0]}, {milliseconds(peer[1], SIZES[-1]):.1f}" if peer else ""
            print(f"| {name} | {' | '.join(cells)} | {rival} |", flush=True)
