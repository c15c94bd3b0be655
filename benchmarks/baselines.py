"""What a baseline costs beside the statsmodels fits that it makes, and how that cost grows with the series.

python benchmarks/baselines.py
"""

import time
import tracemalloc
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
from statsmodels.api import GLM, OLS, families

import monots

HORIZON = 14
MODELS = [
    monots.GaussianAR(),
    monots.PoissonAR(),
    monots.PoissonAR(link="identity"),
    monots.NegBinAR(),
    monots.INGARCH(),
    monots.Naive(),
]
FIXED = [model(lags=2, trend=True, season=None) for model in (monots.GaussianAR, monots.PoissonAR)]
STATSMODELS_WORK = {
    OLS: ["__init__", "fit"],
    GLM: ["__init__", "fit", "predict", "score", "hessian"],
    families.Poisson: ["deviance"],
}


def simulate(n, freq, period):
    rng, y, last = np.random.default_rng(0), np.empty(n), 20.0
    factor = np.exp(0.4 * np.sin(2 * np.pi * np.arange(n) / period) + 0.3 * np.arange(n) / n)
    for t in range(n):
        y[t] = rng.poisson(factor[t] * (8 + 0.6 * last) * rng.gamma(20, 0.05))
        last = y[t] / factor[t]
    return pd.Series(y, pd.date_range("2000-01-01", periods=n, freq=freq))


@contextmanager
def statsmodels_meter():
    """Count the regressions that are built, and the CPU time spent inside statsmodels."""
    meter = {"fits": 0, "seconds": 0.0, "inside": False}

    def metered(method, name):
        def call(*args, **kwargs):
            if meter["inside"]:
                return method(*args, **kwargs)
            meter["inside"], start = True, time.process_time()
            try:
                return method(*args, **kwargs)
            finally:
                meter["seconds"] += time.process_time() - start
                meter["fits"] += name == "__init__"
                meter["inside"] = False

        return call

    with ExitStack() as stack:
        for model, names in STATSMODELS_WORK.items():
            for name in names:
                stack.enter_context(patch.object(model, name, metered(getattr(model, name), name)))
        yield meter


def measure(model, y, repeats):
    """Seconds for a fit and a forecast, those of them in statsmodels, and its fits: the fastest run's."""
    runs = []
    for _ in range(repeats):
        with statsmodels_meter() as meter:
            start = time.process_time()
            model.fit(y).forecast(HORIZON)
            runs.append((time.process_time() - start, meter["seconds"], meter["fits"]))
    return min(runs)


def peak_memory(model, y):
    tracemalloc.start()
    model.fit(y).forecast(HORIZON)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    print("| Model | Series | statsmodels fits | Their ms | Fit and forecast, ms | Ratio |")
    print("|---|---|---|---|---|---|")
    for label, y in {"120 months": simulate(120, "MS", 12), "1,000 days": simulate(1000, "D", 7)}.items():
        for model in MODELS + FIXED:
            total, theirs, fits = measure(model, y, 7)
            ratio = f"{total / theirs:.2f}" if fits else "-"
            print(f"| {model.name} | {label} | {fits} | {1000 * theirs:.1f} | {1000 * total:.1f} | {ratio} |")

    print("\n| Model | 2,000 hours, ms | 20,000 hours, ms | Time ratio | Memory ratio |")
    print("|---|---|---|---|---|")
    series = [simulate(n, "h", 24) for n in (2000, 20_000)]
    for model in MODELS:
        small, large = (1000 * measure(model, y, 2)[0] for y in series)
        low, high = (peak_memory(model, y) for y in series)
        print(f"| {model.name} | {small:.1f} | {large:.1f} | {large / small:.1f} | {high / low:.1f} |")


if __name__ == "__main__":
    main()
