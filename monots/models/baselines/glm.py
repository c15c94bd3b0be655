"""Count regressions by statsmodels' GLM, made safe on sparse and degenerate series."""

import gc
import threading
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.tools.sm_exceptions import ModelWarning

from monots.arrays import Floats
from monots.models.baselines.newton import minimise

LARGE_DESIGN = 100_000
_WARNING_FILTERS = threading.Lock()  # they belong to the process, and panels fit on several threads


class _AnyLinkPoisson(families.Poisson):
    """The Poisson family without its warning about the identity link, whose means are kept positive here."""

    safe_links = (families.links.Identity,)


def fit_log_link(
    y: Floats, x: Floats, exposure: Floats, dispersion: float, guess: Floats
) -> tuple[Floats, Floats, float]:
    """Coefficients, means and deviance; ``guess`` is a set of means to start from."""
    if x.size > LARGE_DESIGN:
        gc.collect(1)  # statsmodels' earlier results hold copies of their designs in reference cycles
    family = families.NegativeBinomial(alpha=dispersion) if dispersion else families.Poisson()
    model = GLM(y, x, family, offset=np.log(exposure), hasconst=True)
    weighted = x.T * (guess / (1 + dispersion * guess))
    start = np.linalg.lstsq(weighted @ x, weighted @ (np.log(guess / exposure) + y / guess - 1), rcond=None)[
        0
    ]
    with _WARNING_FILTERS, warnings.catch_warnings(), np.errstate(all="ignore"), suppress(ValueError):
        warnings.simplefilter("ignore", ModelWarning)  # a perfect fit is no fault
        fit = model.fit(start, maxiter=25, tol=1e-6, rtol=1e-9, scale=1.0)
        if fit.converged:
            return fit.params, model.mu, fit.fit_history["deviance"][-1]
    return _climb(model, np.log(y.sum() / exposure.sum()))


def fit_identity_link(y: Floats, x: Floats, exposure: Floats) -> tuple[Floats, Floats, float]:
    """Coefficients, means and deviance, among the fits whose every mean is positive."""
    model = GLM(y, x * exposure[:, None], _AnyLinkPoisson(families.links.Identity()))
    return _climb(model, y.sum() / exposure.sum())


def _climb(model: Any, constant: float) -> tuple[Floats, Floats, float]:
    def deviance(params: Floats) -> float:
        mean = model.predict(params)
        return model.family.deviance(model.endog, mean) if mean.min() > 0 else np.inf

    def slopes(params: Floats) -> tuple[Floats, Floats]:
        return model.score(params, scale=1.0), -model.hessian(params, scale=1.0, observed=True)

    with np.errstate(all="ignore"):
        params, value = minimise(deviance, slopes, np.r_[constant, np.zeros(model.exog.shape[1] - 1)])
    return params, model.predict(params), value
