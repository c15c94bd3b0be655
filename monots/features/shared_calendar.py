"""The calendar of a panel's average, and how much of each layer of it one series has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.features.calendar_effects import CalendarEffect, calendar_effects
from monots.features.detrending import Detrended, lump_size
from monots.features.domain import Domain
from monots.features.random_effects import RandomEffect, long_run_ratio, posterior_mean
from monots.features.responses import EffectSize, Responses
from monots.features.structural_zeros import is_shut
from monots.features.windows import cycle_level
from monots.timeline import History, Timeline

SPARSE = frozenset({"dates", "holidays", "trading days"})
FIRST_LOADING = RandomEffect(1.0, 0.0, constants.LOADING_SD)


@dataclass(frozen=True, eq=False)
class PanelCalendar:
    """The seasons, special dates and holidays of the ``index``. ``loadings`` has their prior, by layer."""

    index: History
    effects: list[CalendarEffect]
    holidays: Responses
    loadings: Mapping[str, RandomEffect] = field(default_factory=dict)
    _layers: dict[int, dict[str, Floats]] = field(default_factory=dict, init=False)

    def layers(self, timeline: Timeline, stop: int) -> dict[str, Floats]:
        """Each layer over a series' first ``stop`` periods; 0 before the index begins. Only to be read."""
        ahead = timeline.ordinal - self.index.timeline.ordinal
        end = max(ahead + stop, len(self.index))
        if (layers := self._layers.get(end)) is None:
            layers = calendar_effects(self.effects, self.index, end) | self.holidays.calendar(self.index, end)
            self._layers[end] = layers
        if ahead >= 0:
            return {name: x[ahead : ahead + stop] for name, x in layers.items()}
        before = np.zeros(min(-ahead, stop))
        return {name: np.append(before, x[: max(ahead + stop, 0)]) for name, x in layers.items()}

    def is_shared(self, name: str) -> bool:
        """Not if a layer is the pattern of a few series, whose own fits will find it."""
        prior = self.loadings.get(name, FIRST_LOADING)
        return prior.mean >= max(constants.SHARED_LOADING, constants.LEAST_Z * prior.standard_error)

    def width(self, name: str) -> float:
        """Of the moving average that a layer stands out from."""
        if name in SPARSE:
            year = max(self.index.timeline.seasons, default=0.0)
            return max(year / constants.DATE_LEVEL_PARTS, constants.NEAR_WINDOW)
        periods = (grouping.period for each in self.effects if each.name == name for grouping in each.tables)
        return max(periods, default=constants.NEAR_WINDOW)


class SharedCalendar(NamedTuple):
    """A series' ``loadings``, after shrinkage, and the ``estimates`` from its own values alone.

    Its own special dates add to the panel's. Its own seasons give way to the panel's by ``weights``.
    """

    panel: PanelCalendar
    loadings: dict[str, float]
    estimates: dict[str, EffectSize]
    weights: dict[str, float]
    closes: bool
    proportional: bool
    unit: float  # of the index, for a series whose effects add

    def layers(self, history: History, stop: int) -> dict[str, Floats]:
        """The panel's, at this series' size."""
        layers = self.panel.layers(history.timeline, stop) if self.loadings else {}
        return {name: self.scaled(layers[name], size) for name, size in self.loadings.items()}

    def dates(self, history: History, stop: int) -> Floats:
        """The sum of the layers from which the series' own depart."""
        return sum((x for name, x in self.layers(history, stop).items() if name in SPARSE), np.zeros(stop))

    def with_own(self, own: dict[str, Floats], history: History, stop: int) -> dict[str, Floats]:
        effects = dict(own)
        for name, layer in self.layers(history, stop).items():
            mine, weight = own.get(name, np.zeros(stop)), self.weights.get(name)
            effects[name] = mine + layer if weight is None else mine + weight * self.gap(layer, mine)
        return effects

    def scaled(self, layer: Floats, loading: float) -> Floats:
        effect = loading * self.unit * layer
        return np.where(is_shut(layer), constants.SHUT * self.closes, effect) if self.proportional else effect

    def gap(self, layer: Floats, own: Floats) -> Floats:
        """What takes the series' own season to the panel's. What it has found shut stays so."""
        return np.where(is_shut(own) | is_shut(layer), 0.0, layer - own) if self.proportional else layer - own


