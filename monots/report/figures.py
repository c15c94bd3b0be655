"""The report's pictures, and the fit and the tests behind some of them."""

import re
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from monots.diagnostics import ShapeTest, shape_tests
from monots.estimators.monotonicity_result import show
from monots.evaluation import Backtest
from monots.execution.notices import reason_of
from monots.features.periods import check_season
from monots.models.auto import AutoMonotone
from monots.models.base import BaseModel
from monots.models.bayes import BayesIsotonicAR
from monots.models.isotonic import IsotonicAR
from monots.plots import plot_calendar, plot_coverage, plot_monotonicity, plot_pit, plot_scores, plot_surface
from monots.plots.backtest import LEVELS, draw_backtest
from monots.plots.effects import calendar_of
from monots.plots.fan import sizes_of
from monots.plots.marks import time_note
from monots.plots.shape import Slices, draw_curve
from monots.plots.style import label, legend
from monots.report.pictures import FULL, HALF, LOW, THIRD, Picture, picture
from monots.timeline import History

MOST_EXAMPLES, MOST_MODELS, MOST_FEATURES = 4, 12, 8
# The sign of a drift term is not the direction of the series, which the page gives once.
_DRIFT = re.compile(r"; (rises|falls) with the trend|, (in|de)creasing in trend")
MONOTONE = (AutoMonotone, IsotonicAR, BayesIsotonicAR)


def forecasts(bt: Backtest, model: str | None) -> tuple[list[Picture], pd.Series]:
    """A model's forecasts of a few series from the largest down, and every series' size, largest first."""
    table = bt.to_frame(LEVELS)
    table = table[table["model"] == (model or next(iter(bt.models)))]
    sizes = sizes_of(table, "y").sort_values(ascending=False, kind="stable")
    forecast = sizes.index[sizes.index.isin(table.loc[~table["failed"] & table["y"].notna(), "unique_id"])]
    if model is None:
        return [], sizes
    count = min(len(forecast), MOST_EXAMPLES)
    chosen = forecast[[rank * len(forecast) // count for rank in range(count)]]

    def draw(ax: Axes, unique_id: Any) -> None:
        rows = table[table["unique_id"] == unique_id]
        periods = None if ax.figure.bbox.width > 2 * ax.figure.bbox.height else max(60, 3 * bt.settings["h"])
        entries = draw_backtest(ax, bt.history(unique_id), rows, periods)
        label(ax, "", time_note(pd.Index(rows["ds"])))
        legend(ax, entries)

    size = HALF if count > 1 else FULL
    return [picture(partial(draw, unique_id=each), size, str(each)) for each in chosen], sizes


def scores(bt: Backtest, models: list[str]) -> dict[str, Any]:
    """Scores by step ahead, coverage, and each model's PIT."""
    if not models:
        return {}

    def draw_pit(ax: Axes, model: str) -> None:
        plot_pit(bt, ax, model=model)
        ax.set(xlabel="", ylabel="")
        ax.legend_.remove()  # type: ignore[union-attr]

    return {
        "by_step": picture(partial(plot_scores, bt), FULL) if bt.settings["h"] > 1 else None,
        "coverage": picture(partial(plot_coverage, bt), (4.2, 4.2)),
        "pit": [picture(partial(draw_pit, model=model), THIRD, model) for model in models[:MOST_MODELS]],
    }


def shape(bt: Backtest, ranking: list[str], history: History) -> dict[str, Any]:
    """The best monotone model that can be fitted to the series as it now stands, or the reason for none."""
    window, reason = bt.settings["window"] or len(history), None
    recent = history.window(max(len(history) - window, 0), len(history))
    monotone = {name: model for name in ranking if isinstance(model := bt.models[name], MONOTONE)}
    for name, model in monotone.items():
        try:
            data = Slices.of(model.fit_history(recent))
        except Exception as error:  # as in the backtest itself, a model's failure is a finding
            reason = reason or f"{name} could not be fitted to {history.name}. {reason_of(error)}"
        else:
            return {"model": name, "rivals": len(monotone) > 1 and not reason, **_describe(data)}
    return {"model": None, "reason": reason}


def tests(bt: Backtest, history: History) -> dict[str, Any]:
    """The monotonicity tests, after taking out the season that a model was given, or else the calendar's."""
    given = (check_season(model.season) for model in bt.models.values() if isinstance(model, BaseModel))
    season: Any = next((periods for periods in given if periods and periods != "auto"), "auto")
    found = list(shape_tests(history, season=season).values())
    removed = found[0].removed
    run = [test for test in found if test.result][:MOST_FEATURES]
    value = "adjusted value" if removed else "value"
    pictures = [
        picture(partial(plot_monotonicity, test.drawn(value)), caption=f"Against {test.against}")
        for test in run
    ]
    return {"rows": found, "findings": list(map(_finding, found)), "removed": removed, "pictures": pictures}


def _finding(test: ShapeTest) -> str:
    """Whether the direction changes. Naming one would seem to contradict the current trend."""
    if (result := test.result) is None:
        return ""
    if test.outcome == "consistent":
        return f"The mean shows no change of direction ({result.evidence})."
    where = result.violation or result.unresolved
    stretch = " between {} and {}".format(*map(show, where)) if where else " in places" * result.reject
    if result.reject:
        season = " That may be a season, which takes two cycles of data to tell." * bool(test.season_left)
        return f"It goes against its overall direction{stretch} ({result.evidence}).{season}"
    return (
        f"It goes against its overall direction{stretch or ' at present'}, in a way that this test "
        f"cannot judge ({result.evidence})."
    )


def _describe(data: Slices) -> dict[str, Any]:
    fitted = data.fitted

    def draw(ax: Axes, feature: str) -> None:
        draw_curve(ax, data, feature, 0.95)

    features = data.by_strength()[:MOST_FEATURES]
    pictures = [
        picture(partial(draw, feature=name), LOW, "The trend term" if name == "trend" else None)
        for name in features
    ]
    if len(data.names) == 2:
        pictures.append(
            picture(partial(plot_surface, fitted), caption="Both inputs together: darker is higher")
        )
    effects = calendar_of(fitted).columns[:MOST_FEATURES]
    return {
        "findings": {name: _DRIFT.sub("", text) for name, text in fitted.findings().items()},
        "sampled": len(data.sample) if len(data.sample) < data.periods else None,
        "several": len(data.names) > 1,
        "features": data.names,
        "adjusted": data.is_adjusted,
        "pictures": pictures,
        "calendar": [picture(partial(plot_calendar, fitted, effect=name), LOW) for name in effects],
    }
