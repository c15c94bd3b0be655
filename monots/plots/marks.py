"""Time axes, lines, bands and dots whose cost to draw does not grow with the data."""

from typing import Any

import matplotlib.dates as mdates
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from monots.arrays import Bools, Floats, Ints
from monots.plots.style import AS_TYPED, BLUE, DOTS, GRID, INK, MUTED, SMALL, number_axis

MOST_VERTICES = 4000
MOST_DOTS = 3000
MOST_MARKED = 70  # values on a line, beyond which a dot on each is clutter
MOST_STEMS = 250
SMALL_MEAN = 3


def x_positions(ax: Axes, index: pd.Index) -> Floats:
    """Where labels of any kind lie on the x axis, which is given ticks to suit them."""
    zone = getattr(index, "tz", None)
    if isinstance(index, pd.PeriodIndex):
        values = index.asfreq("s", "start").asi8.astype("datetime64[s]")
    elif isinstance(index, pd.DatetimeIndex):
        values = (index.tz_convert(None) if zone else index).to_numpy()
    elif index.dtype.kind not in "iufm":
        ax.xaxis.update_units(names := list(map(str, index)))
        return np.asarray(ax.xaxis.convert_units(names), dtype=np.float64)
    else:
        durations = isinstance(index, pd.TimedeltaIndex)
        number_axis(ax.xaxis, whole=index.dtype.kind in "iu")
        return np.asarray(index / pd.Timedelta(hours=1) if durations else index, dtype=np.float64)
    if hasattr(ax.xaxis, "freq"):  # pandas drew here first, and counts in periods of its own
        ax.set_autoscalex_on(True)
        stamps = index.tz_localize(None) if zone else pd.DatetimeIndex(values)
        return stamps.to_period(ax.xaxis.freq).asi8.astype(np.float64)
    ax.xaxis.axis_date(zone)
    locator = _DateLocator(zone)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(_DateFormatter(zone))
    return np.asarray(mdates.date2num(values), dtype=np.float64)


def time_note(index: pd.Index) -> str:
    """What the ticks of a time axis do not say for themselves."""
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        zone = getattr(index, "tz", None)
        return f"time in {zone}" if zone else ""
    return "hours" if isinstance(index, pd.TimedeltaIndex) else "period"


def is_sparse(counts: bool, y: Floats) -> bool:
    """Whether counts are so small that a slope between two of them would mislead."""
    known = y[~np.isnan(y)]
    return bool(counts and known.sum() <= SMALL_MEAN * len(known))


def draw_observed(ax: Axes, x: Floats, y: Floats, sparse: bool) -> dict[str, Any]:
    """A series as a line that breaks at its gaps, which are shaded. Returns the legend's entries."""
    kept = extremes(y)
    known = np.pad(~np.isnan(y[kept]), 1)
    stems = sparse and len(y) <= MOST_STEMS
    marked = known[1:-1] if stems or len(y) <= MOST_MARKED else known[1:-1] & ~known[:-2] & ~known[2:]
    if stems:
        ax.vlines(x[marked], 0, y[marked], color=MUTED, linewidth=0.7, zorder=2.8)
    (line,) = ax.plot(
        x[kept],
        y[kept],
        color=INK,
        linewidth=1.0 if len(y) < 500 else 0.6,
        linestyle="" if stems else "-",
        drawstyle="steps-mid" if sparse else "default",
        marker="o" if marked.any() else "",
        markersize=2.8 if len(y) <= MOST_MARKED else 1.8,
        markevery=marked.tolist(),
        zorder=3,
    )
    entries: dict[str, Any] = {"observed": line}
    gaps = np.isnan(y[kept])
    if gaps.any():
        ends = cell_edges(x[kept])[runs(gaps)]
        spans = [(start, stop - start) for start, stop in ends]
        entries["no value"] = ax.broken_barh(
            spans, (0, 1), transform=ax.get_xaxis_transform(), facecolor=GRID, alpha=0.7, zorder=0
        )
    return entries


def draw_band(
    ax: Axes, x: Floats, lower: Floats, upper: Floats, alpha: float, colour: str = BLUE, steps: bool = False
) -> Any:
    """A band along ``x``; with ``steps``, a block between each two edges ``x``."""
    if steps:
        x, lower, upper = x.repeat(2)[1:-1], lower.repeat(2), upper.repeat(2)
    kept = np.union1d(extremes(lower), extremes(upper))
    return ax.fill_between(x[kept], lower[kept], upper[kept], facecolor=to_rgba(colour, alpha), linewidth=0)


