"""Monitored values, with the expected band and the alarms."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from monots.errors import DataError
from monots.plots.choices import check_ids, check_periods
from monots.plots.fan import SHOWN_SERIES, Recent, series_axes
from monots.plots.marks import cell_edges, draw_band, draw_observed, is_sparse, time_note, x_positions
from monots.plots.style import BLUE, ORANGE, heading, label, legend, one_axes, value_axis
from monots.timeline.history import not_counts

if TYPE_CHECKING:
    from monots.monitoring.result import Monitoring

SHOWN_PERIODS = 60
TALLEST, FEW = 2.5, 4  # the axis reaches so many times the largest count, or a few


def plot_alarms(
    result: "Monitoring", ax: Axes | None = None, *, ids: Any = None, periods: Recent = None
) -> Axes:
    """Draw each period's value beside the band that was expected at the time, and mark the alarms.

    An alarm inside the band ends a run of values that are unusual together.

    Parameters
    ----------
    result : Monitoring
    ax : matplotlib.axes.Axes, optional
        Draw a single series on these.
    ids : id or sequence of ids, optional
        The series, at most 48. By default the nine most unusual.
    periods : int or "all", optional
        How many periods to show, if more than were checked; 60 by default.

    Returns
    -------
    matplotlib.axes.Axes
        The first series'; ``ax.figure.axes`` has them all.
    """
    shown = check_periods("periods", periods, SHOWN_PERIODS, np.iinfo(np.int32).max)
    chosen = (
        list(result.ids[: SHOWN_SERIES if ax is None else 1]) if ids is None else check_ids(ids, result.ids)
    )
    if len(chosen) > 1 and ax is not None:
        raise DataError(f"One axes holds one series, not {len(chosen)}. Leave out ax=.")
    axes = series_axes(len(chosen)) if len(chosen) > 1 else [one_axes(ax)]
    entries: dict[str, Any] = {}
    for each, unique_id in zip(axes, chosen, strict=True):
        rows = result.band(unique_id, shown)
        entries |= _draw(each, rows, result.options.alpha)
        if result.first_reports:
            entries = {"early report" if name == "observed" else name: key for name, key in entries.items()}
        title = str(unique_id) if len(chosen) > 1 else result.trend(unique_id)
        label(each, title, time_note(pd.Index(rows["ds"])))
    if len(chosen) > 1:
        heading(axes[0], result.headline)
    legend(axes, entries)
    return axes[0]


def _draw(ax: Axes, rows: pd.DataFrame, alpha: float) -> dict[str, Any]:
    x = x_positions(ax, pd.Index(rows["ds"]))
    y, expected, lower, upper = rows[["y", "expected", "lower", "upper"]].to_numpy().T
    counts, alarms, edges = not not_counts(y).any(), rows["alarm"].to_numpy(), cell_edges(x)
    entries = draw_observed(ax, x, y, is_sparse(counts, y))
    (entries["expected"],) = ax.plot(edges.repeat(2)[1:-1], expected.repeat(2), color=BLUE, linewidth=1.2)
    entries[f"usual range ({100 * (1 - 2 * alpha):.10g}%)"] = draw_band(
        ax, edges, lower, upper, 0.16, steps=True
    )
    (entries["alarm"],) = ax.plot(x[alarms], y[alarms], "D", color=ORANGE, markersize=4.5, zorder=4)
    ax.margins(x=0.01)
    value_axis(ax, counts)
    # A band from a short history can be so wide that it would flatten the values.
    bottom, top = ax.get_ylim()
    if counts and top > (most := TALLEST * max(np.nanmax(y, initial=0), FEW)):
        ax.set_ylim(max(bottom, -0.03 * most), most)
    return entries
