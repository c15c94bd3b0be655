"""Is the mean of y monotone in x? The two Bayesian tests of Chakraborty and Ghosal."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.errors import DataError
from monots.estimators.ar_errors import ARErrors
from monots.estimators.bins import assign_bins, quantile_edges
from monots.estimators.monotonicity_input import fitted_basis, read_pair
from monots.estimators.monotonicity_result import MonotonicityResult
from monots.estimators.posterior_settings import (
    MOST_STEPS,
    Settings,
    check_between,
    check_choice,
    check_count,
    check_flag,
)
from monots.estimators.projection import fit_sampler
from monots.estimators.samplers import generator, project
from monots.estimators.steady_falls import steady_fall
from monots.kernels.medians import shifted_distances
from monots.kernels.pava import pava

SIMULATIONS = 999
L1_DRAWS = 101
HELLINGER_DRAWS = 501


class _Evidence(NamedTuple):
    """Each posterior draw's distance from the cone, and the distance that it is allowed."""

    distances: Floats
    thresholds: Floats
    p_value: float | None = None


def monotonicity_test(
    x: ArrayLike,
    y: ArrayLike,
    method: str = "l1",
    increasing: bool = True,
    *,
    alpha: float = 0.05,
    constant: float | None = None,
    gamma: float = 0.5,
    n_steps: int | None = None,
    independent: bool = False,
    removed: ArrayLike | None = None,
    seed: int | None = 0,
) -> MonotonicityResult:
    """Test the hypothesis that the mean of ``y`` is monotone in ``x``. A flat mean counts as monotone.

    Rows are taken to be in time order, and errors may be autocorrelated or of unequal variance, as those of
    counts are. Take any season out first.

    Parameters
    ----------
    x : array, Series or Index of shape (n,)
        Numbers or dates: time, a lag of ``y``, or a covariate. Rows are paired by position.
    y : array or Series of shape (n,)
    method : {"l1", "hellinger"}, default "l1"
        ``"l1"`` (the paper's Theorem 4.1) is calibrated by simulation, and gives a p-value. ``"hellinger"``
        (Theorem 4.2) adapts its number of steps, and so finds narrow dips.
    increasing : bool, default True
        The direction under the hypothesis.
    alpha : float, default 0.05
        The size to which ``"l1"`` is calibrated.
    constant : float, optional
        In place of the default constant: ``M_n / sigma`` for ``"l1"``, ``M_0`` for ``"hellinger"``.
    gamma : float, default 0.5
        Reject when the posterior probability of being near monotone is below this.
    n_steps : int, optional
        The number of bins for ``"l1"``, ``n ** (1/3)`` by default; the most steps for ``"hellinger"``.
    independent : bool, default False
        Assume that the errors are not autocorrelated.
    removed : array of shape (n, k), optional
        Regressors whose fit has been taken out of ``y``, such as a season's harmonics. That fit took some of
        the noise too, and the test would otherwise reject too often.
    seed : int, default 0

    Returns
    -------
    MonotonicityResult
        With ``reject``, ``probability``, ``threshold``, ``p_value``, ``violation`` and ``unresolved``. It
        prints in words.

    Examples
    --------
    >>> x = np.arange(500) / 500
    >>> y = np.sin(np.pi * x) + np.random.default_rng(0).normal(0, 0.3, 500)
    >>> monotonicity_test(x, y).reject
    True
    """
    _check_options(method, increasing, alpha, constant, gamma, n_steps, independent)
    pair, rng = read_pair(x, y), generator(seed)
    n, sign = len(pair.y), 1 if increasing else -1
    scaled, unit = _standardise(sign * pair.y)
    steps = math.ceil(n ** (1 / 3) - 1e-9)
    bins = assign_bins(pair.places, quantile_edges(pair.places, (method == "l1" and n_steps) or steps))
    counts = np.bincount(bins).astype(np.float64)
    noise = ARErrors(pair.places, scaled, bins, independent, fitted_basis(removed, pair), rng)
    if method == "l1":
        means = np.bincount(bins, scaled) / counts
        evidence = _l1(means, counts, noise, unit, alpha, constant, gamma, rng)
    else:
        # Noisy stretches are weighted down and quiet ones never up, so that neither raises a false alarm.
        weights = 1 / np.maximum(noise.relative_variances[bins], 1)
        evidence, steps = _hellinger(
            pair.places, scaled, weights, noise.cautious_sigma(), constant, n_steps, rng
        )
        bins = assign_bins(pair.places, quantile_edges(pair.places, max(steps, len(counts))))
        counts = np.bincount(bins).astype(np.float64)

    probability = float(np.mean(evidence.distances <= evidence.thresholds))
    typical = np.argsort(evidence.distances / evidence.thresholds)[_rank(gamma, len(evidence.distances))]
    heights = np.bincount(bins, pair.y) / counts
    projected = sign * project(sign * heights[None], counts, "l1" if method == "l1" else "l2")[0]
    firsts, lasts = pair.spans(bins)
    fall = _worst_fall(sign * heights, counts) if probability < gamma else None
    stretch = None if probability < gamma else steady_fall(pair.places, scaled)
    return MonotonicityResult(
        reject=probability < gamma,
        probability=probability,
        distance=float(evidence.distances[typical]),
        threshold=float(evidence.thresholds[typical]),
        p_value=evidence.p_value,
        violation=(firsts.tolist()[fall[0]], lasts.tolist()[fall[1]]) if fall else None,
        unresolved=None if stretch is None else tuple(pair.x[list(stretch)].tolist()),
        method=method,
        increasing=bool(increasing),
        sigma=noise.sigma * unit,
        ar=noise.ar,
        x=pair.x,
        y=pair.y,
        x_name=pair.x_name,
        y_name=pair.y_name,
        edges=_edges(firsts, lasts),
        heights=heights,
        projected=projected,
        standard_errors=noise.sigma * unit / np.sqrt(counts),
    )


