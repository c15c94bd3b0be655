"""INGARCH: count autoregression with feedback from its own mean."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from monots.arrays import Floats, Ints
from monots.errors import DataError
from monots.features.offsets import fit_holiday_offsets
from monots.features.terms import Feature, Lag, TermInputs
from monots.kernels.feedback import feedback_means
from monots.models.baselines.counts import (
    CountAutoregression,
    CountFit,
    CountLikelihood,
    CountProcess,
    FittedCountRegression,
    least_mean,
)
from monots.models.baselines.design import Columns, Design, Terms
from monots.models.baselines.glm import count_deviance
from monots.models.baselines.newton import minimise
from monots.models.baselines.regression import Adjusted, carried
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
    holidays : str, optional
        A country such as ``"US"``, or a part of one such as ``"DE-BY"``, whose public holidays to learn.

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
        offsets, overdispersed = (
            fit_holiday_offsets(history, True, self.holidays),
            self.distribution == "negbin",
        )
        adjusted = Adjusted(history, offsets)
        z, likelihood = adjusted.rates, _Feedback(adjusted.y, adjusted.scale)
        design, terms = self.choose(_BridgedColumns(TermInputs(history, z)), ~np.isnan(z), likelihood)
        fit, dispersion = likelihood.estimates(design, terms, overdispersed)
        lags, regressors = _split(terms)
        own, standardised = np.split(fit.params, [2 + len(lags)])
        shift, *slopes = design.in_own_units(regressors, np.r_[0.0, standardised])
        return FittedINGARCH(
            history,
            self,
            True,
            (*lags, *regressors),
            np.r_[own[0], own[2:], slopes],
            offsets,
            dispersion,
            least_mean(design.size),
            feedback=own[1],
            shift=shift,
        )


class _BridgedColumns(Columns):
    """A gap in the lags costs no row here, because the recursion puts its mean in its place."""

    def __missing__(self, feature: Feature) -> Floats:
        values = super().__missing__(feature)
        if isinstance(feature, Lag):
            values[np.isnan(values) & (self.positions >= feature.periods)] = np.nanmean(
                self.inputs.y.observed
            )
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


class _Feedback(CountLikelihood):
    def misfit(self, design: Design, terms: Terms) -> float:
        # The feedback comes with the first lag, and costs what any other parameter does.
        return super().misfit(design, terms) + np.log(design.size) * bool(_split(terms)[0])

    def fit(self, design: Design, terms: Terms, y: Floats, dispersion: float) -> CountFit:
        everywhere = self.y.copy()
        everywhere[design.rows] = y
        surface = _Surface(design, terms, everywhere, self.exposure, dispersion)
        with np.errstate(all="ignore"):
            point, deviance = minimise(surface.deviance, surface.slopes, *surface.start())
            surface.deviance(point)
        return CountFit(np.r_[surface.own, point[len(surface.own) :]], surface.mean, deviance)


class _Surface:
    """One candidate's likelihood on the design's rows, while the recursion runs through every period.

    A point is the constant, the feedback, the lags' slopes, and then the slopes of the factor.
    """

    def __init__(self, design: Design, terms: Terms, y: Floats, exposure: Floats, dispersion: float) -> None:
        self.lags, regressors = _split(terms)
        self.rows, self.dispersion = np.flatnonzero(design.rows), dispersion
        self.rates, self.regressors = y / exposure, design.everywhere(regressors)
        self.y, self.exposure, self.x = y[self.rows], exposure[self.rows], self.regressors[self.rows]
        self.level = self.rates[self.rows].mean()
        self.lowest = np.r_[1e-6 * self.level, np.zeros(len(self.lags) + 1)]

    def start(self) -> tuple[Floats, tuple[Floats, Floats]]:
        """A first point, and the limits: no weight is negative, and they add up to 1 at most."""
        lags, size = len(self.lags), len(self.lowest)
        weights = np.r_[0.4, 0.4, np.full(lags - 1, 0.1 / lags)] if lags else np.zeros(1)
        point = np.r_[self.level * (1 - weights.sum()), weights, np.zeros(self.x.shape[1])]
        total = np.r_[0.0, np.ones(lags + 1), np.zeros(self.x.shape[1])]
        return point, (np.vstack([np.eye(size, len(point)), -total]), np.r_[self.lowest, -1.0])

    def deviance(self, point: Floats) -> float:
        size = len(self.lowest)
        self.own = np.where(point[:size] < self.lowest + 1e-12, self.lowest, point[:size])
        factor = np.exp(self.regressors @ point[size:])
        means, self.gradient = _recursion(self.rates / factor, self.regressors, self.lags, self.own)
        self.adjusted = means[self.rows]
        self.mean = self.exposure * factor[self.rows] * self.adjusted
        return count_deviance(self.y, self.mean, self.dispersion)

    def slopes(self, point: Floats) -> tuple[Floats, Floats]:
        log_gradient = self.gradient.take(self.rows, axis=0)
        log_gradient /= self.adjusted[:, None]
        log_gradient[:, 1] *= bool(self.lags)  # feedback means nothing without a lag
        log_gradient[:, len(self.own) :] += self.x
        damping = 1 / (1 + self.dispersion * self.mean)
        score = ((self.y - self.mean) * damping) @ log_gradient
        log_gradient *= np.sqrt(self.mean * damping)[:, None]
        return score, log_gradient.T @ log_gradient


@dataclass(frozen=True, eq=False, repr=False)
class FittedINGARCH(FittedCountRegression):
    """A fitted :class:`INGARCH`. ``shift`` centres the log of the factor on the training periods."""

    feedback: float
    shift: float

    def extra_params(self) -> dict[str, float]:
        return {"feedback": self.feedback, **super().extra_params()}

    def residuals(self) -> Floats:
        n = len(self.history)
        process = _FeedbackProcess(self, n, n)
        return (process.observed - process.factor * process.means) * process.exposure

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        return _FeedbackProcess(self, start, stop)


class _FeedbackProcess(CountProcess):
    def __init__(self, fitted: FittedINGARCH, start: int, stop: int) -> None:
        super().__init__(fitted, stop)
        self.lags, regressors = _split(fitted.terms)
        self.own = np.insert(fitted.coefficients[: 1 + len(self.lags)], 1, fitted.feedback)
        covariates, log_factor = TermInputs(fitted.history, self.observed), np.full(stop, fitted.shift)
        for term, slope in zip(regressors, fitted.coefficients[1 + len(self.lags) :], strict=True):
            log_factor[:start] += slope * term.at(covariates, np.arange(start))
            if stop > start:
                log_factor[start:] += slope * carried(term, covariates, np.arange(start, stop))
        self.factor = np.exp(log_factor.clip(-WIDEST_LOG_FACTOR, WIDEST_LOG_FACTOR))
        values = self.observed[:start] / self.factor[:start]
        self.means, _ = _recursion(values, np.empty((start, 0)), self.lags, self.own)
        self.inputs = TermInputs(fitted.history, np.where(np.isnan(values), self.means, values))
        self.mean = self._next_mean(start, self.means[-1])

    def rate(self, t: int) -> Any:
        return self.factor[t] * self.mean

    def write(self, t: int, rate: Any) -> None:
        self.inputs.write(rate / self.factor[t])
        self.mean = self._next_mean(t + 1, self.mean)

    def _next_mean(self, t: int, previous: Any) -> Any:
        const, feedback, *slopes = self.own
        lagged = (slope * lag.at(self.inputs, t) for lag, slope in zip(self.lags, slopes, strict=True))
        return const + feedback * previous + sum(lagged)
