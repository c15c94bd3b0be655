"""Linear autoregression with normal noise."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import special

from monots.arrays import Floats
from monots.distributions.families import Distribution, Scale, Smooth
from monots.distributions.strata import noise_quantiles
from monots.errors import DataError
from monots.features.offsets import fit_holiday_offsets
from monots.features.terms import TermInputs
from monots.models.baselines.design import Columns, Design, Terms
from monots.models.baselines.regression import (
    Adjusted,
    Autoregression,
    Equation,
    FittedRegression,
    Likelihood,
    reach,
)
from monots.models.simulator import PATHS, Process
from monots.timeline import History


@dataclass(frozen=True, repr=False)
class GaussianAR(Autoregression):
    """Linear autoregression with normal noise, fitted by least squares.

    Parameters
    ----------
    lags : "auto", int or list of int
        Chosen by BIC, seasonal lags included; or ``3`` for lags 1 to 3; or a list such as ``[1, 7]``.
    trend : "auto" or bool
        Whether there is a term in ``t/n``, which goes on as a straight line. Chosen by BIC.
    transform : "auto" or None
        Counts are modelled as their square roots, which steadies their variance; ``None`` leaves them be.
    season : "auto", None, float or list of float
        The periods whose seasonal terms BIC may choose; the calendar's own by default.
    family : {"auto", "count", "continuous"}
        Forecasts of counts are rounded, and cut at zero.
    holidays : str, optional
        A country such as ``"US"``, or a part of one such as ``"DE-BY"``, whose public holidays to learn.

    Examples
    --------
    >>> fitted = GaussianAR(lags=1, trend=False).fit([1.5, 2.5, 3.5, 4.5, 5.5])
    >>> fitted.params[["const", "lag 1"]].round(6).tolist()
    [1.0, 1.0]
    """

    transform: Literal["auto"] | None = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.transform not in ("auto", None):
            raise DataError(
                f'transform must be "auto", for square roots of counts, or None, not {self.transform!r}.'
            )

    def estimate(self, history: History, counts: bool) -> "FittedGaussian":
        scale = Scale(0.5 if counts and self.transform else 1.0)
        offsets = fit_holiday_offsets(history, counts, self.holidays)
        z = scale.forward(Adjusted(history, offsets).rates)
        squares = _LeastSquares(z)
        design, terms = self.choose(Columns(TermInputs(history, z)), ~np.isnan(z), squares)
        coefficients, variance = squares.estimates(design, terms)
        spread = max(np.sqrt(variance), least_spread(z, scale, counts))
        return FittedGaussian(history, self, counts, terms, coefficients, offsets, spread, scale)


class _LeastSquares(Likelihood):
    nested = True

    def __init__(self, z: Floats) -> None:
        self.centre = float(np.nanmean(z))
        self.unit = float(np.nanmax(np.abs(z - self.centre))) or 1.0
        self.z = (z - self.centre) / self.unit

    def misfit(self, design: Design, terms: Terms) -> float:
        # Exact fits tie, whatever their rounding errors, so that the smallest one wins.
        return design.size * np.log(max(self._fit(design, terms)[1] / design.size, 1e-20))

    def estimates(self, design: Design, terms: Terms) -> tuple[Floats, float]:
        params, squares = self._fit(design, terms)
        coefficients = design.in_own_units(terms, params * self.unit)
        coefficients[0] += self.centre
        return coefficients, self.unit**2 * squares / max(design.size - len(coefficients), 1)

    def _fit(self, design: Design, terms: Terms) -> tuple[Floats, float]:
        """Coefficients and the residual sum of squares. A second solve wins back the digits of the first."""
        x, gram, residuals = design.matrix(terms), design.size * design.gram(terms), self.z[design.rows]
        coefficients = np.zeros(len(gram))
        for _ in range(2):
            step = np.linalg.solve(gram, residuals @ x)
            coefficients, residuals = coefficients + step, residuals - x @ step
        return coefficients, float(residuals @ residuals)


def least_spread(z: Floats, scale: Scale, counts: bool) -> float:
    """The noise that remains after a perfect fit: ``n`` equal counts leave another about one chance in 2n."""
    known = z[~np.isnan(z)]
    if not counts:
        return 1e-9 * (float(np.ptp(known)) + 1e-3 * float(np.abs(known).max()) or 1.0)
    typical = scale.backward(known.mean())
    return float((scale.forward(typical + 0.5) - scale.forward(typical)) / -special.ndtri(0.25 / len(known)))


@dataclass(frozen=True, eq=False, repr=False)
class FittedGaussian(FittedRegression):
    """A fitted :class:`GaussianAR`."""

    spread: float
    scale: Scale

    def extra_params(self) -> dict[str, float]:
        return {"sigma": self.spread}

    def findings(self) -> dict[str, str]:
        return ({"scale": "square roots"} if self.scale.power != 1 else {}) | super().findings()

    def residuals(self) -> Floats:
        adjusted = Adjusted(self.history, self.offsets)
        centre = self.linear_predictor(self.scale.forward(adjusted.rates))
        return adjusted.y - adjusted.scale * (self.scale.backward(centre) + adjusted.shift)

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        return _GaussianProcess(self, start, stop, rng)


@dataclass(frozen=True, eq=False)
class _Drawn(Smooth):
    """A distribution whose noise is drawn already, so that a path can go on from its unrounded value."""

    noise: Any = None

    def draw(self, rng: np.random.Generator, size: int) -> Floats:
        values = self.scale.backward(self.centre + self.spread * self.noise)
        return np.floor(np.maximum(values, 0) + 0.5) if self.whole else values

    def expectation(self, draws: Floats) -> float:
        if self.whole and self.scale.power == 1:  # the model's own mean, which the cut at zero would inflate
            return max(float(np.mean(self.centre)), 0.0)
        return super().expectation(draws)


class _GaussianProcess(Process):
    """Paths run on before rounding and the cut at zero, either of which would bias them."""

    def __init__(self, fitted: FittedGaussian, start: int, stop: int, rng: np.random.Generator) -> None:
        history = fitted.history
        self.fitted, self.rng = fitted, rng
        adjusted = Adjusted(history, fitted.offsets, stop)
        self.z, self.shift = fitted.scale.forward(adjusted.rates), adjusted.shift
        self.equation = Equation(fitted, TermInputs(history, self.z, start), stop)
        self.size = np.maximum(fitted.scale.forward(adjusted.scale), 1e-12)
        self.may_explode = sum(abs(slope) for _, slope in self.equation.lags) > 1 + 1e-9
        self.low, self.high = np.nanmin(self.z), np.nanmax(self.z)
        self.drawn: Any = None

    def distribution(self, t: int) -> Distribution:
        fitted, centre = self.fitted, self.equation.at(t)
        noise = self.rng.permutation(noise_quantiles(np.inf, PATHS))
        self.drawn = centre + fitted.spread * noise
        size = self.size[t]
        return _Drawn(
            (centre + self.shift[t]) * size, fitted.spread * size, np.inf, fitted.scale, fitted.counts, noise
        )

    def record(self, t: int, values: Any) -> None:
        if np.ndim(values) == 0:  # observed
            values = self.equation.at(t) if np.isnan(self.z[t]) else self.z[t]
        elif self.may_explode:
            margin = (self.high - self.low) * reach(self.z, max(t - len(self.z), 0))
            values = self.drawn.clip(self.low - margin, self.high + margin)
        else:
            values = self.drawn
        self.equation.inputs.write(values)
