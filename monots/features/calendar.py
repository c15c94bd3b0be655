"""Seasons and special dates, as a blend of the rhythms that predict cycles left out of their fit.

A training period's effect comes from the other cycles alone, so a model that is fitted afterwards sees
errors as large as those of a real forecast.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from monots.arrays import Floats
from monots.estimators.signed import bounded_mode
from monots.features.domain import Domain
from monots.features.rhythms import Layer, Phases, Rhythm, phase_finder, plan_layers
from monots.features.windows import cycle_level, window_sums
from monots.kernels.calendar import add_other_cycles
from monots.timeline import History

PRECISE_COUNT = 10.0  # far above it a ratio gets no more precise, so one outbreak cannot rule the rest
PRIOR_STRENGTH = 0.5  # of a season before the data are seen, shared among its rhythms
PRIOR_DEVIATION = 0.3
WHITENING = 0.6  # how much of the errors' autocorrelation is left to the autoregression
STANDS_OUT = 6.0  # the squared z-score at which a special date keeps half its effect
TAIL_DF = 4.0
HALVINGS = 3  # of a period's say in the blend, from the last to the first


@dataclass(frozen=True, eq=False)
class CalendarEffect:
    """One layer: its effect on each training period, and each rhythm's effect by phase for later ones."""

    name: str
    fitted: Floats
    tables: dict[Rhythm, Floats]


def calendar_effects(effects: list[CalendarEffect], history: History, stop: int) -> dict[str, Floats]:
    """Each layer's effect on the first ``stop`` periods."""
    phases = phase_finder(history, stop)
    columns: dict[str, Floats] = {}
    for effect in effects:
        n = len(effect.fitted)
        column = columns[effect.name] = np.zeros(stop)
        column[:n] = effect.fitted[:stop]
        for rhythm, table in effect.tables.items() if stop > n else ():
            column[n:] += table[phases(rhythm).phase[n:]]
    return columns


def fit_calendar(
    history: History,
    y: Floats,
    offset: Floats,
    periods: tuple[float, ...],
    domain: Domain,
    dates: bool = True,
) -> list[CalendarEffect]:
    """Fit each layer to what ``offset`` and the layers before it leave of ``y``."""
    phases, effects = phase_finder(history, len(y)), []
    for layer in plan_layers(history, int(np.count_nonzero(~np.isnan(y))), periods, dates):
        departures = _Departures(y, offset, layer.width, domain)
        if departures.weights.any() and (effect := _blend(layer, departures, phases)):
            effects.append(effect)
            offset = offset + effect.fitted
    return effects


class _Departures:
    """A series against its moving level: ``values`` to be averaged, and ``steadied`` ones to be fitted."""

    def __init__(self, y: Floats, offset: Floats, width: float, domain: Domain) -> None:
        self.width, self.proportional = width, domain.proportional
        self.doubt = 0.02 if domain.counts else 1e-4  # an amount that is always zero is a closed period
        self.seen = 1.0 - np.isnan(y)
        y = np.where(np.isnan(y), 0.0, y)
        self.clarity = domain.typical / (domain.typical + domain.counts)  # sparse counts hide a season
        self.tail_df: Floats | float = TAIL_DF
        if not domain.proportional:
            adjusted = (y - offset) * self.seen
            self.values = self.steadied = (
                adjusted - cycle_level(adjusted, self.seen, width, False)
            ) * self.seen
            self.weights = self.precision = self.seen
            return
        factor = np.exp(offset)
        base = cycle_level(y, self.seen * factor, width, True) * factor
        usable = self.seen * (base > 1e-9 * domain.typical)
        base = np.maximum(base, 1e-9 * domain.typical)
        padded = 1.02 * base + domain.small
        self.values = (y / base - 1) * usable
        self.steadied = np.log1p((y - base) / padded)
        self.share = base / padded
        self.weights = usable * base / (base + PRECISE_COUNT * domain.small)
        self.precision = usable * padded / (padded + PRECISE_COUNT * domain.counts)
        if domain.counts:
            self.tail_df = TAIL_DF + 30 / base  # a burst among low counts is no outlier

    def steady(self, effects: Floats) -> Floats:
        """Predicted ``values`` on the scale of ``steadied``."""
        return np.log1p(effects * self.share) if self.proportional else effects

    def calm(self, errors: Floats) -> tuple[Floats, float]:
        """Weights that are low for outliers and in wild spells, and the usual squared error."""
        squares = errors * errors * self.precision
        used = squares[self.precision > 0]
        rank = int(0.75 * len(used))
        usual = float(np.partition(used, rank)[rank]) / 1.32 + 1e-3 * float(used.mean()) + 1e-200
        squares /= usual
        width = max(self.width, 7)
        spell = 0.77 + 0.23 * window_sums(np.minimum(squares, 50), width) / width
        return (self.tail_df + 1) / (self.tail_df * spell + squares), usual

    def from_other_cycles(self, rhythm: Rhythm, phases: Phases, weights: Floats, usual: float) -> Floats:
        """A rhythm's prediction of each period, followed by that of each phase in a cycle to come."""
        n = len(weights)
        values: Floats = self.values * weights
        prior_weight = self.doubt * weights.sum() / self.seen.sum()
        for _ in range(2 if rhythm.blur > 1 else 0):
            values, weights = (window_sums(x, rhythm.blur) / rhythm.blur for x in (values, weights))
        sums = np.zeros((2, n + phases.size))
        # Looking both ways flatters a quickly fading rhythm, so it does that only where cycles are few.
        for step in (1, -1) if rhythm.decay > 0.8 or n < 8 * rhythm.period else (1,):
            state = np.zeros((phases.size, 5))
            add_other_cycles(values, weights, phases.phase, phases.cycle, rhythm.decay, step, state, sums)
        effects = sums[0] / (sums[1] + prior_weight)
        if rhythm.sparse:
            evidence = effects * effects * sums[1]
            effects *= evidence / (evidence + STANDS_OUT * usual)
        return np.maximum(effects, -0.99999) if self.proportional else effects


