"""The calendar effects that a model found."""

import pandas as pd
from matplotlib.axes import Axes

from monots.errors import DataError
from monots.models.shape import MonotoneFitted
from monots.plots.choices import check_choice
from monots.plots.marks import extremes, time_note, x_positions
from monots.plots.style import BLUE, MUTED, label, number_axis, one_axes


def plot_calendar(fitted: MonotoneFitted, ax: Axes | None = None, effect: str | None = None) -> Axes:
    """Draw one calendar effect."""
    effects = calendar_of(fitted)
    if effects.columns.empty:
        raise DataError("This fit has no calendar effect to draw.")
    name = effects.columns[0] if effect is None else check_choice("effect", effect, effects.columns)
    ax = one_axes(ax)
    draw_effect(ax, fitted, effects[name])
    return ax


def calendar_of(fitted: MonotoneFitted) -> pd.DataFrame:
    return fitted.calendar() if hasattr(fitted, "calendar") else pd.DataFrame()


def draw_effect(ax: Axes, fitted: MonotoneFitted, effect: pd.Series) -> None:
    y = effect.to_numpy()
    kept = extremes(y)
    ax.plot(x_positions(ax, effect.index[kept]), y[kept], color=BLUE)
    ax.axhline(float(getattr(fitted, "proportional", False)), color=MUTED, linewidth=0.8)
    number_axis(ax.yaxis)
    label(ax, str(effect.name), time_note(effect.index))
