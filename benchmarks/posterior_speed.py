"""Time and memory of the projection posterior and the tests of monotonicity.

python benchmarks/posterior_speed.py
"""

import time
import tracemalloc

import numpy as np
from scipy.optimize import isotonic_regression
from statsmodels.tsa.ar_model import AutoReg

from monots.estimators.monotonicity import monotonicity_test
from monots.estimators.posterior_settings import Settings
from monots.estimators.projection import fit_posterior, fit_sampler


def line(n):
    rng = np.random.default_rng(0)
    x = rng.random(n)
    return x, x + rng.normal(0, 0.3, n)


def seconds(job, repeats=7):
    """The least CPU time of several runs."""
    spans = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        spans.append(time.process_time() - start)
    return min(spans)


def megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def against_peers():
    rng = np.random.default_rng(0)
    sampler = fit_sampler(*line(1000), None, True, Settings(n_steps=40))
    weights = sampler.cells.weights
    means = sampler.cells.sums / weights

    def loop():
        draws = means + 0.3 * rng.standard_normal((4000, 40)) / np.sqrt(weights)
        return np.array([isotonic_regression(draw, weights=weights).x for draw in draws])

    print("| Job | monots | Peer | Ratio |\n|---|---|---|---|")
    ours, theirs = seconds(lambda: sampler.draw(4000, rng)), seconds(loop)
    print(
        f"| Draw and project 4,000 samples, J = 40 | {1e3 * ours:.1f} ms | {1e3 * theirs:.1f} ms, looping "
        f"`isotonic_regression` | {theirs / ours:.1f} times as fast |"
    )
    x, y = np.arange(500), line(500)[1]
    theirs = seconds(lambda: AutoReg(y, lags=1).fit(), 50)
    for method in ("l1", "hellinger"):
        ours = seconds(lambda method=method: monotonicity_test(x, y, method))
        print(
            f"| `{method}` test, n = 500 | {1e3 * ours:.1f} ms | {1e3 * theirs:.2f} ms, one `AutoReg` fit "
            f"| {ours / theirs:.0f} fits |"
        )


def growth():
    jobs = {
        f"`{prior}` prior": lambda x, y, prior=prior: fit_posterior(x, y, prior=prior)
        for prior in ("fixed", "random_knots", "adaptive")
    }
    jobs["`l1` test"] = monotonicity_test
    jobs["`hellinger` test"] = lambda x, y: monotonicity_test(x, y, "hellinger")
    print("\n| Job | n | Time and peak memory | At 10 n | Growth |\n|---|---|---|---|---|")
    for name, job in jobs.items():
        job(*line(100))
        n = 100_000 if "prior" in name else 20_000
        costs = []
        for data in (line(n), line(10 * n)):
            run = lambda job=job, data=data: job(*data)  # noqa: E731
            costs.append((seconds(run, 2), megabytes(run)))
        shown = " | ".join(f"{span:.2f} s, {memory:.0f} MB" for span, memory in costs)
        print(f"| {name} | {n:,} | {shown} | {' and '.join(f'{r:.1f}' for r in np.divide(*costs[::-1]))} |")


if __name__ == "__main__":
    against_peers()
    growth()
