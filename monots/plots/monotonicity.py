"""Where monotonicity fails."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from monots.estimators.monotonicity_result import MonotonicityResult
from monots.plots.marks import draw_dots, sample_note, sample_rows, time_note, x_positions
from monots.plots.scales import spread_out
from monots.plots.style import BLUE, INK, ORANGE, label, legend, number_axis, one_axes


def plot_monotonicity(result: MonotonicityResult, ax: Axes | None = None) -> Axes:
    """Draw the data, the mean of each bin and the nearest monotone fit, and shade where they most disagree.

    Parameters
    ----------
    result : MonotonicityResult
        From :func:`monots.monotonicity_test`.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes
    """
    ax, rows = one_axes(ax, (6.8, 4.2)), sample_rows(len(result.y))
    edges, x = x_positions(ax, result.edges), x_positions(ax, result.x[rows])
    edges = edges.clip(x.min(), x.max())  # a far value that the sample lacks must not stretch the axis
    entries: dict[str, Any] = {f"data{sample_note(len(result.y))}": draw_dots(ax, x, result.y[rows])}
    shape = "increasing" if result.increasing else "decreasing"
    entries["bin mean ± 2 s.e."] = ax.errorbar(
        _centres(x, edges),
        result.heights,
        2 * result.standard_errors,
        fmt="o",
        color=INK,
        markersize=3.5 if len(edges) < 40 else 2,
        elinewidth=1,
        zorder=3,
    )
    (entries["nearest monotone fit"],) = ax.plot(
        edges.repeat(2)[1:-1], result.projected.repeat(2), color=BLUE, linewidth=1.6
    )
    if stretch := result.violation or result.unresolved:
        start, stop = x_positions(ax, pd.Index(stretch)).clip(x.min(), x.max())
        entries["the wrong way"] = ax.axvspan(start, stop, color=ORANGE, alpha=0.14, linewidth=0, zorder=0)

    number_axis(ax.yaxis)
    dated = isinstance(result.x, pd.DatetimeIndex | pd.PeriodIndex)
    x_name = time_note(result.x) if dated else result.x_name + spread_out(ax, "x", x)
    y_name = result.y_name + spread_out(ax, "y", result.y[rows])
    evidence = "" if result.p_value is None else f" ({p_in_words(result.p_value)})"
    finding = f"Not {shape}" if result.reject else "No clear violation"
    if result.unresolved:
        finding = "No power to test"
    label(ax, f"{finding} in {result.x_name}{evidence}", x_name, y_name)
    legend(ax, entries)
    return ax


def p_in_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.{3 if p < 0.1 else 2}f}"


def _centres(x: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The mean x of each bin, since the middle of a wide bin can be far from its data."""
    bins = np.searchsorted(edges[1:-1], x)
    sizes, middles = np.bincount(bins, minlength=len(edges) - 1), (edges[:-1] + edges[1:]) / 2
    return np.where(sizes > 0, np.bincount(bins, x, len(sizes)) / np.maximum(sizes, 1), middles)