def draw_dots(ax: Axes, x: Floats, y: Floats) -> Line2D:
    """A scatter, in which a dot grows with the number of points that share its place. Returns its key."""
    places, repeats = np.unique(np.column_stack([x, y]), axis=0, return_counts=True)
    base = float(np.clip(350 / np.sqrt(max(len(places), 1)), 5, 18))
    sizes = base * (1 + (repeats - 1) * min(1, 14 / repeats.max(initial=1)))
    alpha = 0.65 if len(places) < 500 else 0.35
    ax.scatter(places[:, 0], places[:, 1], s=sizes, color=DOTS, alpha=alpha, linewidths=0, zorder=1)
    return Line2D([], [], color=DOTS, marker="o", markersize=4, markeredgewidth=0, linestyle="")


def draw_named_bars(ax: Axes, names: list[str], values: Floats, colours: str | list[str]) -> None:
    """Bars from the top down, each under its name, which has the whole width to itself."""
    ax.barh(range(len(names)), np.where(np.isfinite(values), values, 0), 0.3, color=colours)
    across = ax.get_yaxis_transform()
    for row, name in enumerate(names):
        ax.text(0.01, row - 0.18, name, transform=across, va="bottom", color=INK, size=SMALL, **AS_TYPED)
    ax.set(yticks=[], ylim=(len(names) - 0.6, -0.8))
    ax.grid(axis="x", color=GRID, linewidth=0.8)
    number_axis(ax.xaxis)


def sample_rows(n: int, most: int = MOST_DOTS) -> Ints:
    """All rows, or a fixed random few in order; every k-th row could fall in step with a season."""
    if n <= most:
        return np.arange(n)
    return np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def sample_note(n: int, most: int = MOST_DOTS) -> str:
    return f" ({most:,} of {n:,})" if n > most else ""


def extremes(y: Floats) -> Ints:
    """The positions that keep a long line's look: the least and the greatest of each short stretch."""
    if len(y) <= MOST_VERTICES:
        return np.arange(len(y))
    length = -(-2 * len(y) // MOST_VERTICES)
    blocks = np.pad(y, (0, -len(y) % length), constant_values=np.nan).reshape(-1, length)
    unknown, starts = np.isnan(blocks), np.arange(0, len(y), length)
    least, greatest = (
        np.where(unknown, np.inf, blocks).argmin(1),
        np.where(unknown, -np.inf, blocks).argmax(1),
    )
    return np.unique(np.concatenate([[0, len(y) - 1], starts + least, starts + greatest]))


def cell_edges(x: Floats) -> Floats:
    """The ends of the cells centred on some positions."""
    if len(x) == 1:
        return x + np.array([-0.5, 0.5])
    middles = (x[:-1] + x[1:]) / 2
    return np.concatenate([[2 * x[0] - middles[0]], middles, [2 * x[-1] - middles[-1]]])


def runs(flags: Bools) -> Ints:
    """The start and the stop of each run of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


class _DateLocator(mdates.AutoDateLocator):
    """As many ticks as the axis has room for."""

    def __init__(self, zone: Any) -> None:
        super().__init__(zone, minticks=2)
        self.intervald[mdates.DAILY] = [1, 2, 7, 14]

    def get_locator(self, dmin: Any, dmax: Any) -> Any:
        room = int(np.clip(self.axis.get_tick_space() * 0.65, 5, 10))  # type: ignore[union-attr]
        self.maxticks = dict.fromkeys(self.maxticks, room)
        self.minticks = 2 if room < 7 else 3
        return super().get_locator(dmin, dmax)


class _DateFormatter(mdates.DateFormatter):
    """Short ticks, with the year or the day on a second line wherever it changes."""

    def __init__(self, zone: Any) -> None:
        super().__init__("%Y-%m-%d %H:%M", zone or "UTC", usetex=False)

    def format_ticks(self, values: Any) -> list[str]:
        dates = mdates.num2date(values, self.tz)
        if any(date.second or date.microsecond for date in dates):
            parts = [(f"{date:%H:%M:%S.%f}".rstrip("0").rstrip("."), _day(date, True)) for date in dates]
        elif any(date.hour or date.minute for date in dates):
            parts = [(f"{date:%H:%M}", _day(date, True)) for date in dates]
        elif any(date.day > 1 for date in dates):
            parts = [(_day(date), str(date.year)) for date in dates]
        elif any(date.month > 1 for date in dates):
            parts = [(f"{date:%b}", str(date.year)) for date in dates]
        else:
            return [str(date.year) for date in dates]
        before = [None, *(rest for _, rest in parts)]
        return [
            top if rest == last else f"{top}\n{rest}"
            for (top, rest), last in zip(parts, before, strict=False)
        ]


def _day(date: Any, year: bool = False) -> str:
    return f"{date.day} {date:%b}" + f" {date.year}" * year
