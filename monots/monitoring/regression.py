"""The baseline's effects, which are the forecasts' own, and its trend and smooth year."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.features.calendar_effects import CalendarEffect, calendar_effects
from monots.features.effects import fit_effects
from monots.features.exposure import exposure_offset, mean_exposure, relative_exposure
from monots.features.fourier import seasonal_terms
from monots.features.phases import PhaseTable
from monots.features.responses import Responses
from monots.features.stepwise import shrink
from monots.features.structural_zeros import is_shut
from monots.features.terms import TermInputs
from monots.features.windows import window_sums
from monots.monitoring.scale import WorkingScale
from monots.timeline import History
from monots.timeline.scales import DAY_SECONDS

HARMONICS = 3  # of the year, for weeks and months; no more than the years seen
WEEKS = 52  # with this many periods, one year is enough for them
HARMONIC_LOG_ODDS = -2.0  # the prior log odds of each order over the one before
LEAST_MEAN = 0.25  # cases over the whole history: the mean of a series that has had none
HOLIDAY_VARIATION = 0.2  # the standard deviation of a holiday's effect over its size
IRLS_STEPS = 3
LAST_STEP, LARGEST_STEP = 0.25, 2.0  # in the log mean
HALF_LIFE = 0.4  # as a share of the sample


class BaselineDesign(NamedTuple):
    """The periods ``rows`` on the working scale, where a value of 1 stands for ``units``.

    ``variances`` are those of the offset's estimate. ``x`` has a row for each term, with its ``log_odds``.
    The first two are the constant and the trend, and if ``layered`` the last is the year's own effect.
    """

    rows: Ints
    y: Floats
    units: Floats
    offset: Floats
    variances: Floats
    x: Floats
    log_odds: Floats
    counts: bool
    layered: bool

    def take(self, chosen: Bools | slice) -> "BaselineDesign":
        y, units, offset, variances = (x[chosen] for x in (self.y, self.units, self.offset, self.variances))
        return BaselineDesign(
            self.rows[chosen],
            y,
            units,
            offset,
            variances,
            self.x[:, chosen],
            self.log_odds,
            self.counts,
            self.layered,
        )

    @property
    def shut(self) -> Bools:
        """Marks the periods that are always zero."""
        return is_shut(self.offset) & self.counts


@dataclass(frozen=True, eq=False)
class Effects:
    """Seasons, special dates, holidays, covariates and the exposure, learned from ``n`` periods.

    ``year`` is the period of a year of weeks or months, or 0. A few such years say little about each
    phase, so their effect is a term beside harmonics rather than an offset.
    """

    scale: WorkingScale
    n: int
    exposure: float
    calendar: list[CalendarEffect]
    responses: Responses
    year: float

    @classmethod
    def of(cls, history: History, periods: tuple[float, ...], family: str, holidays: str | None) -> "Effects":
        scale, n, exposure = WorkingScale.of(history.y, family), len(history), mean_exposure(history)
        relative = relative_exposure(history, exposure, n)
        y, offset = exposure_offset(history.y, relative, scale.domain.proportional)
        calendar, responses = fit_effects(history, y, offset, periods, scale.domain, holidays)
        timeline, year = history.timeline, 0.0
        if (timeline.step_seconds or 0) > DAY_SECONDS and periods and periods[-1] in timeline.seasons:
            year = periods[-1] * (n >= min(constants.FEWEST_CYCLES * periods[-1], max(periods[-1], WEEKS)))
        return cls(scale, n, exposure, calendar, responses, year)

    def design(self, history: History) -> BaselineDesign:
        """The known periods of a history that starts where the training periods did."""
        scale, stop, proportional = self.scale, len(history), self.scale.domain.proportional
        layers = calendar_effects(self.calendar, history, stop)
        columns, log_odds = [np.ones(stop), 2 * np.arange(stop) / self.n - 1], [np.inf, 0.0]
        if self.year:
            inputs, times = TermInputs(history, history.y), np.arange(stop)
            for term in seasonal_terms(self.year, min(HARMONICS, int(self.n / self.year))):
                columns.append(term.at(inputs, times))
                log_odds.append(1 + HARMONIC_LOG_ODDS * (getattr(term, "order", 1) - 1))
            if (layer := layers.get("year")) is not None:
                shut = is_shut(layer) & proportional
                layers["year"], layer = layer * shut, layer * ~shut
                columns.append(layer / (layer[: self.n].std() + 1e-300))
                log_odds.append(0.0)
        offset = sum(layers.values(), self.responses.total(history, stop))
        variances, units = self._variances(history, stop, layers.get("dates", 0.0)), np.full(stop, scale.unit)
        relative = np.maximum(relative_exposure(history, self.exposure, stop), 1e-12)
        if proportional:
            offset += np.log(relative)
        else:
            offset, variances, units = offset / scale.unit, variances / scale.unit**2, units * relative
        y = scale.forward(history.y * (scale.unit / units))
        whole = BaselineDesign(
            np.arange(stop),
            y,
            units,
            offset,
            variances,
            np.array(columns),
            np.array(log_odds),
            scale.counts,
            bool(self.year) and "year" in layers,
        )
        return whole.take(~np.isnan(history.y))

    def _variances(self, history: History, stop: int, dates: Floats | float) -> Floats:
        """Of the effects' estimates, and of the holidays and special ``dates`` from year to year."""
        variances, phases = np.zeros(stop), PhaseTable(history.timeline, stop)
        for grouping, table in (item for layer in self.calendar for item in layer.variances.items()):
            variances += table[phases[grouping].phase]
        special = dates
        for name, ((sizes, errors), columns) in self.responses.indicators(history, stop).items():
            variances += errors**2 @ columns**2
            special = special + (name == "holidays") * sizes @ columns
        variances += (HOLIDAY_VARIATION * special) ** 2
        return np.minimum(variances, constants.UNSEEN_SD**2) if self.scale.domain.proportional else variances


