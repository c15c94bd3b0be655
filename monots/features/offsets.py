"""The exposure, the season and categorical covariates, taken out of a series and put back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats, Ints
from monots.errors import notice
from monots.features.group_effects import Comparison
from monots.features.periods import Season, seasonal_periods
from monots.features.tape import carry_forward
from monots.kernels.moments import moving_level
from monots.timeline import History

DAY = 86_400
FEWEST_CYCLES = 2
QUIET = 0.1  # a period with a smaller calendar factor says too little about the level to serve as a lag


@dataclass(frozen=True)
class Cycle:
    """Periods grouped by their phase in a season."""

    period: float

    @property
    def size(self) -> int:
        return round(self.period)

    def groups(self, history: History, stop: int) -> Ints:
        ticks, step = np.arange(stop), history.timeline.step_seconds
        if step and step < DAY and (self.period * step) % DAY == 0:
            clock = history.timeline.clock(0, stop)
            if clock is not None:  # habits follow the wall clock when it changes
                drift = (clock - clock[0]).astype(np.int64) - ticks * step
                ticks = ticks + np.rint(((drift + DAY / 2) % DAY - DAY / 2) / step).astype(np.int64)
        if self.period == self.size:
            return ticks % self.size
        return np.rint(ticks * (self.size / self.period)).astype(np.int64) % self.size


@dataclass(frozen=True, eq=False)
class Category:
    """Periods grouped by a categorical covariate; the last group is for values not seen in training."""

    column: str
    values: pd.Index

    @property
    def size(self) -> int:
        return len(self.values) + 1

    def groups(self, history: History, stop: int) -> Ints:
        return self.values.get_indexer(history.factors[self.column][:stop]) % self.size


@dataclass(frozen=True, eq=False)
class Effect:
    """A factor and a shift for each group. Counts have no shifts, and other data no factor but 0 or 1."""

    grouping: Cycle | Category
    factors: Floats
    shifts: Floats


@dataclass(frozen=True, eq=False)
class Adjustment:
    """Each period's ``y = scale * (adjusted + shift)``; ``quiet`` ones are closed, or nearly."""

    scale: Floats
    shift: Floats
    quiet: Bools

    def remove(self, y: Floats) -> Floats:
        """The adjusted series, with NaN in quiet periods."""
        n = len(y)
        return y / np.where(self.quiet[:n], np.nan, self.scale[:n]) - self.shift[:n]

    def bridge(self, adjusted: Floats) -> Floats:
        """The adjusted series as lags read it: a quiet period repeats the one before."""
        quiet = self.quiet[: len(adjusted)]
        return carry_forward(adjusted, ~quiet) if np.count_nonzero(quiet) else adjusted

    def remove_at(self, t: int, values: Any, before: Any) -> Any:
        """Both of those for one simulated period, given the adjusted value ``before`` it."""
        return before if self.quiet[t] else values / self.scale[t] - self.shift[t]


@dataclass(frozen=True, eq=False)
class Offsets:
    """What was learned about the calendar and the categorical covariates."""

    effects: tuple[Effect, ...]
    counts: bool

    def over(self, history: History, stop: int) -> Adjustment:
        """The adjustment of the first ``stop`` periods, which the covariates must cover."""
        scale, shift = np.ones(stop), np.zeros(stop)
        for effect in self.effects:
            groups = effect.grouping.groups(history, stop)
            scale *= effect.factors[groups]
            if not self.counts:
                shift += effect.shifts[groups]
        quiet = scale < QUIET
        if history.exposure is not None:
            exposure = history.exposure[:stop]
            scale *= carry_forward(exposure, ~np.isnan(exposure))
            quiet |= scale == 0
        return Adjustment(scale, shift, quiet)

    def findings(self, history: History) -> Mapping[str, str]:
        """Lines for a model's summary."""
        lines = {"season": "none"} | {f"{column} effect": "none" for column in history.factors}
        seasons = []
        for effect in self.effects:
            values, kind = (effect.factors, "factors") if self.counts else (effect.shifts, "shifts")
            span = f"{kind} from {values.min():.3g} to {values.max():.3g}"
            if isinstance(effect.grouping, Category):
                lines[f"{effect.grouping.column} effect"] = span
            else:
                seasons.append(f"{effect.grouping.period:.4g} periods, {span}")
                lines["season"] = "; ".join(seasons)
        return lines | ({} if history.exposure is None else {"exposure": "the mean is proportional to it"})


