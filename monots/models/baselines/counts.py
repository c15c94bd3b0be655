"""Poisson and negative binomial autoregression."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import Distribution, NegativeBinomial
from monots.errors import DataError
from monots.features.tape import Tape
from monots.models.base import BaseFitted
from monots.models.baselines.design import Columns, Design, Terms
from monots.models.baselines.regression import (
    Autoregression,
    Equation,
    FittedRegression,
    Likelihood,
    rates,
    reach,
    relative_exposure,
    usual_exposure,
)
from monots.models.noise import count_dispersion
from monots.models.simulator import Process
from monots.timeline import History, is_counts

Link = Literal["log", "identity"]


@dataclass(frozen=True, repr=False)
class CountAutoregression(Autoregression):
    """A regression that takes counts alone."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.family == "continuous":
            raise DataError(f"{type(self).__name__} takes counts alone, so family cannot be 'continuous'.")

    def fit_history(self, history: History) -> BaseFitted:
        is_counts(history, "count")
        return super().fit_history(history)


@dataclass(frozen=True, repr=False)
class PoissonAR(CountAutoregression):
    """Poisson autoregression, fitted by statsmodels' GLM.

    Parameters
    ----------
    lags : "auto", int or list of int
        Chosen by quasi-BIC, seasonal lags included; or ``3`` for lags 1 to 3; or a list such as ``[1, 7]``.
    trend : "auto" or bool
        Whether there is a term in ``t/n``. Chosen by quasi-BIC.
    link : {"log", "identity"}
        The log of the mean is linear in ``log(1 + lag)``, or the mean is linear in the lags themselves.
    season : "auto", None, float or list of float
        The periods whose seasonal terms may be chosen; the calendar's own by default.

    Examples
    --------
    >>> PoissonAR(lags=1, trend=False).fit([2, 3, 5, 4, 6, 5, 3, 2, 2, 4]).params.index.tolist()
    ['const', 'lag 1']
    """

    link: Link = "log"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.link not in ("log", "identity"):
            raise DataError(f'link must be "log" or "identity", not {self.link!r}.')

    def estimate(self, history: History, counts: bool) -> "FittedCounts":
        return _estimate(self, history, self.link, overdispersed=False)


@dataclass(frozen=True, repr=False)
class NegBinAR(CountAutoregression):
    """Negative binomial autoregression on ``log(1 + lag)``, fitted by statsmodels' GLM.

    The variance is ``mean + dispersion * mean**2``. The dispersion is found by maximum likelihood along
    with the slopes, and is 0 where the counts vary no more than Poisson ones.

    Parameters
    ----------
    lags : "auto", int or list of int
        Chosen by BIC, seasonal lags included; or ``3`` for lags 1 to 3; or a list such as ``[1, 7]``.
    trend : "auto" or bool
        Whether there is a term in ``t/n``. Chosen by BIC.
    season : "auto", None, float or list of float
        The periods whose seasonal terms may be chosen; the calendar's own by default.

    Examples
    --------
    >>> NegBinAR(lags=1, trend=False).fit([2, 9, 5, 0, 16, 5, 3, 1, 2, 14]).params.index.tolist()
    ['const', 'lag 1', 'dispersion']
    """

    def estimate(self, history: History, counts: bool) -> "FittedCounts":
        return _estimate(self, history, "log", overdispersed=True)


class CountLikelihood(Likelihood):
    """A Poisson or negative binomial likelihood, whose dispersion is profiled."""

    def __init__(self, y: Floats, exposure: Floats, overdispersed: bool) -> None:
        self.y, self.exposure, self.overdispersed = y, exposure, overdispersed
        self.dispersion = 0.0
        self._profiled = not overdispersed

    @abstractmethod
    def fit(self, design: Design, terms: Terms, y: Floats) -> tuple[Floats, Floats, float]:
        """Parameters, means and deviance at the present dispersion, for ``y`` on the design's rows."""

    def misfit(self, design: Design, terms: Terms) -> float:
        if not self._profiled:  # candidates share the first one's dispersion, so that deviances compare
            self._profile(design, terms, self._padded(design), tolerance=0.2)
            self._profiled = True
        deviance, n = self.fit(design, terms, self._padded(design))[2], design.size
        return deviance if deviance <= n else n * (1 + np.log(deviance / n))

    def estimates(self, design: Design, terms: Terms) -> tuple[Floats, Floats]:
        """The parameters and means of greatest likelihood, or just short of it where it is at infinity."""
        y, padded = self.y[design.rows], self._padded(design)
        if not y.all() and self.fit(design, terms, padded)[1].min() < 4 * least_mean(len(y)):
            y = padded
        return self._profile(design, terms, y, tolerance=1e-3)

    def _profile(self, design: Design, terms: Terms, y: Floats, tolerance: float) -> tuple[Floats, Floats]:
        for _ in range(12):
            params, mean, _ = self.fit(design, terms, y)
            before = self.dispersion
            self.dispersion = count_dispersion(self.y[design.rows], mean) if self.overdispersed else 0.0
            if abs(self.dispersion - before) <= tolerance * self.dispersion:
                break
        return params, mean

    def _padded(self, design: Design) -> Floats:
        """The counts with half an event spread over them, which keeps every estimate finite."""
        y = self.y[design.rows]
        return y if y.all() else y + least_mean(len(y))