def fit_loadings(
    panel: PanelCalendar, history: History, y: Floats, offset: Floats, domain: Domain
) -> SharedCalendar:
    """Regress the series on each layer in turn, under the panel's normal prior."""
    layers = panel.layers(history.timeline, len(y))
    closed = {name: is_shut(layer) for name, layer in layers.items()} if domain.proportional else {}
    closed = {name: marks for name, marks in closed.items() if np.count_nonzero(marks)}
    shut = reduce(np.logical_or, closed.values(), np.zeros(len(y), bool))
    closes = not closed or not (y[shut] > 0).any()
    shared = SharedCalendar(
        panel, {}, {}, {}, closes, domain.proportional, 1.0 if domain.proportional else float(np.nanstd(y))
    )
    if not closed and not any(map(panel.is_shared, layers)):
        return shared
    y = np.where(shut | (domain.proportional & is_shut(offset)), np.nan, y)
    if np.isnan(y).all():
        return shared
    lump = lump_size(y, offset, panel.width(next(iter(layers))), domain)
    for name, layer in layers.items():
        prior, loading = panel.loadings.get(name, FIRST_LOADING), 0.0
        if panel.is_shared(name):
            data = Detrended(y, offset, panel.width(name), domain, lump)
            if (own := _estimate(data, np.where(shut, 0.0, layer) * shared.unit, prior.mean)) is not None:
                shared.estimates[name] = own
            loading = posterior_mean(
                prior.mean, np.hypot(prior.predictive_sd, constants.LEAST_LOADING_SD), own
            )
        if loading > constants.LEAST_LOADING or name in closed:
            shared.loadings[name] = min(max(loading, 0.0), constants.MOST_LOADING)
            offset = offset + shared.scaled(layer, shared.loadings[name])
    return shared


def weigh_seasons(
    shared: SharedCalendar,
    own: dict[str, Floats],
    history: History,
    y: Floats,
    offset: Floats,
    domain: Domain,
) -> SharedCalendar:
    """Stack each season that both have. Both were fitted without the cycle that they predict."""
    if not shared.loadings.keys() & own.keys() - SPARSE:
        return shared
    layers, weights = shared.layers(history, len(y)), {}
    effects = shared.with_own(
        own | {name: np.zeros(len(y)) for name in layers.keys() & own.keys() - SPARSE}, history, len(y)
    )
    for name in (name for name in layers if name in own and name not in SPARSE):
        rest = sum((x for each, x in effects.items() if each != name), offset) + own[name]
        seen, width = np.where(domain.proportional & is_shut(rest), np.nan, y), shared.panel.width(name)
        if np.isnan(seen).all() or (
            domain.proportional and (is_shut(own[name]) > is_shut(layers[name])).any()
        ):
            continue
        data = Detrended(seen, rest, width, domain, lump_size(seen, rest, width, domain))
        gap, (mean, sd) = shared.gap(layers[name], own[name]), constants.SEASON_STACKING_PRIOR
        weights[name] = min(max(posterior_mean(mean, sd, _estimate(data, gap, mean)), 0.0), 1.0)
        effects[name] = own[name] + weights[name] * gap
    return shared._replace(
        weights={name: weights.get(name, 0.0) for name in layers.keys() & own.keys() - SPARSE}
    )


def _estimate(data: Detrended, layer: Floats, guess: float) -> EffectSize | None:
    """The slope on the layer, detrended as the series was; None if the series' periods do not show it."""
    seen = 1.0 * (data.precision > 0)
    if seen.sum() < constants.ROWS_PER_TERM:
        return None
    if data.proportional:
        factor = np.exp(layer)
        x = data.stabilise(factor / np.maximum(cycle_level(factor * seen, seen, data.width, True), 1e-9) - 1)
    else:
        x = layer - cycle_level(layer * seen, seen, data.width, False)
    x, z = (each - each @ data.precision / data.precision.sum() for each in (x, data.stabilised))
    size = guess
    for _ in range(constants.IRLS_STEPS):
        inlying, variance = data.robust_weights(z - size * x)
        weighted = x * data.precision * inlying
        if not (information := weighted @ x) > 1e-9 * variance:
            return None
        size = weighted @ z / information
    # The layer was learned from this series too, and its errors come in spells.
    variance *= 2 * float(long_run_ratio(weighted * (z - size * x)))
    return EffectSize(float(size), float(np.sqrt(variance / information)))
