"""Simulated versions, whose final values are known."""

import numpy as np
import pandas as pd

LAG = pd.Timedelta(days=4)


def versions(shares=(0.6, 0.9, 1.0), weeks=60, levels=(400, 900), seed=0, wobble=0.03):
    """Weekly counts that come out on Thursdays, as they stand at the last; and their final values."""
    rng, rows, finals = np.random.default_rng(seed), [], {}
    dates = pd.date_range("2022-01-02", periods=weeks, freq="W-SUN")
    for number, level in enumerate(levels):
        name, final = f"s{number}", rng.poisson(level * np.exp(rng.normal(0, 0.06, weeks).cumsum()))
        finals[name], reported, before = pd.Series(final, dates), np.zeros(weeks, int), 0.0
        for delay, share in enumerate(shares):
            chance = (share - before) / (1 - before) + rng.normal(0, wobble, weeks) * (share < 1)
            reported, before = reported + rng.binomial(final - reported, chance.clip(0, 1)), share
            published = dates + LAG + pd.Timedelta(weeks=delay)
            rows.append(pd.DataFrame({"unique_id": name, "ds": dates, "as_of": published, "y": reported}))
    table = pd.concat(rows, ignore_index=True)
    return table[table["as_of"] <= dates[-1] + LAG].reset_index(drop=True), finals


def latest(table):
    return table.sort_values("as_of").drop_duplicates(["unique_id", "ds"], keep="last").drop(columns="as_of")
