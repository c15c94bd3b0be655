"""Fixed rolling-origin tasks over a folder of data sets, and the score that ranks forecasters on them.

The folder holds long tables (``unique_id,ds,y``), an ``index.csv`` (``file,freq,season,horizon,kind``) and
the peers' ``peer_scores.csv``. A forecaster maps a task to quantiles: steps by LEVELS.
"""

import time
from dataclasses import dataclass

import numpy as np
import pandas as pd

from monots.distributions.levels import HUB_LEVELS

LEVELS = np.array(HUB_LEVELS)
REFERENCE = "AR"
COUNT_PADDING = 0.05  # keeps the ratio finite on an all-zero series, where a false alarm should still cost
MAX_SERIES, MAX_HISTORY = 8, 1500
PANEL_SERIES, PANEL_CUTOFFS = 60, 16


@dataclass(frozen=True)
class Task:
    dataset: str
    series: str
    history: pd.Series
    actual: np.ndarray
    season: int
    kind: str


def spread(first, last, count):
    return np.unique(np.linspace(first, last, count).round().astype(int))


def tasks(folder):
    """Origins spread over the last 40% of each series, the same ones on every call."""
    for row in pd.read_csv(folder / "index.csv").itertuples():
        table = pd.read_csv(folder / row.file, dtype={"unique_id": str})
        if row.freq != "int":
            table["ds"] = pd.to_datetime(table["ds"])
        names = sorted(table["unique_id"].unique())
        names = [names[i] for i in spread(0, len(names) - 1, MAX_SERIES)]
        for name in names:
            y = table[table["unique_id"] == name].set_index("ds")["y"].astype(float)
            y = y if row.freq == "int" else y.asfreq(row.freq)
            y = y.loc[y.first_valid_index() : y.last_valid_index()]
            for origin in spread(int(0.6 * len(y)), len(y) - row.horizon, max(12, 40 // len(names))):
                history = y.iloc[max(0, origin - MAX_HISTORY) : origin]
                actual = y.iloc[origin : origin + row.horizon].to_numpy()
                if np.isfinite(actual).any():
                    yield Task(row.file.split(".")[0], name, history, actual, row.season, row.kind)


def rows_of(folder, listing):
    """The rows of ``index.csv`` or ``panels.csv``, by data set."""
    rows = pd.read_csv(folder / listing, keep_default_na=False)
    return {row.file.split(".")[0]: row for row in rows.itertuples()}


def read_panel(folder, row):
    """A column for each series; frames like it for the covariates; the cutoffs; and the longest history."""
    table = pd.read_csv(folder / row.file, dtype={"unique_id": str}, parse_dates=["ds"])
    wide = table[table["unique_id"] != row.leave_out].pivot(index="ds", columns="unique_id").asfreq(row.freq)
    y = wide["y"].astype(float).iloc[:, spread(0, wide["y"].shape[1] - 1, PANEL_SERIES)]
    known = {name: wide[name][y.columns].astype(float) for name in row.known.split()}
    cuts = spread(int(0.6 * len(y)), len(y) - row.horizon, PANEL_CUTOFFS)
    return y, known, cuts, MAX_HISTORY if row.freq == "h" else 730


def filled(covariates):
    return {name: frame.ffill().bfill().fillna(0) for name, frame in covariates.items()}


def long_table(frames):
    table = pd.DataFrame({name: frame.unstack() for name, frame in frames.items()})
    return table.rename_axis(["unique_id", "ds"]).reset_index()


def pinball(errors, levels):
    """Twice the quantile loss: its mean over LEVELS is the weighted interval score."""
    return 2 * np.maximum(levels * errors, (levels - 1) * errors)


def score(name, forecaster, all_tasks):
    """One forecaster's mean WIS, 90% coverage and CPU seconds on each series."""
    rows = []
    for task in all_tasks:
        start = time.process_time()
        quantiles = np.asarray(forecaster(task))
        seconds = time.process_time() - start
        seen = np.isfinite(task.actual)
        actual, quantiles = task.actual[seen], quantiles[seen]
        wis = pinball(actual[:, None] - quantiles, LEVELS).mean()
        cover90 = ((quantiles[:, 2] <= actual) & (actual <= quantiles[:, -3])).mean()
        rows.append((name, task.dataset, task.kind, task.series, wis, cover90, seconds))
    columns = ["model", "dataset", "kind", "series", "wis", "cover90", "seconds"]
    return pd.DataFrame(rows, columns=columns).groupby(columns[:4], as_index=False).mean()


def relative_wis(scores):
    """WIS over the reference's, data set by model; each series is weighted by its own scale."""
    padded = scores.assign(wis=scores["wis"] + COUNT_PADDING * (scores["kind"] == "count"))
    wis = padded.pivot(index=["dataset", "series"], columns="model", values="wis")
    return wis.div(wis[REFERENCE], axis=0).groupby("dataset").mean()


def mean_by_model(scores, column):
    """Each data set counts once."""
    return scores.groupby(["model", "dataset"])[column].mean().groupby("model").mean()


def geometric_mean(ratios):
    """With its 90% bootstrap interval over data sets."""
    logs = np.log(ratios.to_numpy())
    means = np.random.default_rng(0).choice(logs, (5000, len(logs))).mean(axis=1)
    return np.exp([logs.mean(), *np.quantile(means, [0.05, 0.95])])
