"""The sum of a panel's forecasts against a forecast of its total alone.

    python benchmarks/sums.py DATA [PANEL ...]

DATA holds long tables and a ``panels.csv`` (``file,freq,horizon,known,leave_out``). Each panel is backtested
on up to 60 of its series, at 16 cutoffs over its last 40%. The total alone has no covariates.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from arena import COUNT_PADDING, spread

import monots

CUTOFFS, MAX_SERIES = 16, 60


def summaries(folder, row):
    """Of the sums, and of the total alone."""
    table = pd.read_csv(folder / row.file, dtype={"unique_id": str}, parse_dates=["ds"])
    wide = table[table["unique_id"] != row.leave_out].pivot(index="ds", columns="unique_id").asfreq(row.freq)
    names, known = wide["y"].columns[spread(0, wide["y"].shape[1] - 1, MAX_SERIES)], row.known.split()
    y = wide["y"][names].astype(float)
    columns = {"y": y, **{name: wide[name][names].astype(float).ffill().bfill().fillna(0) for name in known}}
    table = pd.DataFrame({name: frame.unstack() for name, frame in columns.items()}).reset_index()
    longest, cuts = 1500 if row.freq == "h" else 730, spread(int(0.6 * len(y)), len(y) - row.horizon, CUTOFFS)
    options = {
        "models": monots.AutoMonotone(),
        "h": row.horizon,
        "origins": y.index[cuts - 1],
        "window": longest if len(y) > longest else None,
        "missing": "unknown",
    }
    # As in a sum, a series adds nothing until it begins.
    total = y.where(y.notna().cummax(), 0).sum(axis=1, skipna=False)
    backtests = (
        monots.backtest(table, known=known or None, sum=True, **options),
        monots.backtest(total, **options),
    )
    return [backtest.summary().iloc[0] for backtest in backtests]


def main():
    warnings.simplefilter("ignore", monots.DataNotice)
    folder, only, rows = Path(sys.argv[1]), sys.argv[2:], []
    print("| Panel | WIS over the total alone | In 90% | Alone | Bias | Alone |\n|---|--:|--:|--:|--:|--:|")
    for row in pd.read_csv(folder / "panels.csv", keep_default_na=False).itertuples():
        if not only or row.file.split(".")[0] in only:
            summed, alone = summaries(folder, row)
            rows.append(
                (
                    (summed.wis + COUNT_PADDING) / (alone.wis + COUNT_PADDING),
                    summed.coverage_90,
                    alone.coverage_90,
                )
            )
            scores = " | ".join(f"{score:.2f}" for score in rows[-1])
            print(
                f"| {row.file.split('.')[0]} | {scores} | {summed.bias:+z.0%} | {alone.bias:+z.0%} |",
                flush=True,
            )
    ratios, ours, alone = np.transpose(rows)
    print(f"| Mean | {np.exp(np.log(ratios).mean()):.2f} | {ours.mean():.2f} | {alone.mean():.2f} | | |")


if __name__ == "__main__":
    main()
