"""What the series of a table gain from each other, and from the isotonic step.

    python benchmarks/pooling.py DATA [--only panels new unrelated]

DATA is as for sums.py and accuracy.py, with the peers' ``panel_scores.csv``.
"""

import warnings

import numpy as np
import pandas as pd
from arena import (
    COUNT_PADDING,
    LEVELS,
    PANEL_CUTOFFS,
    filled,
    long_table,
    pinball,
    read_panel,
    rows_of,
    spread,
)
from sections import run_sections, show

import monots

POOLED, ALONE = monots.AutoMonotone(), monots.AutoMonotone(pool=False)
ABLATIONS = {
    "Pooled": POOLED,
    "Pooled, no isotonic step": monots.AutoMonotone(isotonic=False),
    "Alone": ALONE,
    "Alone, no isotonic step": monots.AutoMonotone(pool=False, isotonic=False),
}


def tasks(folder, row):
    """At each cutoff: a column for each series, frames like it for the covariates, and what then happened."""
    y, covariates, cuts, longest = read_panel(folder, row)
    for cut in cuts:
        start, stop = max(cut - longest, 0), cut + row.horizon
        names = y.columns[y.iloc[start:cut].notna().any()]
        known = filled({name: frame[names].iloc[start:stop] for name, frame in covariates.items()})
        yield y[names].iloc[start:cut], known, y[names].iloc[cut:stop]


def losses(model, y, known, actual):
    """Each series' WIS."""
    table = long_table({"y": y.reindex(y.index.append(actual.index)) if known else y, **known})
    panel = monots.forecast(table, len(actual), model=model, known=list(known) or None, missing="unknown")
    quantiles = panel.to_frame(LEVELS).set_index(["unique_id", "ds"]).drop(columns="mean")
    errors = actual.unstack().reindex(quantiles.index).to_numpy()[:, None] - quantiles
    return pinball(errors, LEVELS).mean(axis=1).groupby("unique_id").mean()


def ratio(ours, theirs):
    """The geometric mean over series."""
    return np.exp(np.log((ours + COUNT_PADDING) / (theirs + COUNT_PADDING)).mean())


def mean_losses(model, every):
    return pd.concat([losses(model, *task) for task in every], axis=1).mean(axis=1)


def panels(folder):
    peers = pd.read_csv(folder / "panel_scores.csv", dtype={"series": str})
    peers, ratios = peers.set_index(["model", "dataset", "series"])["wis"].sort_index(), {}
    for name, row in rows_of(folder, "panels.csv").items():
        every = list(tasks(folder, row))
        scores = {label: mean_losses(model, every) for label, model in ABLATIONS.items()}
        scores["LightGBM"] = peers["LightGBM", name].drop("(total)")
        ratios[name] = {label: ratio(wis, peers["Chronos2", name]) for label, wis in scores.items()}
    table = pd.DataFrame(ratios).T.rename_axis("WIS over Chronos-2's")
    table.loc["Geometric mean"] = np.exp(np.log(table).mean())
    show(table, 3)


def new(folder):
    """At each cutoff another quarter of the series keep only their last periods."""
    rows, ratios = rows_of(folder, "panels.csv"), {}
    for name, kept in {"m5_slice": 14, "orange_juice": 10, "hospital": 8}.items():
        pooled, alone = [], []
        for turn, (y, known, actual) in enumerate(tasks(folder, rows[name])):
            y, names = y.copy(), y.columns[turn % 4 :: 4]
            y.loc[y.index[:-kept], names] = np.nan
            pooled.append(losses(POOLED, y, known, actual).reindex(names))
            alone.append(losses(ALONE, y[names], {x: known[x][names] for x in known}, actual[names]))
        means = (pd.concat(each, axis=1).mean(axis=1) for each in (pooled, alone))
        ratios[f"{name}, {kept} periods"] = ratio(*means)
    show(pd.DataFrame({"Pooled over alone": ratios}).rename_axis("New series"), 3)


def unrelated(folder):
    """Two series from each data set of a frequency, each cut at its own date and moved to one calendar."""
    rows, ratios = rows_of(folder, "index.csv").values(), {}
    for label, freq, h, n in (("daily", "D", 14, 300), ("weekly", "W", 4, 200), ("monthly", "MS", 6, 100)):
        series = {}
        for row in (row for row in rows if row.freq.startswith(freq)):
            wide = pd.read_csv(folder / row.file).pivot(index="ds", columns="unique_id", values="y")
            wide = wide.set_axis(pd.to_datetime(wide.index)).asfreq(row.freq)
            series |= {f"{row.file} {i}": wide.iloc[:, i].to_numpy() for i in spread(0, wide.shape[1] - 1, 2)}
        rng, dates, every = np.random.default_rng(0), pd.date_range("2001", periods=n + h, freq=freq), []
        for _ in range(2 * PANEL_CUTOFFS):
            cut = {name: x[: rng.integers(0.6 * len(x), len(x))][-n - h :] for name, x in series.items()}
            y = pd.DataFrame({name: pd.Series(x, dates[-len(x) :]) for name, x in cut.items()})
            every.append((y[:-h], {}, y[-h:]))
        ratios[f"{len(series)} {label}"] = ratio(mean_losses(POOLED, every), mean_losses(ALONE, every))
    show(pd.DataFrame({"Pooled over alone": ratios}).rename_axis("Unrelated series"), 3)


if __name__ == "__main__":
    warnings.simplefilter("ignore", monots.DataNotice)
    run_sections(__doc__, panels, new, unrelated)
