"""What the default model found, as the lines of a summary."""

from typing import TYPE_CHECKING

import numpy as np

from monots.features.responses import covariate_values
from monots.kernels import regimes as k
from monots.models.noise.families import SCALE_NAMES

if TYPE_CHECKING:
    from monots.models.auto.fitted import AutoFitted

Z_95 = 1.96


def findings(fitted: "AutoFitted") -> dict[str, str]:
    slopes, link = fitted.named.slopes, SCALE_NAMES[fitted.predictor.link.power]
    trend = "rises" if slopes.pop("trend") >= 0 else "falls"
    lines = {}
    if fitted.context.first > np.isnan(fitted.history.y).argmin():
        lines["start"] = (
            f"{fitted.history.timeline.name_of(fitted.context.first)}; the zeros before are left out"
        )
    effects = [f"{name} ({_span(fitted, x.min(), x.max())})" for name, x in fitted.calendar().items()]
    lines["calendar"] = "; ".join(effects) or "nothing that helps to predict"
    parts = [
        f"{slopes.pop('last'):.0%} the last value",
        f"{slopes.pop('level'):.0%} EWMAs of past values",
    ]
    extras = "".join(f", plus {slope:.2f} x {name}" for name, slope in slopes.items() if slope >= 0.005)
    lines["autoregression"] = f"{' and '.join(parts)}{extras}; {link} link; {trend} with the trend"
    lines["isotonic correction"] = "none"
    if fitted.correction:
        lines["isotonic correction"] = "on a grid of {} by {}".format(*fitted.correction.table.shape)
    lines["events"] = _events(fitted)
    if fitted.history.known or fitted.history.past:
        lines["covariates"] = _covariates(fitted)
    if fitted.history.exposure is not None:
        lines["exposure"] = (
            f"the mean is proportional to it; shapes are shown at {fitted.context.exposure:.4g}"
        )
    lines["noise"] = fitted.noise.description
    if fitted.panel and (shared := fitted.context.shared):
        loadings = ", ".join(f"{loading:.2f} on its {name}" for name, loading in shared.loadings.items())
        lines["pooling"] = (
            f"in a panel of {fitted.panel.series:,} series" + f"; loadings of {loadings}" * bool(loadings)
        )
        lines |= _shared_responses(fitted)
    return lines


def _events(fitted: "AutoFitted") -> str:
    regimes, name_of = fitted.regimes, fitted.history.timeline.name_of
    rows, found = regimes.inputs.rows[1:], []
    onsets = regimes.growing & (regimes.lineage[k.ITS_AGE] == 0)
    kinds = {
        "outlier": regimes.outliers,
        "jump or level shift": regimes.shifts,
        "onset of growth": onsets,
    }
    for kind, marked in kinds.items():
        if count := np.count_nonzero(marked):
            found.append(
                f"{kind} at {name_of(rows[marked][-1])}" + (f" and {count - 1} earlier" if count > 1 else "")
            )
    growing = regimes.hypotheses[regimes.hypotheses[:, k.EVENT] == k.GROWTH, k.WEIGHT].sum()
    if growing >= 0.1:
        found.append(f"exponential growth now, with probability {growing:.2f}")
    if fitted.noise.returns:
        found.append(f"net returns in {fitted.noise.returns.chance:.1%} of periods")
    return "; ".join(found) or "none"


def _covariates(fitted: "AutoFitted") -> str:
    responses, found = fitted.context.responses.numeric, []
    for response in responses:
        values = covariate_values(response.feature, fitted.history, len(fitted.history))
        ends = fitted.context.domain.restore(
            float(fitted.proportional), response(np.nanquantile(values, [0, 1]))
        )
        found.append(f"{response.feature.name} ({_span(fitted, *ends)} over its range)")
    used = {getattr(response.feature, "column", response.feature.name) for response in responses}
    if idle := [name for name in (*fitted.history.known, *fitted.history.past) if name not in used]:
        found.append(f"no evidence for {', '.join(idle)}")
    return "; ".join(found)


def _span(fitted: "AutoFitted", first: float, last: float) -> str:
    return f"x{first:.2f} to x{last:.2f}" if fitted.proportional else f"{first:+.3g} to {last:+.3g}"


def shared_findings(fitted: "AutoFitted") -> dict[str, str]:
    """What a pooled panel's series have in common."""
    assert fitted.panel
    panel, direct = fitted.panel, "none: too few periods"
    layers = [
        f"{name} (loadings of {loading.mean:.2f}, with sd {loading.spread:.2f})"
        for name, loading in panel.calendar.loadings.items()
        if panel.calendar.is_shared(name)
    ]
    if panel.direct:
        first, *_, last = panel.direct.regressions[:1] + panel.direct.regressions
        direct = f"weight {first.weight:.2f} at step 1, and {last.weight:.2f} at step {last.steps}"
    return {
        "series": f"{panel.series:,}, {fitted.history.timeline.description}",
        "calendar": "; ".join(layers) or "nothing in common",
        **_shared_responses(fitted),
        "direct forecast": direct,
    }


def _shared_responses(fitted: "AutoFitted") -> dict[str, str]:
    """Each with the 95% band of the panel's mean effect."""
    assert fitted.panel
    lines = {}
    for (name, logs, level), (effect, span) in fitted.panel.slopes.items():
        step = 1.0 if level is not None else np.log(1.1) if logs else 10 ** np.floor(np.log10(span))
        sizes = step * (effect.mean + Z_95 * effect.standard_error * np.array([0, -1, 1]))
        if sign := fitted.signs.get(name):
            sizes = sign * np.maximum(sign * sizes, 0)
        mean, low, high = (f"x{np.exp(x):.3f}" if fitted.proportional else f"{x:+.3g} sd" for x in sizes)
        change = "" if level is not None else " for 10% more" if logs else f" for {step:g} more"
        lines[f"shared {name}" + f" = {level}" * (level is not None)] = (
            f"{mean}{change} (95%: {low} to {high})"
        )
    return lines
