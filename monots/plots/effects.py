"""The calendar effects that a model found."""

import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter

from monots.arrays import Floats
from monots.errors import DataError
from monots.models.shape import MonotoneFitted
from monots.plots.choices import check_choice
from monots.plots.marks import draw_named_bars, extremes, time_note, x_positions
from monots.plots.style import BLUE, INK, MUTED, SMALL, label, number_axis, one_axes
from monots.timeline import History
from monots.timeline.scales import DAY_SECONDS

MOST_CATEGORIES, MOST_DATES_NAMED = 8, 4
WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
MONTHS = {0: "Jan", 59: "Mar", 120: "May", 181: "Jul", 243: "Sep", 304: "Nov"}  # by day of the year
SPECIAL = {"dates": "Special dates", "holidays": "Holidays"}


def plot_calendar(fitted: MonotoneFitted, ax: Axes | None = None, effect: str | None = None) -> Axes:
    """Draw how far one of ``AutoMonotone``'s calendar effects moves the mean.

    Seasons may drift, so each is shown as it was in its latest cycle.

    Parameters
    ----------
    fitted : fitted AutoMonotone
    ax : matplotlib.axes.Axes, optional
    effect : str, optional
        A column of ``fitted.calendar()``; by default the one that varies most.

    Returns
    -------
    matplotlib.axes.Axes
    """
    effects = calendar_of(fitted)
    if effects.columns.empty:
        raise DataError(
            "This fit has no calendar effect to draw. AutoMonotone keeps those that help to predict."
        )
    name = effects.std().idxmax() if effect is None else check_choice("effect", effect, effects.columns)
    ax = one_axes(ax, (6.4, 3.4))
    draw_effect(ax, fitted, effects[name])
    return ax


def calendar_of(fitted: MonotoneFitted) -> pd.DataFrame:
    return fitted.calendar() if hasattr(fitted, "calendar") else pd.DataFrame()


def draw_effect(ax: Axes, fitted: MonotoneFitted, effect: pd.Series) -> None:
    """One column of a fit's calendar, as a change from the usual level."""
    history, name, proportional = fitted.history, str(effect.name), getattr(fitted, "proportional", False)
    change = effect.to_numpy() - proportional
    if name in history.factors:
        sizes = pd.Series(change).groupby(history.factors[name][: len(change)]).mean()
        shown = sizes[sizes.abs().nlargest(MOST_CATEGORIES).index].sort_values(ascending=False)
        draw_named_bars(ax, [category or "(none)" for category in shown.index], shown.to_numpy(), BLUE)
        ax.axvline(0, color=MUTED, linewidth=0.8)
        change_axis(ax.xaxis, proportional)
        some = f", the largest {len(shown)} of {len(sizes)}" * (len(shown) < len(sizes))
        label(ax, f"By {name}{some}", "change in the mean")
        return

    x, rows, title, note = _latest_cycle(ax, history, name)
    y = change[rows]
    kept = extremes(y)
    ax.axhline(0, color=MUTED, linewidth=0.8)
    ax.plot(x[kept], y[kept], color=BLUE, linewidth=1.3, marker="o" if len(y) < 32 else "", markersize=3.5)
    if name in SPECIAL:
        _name_peaks(ax, x, y, pd.DatetimeIndex(history.timeline.clock(0, len(history)))[rows])
    change_axis(ax.yaxis, proportional)
    label(ax, title, note, "change in the mean")


def _latest_cycle(ax: Axes, history: History, name: str) -> tuple[Floats, np.ndarray, str, str]:
    """Lay out the x axis. Returns the places and the positions of the periods, a title and an axis label."""
    n, clock = len(history), history.timeline.clock(0, len(history))
    cycles = [float(period) for period in re.findall(r"cycle of (\S+)", name)]
    if cycles or clock is None:
        start = max(n - round(2 * max(cycles, default=n)), 0)
        periods = history.timeline.labels(start, n)
        return x_positions(ax, periods), np.arange(start, n), f"The {name}", time_note(periods)

    year = 365 if (history.timeline.step_seconds or 0) <= DAY_SECONDS else 364  # 52 weeks, not 53
    unit, length = ("week", 7) if "week" in name else ("day", 1) if name == "day" else ("year", year)
    rows = np.flatnonzero(clock > clock[-1] - np.timedelta64(length, "D"))
    times = pd.DatetimeIndex(clock[rows])
    x = ((times - times.normalize()) / pd.Timedelta(days=1)).to_numpy()
    if unit == "day":
        ax.set_xticks(np.arange(5) / 4, [f"{hour:02}:00" for hour in range(0, 25, 6)])
    elif unit == "week":
        x = x + times.day_of_week.to_numpy()
        ax.set_xticks(np.arange(7) + np.mean(x % 1), WEEKDAYS)
    else:
        x = x + times.day_of_year.to_numpy() - 1
        ax.set_xticks(list(MONTHS), list(MONTHS.values()))
    order = np.argsort(x, kind="stable")
    title = SPECIAL.get(name, f"Through the {unit}")
    return x[order], rows[order], title, f"the latest {unit}"


def _name_peaks(ax: Axes, x: Floats, y: Floats, dates: pd.DatetimeIndex) -> None:
    """Write the date beside the largest few effects, where there is room."""
    size = np.abs(y) * (np.abs(y) > 0.25 * np.abs(y).max())
    for _ in range(MOST_DATES_NAMED):
        if not size.any():
            break
        peak = int(size.argmax())
        shift, align = (-3, "right") if x[peak] > 60 else (3, "left")
        text = f"{dates[peak].day} {dates[peak]:%b}"
        note = ax.annotate(text, (x[peak], y[peak]), (shift, 0), textcoords="offset points", ha=align)
        note.set(va="center", size=SMALL - 1, color=INK, bbox={"color": "white", "alpha": 0.7, "pad": 0})
        across, up = np.abs(x - x[peak]), np.abs(y - y[peak])
        size[(across < 3) | ((across < 70) & (up < 0.08 * np.ptp(y)))] = 0


def change_axis(axis: Axis, proportional: bool) -> None:
    number_axis(axis)
    scale, unit = (100, "%") if proportional else (1, "")

    def written(value: float, _: int) -> str:
        return f"{scale * value:+,.10g}{unit}".replace("-", "−") if value else "0"

    axis.set_major_formatter(FuncFormatter(written))
