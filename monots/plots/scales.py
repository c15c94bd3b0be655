"""A square-root scale, for data whose few large values would squeeze the rest into a corner."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import Locator, StrMethodFormatter

from monots.arrays import Floats


def spread_out(ax: Axes, axis: Literal["x", "y"], values: Floats) -> str:
    """Use the scale if the values call for it, and return the note for the axis label."""
    size = np.abs(values)
    if len(size) < 20 or size.max() <= max(8 * np.quantile(size, 0.75), 20):
        return ""
    (ax.set_xscale if axis == "x" else ax.set_yscale)("function", functions=(_root, _square))
    ticks = ax.xaxis if axis == "x" else ax.yaxis
    ticks.set_major_locator(_RootLocator())
    ticks.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    return " (square-root scale)"


def _root(x: Floats) -> Floats:
    return np.sign(x) * np.sqrt(np.abs(x))


def _square(x: Floats) -> Floats:
    return x * np.abs(x)


class _RootLocator(Locator):
    """Round numbers, about evenly spaced on the page."""

    def __call__(self) -> Sequence[float]:
        low, high = _root(np.sort(self.axis.get_view_interval()))  # type: ignore[union-attr]
        spacing = (high - low) / 5.5
        roots = spacing * np.arange(np.ceil(low / spacing), high / spacing)
        return sorted({float(f"{tick:.1g}") + 0.0 for tick in _square(roots)})
