"""The default model on the arena: accuracy beside the stored peers, an ablation, and speed."""

import warnings
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
import pandas as pd
from arena import LEVELS, geometric_mean, mean_by_model, relative_wis, score, tasks
from sections import run_sections, show

import monots

DEFAULT = monots.AutoMonotone()
ABLATIONS = {
    "AutoMonotone": DEFAULT,
    "without the isotonic step": monots.AutoMonotone(isotonic=False),
    "without the season": monots.AutoMonotone(season=None),
    "without the linear predictor": monots.IsotonicAR(levels=[0.2], trend=False),
}


def quantiles(model, task):
    """A model is told the season only where the series has no calendar to read it from."""
    if not isinstance(task.history.index, pd.DatetimeIndex) and model.season == "auto":
        model = replace(model, season=task.season)
    return monots.forecast(task.history, len(task.actual), model=model).quantile(LEVELS).to_numpy(float)


def auto_ets(task):
    """statsforecast's AutoETS, inside MSTL where the season is too long for it."""
    from statsforecast.models import MSTL, AutoETS

    y = task.history.interpolate(limit_direction="both").to_numpy()
    season = task.season if len(y) > 2 * task.season else 1
    model = AutoETS(season, model="ZZZ" if season > 1 else "ZZN")
    model = model if season <= 24 else MSTL(season, trend_forecaster=AutoETS(model="ZZN"))
    widths = [round(100 * (1 - 2 * level)) for level in LEVELS[:11]]
    with warnings.catch_warnings(action="ignore"):
        out = model.forecast(y=y, h=len(task.actual), level=sorted(widths))
    return np.column_stack(
        [*(out[f"lo-{w}"] for w in widths), out["mean"], *(out[f"hi-{w}"] for w in widths[::-1])]
    )


def with_peers(folder, models):
    every = list(tasks(folder))
    ours = [score(name, partial(quantiles, model), every) for name, model in models.items()]
    return pd.concat([pd.read_csv(folder / "peer_scores.csv", dtype={"series": str}), *ours])


def overall(scores):
    ratios = relative_wis(scores)
    columns = {"WIS over AR's": np.exp(np.log(ratios).mean()), "Worst data set": ratios.max()}
    return pd.DataFrame(columns | {"90% coverage": mean_by_model(scores, "cover90")}).sort_values(
        "WIS over AR's"
    )


def peers(folder):
    scores = with_peers(folder, {"AutoMonotone": DEFAULT})
    show(overall(scores), 3)
    ratios = relative_wis(scores)
    ratio = ratios["AutoMonotone"] / ratios["Chronos2"]
    show(ratios[["AutoMonotone", "Chronos2", "AutoETS"]].assign(**{"Over Chronos2": ratio}), 2)
    halves = {"all": ratio, "tuning half": ratio[::2], "checking half": ratio[1::2]}
    columns = ["WIS over Chronos2's", "from", "to"]
    show(pd.DataFrame(map(geometric_mean, halves.values()), list(halves), columns), 3)


def ablation(folder):
    show(overall(with_peers(folder, ABLATIONS)).loc[list(ABLATIONS)], 3)


def speed(folder):
    every, forecasters = (
        list(tasks(folder)),
        {"AutoMonotone": partial(quantiles, DEFAULT), "AutoETS": auto_ets},
    )
    for forecaster in forecasters.values():  # neither is charged for loading or compiling
        for task in every[::100]:
            forecaster(task)
    # They take turns by data set, so that a change in the machine's load falls on both.
    parts = [list(part) for _, part in groupby(every, key=lambda task: task.dataset)]
    scores = pd.concat(score(*pair, part) for part in parts for pair in forecasters.items())
    times = 1000 * mean_by_model(scores, "seconds")
    show(pd.DataFrame({"CPU ms a forecast": times, "Over AutoETS": times / times["AutoETS"]}), 3)


if __name__ == "__main__":
    run_sections(__doc__, peers, ablation, speed)