def least_mean(periods: int) -> float:
    """The rate that so many periods without an event still leave plausible."""
    return 0.5 / periods


class _GLM(CountLikelihood):
    def __init__(self, y: Floats, exposure: Floats, overdispersed: bool, link: Link) -> None:
        super().__init__(y, exposure, overdispersed)
        self.link = link
        self._guess = (y + np.nanmean(y) + least_mean(len(y))) / 2

    def fit(self, design: Design, terms: Terms, y: Floats) -> tuple[Floats, Floats, float]:
        from monots.models.baselines.glm import fit_identity_link, fit_log_link

        x, exposure = design.matrix(terms), self.exposure[design.rows]
        if self.link == "identity":
            return fit_identity_link(y, x, exposure)
        params, mean, deviance = fit_log_link(y, x, exposure, self.dispersion, self._guess[design.rows])
        # The next candidate starts from here, though never so far below a count that its step overshoots.
        self._guess[design.rows] = np.maximum(mean, y / 4 + 1e-12)
        return params, mean, deviance


def _lag_scale(values: Any, link: Link) -> Any:
    return np.log1p(values) if link == "log" else values


def _estimate(model: Autoregression, history: History, link: Link, overdispersed: bool) -> "FittedCounts":
    usual = usual_exposure(history)
    z, exposure = _lag_scale(rates(history, usual), link), relative_exposure(history, usual, len(history))
    likelihood = _GLM(history.y, exposure, overdispersed, link)
    design, terms = model.choose(Columns(Tape(history, z)), ~np.isnan(z), likelihood)
    params, mean = likelihood.estimates(design, terms)
    lowest = float((mean / exposure[design.rows]).min())
    floor = max(lowest / 2, least_mean(design.size)) if link == "identity" else least_mean(design.size)
    dispersion = likelihood.dispersion if overdispersed else None
    return FittedCounts(
        history, model, True, terms, design.in_own_units(terms, params), usual, dispersion, floor, link
    )


@dataclass(frozen=True, eq=False, repr=False)
class FittedCountRegression(FittedRegression):
    """A regression with count noise, Poisson where ``dispersion`` is None, and no rate below ``floor``."""

    dispersion: float | None
    floor: float

    def extra_params(self) -> dict[str, float]:
        return {} if self.dispersion is None else {"dispersion": self.dispersion}


class CountProcess(Process):
    """Counts around a rate that is held between the floor and a multiple of the highest rate seen."""

    def __init__(self, fitted: FittedCountRegression, stop: int) -> None:
        self.floor, self.dispersion = fitted.floor, fitted.dispersion or 0.0
        self.observed = rates(fitted.history, fitted.usual_exposure)
        self.exposure = relative_exposure(fitted.history, fitted.usual_exposure, stop)
        self.highest = max(np.nanmax(self.observed), 1.0)

    @abstractmethod
    def rate(self, t: int) -> Any:
        """The model's own mean at the usual exposure."""

    @abstractmethod
    def write(self, t: int, rate: Any) -> None:
        """Take note of a count at the usual exposure."""

    def distribution(self, t: int) -> Distribution:
        return NegativeBinomial(self._held_rate(t) * self.exposure[t], self.dispersion)

    def record(self, t: int, values: Any) -> None:
        self.write(t, values / self.exposure[t] if self.exposure[t] else self._held_rate(t))

    def _held_rate(self, t: int) -> Any:
        ceiling = self.highest * (1 + reach(self.observed, max(t - len(self.observed), 0)))
        return np.minimum(np.maximum(self.rate(t), self.floor), ceiling)


@dataclass(frozen=True, eq=False, repr=False)
class FittedCounts(FittedCountRegression):
    """A fitted :class:`PoissonAR` or :class:`NegBinAR`."""

    link: Link

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        return _GLMProcess(self, start, stop)


class _GLMProcess(CountProcess):
    def __init__(self, fitted: FittedCounts, start: int, stop: int) -> None:
        super().__init__(fitted, stop)
        self.link = fitted.link
        tape = Tape(fitted.history, _lag_scale(self.observed, self.link), start)
        self.equation = Equation(fitted, tape, stop)

    def rate(self, t: int) -> Any:
        predictor = self.equation.at(t)
        return np.exp(np.minimum(predictor, 700)) if self.link == "log" else predictor

    def write(self, t: int, rate: Any) -> None:
        self.equation.tape.write(_lag_scale(rate, self.link))
