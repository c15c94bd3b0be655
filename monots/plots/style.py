"""The look that all plots share. It is set on each artist, never in matplotlib's global settings."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.dates import DateFormatter
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator, ScalarFormatter
from matplotlib.transforms import ScaledTranslation

from monots.errors import DataError

INK, MUTED, DOTS, GRID = "#22272e", "#5b6470", "#9aa3ad", "#e6e9ec"
# Okabe and Ito's palette, which stays distinct under every common form of colour blindness.
BLUE, ORANGE = "#0072b2", "#d55e00"
COLOURS = (BLUE, ORANGE, "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
SMALL = 8.5
AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}
OWN = "monots"  # the gid of a figure that was made here, and so may be resized
LINE = 0.17  # inches
WIDE, COMPACT = (8.0, 4.0), (5.6, 4.2)


def new_figure(width: float, height: float) -> Figure:
    import matplotlib.pyplot as plt  # only here, so that drawing on given axes needs no backend

    margins = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.08)
    return plt.figure(figsize=(width, height), layout=margins, facecolor="white", gid=OWN)


def one_axes(ax: Axes | None, size: tuple[float, float] = WIDE) -> Axes:
    """The axes to draw on, in the house style."""
    if ax is None:
        ax = new_figure(*size).add_subplot(facecolor="white")
    elif not isinstance(ax, Axes):
        raise DataError(f"ax must be matplotlib axes, not {type(ax).__name__}. Give other options by name.")
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.spines["bottom"].set_color(DOTS)
    ax.tick_params(colors=MUTED, labelsize=SMALL)
    ax.tick_params(axis="x", color=DOTS)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="y", color=GRID, linewidth=0.8)
    ax.set_axisbelow(True)
    return ax


def grid_axes(count: int, columns: int, size: tuple[float, float]) -> list[Axes]:
    """A new figure of ``count`` axes, each of about ``size`` inches, in rows that are as full as can be."""
    rows = -(-count // columns)
    columns = -(-count // rows)
    figure = new_figure(size[0] * columns, size[1] * rows + 0.4)
    return [one_axes(figure.add_subplot(rows, columns, n + 1, facecolor="white")) for n in range(count)]


def label(ax: Axes, title: str, x: str = "", y: str = "") -> None:
    """Set the title and the axis labels as plain text, wrapped to the size of the axes."""
    width, height = _inches(ax)
    ax.set_title(wrap(title, width, 10.5), x=0, ha="left", loc="center", size=10.5, color=INK, **AS_TYPED)
    ax.set_xlabel(wrap(x, width), size=SMALL, color=MUTED, **AS_TYPED)
    ax.set_ylabel(wrap(y, height), size=SMALL, color=MUTED, **AS_TYPED)
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_offset_text().set(size=SMALL, color=MUTED)


def heading(ax: Axes, text: str) -> None:
    """The title of a whole figure that was made here."""
    width = ax.figure.bbox.width / ax.figure.dpi
    ax.figure.suptitle(wrap(text, width * 0.95, 12), x=0.01, ha="left", size=12, color=INK, **AS_TYPED)


def wrap(text: str, inches: float, size: float = SMALL) -> str:
    """Text on at most three lines. A longer one loses its middle, as names often differ at the end."""
    width = max(int(inches * 130 / size), 16)
    lines = textwrap.wrap(text, width, break_on_hyphens=False)
    return "\n".join(lines if len(lines) <= 3 else [lines[0] + " …", *lines[-2:]])


def legend(axes: Axes | Sequence[Axes], entries: Mapping[str, Any]) -> None:
    """One legend under the axes, or under a figure of several; inside axes whose figure makes no room."""
    if not entries:
        return
    first, *others = [axes] if isinstance(axes, Axes) else axes
    figure = first.figure.figure
    assert figure is not None
    owner: Any = figure if others else first
    width, height = (figure.get_figwidth(), figure.get_figheight()) if others else _inches(first)
    names = [wrap(name, max(width - 0.4, 2)) for name in entries]
    columns = _legend_columns(names, width)
    tall = LINE * sum(1 + name.count("\n") for name in names) / columns
    own = figure.get_gid() == OWN
    if own and tall > 4 * LINE:
        figure.set_figheight(figure.get_figheight() + tall - 2 * LINE)
    place: dict[str, Any]
    if others:
        place = {"loc": "outside lower center"}
    elif figure.get_layout_engine() is None or (tall > height / 2 and not own):
        columns = _legend_columns(names, width / 2)
        place = {"loc": "best", "frameon": True, "edgecolor": "none", "facecolor": "white"}
    else:
        two_line_ticks = isinstance(first.xaxis.get_major_formatter(), DateFormatter)
        lines = 1 + two_line_ticks + 1.3 * len(first.get_xlabel().splitlines())
        below = ScaledTranslation(0, -0.11 - 0.14 * lines, figure.dpi_scale_trans)
        place = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": first.transAxes + below}
    # Older matplotlib drops labels that start with an underscore, so the names go in afterwards.
    made = owner.legend(
        list(entries.values()),
        ["entry"] * len(names),
        ncols=columns,
        fontsize=SMALL,
        labelcolor=MUTED,
        handlelength=1.5,
        handletextpad=0.5,
        columnspacing=1.3,
        borderaxespad=0.2,
        **{"frameon": False} | place,
    )
    for text, name in zip(made.get_texts(), names, strict=True):
        text.set(text=name, **AS_TYPED)


def series_style(position: int) -> dict[str, Any]:
    """The colour and the marker of one of several lines; either is enough to tell it apart."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": MARKERS[position % len(MARKERS)],
        "markersize": 4,
        "linewidth": 1.4,
    }


def number_axis(axis: Axis, whole: bool = False) -> None:
    """Ticks written out in full, and only at whole numbers where no others can occur."""
    locator = MaxNLocator("auto", steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 3)
    axis.set_major_locator(locator)
    axis.set_major_formatter(_Grouped(1e4 if isinstance(axis, XAxis) else 1e3))  # years run across


def value_axis(ax: Axes, counts: bool) -> None:
    """Finish the y axis. Counts that come near zero are shown from zero."""
    number_axis(ax.yaxis, whole=counts)
    low, high = ax.dataLim.intervaly
    if counts and np.isfinite(high) and low <= 0.3 * high:
        top = max(high, 1) * 1.05
        ax.set_ylim(-0.03 * top, top, auto=None)


class _Grouped(ScalarFormatter):
    """Numbers with no offset, and with thousands separated once any reaches ``least``."""

    def __init__(self, least: float) -> None:
        super().__init__(useOffset=False, useMathText=False)
        self.set_powerlimits((-5, 10))
        self.least = least

    def format_ticks(self, values: list[float]) -> list[str]:
        texts = super().format_ticks(values)
        if self.least <= np.abs(values).max(initial=0) < 1e10 and not np.mod(values, 1).any():
            return [self.fix_minus(f"{value + 0.0:,.0f}") for value in values]
        return texts


def _inches(ax: Axes) -> tuple[float, float]:
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def _legend_columns(names: list[str], inches: float) -> int:
    """The fewest columns that give the fewest rows within the width."""
    widths = np.array([0.42 + 0.064 * max(map(len, name.split("\n"))) for name in names])
    for rows in range(1, len(names)):
        columns = -(-len(names) // rows)
        if sum(part.max() for part in np.array_split(widths, columns)) <= inches * 1.1 + 0.15:
            return columns
    return 1
