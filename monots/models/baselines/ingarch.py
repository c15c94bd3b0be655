"""INGARCH: count autoregression with feedback from its own mean."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from monots.arrays import Floats, Ints
from monots.errors import DataError
from monots.features.tape import Feature, Lag, Tape
from monots.kernels.feedback import feedback_means
from monots.models.baselines.ascent import minimise
from monots.models.baselines.counts import (
    CountAutoregression,
    CountFit,
    CountLikelihood,
    CountProcess,
    FittedCountRegression,
    count_deviance,
    least_mean,
)
from monots.models.baselines.design import Columns, Design, Terms
from monots.models.baselines.regression import carried, rates, relative_exposure, usual_exposure
from monots.models.simulator import Process
from monots.timeline import History

WIDEST_LOG_FACTOR = 50.0


@dataclass(frozen=True, repr=False)
class INGARCH(CountAutoregression):
    """Count autoregression with feedback, fitted by maximum likelihood.

    The mean is ``m[t] = const + feedback * m[t-1] + sum(slope * y[t-lag])``, with weights that are not
    negative and add up to 1 at most. Exposure, trend, season and covariates make a log-linear factor, which
    multiplies the mean and divides the lagged counts.

    Parameters
    ----------
    lags : "auto", int or list of int
        Chosen by quasi-BIC, seasonal lags included; or ``1`` for the usual INGARCH(1, 1); or a list.
    trend : "auto" or bool
        Whether the factor has a term in ``t/n``. Chosen by quasi-BIC.
    distribution : {"negbin", "poisson"}
        The negative binomial's dispersion is estimated, and may be 0.
    season : "auto", None, float or list of float
        The periods whose seasonal terms may be chosen; the calendar's own by default.

    Examples
    --------
    >>> INGARCH(lags=1, trend=False).fit([2, 3, 5, 4, 6, 5, 3, 2, 2, 4]).params.index.tolist()
    ['const', 'lag 1', 'feedback', 'dispersion']
    """

    distribution: Literal["negbin", "poisson"] = "negbin"

    depths: ClassVar[tuple[int, ...]] = (1, 2)
    seasonal_widths: ClassVar[tuple[int, ...]] = (1,)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.distribution not in ("negbin", "poisson"):
            raise DataError(f'distribution must be "negbin" or "poisson", not {self.distribution!r}.')

    def estimate(self, history: History, counts: bool) -> "FittedINGARCH":
        usual, overdispersed = usual_exposure(history), self.distribution == "negbin"
        z = rates(history, usual)
        likelihood = _Feedback(history.y, relative_exposure(history, usual, len(history)))
        design, terms = self.choose(_BridgedColumns(Tape(history, z)), ~np.isnan(z), likelihood)
        fit, dispersion = likelihood.estimates(design, terms, overdispersed)
        lags, regressors = _split(terms)
        own, standardised = np.split(fit.params, [3 + len(lags)])
        shift, *slopes = design.in_own_units(regressors, np.r_[0.0, standardised])
        return FittedINGARCH(
            history,
            self,
            True,
            (*lags, *regressors),
            np.r_[own[1], own[3:], slopes],
            usual,
            dispersion,
            least_mean(design.size),
            initial=own[0],
            feedback=own[2],
            shift=shift,
        )


class _BridgedColumns(Columns):
    """An unknown lag costs no row here, because the recursion puts its mean in its place."""

    def __missing__(self, feature: Feature) -> Floats:
        values = super().__missing__(feature)
        if isinstance(feature, Lag) and feature.periods < len(values):
            values[np.isnan(values)] = np.nanmean(self.tape.y.observed)
        return values


def _split(terms: Terms) -> tuple[tuple[Lag, ...], Terms]:
    lags = tuple(term for term in terms if isinstance(term, Lag))
    return lags, tuple(term for term in terms if term not in lags)


def _recursion(
    values: Floats, regressors: Floats, lags: tuple[Lag, ...], own: Floats
) -> tuple[Floats, Floats]:
    means, gradient = np.empty(len(values)), np.empty((len(values), len(own) + regressors.shape[1]))
    periods: Ints = np.array([lag.periods for lag in lags], dtype=np.int64)
    feedback_means(values, regressors, periods, own, means, gradient)
    return means, gradient


def _weights(shares: Floats) -> tuple[Floats, Floats]:
    """Weights that each take a share of what those before them left of 1, and their Jacobian."""
    weights, jacobian = np.empty(len(shares)), np.zeros((len(shares), len(shares)))
    left, left_slopes = 1.0, np.zeros(len(shares))
    for j, share in enumerate(shares):
        weights[j], jacobian[j] = left * share, left_slopes * share
        jacobian[j, j] = left
        left, left_slopes = left - weights[j], left_slopes - jacobian[j]
    return weights, jacobian


class _Feedback(CountLikelihood):
    def fit(self, design: Design, terms: Terms, y: Floats, dispersion: float) -> CountFit:
        lags, regressors = _split(terms)
        surface = _Surface(design, lags, regressors, y, self.exposure[design.rows], dispersion)
        with np.errstate(all="ignore"):
            point, deviance = minimise(surface.deviance, surface.slopes, *surface.start())
            surface.deviance(point)
        return CountFit(np.r_[surface.own, point[len(surface.own) :]], surface.mean, deviance)


class _Surface:
    """One candidate's likelihood, in the initial mean, the constant, shares of the weights, and slopes."""

    def __init__(
        self,
        design: Design,
        lags: tuple[Lag, ...],
        terms: Terms,
        y: Floats,
        exposure: Floats,
        dispersion: float,
    ) -> None:
        self.rows, self.lags, self.y = np.flatnonzero(design.rows), lags, y
        self.exposure, self.dispersion = exposure, dispersion
        self.x = np.ascontiguousarray(design.matrix(terms)[:, 1:])
        self.regressors = np.zeros((len(design.rows), len(terms)))
        self.regressors[self.rows] = self.x
        self.values = np.full(len(design.rows), np.nan)

    def start(self) -> tuple[Floats, tuple[Floats, Floats]]:
        """A first point, and the bounds."""
        rate, lags, slopes = self.y / self.exposure, len(self.lags), self.x.shape[1]
        level, shares = rate.mean(), np.r_[0.4, 0.7, np.full(lags, 0.1)][: lags + 1] * bool(lags)
        first = level + 0.9 * (rate[:5].mean() - level)
        point = np.r_[first, level * (1 - _weights(shares)[0].sum()), shares, np.zeros(slopes)]
        lower = np.r_[1e-9 * level, 1e-9 * level, np.zeros(lags + 1), np.full(slopes, -np.inf)]
        upper = np.r_[np.inf, np.inf, 0.99 * bool(lags), np.ones(lags), np.full(slopes, np.inf)]
        return point, (lower, upper)

    def deviance(self, point: Floats) -> float:
        y, size = self.y, 3 + len(self.lags)
        weights, self.jacobian = _weights(point[2:size])
        self.own = np.concatenate([point[:2], weights])
        factor = self.exposure * np.exp(self.x @ point[size:])
        self.values[self.rows] = y / factor
        means, self.gradient = _recursion(self.values, self.regressors, self.lags, self.own)
        self.adjusted = means[self.rows]
        self.mean = factor * self.adjusted
        return count_deviance(y, self.mean, self.dispersion)

    def slopes(self, point: Floats) -> tuple[Floats, Floats]:
        size = len(self.own)
        log_gradient = self.gradient[self.rows] / self.adjusted[:, None]
        log_gradient[:, 2:size] = log_gradient[:, 2:size] @ self.jacobian
        log_gradient[:, size:] += self.x
        damping = 1 / (1 + self.dispersion * self.mean)
        information = (log_gradient.T * (self.mean * damping)) @ log_gradient
        return ((self.y - self.mean) * damping) @ log_gradient, information


