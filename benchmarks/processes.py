"""AutoMonotone on simulated processes, where the truth is known: excess WIS, the PIT, and coverage."""

import argparse

import numpy as np
from scipy import stats

import monots
from monots.distributions.levels import HUB_LEVELS
from monots.simulation import MEANS

LEVELS = np.array(HUB_LEVELS)
N, ORIGINS = 1000, 10
MODELS = {
    "AutoMonotone": monots.AutoMonotone(),
    "without the isotonic step": monots.AutoMonotone(isotonic=False),
    "PoissonAR, log": monots.PoissonAR(trend=True),
    "PoissonAR, identity": monots.PoissonAR(trend=True, link="identity"),
}


def expected_wis(quantiles, mean):
    """Averaged over the true distribution rather than over one draw from it."""
    support = np.arange(150)
    errors = support[:, None] - quantiles
    return (
        2 * np.maximum(LEVELS * errors, (LEVELS - 1) * errors).mean(axis=1) @ stats.poisson.pmf(support, mean)
    )


def excess_table(series):
    print(f"| Excess one-step WIS at n = {N:,} | " + " | ".join(MODELS) + " |\n|---|" + "---|" * len(MODELS))
    for name, true_mean in MEANS.items():
        best, totals = 0.0, np.zeros(len(MODELS))
        for seed in range(series):
            y = monots.simulate(N + ORIGINS, name, seed=seed)
            fits = [model.fit(y[:N]) for model in MODELS.values()]
            for t in range(N, N + ORIGINS):
                mean = true_mean(y.iloc[t - 1], (t + 1) / len(y))
                best += expected_wis(stats.poisson.ppf(LEVELS, mean), mean)
                totals += [expected_wis(fit.forecast(1).quantile_array(LEVELS)[0], mean) for fit in fits]
                fits = [fit.update(y.iloc[t : t + 1]) for fit in fits]
        print(f"| {name} | " + " | ".join(f"{total / best - 1:.1%}" for total in totals) + " |", flush=True)


def pit_table(series):
    print("\n| PIT by decile | Step | Least | Most | Chi-squared p |\n|---|---|---|---|---|")
    edges = np.linspace(0, 1, 11)
    for family, dispersion in {"poisson": None, "negbin": 0.2}.items():
        mass = np.zeros((2, 10))
        for seed in range(series):
            y = monots.simulate(408, list(MEANS)[seed % 4], family=family, dispersion=dispersion, seed=seed)
            steps = monots.forecast(y[:400], 8).steps
            for row, step in zip(mass, (0, 7), strict=True):
                low, high = (steps[step].cdf(y.iloc[400 + step] - back) for back in (1, 0))
                row += np.diff(((edges - low) / max(high - low, 1e-12)).clip(0, 1))
        for row, step in zip(mass, (1, 8), strict=True):
            shares, p = row / series, stats.chisquare(row, np.full(10, row.mean())).pvalue
            print(f"| {family} | {step} | {shares.min():.3f} | {shares.max():.3f} | {p:.2f} |", flush=True)


SHORT = {
    "random walk": lambda rng, t, e: 100 + e.cumsum(),
    "random walk with drift": lambda rng, t, e: 100 + (e + rng.normal(0, 0.7)).cumsum(),
    "the same, through zero": lambda rng, t, e: (e + 0.3).cumsum() - 5,
    "linear trend": lambda rng, t, e: 100 + rng.normal(0, 0.5) * t + 2 * e,
    "local level": lambda rng, t, e: 50 + 0.5 * rng.normal(size=len(t)).cumsum() + e,
    "local linear trend": lambda rng, t, e: (
        200 + rng.normal(0.2 * rng.normal(size=len(t)).cumsum()).cumsum() + e
    ),
    "counts with a trend": lambda rng, t, e: rng.poisson(30 * np.exp(rng.normal(0.01, 0.02) * t)),
    "counts with a wandering mean": lambda rng, t, e: rng.poisson(50 * np.exp(0.1 * e.cumsum())),
}


def coverage_table(series):
    print("\n| 95% coverage, 20 to 60 periods | Step 1 | 4 | 8 | Least |\n|---|---|---|---|---|")
    rng, shares = np.random.default_rng(0), {}
    for name, make in SHORT.items():
        inside = []
        for n in rng.integers(20, 61, series):
            y = make(rng, np.arange(n + 8), rng.normal(size=n + 8))
            lower, upper = monots.forecast(y[:n], 8).interval(0.95).to_numpy().T
            inside.append((lower <= y[n:]) & (y[n:] <= upper))
        shares[name] = np.mean(inside, axis=0)
    for name, row in (shares | {"all": np.mean(list(shares.values()), axis=0)}).items():
        print(f"| {name} | " + " | ".join(f"{x:.3f}" for x in (*row[[0, 3, 7]], row.min())) + " |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=40, help="of each process, for the WIS")
    parser.add_argument("--pit-series", type=int, default=2000, help="of each family")
    parser.add_argument("--short-series", type=int, default=300, help="of each kind")
    options = parser.parse_args()
    if options.series:
        excess_table(options.series)
    if options.pit_series:
        pit_table(options.pit_series)
    if options.short_series:
        coverage_table(options.short_series)
