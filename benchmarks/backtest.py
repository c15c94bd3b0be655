"""A one-step backtest of IsotonicAR against a hand-written loop of statsmodels Poisson GLM fits."""

import argparse
import time

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

import monots
from monots.distributions.levels import HUB_LEVELS

LEVELS = np.array(HUB_LEVELS)


def glm_loop(y, origins):
    """The same quantiles and scores, from a GLM on the last value, the trend and any weekday."""
    values = y.to_numpy(float)
    X = np.column_stack([np.ones(len(y) - 1), np.log1p(values[:-1]), np.arange(1, len(y)) / len(y)])
    if isinstance(y.index, pd.DatetimeIndex):
        X = np.column_stack([X, np.eye(7)[y.index.day_of_week[1:], 1:]])
    rows = []
    for stop in range(len(y) - origins, len(y)):
        fit = sm.GLM(values[1:stop], X[: stop - 1], family=sm.families.Poisson()).fit()
        mean, actual = np.exp(X[stop - 1] @ fit.params), values[stop]
        quantiles = stats.poisson.ppf(LEVELS, mean)
        reach = 8 * np.sqrt(mean) + 10
        support = np.arange(int(max(min(mean - reach, actual - 1), -1)), int(max(mean + reach, actual)) + 1)
        cdf, error = stats.poisson.cdf(support, mean), abs(quantiles[11] - actual)
        rows.append(
            {
                "cutoff": y.index[stop - 1],
                "y": actual,
                "mean": mean,
                **dict(zip(HUB_LEVELS, quantiles, strict=True)),
                "wis": 2 * np.mean(((actual < quantiles) - LEVELS) * (quantiles - actual)),
                "crps": np.sum((cdf - (support >= actual)) ** 2),
                "log_score": -stats.poisson.logpmf(actual, mean),
                "absolute_error": error,
                "squared_error": (mean - actual) ** 2,
                "scaled_error": error / np.abs(np.diff(values[:stop])).mean(),
                "coverage_50": quantiles[6] <= actual <= quantiles[16],
                "coverage_90": quantiles[2] <= actual <= quantiles[20],
                "pit_lower": cdf[support < actual][-1],
                "pit_upper": cdf[support <= actual][-1],
            }
        )
    return pd.DataFrame(rows)


def isotonic_backtest(y, origins):
    return monots.backtest(
        y, monots.IsotonicAR(), origins=origins, levels=HUB_LEVELS, progress=False
    ).to_frame()


def inputs(n):
    rng, counts = np.random.default_rng(0), [4]
    for t in range(1, n):
        counts.append(rng.poisson(2 + 0.5 * counts[-1] + 4 * t / n))
    return {
        "simulated counts, no dates": pd.Series(counts),
        "simulated counts, daily": pd.Series(counts, pd.date_range("2020-01-01", periods=n)),
        "us_births, daily": monots.load_dataset("us_births").iloc[-n:],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--periods", type=int, default=1000)
    parser.add_argument("--origins", type=int, default=200)
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()

    print("| Series | IsotonicAR, s | GLM loop, s | Times as fast | IsotonicAR WIS | GLM WIS |")
    print("|---|---|---|---|---|---|")
    for name, y in inputs(args.periods).items():
        seconds, frames = {isotonic_backtest: [], glm_loop: []}, {}
        for _ in range(args.repeats):
            for job, times in seconds.items():
                start = time.process_time()
                frames[job] = job(y, args.origins)
                times.append(time.process_time() - start)
        (ours, peer), (our_rows, peer_rows) = map(min, seconds.values()), frames.values()
        assert list(our_rows["cutoff"]) == list(peer_rows["cutoff"]) and not our_rows["failed"].any()
        scores = f"{our_rows['wis'].mean():.3f} | {peer_rows['wis'].mean():.3f}"
        print(f"| {name} | {ours:.3f} | {peer:.3f} | {peer / ours:.1f} | {scores} |")


if __name__ == "__main__":
    main()
