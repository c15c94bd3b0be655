"""Simulated monotone autoregressions, for examples and for checking a model against a known truth."""

import math
from collections.abc import Callable, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
import pandas as pd

from monots.errors import DataError

MeanFunction = Callable[[Any, Any], Any]
Family = Literal["poisson", "negbin", "normal"]

MAX_PERIODS = 10**7
MAX_COUNT_MEAN = 1e15
BURN_IN = 100


def linear(y: Any, u: Any) -> Any:
    """The mean ``2 + 0.5 y + 4 u``."""
    return 2 + 0.5 * y + 4 * u


def saturating(y: Any, u: Any) -> Any:
    """The mean ``2 + 12 / (1 + exp(-(y - 11) / 3)) + 5 u``."""
    return 8 + 6 * np.tanh((y - 11) / 6) + 5 * u  # The same logistic curve, but it cannot overflow.


def threshold(y: Any, u: Any) -> Any:
    """The mean ``4 + 2 u``, and 7 more once ``y > 7``."""
    return 4 + 7 * (y > 7) + 2 * u


def interaction(y: Any, u: Any) -> Any:
    """The mean 3, and ``0.8 min(y, 15)`` more once ``u > 0.5``."""
    return 3 + 0.8 * np.minimum(y, 15) * (u > 0.5)


MEANS: dict[str, MeanFunction] = {f.__name__: f for f in (linear, saturating, threshold, interaction)}
"""The named mean functions. Each takes numbers or arrays."""


def simulate(
    n: int,
    mean: str | MeanFunction = "linear",
    *,
    family: Family = "poisson",
    dispersion: float | None = None,
    noise: float | None = None,
    initial: float | None = None,
    dates: pd.Index | Sequence[Any] | None = None,
    seed: int | np.random.Generator | None = 0,
) -> pd.Series:
    """Draw a series whose mean at period ``t = 1, ..., n`` is ``mean(y[t-1], t / n)``.

    Parameters
    ----------
    n : int
        The number of periods, at most ten million.
    mean : {"linear", "saturating", "threshold", "interaction"} or callable
        A name from `MEANS`, or a function ``f(y, u)`` of the last value and of ``u = t / n``.
    family : {"poisson", "negbin", "normal"}
        The distribution around that mean. The first two give counts.
    dispersion : float, default 0.1
        For ``"negbin"``: the variance is ``mean + dispersion * mean ** 2``.
    noise : float, default 1
        For ``"normal"``: the standard deviation.
    initial : float, optional
        The value before the first period. By default the process first runs for 100 periods at the first
        period's ``u``, so that it starts at its own level.
    dates : index or sequence of length ``n``, optional
        The index of the result; 0 to ``n - 1`` by default.
    seed : int, Generator or None
        The same seed gives the same series.

    Returns
    -------
    pandas.Series
        Named ``"y"``; of integers for counts.

    Examples
    --------
    >>> cases = simulate(500, "threshold", family="negbin", seed=1)
    >>> level = simulate(500, lambda y, u: 0.6 * y + u**2, family="normal", noise=0.2)
    """
    if isinstance(n, bool) or not isinstance(n, Integral) or not 1 <= n <= MAX_PERIODS:
        raise DataError(f"n must be a whole number from 1 to {MAX_PERIODS:,}, not {n!r}.")
    function = MEANS.get(mean) if isinstance(mean, str) else mean
    if not callable(function):
        raise DataError(f"mean must be a function f(y, u) or one of {', '.join(MEANS)}, not {mean!r}.")
    if initial is not None and not (isinstance(initial, Real) and math.isfinite(initial)):
        raise DataError(f"initial must be a finite number, not {initial!r}.")
    index, draw = _index(dates, n), _sampler(family, dispersion, noise, np.random.default_rng(seed))
    values, last = np.empty(n), 0.0 if initial is None else float(initial)
    for position in range(-BURN_IN if initial is None else 0, n):
        u = (max(position, 0) + 1) / n
        expected = float(function(last, u))
        if not (math.isfinite(expected) if family == "normal" else 0 <= expected <= MAX_COUNT_MEAN):
            allowed = "finite" if family == "normal" else f"from 0 to {MAX_COUNT_MEAN:.0e} for counts"
            raise DataError(f"The mean is {expected:g} at y = {last:g} and u = {u:g}; it must be {allowed}.")
        values[max(position, 0)] = last = float(draw(expected))
    return pd.Series(values if family == "normal" else values.astype(np.int64), index=index, name="y")


def _index(dates: pd.Index | Sequence[Any] | None, n: int) -> pd.Index:
    if dates is None:
        return pd.RangeIndex(n)
    if not pd.api.types.is_list_like(dates) or len(dates) != n:
        raise DataError(f"dates must hold {n} dates, such as pd.date_range('2020-01-01', periods={n}).")
    index = pd.Index(dates)
    try:
        return pd.to_datetime(index, format="ISO8601") if index.inferred_type in ("string", "date") else index
    except ValueError as error:
        raise DataError("dates given as text must be written like 2020-01-31.") from error


def _sampler(
    family: str, dispersion: float | None, noise: float | None, rng: np.random.Generator
) -> Callable[[float], float]:
    if family not in ("poisson", "negbin", "normal"):
        raise DataError(f'family must be "poisson", "negbin" or "normal", not {family!r}.')
    for name, value, owner in (("dispersion", dispersion, "negbin"), ("noise", noise, "normal")):
        if value is not None and family != owner:
            raise DataError(f'{name} applies only with family="{owner}".')
        if value is not None and not (isinstance(value, Real) and 0 <= value < math.inf):
            raise DataError(f"{name} must be a number from 0 up, not {value!r}.")
    if family == "normal":
        return lambda mean: rng.normal(mean, 1.0 if noise is None else noise)
    if family == "poisson" or dispersion == 0:
        return rng.poisson
    alpha = 0.1 if dispersion is None else dispersion
    return lambda mean: rng.poisson(mean * rng.gamma(1 / alpha, alpha))
