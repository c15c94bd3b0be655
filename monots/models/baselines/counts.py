"""Poisson and negative binomial autoregression."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import Distribution
from monots.errors import DataError
from monots.features.offsets import fit_holiday_offsets
from monots.features.terms import TermInputs
from monots.models.base import BaseFitted
from monots.models.baselines.design import Columns, Design, Terms
from monots.models.baselines.glm import count_deviance, fit_identity_link, fit_log_link
from monots.models.baselines.regression import (
    Adjusted,
    Autoregression,
    Equation,
    FittedRegression,
    Likelihood,
    reach,
)
from monots.models.noise import count_dispersion
from monots.models.noise.families import NegativeBinomialNoise
from monots.models.simulator import Process
from monots.timeline import History, is_counts

Link = Literal["log", "identity"]

SPIKES = 2
TOLERATED_LOSS = 1.05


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
    """Poisson autoregression, fitted by maximum likelihood.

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
    holidays : str, optional
        A country such as ``"US"``, or a part of one such as ``"DE-BY"``, whose public holidays to learn.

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
    """Negative binomial autoregression on ``log(1 + lag)``, fitted by maximum likelihood.

    The variance is ``mean + dispersion * mean**2``. The dispersion is found by maximum likelihood along
    with the slopes, and is 0 where the counts vary no more than Poisson ones.

    Parameters
    ----------
    lags : "auto", int or list of int
        Chosen by quasi-BIC, seasonal lags included; or ``3`` for lags 1 to 3; or a list such as ``[1, 7]``.
    trend : "auto" or bool
        Whether there is a term in ``t/n``. Chosen by quasi-BIC.
    season : "auto", None, float or list of float
        The periods whose seasonal terms may be chosen; the calendar's own by default.
    holidays : str, optional
        A country such as ``"US"``, or a part of one such as ``"DE-BY"``, whose public holidays to learn.

    Examples
    --------
    >>> NegBinAR(lags=1, trend=False).fit([2, 9, 5, 0, 16, 5, 3, 1, 2, 14]).params.index.tolist()
    ['const', 'lag 1', 'dispersion']
    """

    def estimate(self, history: History, counts: bool) -> "FittedCounts":
        return _estimate(self, history, "log", overdispersed=True)


class CountFit(NamedTuple):
    params: Floats
    mean: Floats
    deviance: float


