"""Fan charts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.distributions.levels import central_levels, check_levels
from monots.errors import DataError
from monots.plots.choices import check_ids, check_periods
from monots.plots.marks import cell_edges, draw_band, draw_observed, is_sparse, time_note, x_positions
from monots.plots.style import BLUE, INK, ORANGE, grid_axes, heading, label, legend, one_axes, value_axis

if TYPE_CHECKING:
    from monots.evaluation import PanelForecast

INTERVALS = (0.5, 0.9)
SHOWN_SERIES = 9
Recent = int | Literal["all"] | None
Bands = Mapping[float, Floats]  # for each probability, periods by the interval's two ends


def plot_forecast(
    forecast: Forecast, ax: Axes | None = None, *, history: Recent = None, intervals: ArrayLike = INTERVALS
) -> Axes:
    """Draw a forecast's mean and intervals after the recent history.

    Gaps in the history are shaded, and unknown periods at its end are filled in by the nowcast. Circles
    show what has been reported of them so far.

    Parameters
    ----------
    forecast : Forecast
    ax : matplotlib.axes.Axes, optional
        By default, those of a new figure.
    history : int or "all", optional
        How many earlier periods to show; by default seven horizons, and at least 60.
    intervals : float or sequence of float
        The probabilities of the central intervals.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> ax = plot_forecast(monots.forecast(y, h=14), history=90, intervals=[0.5, 0.8, 0.95])
    >>> ax.figure.savefig("forecast.png")
    """
    widths = check_levels(intervals)
    ax = one_axes(ax)
    entries = _draw_forecast(ax, forecast, history, widths)
    label(ax, f"{forecast.name}: forecast by {forecast.model}", time_note(forecast.index))
    legend(ax, entries)
    return ax


def plot_panel(
    panel: "PanelForecast",
    ax: Axes | None = None,
    *,
    ids: Any = None,
    history: Recent = None,
    intervals: ArrayLike = INTERVALS,
) -> Axes:
    """Draw a fan chart for each of several series, each on its own scale.

    Parameters
    ----------
    panel : PanelForecast
    ax : matplotlib.axes.Axes, optional
        Draw a single series on these.
    ids : id or sequence of ids, optional
        The series, at most 48. By default all of them, or the nine with the largest forecasts.
    history, intervals
        As in :func:`plot_forecast`.

    Returns
    -------
    matplotlib.axes.Axes
        The first series'; ``ax.figure.axes`` has them all.
    """
    if not len(panel):
        raise DataError("No series was forecast, so there is nothing to draw. See .failures.")
    widths = check_levels(intervals)
    if ids is None:
        chosen = largest(panel.to_frame(0.5), "mean", SHOWN_SERIES if ax is None else 1)
    else:
        chosen = check_ids(ids, panel.ids)
    if len(chosen) == 1:
        return plot_forecast(panel[chosen[0]], ax, history=history, intervals=widths)
    if ax is not None:
        raise DataError(f"One axes holds one series, not {len(chosen)}. Leave out ax=.")
    axes = series_axes(len(chosen))
    entries: dict[str, Any] = {}
    for each, unique_id in zip(axes, chosen, strict=True):
        forecast = panel[unique_id]
        entries |= _draw_forecast(each, forecast, history, widths)
        label(each, str(unique_id), time_note(forecast.index))
    heading(axes[0], f"Forecasts by {panel.model}{which_series(len(chosen), len(panel), ids is None)}")
    legend(axes, entries)
    return axes[0]


def series_axes(count: int) -> list[Axes]:
    return grid_axes(count, 2, (4.6, 2.6)) if count <= 4 else grid_axes(count, 3, (3.6, 2.3))


def sizes_of(table: pd.DataFrame, column: str) -> pd.Series:
    """Each series' mean absolute value."""
    return table[column].abs().groupby(table["unique_id"], sort=False, observed=True).mean()


def largest(table: pd.DataFrame, column: str, most: int) -> list[Any]:
    """The ids with the largest values on average; all of them, in their own order, if they are few enough."""
    sizes = sizes_of(table, column)
    return list(sizes.index if len(sizes) <= most else sizes.fillna(-1).nlargest(most).index)


