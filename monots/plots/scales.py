"""Scales for data whose few large values would squeeze the rest into a corner."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator, StrMethodFormatter

from monots.arrays import Floats


def spread_out(ax: Axes, axis: Literal["x", "y"], values: Floats) -> str:
    """Use square roots for a long tail, or leave a few strays out. Returns the note for the axis label."""
    size = np.abs(values)
    if len(size) < 20:
        return ""
    if np.quantile(size, 0.98) <= max(10 * np.median(size), 20):
        return _trim(ax, axis, values)
    (ax.set_xscale if axis == "x" else ax.set_yscale)("function", functions=(_root, _square))
    ticks = ax.xaxis if axis == "x" else ax.yaxis
    ticks.set_major_locator(_RootLocator())
    ticks.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    return " (square-root scale)"


def _trim(ax: Axes, axis: Literal["x", "y"], values: Floats) -> str:
    low, high = np.quantile(values, [0.005, 0.995])
    near = values[(values >= low - (high - low) / 4) & (values <= high + (high - low) / 4)]
    if not 0 < 1.5 * np.ptp(near) < np.ptp(values):
        return ""
    margin, strays = 0.04 * np.ptp(near), len(values) - len(near)
    (ax.set_xlim if axis == "x" else ax.set_ylim)(near.min() - margin, near.max() + margin)
    return f" ({strays} off scale)"


def _root(x: Any) -> Any:
    return np.sign(x) * np.sqrt(np.abs(x))


def _square(x: Floats) -> Floats:
    return x * np.abs(x)


class _RootLocator(Locator):
    """Round numbers, far enough apart on the page."""

    def __call__(self) -> Sequence[float]:
        low, high = _root(np.sort(self.axis.get_view_interval()))  # type: ignore[union-attr]
        decades = 10.0 ** (np.floor(2 * np.log10(max(-low, high))) - np.arange(3)[::-1])
        ticks = [0.0]
        for tick in np.outer(decades, [1, 2, 5]).ravel().tolist():
            if _root(tick) - _root(ticks[-1]) >= (high - low) / 7:
                ticks.append(tick)
        return [*(-tick for tick in ticks[:0:-1]), *ticks]