class CountLikelihood(Likelihood):
    """Terms are chosen by the Poisson quasi-likelihood, which holds whatever the dispersion."""

    def __init__(self, y: Floats, exposure: Floats) -> None:
        self.y, self.exposure = y, exposure

    @abstractmethod
    def fit(self, design: Design, terms: Terms, y: Floats, dispersion: float) -> CountFit:
        """The fit at a given dispersion, for ``y`` on the design's rows."""

    def misfit(self, design: Design, terms: Terms) -> float:
        y, exposure, n = self.y[design.rows], self.exposure[design.rows], design.size
        # A spike would buy any term that singles it out, so the highest rate or two are cut to the next.
        rank = n - 1 - min(n // 10, SPIKES)
        y = np.minimum(y, exposure * np.partition(y / exposure, rank)[rank])
        deviance = self.fit(design, terms, _padded(y), 0.0).deviance
        return deviance if deviance <= n else n * (1 + np.log(deviance / n))

    def estimates(self, design: Design, terms: Terms, overdispersed: bool) -> tuple[CountFit, float | None]:
        """The fit of greatest likelihood, or just short of one at infinity, and its dispersion."""
        observed = self.y[design.rows]
        y = _padded(observed)
        poisson = self.fit(design, terms, y, 0.0)
        if y is not observed and poisson.mean.min() > 4 * least_mean(len(y)):
            y, poisson = observed, self.fit(design, terms, observed, 0.0)
        if not overdispersed:
            return poisson, None
        fit, before = poisson, 0.0
        dispersion = first_dispersion = count_dispersion(observed, fit.mean)
        for _ in range(12):
            if abs(dispersion - before) <= 1e-3 * dispersion:
                break
            fit, before = self.fit(design, terms, y, dispersion), dispersion
            dispersion = count_dispersion(observed, fit.mean)
            # Both fits estimate the same mean. Where they disagree, long runs of small counts have bent this
            # one, and its slopes overshoot at the large counts.
            if (
                count_deviance(y, fit.mean, 0.0)
                > (TOLERATED_LOSS + 2 * len(terms) / len(y)) * poisson.deviance
            ):
                return poisson, first_dispersion
        return fit, dispersion


def _padded(y: Floats) -> Floats:
    """Counts that include a zero get half an event spread over them, which keeps every estimate finite."""
    return y if y.all() else y + least_mean(len(y))


def least_mean(periods: int) -> float:
    """The rate that so many periods without an event still leave plausible."""
    return 0.5 / periods


class _GLM(CountLikelihood):
    def __init__(self, y: Floats, exposure: Floats, link: Link) -> None:
        super().__init__(y, exposure)
        self.link, self.nested = link, link == "log"  # the other may stop short, where a mean nears zero
        self._guess = (y + np.nanmean(y) + least_mean(len(y))) / 2

    def fit(self, design: Design, terms: Terms, y: Floats, dispersion: float) -> CountFit:
        x, exposure = design.matrix(terms), self.exposure[design.rows]
        if self.link == "identity":
            return CountFit(*fit_identity_link(y, x, exposure))
        fit = CountFit(*fit_log_link(y, x, exposure, dispersion, self._guess[design.rows]))
        # The next candidate starts from here, though never so far below a count that its step overshoots.
        self._guess[design.rows] = np.maximum(fit.mean, y / 4 + 1e-12)
        return fit


def _lag_scale(values: Any, link: Link) -> Any:
    return np.log1p(values) if link == "log" else values


def _rate(predictor: Any, link: Link) -> Any:
    return np.exp(np.minimum(predictor, 700)) if link == "log" else predictor


def _estimate(model: Autoregression, history: History, link: Link, overdispersed: bool) -> "FittedCounts":
    offsets = fit_holiday_offsets(history, True, model.holidays)
    adjusted = Adjusted(history, offsets)
    z, exposure = _lag_scale(adjusted.rates, link), adjusted.scale
    likelihood = _GLM(adjusted.y, exposure, link)
    design, terms = model.choose(Columns(TermInputs(history, z)), ~np.isnan(z), likelihood)
    (params, mean, _), dispersion = likelihood.estimates(design, terms, overdispersed)
    lowest = float((mean / exposure[design.rows]).min())
    floor = max(lowest / 2, least_mean(design.size)) if link == "identity" else least_mean(design.size)
    return FittedCounts(
        history, model, True, terms, design.in_own_units(terms, params), offsets, dispersion, floor, link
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
        adjusted = Adjusted(fitted.history, fitted.offsets, stop)
        self.observed, self.exposure, self.quiet = adjusted.rates, adjusted.scale, adjusted.quiet
        self.highest = max(np.nanmax(self.observed), 1.0)

    @abstractmethod
    def rate(self, t: int) -> Any:
        """The model's own mean at the usual exposure."""

    @abstractmethod
    def write(self, t: int, rate: Any) -> None:
        """Take note of a count at the usual exposure."""

    def distribution(self, t: int) -> Distribution:
        return NegativeBinomialNoise().distribution(self._held_rate(t) * self.exposure[t], self.dispersion)

    def record(self, t: int, values: Any) -> None:
        self.write(t, values / self.exposure[t] if not self.quiet[t] else self._held_rate(t))

    def _held_rate(self, t: int) -> Any:
        ceiling = self.highest * (1 + reach(self.observed, max(t - len(self.observed), 0)))
        return np.minimum(np.maximum(self.rate(t), self.floor), ceiling)


@dataclass(frozen=True, eq=False, repr=False)
class FittedCounts(FittedCountRegression):
    """A fitted :class:`PoissonAR` or :class:`NegBinAR`."""

    link: Link

    def residuals(self) -> Floats:
        adjusted = Adjusted(self.history, self.offsets)
        predictor = self.linear_predictor(_lag_scale(adjusted.rates, self.link))
        return adjusted.y - adjusted.scale * _rate(predictor, self.link)

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        return _GLMProcess(self, start, stop)


class _GLMProcess(CountProcess):
    def __init__(self, fitted: FittedCounts, start: int, stop: int) -> None:
        super().__init__(fitted, stop)
        self.link = fitted.link
        inputs = TermInputs(fitted.history, _lag_scale(self.observed, self.link), start)
        self.equation = Equation(fitted, inputs, stop)

    def rate(self, t: int) -> Any:
        return _rate(self.equation.at(t), self.link)

    def write(self, t: int, rate: Any) -> None:
        self.equation.inputs.write(_lag_scale(rate, self.link))