def which_series(shown: int, count: int, by_size: bool) -> str:
    return "" if shown == count else f": {f'the {shown} largest' if by_size else shown} of {count:,} series"


def draw_fan(
    ax: Axes, x: Floats, mean: Floats, bands: Bands, edges: Floats | None, colour: str = BLUE
) -> dict[str, Any]:
    """Nested intervals around a mean, as blocks between ``edges`` if there are any. Returns their keys."""
    entries: dict[str, Any] = {}
    layer = 1 - 0.58 ** (1 / max(len(bands), 2))
    for depth, width in enumerate(sorted(bands, reverse=True), 1):
        lower, upper = bands[width].T
        draw_band(ax, x if edges is None else edges, lower, upper, layer, colour, steps=edges is not None)
        shade = Patch(facecolor=to_rgba(colour, 1 - (1 - layer) ** depth))
        entries = {f"{100 * width:g}% interval": shade} | entries
    if edges is not None:
        x, mean = edges.repeat(2)[1:-1], mean.repeat(2)
    (line,) = ax.plot(x, mean, color=colour, linewidth=1.5, solid_capstyle="butt", zorder=2.5)
    return {"forecast mean": line} | entries


def _draw_forecast(ax: Axes, forecast: Forecast, history: Recent, widths: Floats) -> dict[str, Any]:
    nowcast = forecast.nowcast
    parts = [forecast] if nowcast is None else [nowcast, forecast]
    observed = _recent(forecast, history)
    index = observed.index.append([part.index for part in parts])
    x, y = x_positions(ax, index), observed.to_numpy(np.float64)
    mean = np.concatenate([part.mean_array for part in parts])
    bands = {w: np.vstack([part.quantile_array(central_levels(w)) for part in parts]) for w in widths}

    sparse = is_sparse(forecast.counts, np.append(y, mean))
    entries = draw_observed(ax, x[: len(y)], y, sparse) if len(y) else {}
    edges = cell_edges(x)
    if len(x) == 1:
        ax.set_xlim(x[0] - 3, x[0] + 3)
        ax.set_xticks(x, index.astype(str))
    stepped = sparse or len(forecast) == 1
    if len(y) and not stepped:  # the fan opens from the last value
        mean = np.append(y[-1], mean)
        bands = {w: np.vstack([y[[-1, -1]], band]) for w, band in bands.items()}

    offset, start = len(x) - len(mean), len(y)
    for part in parts:
        first, stop = start if stepped else max(start - 1, 0), start + len(part)
        rows = slice(first - offset, stop - offset)
        fan = draw_fan(
            ax,
            x[first:stop],
            mean[rows],
            {w: band[rows] for w, band in bands.items()},
            edges[first : stop + 1] if stepped or stop - first == 1 else None,
            ORANGE if part is nowcast else BLUE,
        )
        entries |= {"nowcast": fan["forecast mean"]} if part is nowcast else fan
        start = stop
    if nowcast is not None and not np.isnan(reported := _reported(forecast, len(nowcast))).all():
        style: dict[str, Any] = {
            "marker": "o",
            "markersize": 3.5,
            "markerfacecolor": "white",
            "linestyle": ":",
            "linewidth": 1,
        }
        (entries["reported so far"],) = ax.plot(
            x[len(y) :][: len(nowcast)], reported, color=INK, zorder=3, **style
        )
    ax.margins(x=0.01)
    value_axis(ax, forecast.counts)
    return entries


def _reported(forecast: Forecast, periods: int) -> Floats:
    """What is in hand of the last periods: their latest versions, or the values that were left out."""
    if (history := forecast._history) is None:
        return np.full(periods, np.nan)
    return (history.y if history.at_least is None else np.fmax(history.y, history.at_least))[-periods:]


def _recent(forecast: Forecast, history: Recent) -> pd.Series:
    """The periods to show before the nowcast, from the first of them that is known."""
    observed = forecast.observed
    if observed is None:
        observed = pd.Series(index=forecast.index[:0], dtype=np.float64)
    stop = len(observed) - len(forecast.nowcast or ())
    recent = observed.iloc[stop - check_periods("history", history, max(60, 7 * len(forecast)), stop) : stop]
    return recent[recent.notna().cummax()] if len(recent) == stop else recent
