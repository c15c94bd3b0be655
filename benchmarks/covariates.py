"""What covariates and holidays do to AutoMonotone's WIS: python benchmarks/covariates.py [M5_CSV]"""

import sys

import numpy as np
import pandas as pd

import monots


def wis(y, h, origins, step, **options):
    backtest = monots.backtest(y, monots.AutoMonotone(), h=h, origins=origins, step=step, **options)
    return backtest.to_frame()["wis"]


def report(name, cases, **window):
    """``cases`` are pairs of a series and what is given with it; each series has the same weight."""
    # An origin with no price yet is refused, so both are scored on the origins that they share.
    pairs = (pd.concat([wis(y, **window, **given), wis(y, **window)], axis=1).dropna() for y, given in cases)
    ratios = [pair.iloc[:, 0].sum() / pair.iloc[:, 1].sum() for pair in pairs]
    print(f"| {name} | {len(ratios)} | {np.mean(ratios):.3f} |", flush=True)


def led_by_three(seed, n=300):
    rng, signal = np.random.default_rng(seed), np.zeros(n + 3)
    for t in range(1, n + 3):
        signal[t] = 0.8 * signal[t - 1] + rng.normal(0, 0.25)
    searches = pd.Series(rng.poisson(200 * np.exp(signal[3:])), name="searches")
    return pd.Series(rng.poisson(30 * np.exp(signal[:-3]))), {"past": searches}


def with_noise(role):
    for seed, name in enumerate(["us_births", "cholera_deaths", "cd_purchases", "co2", "nile"]):
        y = monots.load_dataset(name)[-1000:]
        yield y, {role: pd.Series(np.random.default_rng(seed).normal(size=len(y)), y.index, name="noise")}


def retail(path):
    for _, rows in pd.read_csv(path, parse_dates=["ds"], index_col="ds").groupby("unique_id"):
        yield rows["y"], {"known": rows[["snap", "sell_price"]]}


if __name__ == "__main__":
    print("| Given | Series | WIS over that without |\n|---|---|---|")
    births = [(monots.load_dataset("us_births"), {"holidays": "US"})]
    report("US holidays, on `us_births`", births, h=14, origins=52, step=14)
    report(
        "a simulated indicator that leads by 3, as `past`",
        map(led_by_three, range(5)),
        h=4,
        origins=20,
        step=4,
    )
    for role in ("known", "past"):
        report(f"pure noise as `{role}`, on the bundled series", with_noise(role), h=4, origins=15, step=4)
    if len(sys.argv) > 1:
        report(
            "prices and food-stamp days as `known`, on M5 sales",
            retail(sys.argv[1]),
            h=28,
            origins=10,
            step=45,
        )
