"""Seasonal terms for linear models: harmonics, and indicators of a phase."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from monots.arrays import Ints
from monots.features.phases import cycle_phases
from monots.features.terms import Position, TermInputs
from monots.timeline import History

MOST_PHASES = 24


@lru_cache(maxsize=4)
def _phases(history: History, period: float, stop: int) -> Ints:
    return cycle_phases(history.timeline, stop, period)


def _place_in_cycle(inputs: TermInputs, period: float, t: Position) -> Any:
    """Steps since a cycle began. A cycle of whole steps follows the wall clock when that changes."""
    stop = int(np.max(t)) + 1
    if period == round(period):
        return _phases(inputs.history, period, stop)[t]
    return inputs.history.timeline.seasonal_positions(0, stop)[t] % period


@dataclass(frozen=True)
class Harmonic:
    """A cosine or sine that makes ``order`` turns in ``period`` steps, starting at the first period."""

    period: float
    order: int
    sine: bool

    @property
    def name(self) -> str:
        return f"{'sin' if self.sine else 'cos'} {self.order}/{self.period:g}"

    def at(self, inputs: TermInputs, t: Position) -> Any:
        angle = 2 * np.pi * self.order / self.period * _place_in_cycle(inputs, self.period, t)
        return np.sin(angle) if self.sine else np.cos(angle)


@dataclass(frozen=True)
class Phase:
    """1 at one place in a cycle of whole steps; the first period is at phase 0."""

    period: int
    phase: int

    @property
    def name(self) -> str:
        return f"phase {self.phase}/{self.period}"

    def at(self, inputs: TermInputs, t: Position) -> Any:
        return np.equal(_place_in_cycle(inputs, self.period, t), self.phase).astype(np.float64)


def seasonal_terms(period: float, orders: int) -> tuple[Harmonic | Phase, ...]:
    """The first harmonics of a period, or the phase indicators where all of them are asked for."""
    if 2 * orders >= period - 1 and period == round(period) <= MOST_PHASES:
        return tuple(Phase(round(period), phase) for phase in range(1, round(period)))
    below_nyquist = range(1, min(orders, int(np.ceil(period / 2)) - 1) + 1)
    return tuple(Harmonic(period, order, sine) for order in below_nyquist for sine in (False, True))
