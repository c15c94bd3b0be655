"""What a baseline costs, and how that grows with the series."""

import time
import tracemalloc

import numpy as np
import pandas as pd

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


def simulate(n, freq, period):
    rng, y, last = np.random.default_rng(0), np.empty(n), 20.0
    factor = np.exp(0.4 * np.sin(2 * np.pi * np.arange(n) / period) + 0.3 * np.arange(n) / n)
    for t in range(n):
        y[t] = rng.poisson(factor[t] * (8 + 0.6 * last) * rng.gamma(20, 0.05))
        last = y[t] / factor[t]
    return pd.Series(y, pd.date_range("2000-01-01", periods=n, freq=freq))


def milliseconds(model, y, repeats=3):
    """For a fit and a forecast, in the fastest run."""
    runs = []
    for _ in range(repeats):
        start = time.process_time()
        model.fit(y).forecast(HORIZON)
        runs.append(time.process_time() - start)
    return 1000 * min(runs)


def peak_memory(model, y):
    tracemalloc.start()
    model.fit(y).forecast(HORIZON)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    series = [
        simulate(120, "MS", 12),
        simulate(1000, "D", 7),
        *(simulate(n, "h", 24) for n in (2000, 20_000)),
    ]
    print("| Model | 120 months | 1,000 days | 2,000 hours | 20,000 hours | Memory, the last two's ratio |")
    print("|---|--:|--:|--:|--:|--:|")
    for model in MODELS:
        times = " | ".join(f"{milliseconds(model, y):.0f}" for y in series)
        growth = peak_memory(model, series[-1]) / peak_memory(model, series[-2])
        print(f"| `{model!r}` | {times} | {growth:.0f} |")


if __name__ == "__main__":
    main()
