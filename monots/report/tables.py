"""The report's tables, as rows for its template. None grows with the number of series."""

from typing import Any

import numpy as np
import pandas as pd

from monots.evaluation import Backtest
from monots.evaluation.result import skill_as_in_verdict
from monots.models.base import BaseModel
from monots.timeline import History

MOST_SERIES, MOST_KINDS, MOST_NAMED, LONGEST_MESSAGE = 100, 20, 8, 500

PARTICULARS = r"'[^']*'|\"[^\"]*\"|\d+"  # names and numbers, in which messages of one kind differ

Row = dict[str, Any]


def leaderboard(bt: Backtest) -> list[Row]:
    """Every model's scores, best first, with its skill against the baseline."""
    board, comparison = bt.summary(), skill_as_in_verdict(bt)
    board = board.join(comparison[["skill", "lower", "upper", "p_value"]])
    board["is_baseline"] = ~board.index.isin(comparison.index)
    board["by_luck"] = board.index.isin(comparison.index[comparison["by_luck"]])
    board["bar"] = (board["wis"] / board["wis"].max()).fillna(0)
    coverage = bt.coverage()
    board["calibrated_90"] = coverage[coverage["nominal"] == 0.9].set_index("model")["adjusted"]
    return board.reset_index().to_dict("records")


def by_series(bt: Backtest, models: list[str], sizes: pd.Series) -> list[Row]:
    """The best model on each of a panel's largest series."""
    if len(bt.ids) == 1 or not models:
        return []
    wis, rows = bt.summary(by="unique_id")["wis"], []
    for unique_id, size in sizes.head(MOST_SERIES).items():
        scores = np.array([wis.loc[(model, unique_id)] for model in models])
        tied = np.flatnonzero(np.isclose(scores, scores.min(), rtol=1e-9, atol=0))
        best = "a tie" if len(tied) > 1 else models[tied[0]] if len(tied) else "not scored"
        rows.append({"id": unique_id, "size": size, "best": best, "wis": scores.min(), "overall": scores[0]})
    return rows


def failures(bt: Backtest) -> Row:
    """Failed forecasts, by model and by kind of reason."""
    left_out = bt.failures["model"].isna()
    return _grouped(bt.failures, "reason") | {
        "left_out": int(left_out.sum()),
        "failed": int((~left_out).sum()),
    }


def notices(bt: Backtest) -> Row:
    return _grouped(bt.notices.assign(model=None), "message")


def settings(bt: Backtest, history: History) -> dict[str, str]:
    """How the backtest was run, in words."""
    given, timeline = bt.settings, history.timeline
    first, last = given["cutoffs"][[0, -1]].astype(str)
    window, refit, step = given["window"], given["refit"], given["step"]
    if len(bt.ids) > 1:
        data = f"{len(bt.ids):,} series, {timeline.description}"
    else:
        data = f"{_periods(len(history))}, {timeline.description}"
        data += f", {timeline.name_of(0)} to {timeline.name_of(len(history) - 1)}"
        unknown = int(np.isnan(history.y).sum())
        data += f"; {unknown:,} with no value" * bool(unknown)
    origins = f"{given['origins']:,}, from {first} to {last}, "
    origins += f"{_periods(step)} apart" if step else "unevenly spaced"
    refits = {0: "at the first origin only", 1: "at every origin"}
    lines = {
        "Data": data,
        "Horizon": _periods(given["h"]),
        "Reporting delay": _periods(given["gap"]) * bool(given["gap"]),
        "Origins": origins if given["origins"] > 1 else f"1, at {last}",
        "Training data": f"the last {_periods(window)}" if window else "everything up to the origin",
        "Models fitted": refits.get(refit, f"once in {refit} origins, and updated in between"),
        "Known covariates": ", ".join([*history.known, *history.factors]),
        "Past covariates": ", ".join(history.past),
        "Exposure": "given" * (history.exposure is not None),
        "Seed": str(given["seed"]),
    }
    return {name: text for name, text in lines.items() if text}


def models(bt: Backtest) -> dict[str, str]:
    """What each model is."""
    lines = {}
    for name, model in bt.models.items():
        summary = (type(model).__doc__ or "").strip().partition("\n")[0].replace("`", "")
        if isinstance(model, BaseModel):
            lines[name] = f"{model}. " * (name != model.name) + summary
        else:  # its repr could hold a memory address, or what was never meant to be handed on
            lines[name] = f"A custom model of the class {type(model).__name__}."
    return lines


def _periods(number: int) -> str:
    return f"{number:,} period{'s' * (number != 1)}"


def _grouped(table: pd.DataFrame, column: str) -> Row:
    """The commonest kinds of message, each with one example, and how many kinds are left over."""
    keys = [
        table["model"].astype(object).fillna(""),
        table[column].astype(str).str.replace(PARTICULARS, "", regex=True),
    ]
    groups = sorted(table.groupby(keys, sort=False).indices.values(), key=len, reverse=True)
    rows = []
    for positions in groups[:MOST_KINDS]:
        alike = table.iloc[positions]
        first, ids = alike.iloc[0], alike["unique_id"].unique()
        cutoffs = pd.Index(list(alike["cutoff"].dropna()) if "cutoff" in alike else []).unique().sort_values()
        rows.append(
            {
                "model": None if pd.isna(first["model"]) else first["model"],
                "times": len(alike),
                "message": first[column][:LONGEST_MESSAGE] + "…" * (len(first[column]) > LONGEST_MESSAGE),
                "ids": list(ids[:MOST_NAMED]),
                "more_ids": max(len(ids) - MOST_NAMED, 0),
                "cutoffs": list(cutoffs[[0, -1]].unique().astype(str)) if len(cutoffs) else [],
            }
        )
    return {"rows": rows, "more": len(groups) - len(rows)}