def fit_offsets(history: History, season: Season, counts: bool) -> Offsets:
    """Learn the effects from the periods of ``history`` alone, each with the others taken out."""
    cycles = _cycles(history, season)
    if not cycles and not history.factors:
        return Offsets((), counts)
    n, present = len(history), ~np.isnan(history.y)
    categories = [
        Category(column, pd.Index(pd.unique(values[:n][present]), dtype=object))
        for column, values in history.factors.items()
    ]
    groupings: list[Cycle | Category] = [*cycles, *categories]
    effects: dict[Cycle | Category, Effect | None] = dict.fromkeys(groupings)
    # A moving average is free of the season only over whole cycles; otherwise it takes a few rounds.
    for _ in range(3 if categories or not present.all() else 1):
        for grouping in groupings:
            own = effects[grouping]
            others = tuple(effect for effect in effects.values() if effect and effect is not own)
            if isinstance(grouping, Cycle):
                window = grouping.size
            else:
                window = min(n, max(15, n // 8, *(cycle.size for cycle in cycles)))
            significance = 0.05 if season == "auto" and isinstance(grouping, Cycle) else 1.0
            effects[grouping] = _fit_effect(
                history, grouping, Offsets(others, counts), own, window, significance
            )
    return Offsets(tuple(filter(None, effects.values())), counts)


def _cycles(history: History, season: Season) -> list[Cycle]:
    periods = seasonal_periods(season, history.timeline)
    if season == "auto":
        step = history.timeline.step_seconds or DAY
        periods = periods[:1] + tuple(period for period in periods[1:] if period * step <= 7 * DAY)
    usable = [Cycle(period) for period in periods if len(history) >= FEWEST_CYCLES * round(period)]
    if season != "auto" and len(usable) < len(periods):
        notice(
            f"{history.name!r} is shorter than {FEWEST_CYCLES} cycles of {periods[len(usable)]:g} periods, "
            "so that season is left out."
        )
    return usable


def _fit_effect(
    history: History,
    grouping: Cycle | Category,
    others: Offsets,
    before: Effect | None,
    window: int,
    significance: float,
) -> Effect | None:
    n, size = len(history), grouping.size
    groups, adjustment = grouping.groups(history, n), others.over(history, n)
    usable = ~np.isnan(history.y) & (adjustment.scale > 0)
    y, level = np.where(usable, history.y, 0.0), np.empty(n)
    is_cycle = isinstance(grouping, Cycle)
    reference = None if is_cycle else int(np.bincount(groups, usable).argmax())
    comparison = Comparison(groups, size, reference, significance)
    # The ends of a trend pass for a season, so they are used only where nothing can be spared.
    edges = not is_cycle or n < 3 * window
    if others.counts:
        scale = adjustment.scale * usable
        moving_level(y, scale * before.factors[groups] if before else scale, window, edges, level)
        factors = comparison.factors(y, level * scale)
        return None if factors is None else Effect(grouping, factors, np.zeros(size))
    closed = _always_zero(y[usable], groups[usable], size)
    usable &= ~closed[groups]
    adjusted = adjustment.remove(y)
    adjusted = np.where(usable, adjusted - adjusted[usable.argmax()], 0.0)
    plain = (adjusted - before.shifts[groups]) * usable if before else adjusted
    moving_level(plain, usable.astype(np.float64), window, edges, level)
    residuals = adjusted - level
    residuals[np.abs(residuals) < 1e-11 * np.abs(adjusted).max()] = 0  # rounding has seasons of its own
    shifts = comparison.shifts(residuals, usable & ~np.isnan(residuals))
    if shifts is None and not closed.any():
        return None
    return Effect(grouping, np.where(closed, 0.0, 1.0), np.zeros(size) if shifts is None else shifts)


def _always_zero(y: Floats, groups: Ints, size: int) -> Bools:
    """The groups, such as a closed day's takings, whose zeros are too many for chance."""
    seen, zeros = np.bincount(groups, minlength=size), np.bincount(groups[y == 0], minlength=size)
    share = (zeros.sum() - zeros + 1) / (len(y) - seen + 1)  # of zeros in all other groups
    return (zeros == seen) & (seen >= 3) & (share**seen < 0.05 / size)