def _check_options(
    method: str, increasing: bool, alpha: float, constant: Any, gamma: float, n_steps: Any, independent: bool
) -> None:
    check_choice("method", method, ("l1", "hellinger"))
    check_flag("increasing", increasing)
    check_flag("independent", independent)
    check_between("alpha", alpha, 0, 1)
    check_between("gamma", gamma, 0, 1)
    if alpha < 1 / (SIMULATIONS + 1):
        raise DataError(f"alpha must be at least {1 / (SIMULATIONS + 1)}, the least p-value, not {alpha:g}.")
    if alpha != 0.05 and (method != "l1" or constant is not None):
        raise DataError(
            'alpha sets the calibration of method="l1", and so needs that method and no constant.'
        )
    if constant is not None:
        check_between("constant", constant, 0)
    if n_steps is not None:
        check_count("n_steps", n_steps, 2, MOST_STEPS)


def _standardise(y: Floats) -> tuple[Floats, float]:
    """``y`` with mean 0 and variance 1 (all zeros, if it is constant), and the unit of that scale."""
    span = float(np.ptp(y))
    if not span:
        return np.zeros(len(y)), 1.0
    shrunk = (y - y[0]) / span
    return (shrunk - shrunk.mean()) / shrunk.std(), span * float(shrunk.std())


def _rank(share: float, size: int) -> int:
    """The place of the least sorted value that has at least ``share`` of the values at or below it."""
    return int(np.searchsorted(np.arange(1, size + 1) / size, share))


def _l1(
    means: Floats,
    counts: Floats,
    noise: ARErrors,
    unit: float,
    alpha: float,
    constant: float | None,
    gamma: float,
    rng: np.random.Generator,
) -> _Evidence:
    """Theorem 4.1 under a flat prior, worked in units of sigma."""
    n = counts.sum()
    # The data and every simulation share their posterior noise, so that it cancels from the comparison.
    shifts = rng.standard_normal((L1_DRAWS, len(counts))) / np.sqrt(counts)
    distances = shifted_distances(means[None] / noise.sigma, shifts, counts / n)[0]
    if constant is None:
        rank = _rank(gamma, L1_DRAWS)
        flat = np.sort(shifted_distances(noise.flat_means(SIMULATIONS), shifts, counts / n))[:, rank]
        p_value = (1 + int(np.count_nonzero(flat >= np.sort(distances)[rank]))) / (SIMULATIONS + 1)
        threshold = max(np.sort(flat)[-math.floor(alpha * (SIMULATIONS + 1) + 1e-9)], 1e-12)
    else:
        p_value, threshold = None, constant * n ** (-1 / 3)
    unit *= noise.sigma
    return _Evidence(distances * unit, np.full(L1_DRAWS, threshold * unit), p_value)


def _hellinger(
    x: Floats,
    y: Floats,
    weights: Floats,
    sigma: float,
    constant: float | None,
    n_steps: int | None,
    rng: np.random.Generator,
) -> tuple[_Evidence, int]:
    """Theorem 4.2 with the long-run sigma, and the posterior median of the number of steps."""
    n = len(y)
    sigma /= math.sqrt(weights.mean())  # the sampler rescales the weights to a mean of 1
    settings = Settings(
        prior="adaptive",
        sigma=sigma,
        step_rate=n ** (1 / 3),
        n_steps=n_steps or min(math.ceil(4 * n ** (1 / 3) - 1e-9), MOST_STEPS),
        prior_mean=0.0,
        prior_variance=max(1.0, sigma**-2),
        correct_ends=False,
    )
    raw = fit_sampler(x, y, weights, True, settings).unconstrained(HELLINGER_DRAWS, rng)
    gaps = raw.values - pava(raw.values, raw.weights)
    distances = np.sqrt(-2 * np.expm1(-(gaps**2) / (8 * sigma**2)) @ (raw.weights / n))
    constant = constant or 0.8 / math.sqrt(math.log(n))
    return _Evidence(distances, constant * np.sqrt(raw.steps * math.log(n) / n)), int(np.median(raw.steps))


def _worst_fall(heights: Floats, counts: Floats) -> tuple[int, int] | None:
    """The highest bin and the lowest after it, within the pooled run that the projection moves most."""
    fit = pava(heights, counts)
    runs = np.append(0, np.cumsum(np.diff(fit) > 0))
    inside = np.flatnonzero(runs == np.bincount(runs, counts * np.abs(heights - fit)).argmax())
    falls = np.maximum.accumulate(heights[inside]) - heights[inside]
    if not falls.any():
        return None
    trough = int(falls.argmax())
    return int(inside[heights[inside[:trough]].argmax()]), int(inside[trough])


def _edges(firsts: pd.Index, lasts: pd.Index) -> pd.Index:
    """The ends of the range, and the midpoints between the bins."""
    if isinstance(firsts, pd.PeriodIndex):
        return firsts.append(lasts[-1:])
    return firsts[:1].append([lasts[:-1] + (firsts[1:] - lasts[:-1]) / 2, lasts[-1:]])
