"""A backtest's forecasts against what happened."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from monots.arrays import Ints
from monots.distributions.levels import central_levels, quantile_column
from monots.errors import DataError
from monots.evaluation import Backtest
from monots.plots.choices import check_choice, check_ids, check_periods
from monots.plots.fan import INTERVALS, Recent, draw_fan, largest, series_axes, which_series
from monots.plots.marks import cell_edges, draw_observed, is_sparse, runs, sample_rows, time_note, x_positions
from monots.plots.style import DOTS, ORANGE, grid_axes, heading, label, legend, one_axes, value_axis
from monots.timeline import History, is_counts

SHOWN_MODELS, SHOWN_SERIES, SHOWN_PERIODS = 3, 6, 200
MOST_FANS, MOST_RULED = 200, 20
LEVELS = np.concatenate([central_levels(width) for width in INTERVALS])


def plot_backtest(
    bt: Backtest,
    ax: Axes | None = None,
    *,
    model: str | None = None,
    ids: Any = None,
    step: int | None = None,
    periods: Recent = None,
) -> Axes:
    """Draw past forecasts over the values that followed, and mark the values outside the 90% interval.

    Each fan is the whole horizon of one origin. Where horizons overlap, some origins are skipped.

    Parameters
    ----------
    bt : Backtest
    ax : matplotlib.axes.Axes, optional
        Draw one model and one series on these. A new figure has the three best models or, for a panel, the
        best model on the six largest series.
    model : str, optional
        By default the best.
    ids : id or sequence of ids, optional
        The series of a panel.
    step : int, optional
        Draw every origin's forecast this many periods ahead, instead of whole horizons.
    periods : int or "all", optional
        How far back to go from the last forecast; by default 200 periods, and at least two horizons.

    Returns
    -------
    matplotlib.axes.Axes
        The first, if there are several; ``ax.figure.axes`` has them all.
    """
    table, models = bt.to_frame(LEVELS), scored_models(bt)
    if model is None:
        models = models[: SHOWN_MODELS if ax is None and len(bt.ids) == 1 else 1]
    else:
        models = [check_choice("model", model, models)]
    table = table[table["model"].isin(models)]
    chosen = largest(table, "y", SHOWN_SERIES if ax is None else 1) if ids is None else check_ids(ids, bt.ids)
    if step is not None:
        table = table[table["step"] == check_choice("step", step, np.unique(table["step"]).tolist())]
    pairs = [(name, unique_id) for name in models for unique_id in chosen]
    if len(pairs) == 1:
        axes = [one_axes(ax)]
    elif ax is not None:
        raise DataError(f"One axes holds one series, not {len(chosen)}. Leave out ax=.")
    else:
        axes = series_axes(len(chosen)) if len(chosen) > 1 else grid_axes(len(models), 1, (8.0, 2.3))

    reach = reach_in_words(bt, step)
    entries: dict[str, Any] = {}
    for each, (name, unique_id) in zip(axes, pairs, strict=True):
        rows = table[(table["model"] == name) & (table["unique_id"] == unique_id)]
        entries |= draw_backtest(each, bt.history(unique_id), rows, periods)
        alone = f"{unique_id}: {name}, {reach}"
        title = str(unique_id) if len(chosen) > 1 else name if len(models) > 1 else alone
        label(each, title, time_note(pd.Index(rows["ds"])))
    if len(models) > 1:
        limits = np.array([each.get_ylim() for each in axes])
        for each in axes:
            each.set_ylim(limits.min(), limits.max())
        best = f", the best {len(models)} of {len(bt.models)} models" * (len(models) < len(bt.models))
        heading(axes[0], f"{chosen[0]}: {reach}{best}")
    elif len(chosen) > 1:
        heading(axes[0], f"{models[0]}, {reach}{which_series(len(chosen), len(bt.ids), ids is None)}")
    legend(axes, entries)
    return axes[0]


def scored_models(bt: Backtest) -> list[str]:
    """The models that have scores, best first."""
    summary = bt.summary()
    models = list(summary.index[summary["forecasts"] > 0])
    if not models:
        raise DataError("No forecast could be scored, so there is nothing to draw. See .failures.")
    return models


def reach_in_words(bt: Backtest, step: int | None = None) -> str:
    gap = bt.settings["gap"]
    first, last = (step, step) if step else (gap + 1, gap + bt.settings["h"])
    return f"{f'{first} to ' * (first < last)}{last} period{'s' * (last > 1)} ahead"


def draw_backtest(ax: Axes, history: History, rows: pd.DataFrame, periods: Recent) -> dict[str, Any]:
    """One model's rows for one series, in order of cutoff and step. Returns the legend's entries."""
    positions = history.timeline.positions(pd.Index(rows["ds"]))
    h = rows["step"].nunique()
    end, span = int(positions.max()) + 1, int(np.ptp(positions)) + 1
    shown = max(check_periods("periods", periods, max(SHOWN_PERIODS, 2 * h), span), h)
    picked = _apart(positions.reshape(-1, h), ~rows["failed"].to_numpy()[::h], end - shown)
    rows, positions = rows.iloc[picked], positions[picked]

    first = int(positions.min(initial=end - h))
    start = max(first - max((end - first) // 12, 20 - (end - first), 3), 0)
    x = x_positions(ax, history.timeline.labels(start, end))
    y, counts = history.y[start:end], is_counts(history, "auto")
    sparse = is_sparse(counts, y)
    entries = draw_observed(ax, x[: len(y)], y, sparse)

    def spread(columns: list[str]) -> np.ndarray:
        values = np.full((end - start, len(columns)), np.nan)
        values[positions - start] = rows[columns].to_numpy(np.float64)
        return values

    means = spread(["mean"])[:, 0]
    bands = {width: spread(list(map(quantile_column, central_levels(width)))) for width in INTERVALS}
    if h == 1 or len(positions) > MOST_FANS * h:  # one ribbon, broken only where nothing was forecast
        stepped = sparse or bool((np.diff(runs(~np.isnan(means))) == 1).any())
        fans = [slice(0, len(x))]
    else:
        stepped, fans = sparse, [slice(at, at + h) for at in positions[::h] - start]
    edges = cell_edges(x)
    for fan in fans:
        blocks = edges[fan.start : fan.stop + 1] if stepped else None
        entries |= draw_fan(ax, x[fan], means[fan], {w: band[fan] for w, band in bands.items()}, blocks)

    if 1 < len(fans) <= MOST_RULED:
        starts, across = edges[[fan.start for fan in fans]], ax.get_xaxis_transform()
        entries["origin"] = ax.vlines(starts, 0, 1, DOTS, ":", linewidth=0.7, transform=across, zorder=0.6)

    lower, upper = bands[max(INTERVALS)][: len(y)].T
    missed = np.flatnonzero((y < lower) | (y > upper))
    if len(missed):
        missed = missed[sample_rows(len(missed))]
        (entries["outside 90%"],) = ax.plot(x[missed], y[missed], "o", color=ORANGE, markersize=3.6, zorder=4)
    ax.margins(x=0.01)
    value_axis(ax, counts)
    return entries


def _apart(targets: Ints, made: np.ndarray, earliest: int) -> Ints:
    """The rows of the latest origins whose horizons do not overlap, given each origin's target positions."""
    kept, limit = [], np.inf
    for origin in np.flatnonzero(made & (targets[:, 0] >= earliest))[::-1]:
        if targets[origin, -1] < limit:
            kept.append(origin)
            limit = targets[origin, 0]
    return np.arange(targets.size).reshape(targets.shape)[kept[::-1]].ravel()
