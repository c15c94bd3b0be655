"""A monotone model's fitted mean, over the data."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from monots.arrays import Floats
from monots.distributions.levels import check_level
from monots.errors import DataError
from monots.models.shape import MonotoneFitted
from monots.plots.choices import check_choice
from monots.plots.effects import calendar_of, draw_effect
from monots.plots.marks import (
    cell_edges,
    draw_band,
    draw_dots,
    sample_note,
    sample_rows,
    time_note,
    x_positions,
)
from monots.plots.scales import spread_out
from monots.plots.style import (
    BLUE,
    INK,
    MUTED,
    SMALL,
    grid_axes,
    heading,
    label,
    legend,
    number_axis,
    one_axes,
)

CURVE_POINTS, SURFACE_POINTS = 120, 50
SURFACE_DOTS = 300  # more would hide the colours
IN_WORDS = {"trend": "time", "last": "the last value", "level": "the level"}
SIZE = (6.4, 4.2)
SHADES = LinearSegmentedColormap.from_list("monots", ["#f4f8fb", "#9ccbe6", BLUE, "#063a5b"])


def plot_shape(
    fitted: MonotoneFitted, ax: Axes | None = None, feature: str | None = None, *, level: float = 0.95
) -> Axes:
    """Draw the fitted mean against a feature, with its credible band, over the data.

    The calendar and the exposure are taken out. Any other features are held at their medians, and each dot
    is moved by what the model credits to them (a partial residual). So a dot's distance from the curve is
    always the model's real error in that period.

    Parameters
    ----------
    fitted : fitted AutoMonotone, IsotonicAR or BayesIsotonicAR
    ax : matplotlib.axes.Axes, optional
        Draw one feature on these, by default the one that moves the mean most.
    feature : str, optional
        A key of ``fitted.directions``. With neither this nor ``ax``, a new figure has every feature, and
        every effect of ``AutoMonotone``'s calendar.
    level : float
        The probability of the band.

    Returns
    -------
    matplotlib.axes.Axes
        The first, if there are several; ``ax.figure.axes`` has them all.
    """
    level, data = check_level(level), Slices.of(fitted)
    everything = ax is None and feature is None
    effects = calendar_of(fitted) if everything else pd.DataFrame()
    if feature is not None:
        features = [check_choice("feature", feature, data.names)]
    else:
        features = data.names if everything else data.by_strength()[:1]
    title = f"{fitted.history.name}: {fitted.model.name}"
    count = len(features) + effects.shape[1]
    if count == 1:
        axes = [one_axes(ax, SIZE)]
    else:
        axes = grid_axes(count, 2, (4.4, 3.2)) if count in (2, 4) else grid_axes(count, 3, (3.6, 2.8))
        heading(axes[0], title)
    entries: dict[str, Any] = {}
    for each, name in zip(axes, features, strict=False):
        entries |= draw_curve(each, data, name, level, title if count == 1 else None)
    for each, name in zip(axes[len(features) :], effects.columns, strict=True):
        draw_effect(each, fitted, effects[name])
    legend(axes, entries)
    return axes[0]


def plot_surface(
    fitted: MonotoneFitted, ax: Axes | None = None, features: Sequence[str] | None = None
) -> Axes:
    """Draw the fitted mean as a colour over two features, with a dot wherever there are data.

    Away from the dots the colour rests on monotonicity alone. Any other features are held at their medians.

    Parameters
    ----------
    fitted : fitted AutoMonotone or IsotonicAR
    ax : matplotlib.axes.Axes, optional
    features : pair of str, optional
        Keys of ``fitted.directions``, across and up. By default the trend and lag 1 where the model has both,
        and otherwise the two that move the mean most.

    Returns
    -------
    matplotlib.axes.Axes
    """
    data = Slices.of(fitted)
    if len(data.names) < 2:
        raise DataError(f"A surface needs two features, and this fit has only {data.names}. Use plot_shape.")
    if features is None:
        features = ["trend", "lag 1"] if {"trend", "lag 1"} <= {*data.names} else data.by_strength()[:2]
    if isinstance(features, str) or len(features) != 2 or features[0] == features[1]:
        raise DataError(f"features must be two different names from {data.names}, not {features!r}.")
    across, up = (check_choice("A feature", name, data.names) for name in features)
    if up == "trend":  # time runs across
        across, up = up, across

    ax = one_axes(ax, SIZE)
    grids = [data.grid(name, SURFACE_POINTS) for name in (across, up)]
    columns, rows = np.meshgrid(*grids)
    means = fitted.mean_at(data.held({across: columns.ravel(), up: rows.ravel()})).reshape(rows.shape)
    x, x_grid, x_name = data.place(ax, across, grids[0])
    mesh = ax.pcolormesh(
        cell_edges(x_grid), cell_edges(grids[1]), means, cmap=SHADES, rasterized=True, zorder=0
    )
    few = sample_rows(len(x), SURFACE_DOTS)
    dots = ax.scatter(x[few], data.column(up)[few], s=9, color="white", edgecolor=INK, linewidth=0.5)
    ax.grid(False)
    number_axis(ax.yaxis, whole=data.is_whole(up))
    bar = ax.figure.colorbar(mesh, ax=ax, aspect=28, pad=0.02)
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(colors=MUTED, labelsize=SMALL, length=0)
    number_axis(bar.ax.yaxis)
    bar.set_label("fitted mean" + ", the rest at medians" * (len(data.names) > 2), size=SMALL, color=MUTED)
    title = f"{fitted.history.name}: {fitted.model.name}"
    label(ax, title, x_name, up + spread_out(ax, "y", data.column(up)))
    legend(ax, {f"periods observed{sample_note(data.periods, SURFACE_DOTS)}": dots})
    return ax


@dataclass(frozen=True, eq=False)
class Slices:
    """As many of a fit's periods as a plot can show, and its mean along one or two features at a time."""

    fitted: MonotoneFitted
    sample: pd.DataFrame
    residuals: Floats
    periods: int

    @classmethod
    def of(cls, fitted: object) -> "Slices":
        if not isinstance(fitted, MonotoneFitted):
            raise DataError("Give a fitted monotone model, such as AutoMonotone().fit(y).")
        design = fitted.design_matrix()
        if design.empty or not fitted.directions:
            raise DataError(f"{fitted.history.name!r} has no period with a value and features to draw.")
        sample = design.iloc[sample_rows(len(design))]
        return cls(fitted, sample, (sample["y"] - fitted.predict(sample)).to_numpy(), len(design))

    @property
    def names(self) -> list[str]:
        return list(self.fitted.directions)

    @cached_property
    def is_adjusted(self) -> bool:
        """Whether any calendar effect or exposure was taken out."""
        adjusted, y = self.fitted.design_arrays()[1], self.fitted.history.y
        return not np.allclose(adjusted, y, rtol=1e-9, atol=0, equal_nan=True)

    def column(self, name: str) -> Floats:
        return self.sample[name].to_numpy()

    def is_whole(self, name: str) -> bool:
        return not np.mod(self.column(name), 1).any()

    def grid(self, name: str, size: int) -> Floats:
        """Values across the feature's range, and closer together where the data are."""
        values = self.column(name)
        if self.is_whole(name) and np.ptp(values) <= size:
            return np.arange(values.min(), values.max() + 1)
        shares = np.linspace(0, 1, size)
        return np.unique((np.quantile(values, shares) + values.min() + np.ptp(values) * shares**1.5) / 2)

    def held(self, varied: dict[str, Floats]) -> Floats:
        """Rows of features: those given, and the medians of the rest."""
        columns = [varied.get(name, np.median(self.column(name))) for name in self.names]
        return np.column_stack(np.broadcast_arrays(*columns)).astype(np.float64, order="C")

    def by_strength(self) -> list[str]:
        """The features, from the one that moves the mean most over the bulk of its values."""
        ends = {name: np.quantile(self.column(name), [0.05, 0.95]) for name in self.names}
        return sorted(
            self.names, key=lambda name: -np.ptp(self.fitted.mean_at(self.held({name: ends[name]})))
        )

    def place(self, ax: Axes, name: str, grid: Floats) -> tuple[Floats, Floats, str]:
        """Where the data and a grid lie on the x axis, and its label. The trend is shown as time."""
        values = self.column(name)
        if name == "trend" and (np.diff(values) >= 0).all():
            x = x_positions(ax, self.sample.index)
            return x, np.interp(grid, values, x), time_note(self.sample.index)
        number_axis(ax.xaxis, whole=self.is_whole(name))
        return values, grid, name + spread_out(ax, "x", values)


