"""Count regressions by Newton's method, which is safe on sparse and degenerate series."""

import numpy as np
from scipy import special

from monots.arrays import Floats
from monots.models.baselines.newton import minimise

STALE = 0.3  # the relative change in any weight from which the information is computed again


def count_deviance(y: Floats, mean: Floats, dispersion: float) -> float:
    """The negative binomial deviance, accurate at large counts; infinite where a mean has overflowed."""
    error = y - mean
    excess = (y + 1 / dispersion) * np.log1p(error / (mean + 1 / dispersion)) if dispersion else error
    deviance = float(2 * (special.xlog1py(y, error / mean) - excess).sum())
    return deviance if np.isfinite(deviance) else np.inf


def fit_log_link(
    y: Floats, x: Floats, exposure: Floats, dispersion: float, guess: Floats
) -> tuple[Floats, Floats, float]:
    """Coefficients, means and deviance; ``guess`` is a set of means to start from."""
    mean: Floats = guess
    weights: Floats = guess / (1 + dispersion * guess)
    information = _gram(x, weights)

    def deviance(params: Floats) -> float:
        nonlocal mean
        mean = exposure * np.exp(x @ params)
        return count_deviance(y, mean, dispersion)

    def slopes(params: Floats) -> tuple[Floats, Floats]:
        nonlocal weights, information
        damping = 1 / (1 + dispersion * mean)
        curvature = mean * (1 + dispersion * y) * damping**2
        # The information is most of the cost, and steps are nearly as good with one that is nearly right.
        if np.abs(curvature / weights - 1).max() > STALE:
            weights, information = curvature, _gram(x, curvature)
        return ((y - mean) * damping) @ x, information

    working = (weights * (np.log(guess / exposure) + y / guess - 1)) @ x
    starts = (
        np.linalg.lstsq(information, working, rcond=None)[0],
        _constant(np.log(y.sum() / exposure.sum()), x),
    )
    with np.errstate(all="ignore"):
        params, _ = minimise(deviance, slopes, min(starts, key=deviance))
        value = deviance(params)
    return params, mean, value


def fit_identity_link(y: Floats, x: Floats, exposure: Floats) -> tuple[Floats, Floats, float]:
    """Coefficients, means and deviance, among the Poisson fits whose every mean is positive."""
    x = x * exposure[:, None]

    def deviance(params: Floats) -> float:
        mean = x @ params
        return count_deviance(y, mean, 0.0) if mean.min() > 0 else np.inf

    def slopes(params: Floats) -> tuple[Floats, Floats]:
        mean = x @ params
        return (y / mean - 1) @ x, _gram(x, y / mean**2)

    with np.errstate(all="ignore"):
        params, value = minimise(deviance, slopes, _constant(y.sum() / exposure.sum(), x))
    return params, x @ params, value


def _constant(value: float, x: Floats) -> Floats:
    return np.r_[value, np.zeros(x.shape[1] - 1)]


def _gram(x: Floats, weights: Floats) -> Floats:
    scaled = x.T * np.sqrt(weights)
    return scaled @ scaled.T