@dataclass(frozen=True, eq=False)
class BaselineRegression:
    """With a log link for counts. ``covariance`` is 0 for the terms that the prior has shrunk away."""

    coefficients: Floats
    covariance: Floats

    @classmethod
    def start(cls, design: BaselineDesign) -> "BaselineRegression":
        """Least squares on logarithms, which an outbreak moves less than it would a likelihood."""
        y, x, weights = design.y - design.offset, design.x, np.ones(len(design.y))
        if design.counts:
            factor = np.exp(design.offset)
            weights = np.minimum(factor, 1)
            y = np.log(design.y / factor + 0.5 / np.sqrt(weights))
        gram = (x * weights) @ x.T
        ridged, target = gram + np.diag(np.isfinite(design.log_odds) * 0.5), x @ (weights * y)
        coefficients = np.linalg.solve(ridged, target)
        if design.layered and coefficients[-1] < 0:
            coefficients = np.append(np.linalg.solve(ridged[:-1, :-1], target[:-1]), 0)
        if design.counts:  # the padding raises a low mean
            mean = np.exp(design.offset + coefficients @ x)
            coefficients[0] += min(np.log(max(design.y.sum(), LEAST_MEAN) / mean.sum()), 0)
        return cls(coefficients, np.zeros(gram.shape))

    @property
    def terms(self) -> int:
        return int(np.count_nonzero(self.covariance.diagonal()))

    def mean(self, design: BaselineDesign) -> Floats:
        predictor = design.offset + self.coefficients @ design.x
        return np.exp(predictor.clip(-25, 45)) if design.counts else predictor

    def variances(self, design: BaselineDesign, first: int = 0) -> Floats:
        """Of the linear predictor's estimate, from the terms that begin at ``first``."""
        x = design.x[first:]
        return (self.covariance[first:, first:] @ x * x).sum(axis=0)

    def refitted(
        self, design: BaselineDesign, kept: Bools, spread: Callable[[Floats], Floats]
    ) -> "BaselineRegression":
        """IRLS on the periods that are ``kept``, with each term shrunk by the spike-and-slab prior."""
        design, fit = design.take(kept), self
        y = design.y + design.counts * LEAST_MEAN / len(design.y)
        for _ in range(IRLS_STEPS):
            mean = fit.mean(design)
            errors, variances = y - mean, spread(mean)
            if design.counts:
                errors, variances = errors / mean, variances + 1 / mean
            roots = variances**-0.5
            z = errors * roots
            roots = roots / np.sqrt(_long_run_factor(z))  # autocorrelated errors say less about slow terms
            x, target = design.x * roots, (fit.coefficients @ design.x + errors) * roots
            noise = 1 / float(np.mean(roots**2))
            sizes, standard_errors = shrink(x, target, noise, design.log_odds)
            # The year's effect is from the other years. Beside harmonics, its negative would fit the noise.
            if design.layered and sizes[-1] < 0:
                rest = shrink(x[:-1], target, noise, design.log_odds[:-1])
                sizes, standard_errors = (np.append(each, 0) for each in rest)
            move = float(np.abs((sizes - fit.coefficients) @ design.x).max()) * design.counts
            if move > LARGEST_STEP:  # IRLS overshoots from a mean that is far too low
                sizes = fit.coefficients + (sizes - fit.coefficients) * LARGEST_STEP / move
            fit = BaselineRegression(sizes, fit.covariance)
            if move < LAST_STEP:
                break
        used = (np.abs(sizes) > standard_errors) | (np.arange(len(x)) < 2)  # a trend is never ruled out
        covariance, gram = np.zeros((len(x), len(x))), x[used] @ x[used].T
        covariance[np.ix_(used, used)] = np.linalg.inv(gram + np.diag(1e-6 * gram.diagonal() + 1e-200))
        return BaselineRegression(sizes, covariance)


def recency(n: int) -> Floats:
    """The weights of ``n`` periods in the noise, which changes over the years."""
    return np.exp2(np.arange(1 - n, 1) / max(HALF_LIFE * n, constants.SHORTEST_HALF_LIFE))


def _long_run_factor(errors: Floats) -> float:
    """The variance of a long mean over what independent errors would give: an AR(1)'s, or Bartlett's."""
    total, width = errors @ errors + 1e-300, 1.5 * np.sqrt(len(errors))
    carried = min(float(errors[1:] @ errors[:-1] / total), 0.95)
    sums = window_sums(errors, width)
    return float(max((1 + carried) / (1 - carried), float(sums @ sums / width / total), 1))