def _blend(layer: Layer, data: _Departures, phases: Callable[[Rhythm], Phases]) -> CalendarEffect | None:
    n, rhythms, special = len(data.seen), layer.rhythms, layer.name == "dates"
    if special:  # the outliers are what this layer is looking for
        calm, usual = data.calm(data.steadied)
        calm, weights = np.sqrt(calm), data.weights
    else:
        plain = max(rhythms, key=lambda rhythm: (rhythm.period, rhythm.decay, -rhythm.blur))
        errors = data.steadied - data.steady(
            data.from_other_cycles(plain, phases(plain), data.weights, 0)[:n]
        )
        calm, usual = data.calm(errors - errors @ data.precision / data.precision.sum())
        weights = data.weights * calm
    guesses = [data.from_other_cycles(rhythm, phases(rhythm), weights, usual) for rhythm in rhythms]
    columns = np.array([*(data.steady(guess[:n]) for guess in guesses), data.steadied])
    expected = 0.0 if special else PRIOR_STRENGTH * data.clarity
    strengths = _strengths(columns, data.precision * calm * 0.5 ** np.linspace(HALVINGS, 0, n), expected)
    if strengths.sum() < 0.02:
        return None
    parts = {
        rhythm: strength * (np.log1p(guess) if data.proportional else guess)
        for rhythm, strength, guess in zip(rhythms, strengths, guesses, strict=True)
        if strength > 0
    }
    fitted = np.sum([part[:n] for part in parts.values()], axis=0)
    centre = np.log(np.exp(fitted).mean()) if data.proportional else fitted.mean()
    tables = {rhythm: part[n:] - centre / len(parts) for rhythm, part in parts.items()}
    return CalendarEffect(layer.name, fitted - centre, tables)


def _strengths(columns: Floats, weights: Floats, expected: float) -> Floats:
    """Non-negative weights of the rhythms, in the rows of ``columns``, that best predict its last row."""
    size = len(columns) - 1
    columns = (columns - (columns @ weights / weights.sum())[:, None]) * (weights > 0)
    prior = np.full(size, expected / size)
    contrast = np.append(-1.6 * prior, 1)
    errors = contrast @ columns * np.sqrt(weights)
    carried = WHITENING * min(max(errors[1:] @ errors[:-1] / (errors @ errors + 1e-300), 0), 1)
    whitened = columns[:, 1:] - carried * columns[:, :-1]
    gram = (whitened * (weights[1:] * (weights[:-1] > 0))) @ whitened.T
    # Doubled, since each period serves twice: as a target, and in the prediction of the other cycles.
    variance = 2 * (contrast @ gram @ contrast + 1e-6 * gram[-1, -1]) / max(np.count_nonzero(weights) - 2, 1)
    if not variance > 1e-200:
        return np.zeros(size)
    precision = gram[:-1, :-1] / variance + np.eye(size) / PRIOR_DEVIATION**2
    target = gram[-1, :-1] / variance + prior / PRIOR_DEVIATION**2
    if not expected:  # most series have no special dates, so each rhythm must earn one standard error first
        return bounded_mode(precision, target - np.sqrt(precision.diagonal()), prior, np.zeros(size))
    strengths = bounded_mode(precision, target, prior, np.zeros(size))
    return strengths / max(1.0, strengths.sum() / 1.02)
