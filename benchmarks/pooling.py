"""What the series of a table gain from each other, and from the isotonic step.

    python benchmarks/pooling.py DATA [--only panels new unrelated]

DATA is as for sums.py and accuracy.py, with the peers' ``panel_scores.csv``.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import show
from arena import COUNT_PADDING, LEVELS, MAX_HISTORY, pinball, spread

import monots

CUTOFFS, MAX_SERIES = 16, 60
POOLED, ALONE = monots.AutoMonotone(), monots.AutoMonotone(pool=False)
ABLATIONS = {
    "Pooled": POOLED,
    "Pooled, no isotonic step": monots.AutoMonotone(isotonic=False),
    "Alone": ALONE,
    "Alone, no isotonic step": monots.AutoMonotone(pool=False, isotonic=False),
}


def tasks(folder, row):
    """At each cutoff: a column for each series, frames like it for the covariates, and what then happened."""
    table = pd.read_csv(folder / row.file, dtype={"unique_id": str}, parse_dates=["ds"])
    wide = table[table["unique_id"] != row.leave_out].pivot(index="ds", columns="unique_id").asfreq(row.freq)
    y = wide["y"].astype(float).iloc[:, spread(0, wide["y"].shape[1] - 1, MAX_SERIES)]
    for cut in spread(int(0.6 * len(y)), len(y) - row.horizon, CUTOFFS):
        start, stop = max(cut - (MAX_HISTORY if row.freq == "h" else 730), 0), cut + row.horizon
        names = y.columns[y.iloc[start:cut].notna().any()]
        known = {x: wide[x][names].iloc[start:stop].ffill().bfill().fillna(0) for x in row.known.split()}
        yield y[names].iloc[start:cut], known, y[names].iloc[cut:stop]


def losses(model, y, known, actual):
    """Each series' WIS."""
    frames = {"y": y.reindex(y.index.append(actual.index)) if known else y, **known}
    table = pd.DataFrame({name: frame.astype(float).unstack() for name, frame in frames.items()})
    table = table.rename_axis(["unique_id", "ds"]).reset_index()
    panel = monots.forecast(table, len(actual), model=model, known=list(known) or None, missing="unknown")
    quantiles = panel.to_frame(LEVELS).set_index(["unique_id", "ds"]).drop(columns="mean")
    errors = actual.unstack().reindex(quantiles.index).to_numpy()[:, None] - quantiles
    return pinball(errors, LEVELS).mean(axis=1).groupby("unique_id").mean()


def ratio(ours, theirs):
    """The geometric mean over series."""
    return np.exp(np.log((ours + COUNT_PADDING) / (theirs + COUNT_PADDING)).mean())


def mean_losses(model, every):
    return pd.concat([losses(model, *task) for task in every], axis=1).mean(axis=1)


def rows_of(folder, name):
    rows = pd.read_csv(folder / name, keep_default_na=False)
    return {row.file.split(".")[0]: row for row in rows.itertuples()}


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
        for _ in range(2 * CUTOFFS):
            cut = {name: x[: rng.integers(0.6 * len(x), len(x))][-n - h :] for name, x in series.items()}
            y = pd.DataFrame({name: pd.Series(x, dates[-len(x) :]) for name, x in cut.items()})
            every.append((y[:-h], {}, y[-h:]))
        ratios[f"{len(series)} {label}"] = ratio(mean_losses(POOLED, every), mean_losses(ALONE, every))
    show(pd.DataFrame({"Pooled over alone": ratios}).rename_axis("Unrelated series"), 3)


if __name__ == "__main__":
    sections = {section.__name__: section for section in (panels, new, unrelated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=sections, nargs="+", default=list(sections))
    options = parser.parse_args()
    warnings.simplefilter("ignore", monots.DataNotice)
    for name in options.only:
        sections[name](options.folder)
