"""A backtest's scores and calibration."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from monots.evaluation import Backtest
from monots.plots.backtest import reach_in_words, scored_models
from monots.plots.choices import check_choice
from monots.plots.marks import draw_named_bars
from monots.plots.style import (
    BLUE,
    COMPACT,
    GRID,
    MUTED,
    SMALL,
    grid_axes,
    heading,
    label,
    legend,
    number_axis,
    one_axes,
    series_style,
)

SCORE_NAMES = {
    "wis": "WIS",
    "crps": "CRPS",
    "log_score": "Log score",
    "mae": "MAE",
    "rmse": "RMSE",
    "mase": "MASE",
}
REFERENCE_LINE: dict[str, Any] = {"color": MUTED, "linewidth": 1, "linestyle": (0, (4, 3))}


def plot_scores(bt: Backtest, ax: Axes | None = None, *, score: str = "wis") -> Axes:
    """Draw each model's mean score by the number of periods ahead.

    Parameters
    ----------
    bt : Backtest
    ax : matplotlib.axes.Axes, optional
    score : {"wis", "crps", "log_score", "mae", "rmse", "mase"}

    Returns
    -------
    matplotlib.axes.Axes
    """
    name = SCORE_NAMES[check_choice("score", score, SCORE_NAMES)]
    models, scores = scored_models(bt), bt.summary(by="step")[score]
    unit = ", in typical changes of a series" * (len(bt.ids) > 1 and score not in ("log_score", "mase"))
    ax, entries = one_axes(ax, COMPACT), {}
    if bt.settings["h"] == 1:
        colours = [_model_style(bt, model)["color"] for model in models]
        draw_named_bars(ax, models, scores.loc[models].to_numpy(), colours)
        label(ax, f"{name}, {reach_in_words(bt)} (lower is better)", name + unit)
        return ax
    for rank, model in enumerate(models):
        by_step = scores.loc[model]
        (entries[model],) = ax.plot(
            by_step.index.to_numpy(),
            by_step.to_numpy(),
            markevery=-(-len(by_step) // 12),
            zorder=3 - rank / len(models),
            **_model_style(bt, model),
        )
    number_axis(ax.xaxis, whole=True)
    number_axis(ax.yaxis)
    if score != "log_score":
        ax.set_ylim(0, 1.06 * max(ax.dataLim.y1, 0) or 1)
    label(ax, f"{name} by step (lower is better)", "periods ahead", name + unit)
    legend(ax, entries)
    return ax


def plot_pit(bt: Backtest, ax: Axes | None = None, *, model: str | None = None, bins: int = 10) -> Axes:
    """Draw the PIT histogram: where within its forecast each value fell.

    Level bars mean good calibration. A U means intervals that are too narrow, a hump intervals that are too
    wide, and a slope a bias.

    Parameters
    ----------
    bt : Backtest
    ax : matplotlib.axes.Axes, optional
        Draw one model on these, by default the best. A new figure has every model.
    model : str, optional
    bins : int

    Returns
    -------
    matplotlib.axes.Axes
        The first, if there are several; ``ax.figure.axes`` has them all.
    """
    models, pit = scored_models(bt), bt.pit(bins)
    if model is not None or ax is not None:
        models = [models[0] if model is None else check_choice("model", model, models)]
    axes = grid_axes(len(models), 3, (3.1, 2.4)) if len(models) > 1 else [one_axes(ax, COMPACT)]
    for each, name in zip(axes, models, strict=True):
        rows = pit[pit["model"] == name]
        each.bar(rows["lower"] + 0.5 / bins, rows["share"], 0.92 / bins, color=BLUE, alpha=0.6, linewidth=0)
        reference = each.axhline(1 / bins, **REFERENCE_LINE)
        # Every model gets one scale, even when each is drawn by a call of its own.
        each.set(xlim=(0, 1), ylim=(0, max(1.06 * pit["share"].max(), min(2 / bins, 1.06))))
        each.set_xticks([0, 0.5, 1], ["low", "middle", "high"])
        number_axis(each.yaxis)
        each.yaxis.set_major_formatter(PercentFormatter(1, decimals=0 if bins <= 25 else None))
        label(
            each,
            name if len(models) > 1 else f"PIT of {name}",
            "place within the forecast",
            "share of values",
        )
    if len(models) > 1:
        heading(axes[0], "Calibration (PIT): level bars are best")
    legend(axes, {"perfect calibration": reference})
    return axes[0]


def plot_coverage(bt: Backtest, ax: Axes | None = None) -> Axes:
    """Draw how often each model's central intervals held the value, against how often they should.

    For counts this is the ``adjusted`` column of :meth:`Backtest.coverage`, whose ideal is the diagonal.

    Parameters
    ----------
    bt : Backtest
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    models, coverage = scored_models(bt), bt.coverage()
    ax, entries = one_axes(ax, COMPACT), {}
    ax.plot([0, 1], [0, 1], **REFERENCE_LINE)
    for rank, model in enumerate(models):
        rows = coverage[coverage["model"] == model]
        (entries[model],) = ax.plot(
            rows["nominal"], rows["adjusted"], zorder=3 - rank / len(models), **_model_style(bt, model)
        )
    note: dict[str, Any] = {"color": MUTED, "size": SMALL, "style": "italic"}
    ax.text(0.03, 0.9, "intervals too wide", va="center", **note)
    ax.text(0.99, 0.1, "intervals too narrow", ha="right", va="center", **note)
    ax.set(xlim=(0, 1.02), ylim=(0, 1.02))
    ax.grid(axis="x", color=GRID, linewidth=0.8)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_ticks(np.linspace(0, 1, 6))
        axis.set_major_formatter(PercentFormatter(1))
    label(ax, "Coverage (the diagonal is best)", "the interval's probability", "share of values inside")
    legend(ax, entries)
    return ax


def _model_style(bt: Backtest, model: str) -> dict[str, Any]:
    """A model looks the same in every plot of a backtest, whatever its rank."""
    return series_style(list(bt.models).index(model))