@dataclass(frozen=True, eq=False, repr=False)
class FittedINGARCH(FittedCountRegression):
    """A fitted :class:`INGARCH`. ``shift`` centres the log of the factor on the training periods."""

    initial: float
    feedback: float
    shift: float

    def extra_params(self) -> dict[str, float]:
        return {"feedback": self.feedback, **super().extra_params()}

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        return _FeedbackProcess(self, start, stop)


class _FeedbackProcess(CountProcess):
    def __init__(self, fitted: FittedINGARCH, start: int, stop: int) -> None:
        super().__init__(fitted, stop)
        self.lags, regressors = _split(fitted.terms)
        self.own = np.r_[fitted.initial, fitted.coefficients[0], fitted.feedback]
        self.own = np.r_[self.own, fitted.coefficients[1 : 1 + len(self.lags)]]
        covariates, log_factor = Tape(fitted.history, self.observed), np.full(stop, fitted.shift)
        for term, slope in zip(regressors, fitted.coefficients[1 + len(self.lags) :], strict=True):
            log_factor[:start] += slope * term.at(covariates, np.arange(start))
            log_factor[start:] += slope * carried(term, covariates, np.arange(start, stop))
        self.factor = np.exp(log_factor.clip(-WIDEST_LOG_FACTOR, WIDEST_LOG_FACTOR))
        values = self.observed[:start] / self.factor[:start]
        means, _ = _recursion(values, np.empty((start, 0)), self.lags, self.own)
        self.tape = Tape(fitted.history, np.where(np.isnan(values), means, values))
        self.mean = self._next_mean(start, means[-1])

    def rate(self, t: int) -> Any:
        return self.factor[t] * self.mean

    def write(self, t: int, rate: Any) -> None:
        self.tape.write(rate / self.factor[t])
        self.mean = self._next_mean(t + 1, self.mean)

    def _next_mean(self, t: int, previous: Any) -> Any:
        _, const, feedback, *slopes = self.own
        lagged = (slope * lag.at(self.tape, t) for lag, slope in zip(self.lags, slopes, strict=True))
        return const + feedback * previous + sum(lagged)
