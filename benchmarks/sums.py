"""The sum of a panel's forecasts against a forecast of its total alone.

    python benchmarks/sums.py DATA [PANEL ...]

DATA holds long tables and a ``panels.csv`` (``file,freq,horizon,known,leave_out``). Each panel is backtested
on up to 60 of its series, at 16 cutoffs over its last 40%. The total alone has no covariates.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from arena import COUNT_PADDING, filled, long_table, read_panel, rows_of

import monots


def summaries(folder, row):
    """Of the sums, and of the total alone."""
    y, known, cuts, longest = read_panel(folder, row)
    table = long_table({"y": y, **filled(known)})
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
        monots.backtest(table, known=list(known) or None, sum=True, **options),
        monots.backtest(total, **options),
    )
    return [backtest.summary().iloc[0] for backtest in backtests]


def main():
    warnings.simplefilter("ignore", monots.DataNotice)
    folder, only, rows = Path(sys.argv[1]), sys.argv[2:], []
    print("| Panel | WIS over the total alone | In 90% | Alone | Bias | Alone |\n|---|--:|--:|--:|--:|--:|")
    for name, row in rows_of(folder, "panels.csv").items():
        if not only or name in only:
            summed, alone = summaries(folder, row)
            ratio = (summed.wis + COUNT_PADDING) / (alone.wis + COUNT_PADDING)
            rows.append((ratio, summed.coverage_90, alone.coverage_90))
            scores = " | ".join(f"{score:.2f}" for score in rows[-1])
            print(f"| {name} | {scores} | {summed.bias:+z.0%} | {alone.bias:+z.0%} |", flush=True)
    ratios, ours, alone = np.transpose(rows)
    print(f"| Mean | {np.exp(np.log(ratios).mean()):.2f} | {ours.mean():.2f} | {alone.mean():.2f} | | |")


if __name__ == "__main__":
    main()
