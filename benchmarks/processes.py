"""AutoMonotone on simulated processes, where the truth is known: excess WIS, and the flatness of the PIT."""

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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=40, help="of each process, for the WIS")
    parser.add_argument("--pit-series", type=int, default=2000, help="of each family")
    options = parser.parse_args()
    if options.series:
        excess_table(options.series)
    if options.pit_series:
        pit_table(options.pit_series)