def draw_curve(ax: Axes, data: Slices, name: str, level: float, title: str | None = None) -> dict[str, Any]:
    """The mean along one feature, over the partial residuals. Returns the legend's entries."""
    fitted, grid = data.fitted, data.grid(name, CURVE_POINTS)
    points = data.held({name: grid})
    mean, (lower, upper) = fitted.mean_at(points), fitted.band_at(points, level)
    y = fitted.mean_at(data.held({name: data.column(name)})) + data.residuals
    x, x_grid, x_name = data.place(ax, name, grid)

    alone = len(data.names) == 1
    dots = "data" if alone else "data, less the other features' effects"
    entries = {dots + sample_note(data.periods): draw_dots(ax, x, y.round(12))}
    (entries["local average"],) = ax.plot(*_local_means(x, y), "o", color=INK, markersize=3.4, zorder=4)
    (entries["fitted mean" + ", the rest at medians" * (not alone)],) = ax.plot(
        x_grid, mean, color=BLUE, linewidth=1.8, marker="_" if len(grid) == 1 else "", markersize=30, zorder=3
    )
    entries[f"{100 * level:g}% band"] = draw_band(ax, x_grid, lower, upper, 0.25)
    number_axis(ax.yaxis)
    y_name = ("adjusted value" if data.is_adjusted else "value") + spread_out(ax, "y", y)
    way = "rise" if fitted.directions[name] > 0 else "fall"
    finding = f"{way.capitalize()}s with" if lower.max() > upper.min() else f"May {way} with"
    if np.ptp(mean) <= 0.05 * np.std(y):
        finding = "No effect of"
    label(ax, title or f"{finding} {IN_WORDS.get(name, name)}", x_name, y_name)
    return entries


def _local_means(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Means over a dozen groups of neighbours at most, by which the eye can check a curve in a cloud."""
    cuts = np.quantile(x, np.linspace(0, 1, int(np.clip(len(x) // 10, 1, 12)) + 1)[1:-1])
    groups = pd.DataFrame({"x": x, "y": y}).groupby(np.searchsorted(cuts, x)).mean()
    return groups["x"].to_numpy(), groups["y"].to_numpy()
