"""Speed and memory of the hyperrectangle estimator; surfaces.py sets it beside LightGBM."""

import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from numba import njit

from monots import HyperrectangleRegressor, simulate
from monots.estimators.boxes import fit_boxes

MILLION_ROWS = """
import pathlib, re, time, numpy as np, monots
rng = np.random.default_rng(0)
X = rng.random((1_000_000, 3))
y = X.prod(axis=1) + rng.normal(0, 0.3, len(X))
model = monots.HyperrectangleRegressor()
start = time.process_time()
model.fit(X, y).predict(X)
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(time.process_time() - start, int(peak) / 1024)
"""
FIRST_CALLS = """
import time, numpy as np
from monots.estimators.boxes import fit_boxes
X = np.random.default_rng(0).random((200, 2))
for max_bins in ("auto", None):
    start = time.process_time()
    fit_boxes(X, X.sum(axis=1), max_bins=max_bins).predict(X[:1])
    print(time.process_time() - start)
"""


def best_time(job, repeats):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


@njit(error_model="numpy")
def exhaustive_lower(counts, sums, i, j):
    """Every pair of corners around cell (i, j), read from summed-area tables."""
    best = -np.inf
    for a in range(i + 1):
        for b in range(j + 1):
            if counts[i + 1, j + 1] - counts[a, j + 1] - counts[i + 1, b] + counts[a, b] == 0:
                continue
            least = np.inf
            for c in range(i + 1, counts.shape[0]):
                count, total = counts[a, b] - counts[c, b], sums[a, b] - sums[c, b]
                for d in range(np.uint64(j + 1), np.uint64(counts.shape[1])):
                    least = min(
                        least, (sums[c, d] - sums[a, d] + total) / (counts[c, d] - counts[a, d] + count)
                    )
            best = max(best, least)
    return best


def against_exhaustive(seed, sample=50):
    """One table row: both exact bounds at all 1,000 points of a count lag and a trend."""
    series = simulate(1001, "linear", seed=seed).to_numpy(float)
    X, y = np.column_stack((series[:-1], np.arange(1000) / 1000)), series[1:]
    model = HyperrectangleRegressor(max_bins=None)
    lower, upper = model.fit(X, y).bounds(X)
    ours = best_time(lambda: model.fit(X, y).bounds(X), 5)
    rows, spent = np.arange(500 // sample, 1000, 1000 // sample), 0.0
    for sign, expected in ((1, lower), (-1, upper)):
        cells = np.column_stack([np.unique(column, return_inverse=True)[1] for column in sign * X.T])
        tables = np.zeros((2, *(cells.max(axis=0) + 2)))
        tables[:, cells[:, 0] + 1, cells[:, 1] + 1] = np.ones_like(y), sign * y
        counts, sums = tables.cumsum(axis=1).cumsum(axis=2)
        exhaustive_lower(counts, sums, 0, 0)
        start = time.process_time()
        found = [sign * exhaustive_lower(counts, sums, *cell) for cell in cells[rows]]
        spent += (time.process_time() - start) * 1000 / sample
        np.testing.assert_allclose(found, expected[rows], atol=1e-9)
    return f"| {seed} | {ours * 1e3:.0f} | {spent * 1e3:,.0f} | {spent / ours:.0f}x |"


def small_fit():
    rng = np.random.default_rng(0)
    X, y = rng.random((1000, 2)), rng.random(1000)
    return best_time(lambda: [fit_boxes(X, y, max_bins=[17, 6]) for _ in range(100)], 10) / 100


def run(code, **environment):
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | environment)
    return map(float, printed.split())


def main():
    print("| Seed | Exact bounds, ms | Exhaustive search, ms | Speed-up |\n|---|---|---|---|")
    for seed in range(3):
        print(against_exhaustive(seed))
    print("\n| Job | Cost |\n|---|---|")
    print(f"| 1,000 rows on 17 x 6 bins, fit and surface | {small_fit() * 1e3:.2f} ms |")
    if sys.platform == "linux":
        print(
            "| A million rows, d = 3, fit and predict | {:.1f} s, peak {:.0f} MB |".format(*run(MILLION_ROWS))
        )
    with tempfile.TemporaryDirectory() as empty:
        compiling = run(FIRST_CALLS, NUMBA_CACHE_DIR=empty)
    print("| First call ever: binned, then exact | {:.1f} s, {:.1f} s more |".format(*compiling))


if __name__ == "__main__":
    main()
