"""The response to a covariate that a pooled panel shares."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from monots.distributions.levels import check_level
from monots.errors import DataError
from monots.plots.choices import check_choice
from monots.plots.effects import change_axis
from monots.plots.style import BLUE, MUTED, ORANGE, label, legend, number_axis, one_axes

POINTS = 101


def plot_responses(
    fitted: Any, ax: Axes | None = None, covariate: str | None = None, level: float = 0.95
) -> Axes:
    """Draw a panel's shared response to a known covariate, with its band, beside one series' own.

    Parameters
    ----------
    fitted : fitted AutoMonotone
        From ``panel.fitted(unique_id)``.
    ax : matplotlib.axes.Axes, optional
    covariate : str, optional
        By default the one with the largest shared effect.
    level : float
        Of the band of the panel's mean effect, and of the wider one of its series' effects.

    Returns
    -------
    matplotlib.axes.Axes
    """
    slopes = fitted.panel.slopes if getattr(fitted, "panel", None) else {}
    lines = {slope.name: (slope.logs, shared) for slope, shared in slopes.items() if slope.level is None}
    if not lines:
        raise DataError("This fit shares no response to a numeric covariate. Give panel.fitted(unique_id).")
    strongest = max(lines, key=lambda name: abs(lines[name][1].effect.mean) * lines[name][1].span)
    name = strongest if covariate is None else check_choice("covariate", covariate, lines)
    (logs, (effect, span)), values = lines[name], fitted.history.known[name][: len(fitted.history)]
    if not len(values := values[values > (0 if logs else -np.inf)]):
        raise DataError(f"{fitted.history.name!r} has no usable value of {name!r}. Pick another series.")
    values = np.log(values) if logs else values
    centre, reach = np.median(values), max(span - np.ptp(values), 0) / 2
    apart = np.linspace(values.min() - reach, values.max() + reach, POINTS) - centre
    x, usual = (np.exp(centre + each) if logs else centre + each for each in (apart, np.zeros(1)))
    z, sign = special.ndtri((1 + check_level(level)) / 2), fitted.signs.get(name)
    unit = 1.0 if fitted.context.shared is None else fitted.context.shared.unit

    def change(slope: float) -> Any:
        moves = unit * apart * (0 if sign and slope * sign < 0 else slope)
        return np.expm1(moves) if fitted.proportional else moves

    ax, entries = one_axes(ax, (6.4, 3.8)), dict[str, Any]()
    bands = ("of the series", effect.predictive_sd, 0.12), ("band of the mean", effect.standard_error, 0.3)
    for text, sd, alpha in bands:
        ends = change(effect.mean - z * sd), change(effect.mean + z * sd)
        entries[f"{level:.0%} {text}"] = ax.fill_between(x, *ends, color=BLUE, alpha=alpha, linewidth=0)
    (entries["shared"],) = ax.plot(x, change(effect.mean), color=BLUE, linewidth=1.6)
    responses = (line for line in fitted.context.responses.numeric if line.feature.name == name)
    own = sum((line(x) - line(usual) for line in responses), np.zeros(POINTS))
    own = np.expm1(own) if fitted.proportional else own
    (entries[fitted.history.name],) = ax.plot(x, own, color=ORANGE, linewidth=1.4, linestyle="--")
    ax.axhline(0, color=MUTED, linewidth=0.8)
    number_axis(ax.xaxis)
    change_axis(ax.yaxis, fitted.proportional)
    label(ax, f"Response to {name}, over {fitted.panel.series:,} series", name, "change in the mean")
    legend(ax, entries)
    return ax
