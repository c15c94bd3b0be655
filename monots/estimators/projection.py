"""The projection posterior (Chakraborty and Ghosal), on plain arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats
from monots.errors import DataError
from monots.estimators.bins import assign_bins, distinct_values, split_values
from monots.estimators.boxes import fit_boxes
from monots.estimators.partitions import CellSums, RandomKnots, even_partitions, poisson_log_prior
from monots.estimators.pilot import Pilot
from monots.estimators.posterior_draws import PosteriorDraws, locate
from monots.estimators.posterior_settings import MOST_STEPS, Settings
from monots.estimators.samplers import Sampler, generator
from monots.estimators.surfaces import surface_steps

FINEST = 4096
"""The adaptive prior's knots fall on a grid of at most this many cells."""
SURFACE_STEPS = 2 * 10**6
"""The most work that projecting one draw of several arguments may take."""


def fit_posterior(
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None = None,
    increasing: bool | Sequence[bool] = True,
    *,
    n_draws: int = 1000,
    seed: int | np.random.Generator | None = 0,
    **settings: Any,
) -> PosteriorDraws:
    """Draw monotone regression functions from the projection posterior.

    Parameters
    ----------
    X : array of shape (n, d), or (n,) for one argument
    y : array of shape (n,)
        For ``family="poisson"``, counts; or rates, with their exposures as ``weights``.
    weights : array of shape (n,), optional
        Relative precisions, or exposures. A zero drops its row.
    increasing : bool, or one for each argument
    n_draws : int
    seed : int or Generator
    **settings
        ``prior``, ``family`` and the other parameters of :class:`monots.ProjectionPosterior`.

    Returns
    -------
    PosteriorDraws
        With ``mean(X)``, ``interval(X, level)``, ``sample(X)`` and ``paired(X)``.

    Examples
    --------
    >>> draws = fit_posterior([0, 1, 2, 3, 4, 5], [0, 1, 1, 4, 3, 9], family="poisson", n_draws=500)
    >>> draws.sample([1, 4]).shape
    (500, 2)
    """
    return fit_sampler(X, y, weights, increasing, Settings(**settings)).draw(n_draws, generator(seed))


def fit_sampler(
    X: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike | None,
    increasing: bool | Sequence[bool],
    settings: Settings,
) -> Sampler:
    """Everything in `fit_posterior` short of drawing."""
    boxes = fit_boxes(X, y, weights, increasing, average=False)  # checks the input, and is the pilot
    y = np.asarray(y, dtype=np.float64)
    mass = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=np.float64)
    rows = np.asarray(X, dtype=np.float64).reshape(len(y), -1)[mass > 0]
    y, mass = y[mass > 0], mass[mass > 0]
    _check_response(y, settings)
    if settings.family == "normal":
        mass = mass / mass.mean()
    signs = np.array(boxes.signs)
    points = rows * signs
    axes = [distinct_values(column, mass) for column in points.T]
    cuts = _grid(axes, len(y), settings) if len(axes) > 1 else ()
    pilot = Pilot(y, mass, boxes.predict(rows), None if cuts else points[:, 0])
    # The paper's n^(1/3), raised where the signal is strong, so that the steps can follow it.
    scale = min((len(y) * pilot.variances()[1]) ** (1 / 3), MOST_STEPS / 4)
    steps = settings.n_steps or _default_steps(scale, len(y), settings)
    cuts = cuts or (_line(*axes[0], steps, scale, pilot, settings),)

    heights = pilot.heights(settings)
    cell, count = locate(points, cuts), math.prod(len(edges) + 1 for edges in cuts)
    parts = mass, mass * (y - heights.centre)
    cells = CellSums(*(np.bincount(cell, part, count).astype(np.float64) for part in parts))
    if settings.prior == "fixed":
        return Sampler(signs, cuts, cells, heights, None, settings)
    if settings.prior == "adaptive":
        places = _places(cells, cuts[0], axes[0][0], steps, settings.spacing)
        log_prior = poisson_log_prior(settings.step_rate or 10 * scale, steps)
        even = even_partitions(cells, heights, places, log_prior)
        even = even.with_narrow_ends() if settings.correct_ends else even
        return Sampler(signs, cuts, cells, heights, even, settings)
    steps = min(steps, count)
    exactly = np.append(np.full(steps - 1, -np.inf), 0.0)
    knots = RandomKnots(
        cells, heights, poisson_log_prior(settings.step_rate, steps) if settings.step_rate else exactly
    )
    return Sampler(signs, cuts, cells, knots.heights, knots, settings)


def _check_response(y: Floats, settings: Settings) -> None:
    if len(y) < 2:
        raise DataError("The posterior needs at least 2 rows of positive weight, but there is 1 sample.")
    if settings.family == "poisson" and y.min() < 0:
        raise DataError(f'family="poisson" needs counts or rates, but y goes down to {y.min():g}.')
    if not 1e-100 < (np.ptp(y) or 1.0) < 1e100:
        raise DataError(
            f"The range of y, {np.ptp(y):g}, is too extreme to square in floating point. Rescale y."
        )


def _default_steps(scale: float, n: int, settings: Settings) -> int:
    """The number of steps, or the most of them where that number has a prior."""
    if settings.prior == "random_knots" and settings.step_rate is None:
        return min(math.ceil(3 * scale / math.log(n) ** (1 / 3)), max(n // 2, 2))
    return math.ceil(4 * scale - 1e-9)


def _cut(values: Floats, mass: Floats, bins: int, spacing: str) -> Floats:
    """The inner edges of at most ``bins`` bins over sorted distinct values; empty bins are merged."""
    if spacing == "quantile":
        return split_values(values, mass, bins)
    edges = np.linspace(values[0], values[-1], bins + 1)[1:-1]
    return edges[np.unique(assign_bins(values, edges))[1:] - 1]


def _line(values: Floats, mass: Floats, steps: int, scale: float, pilot: Pilot, settings: Settings) -> Floats:
    """The places where one argument may have a knot."""
    if settings.prior == "fixed":
        return _cut(values, mass, steps, settings.spacing)
    if settings.prior == "adaptive":
        return _cut(values, mass, FINEST, "quantile" if len(values) <= FINEST else settings.spacing)
    # Random knots cost the square of the candidates: keep some quantiles, and the pilot's largest jumps.
    candidates = max(256, math.ceil(4 * scale), steps)
    levels = np.empty(len(values))
    levels[np.searchsorted(values, pilot.x)] = pilot.fitted  # type: ignore[arg-type]
    rises = np.diff(levels)
    jumps = np.flatnonzero(rises > 1e-7 * np.ptp(pilot.y))
    jumps = jumps[np.argsort(-rises[jumps], kind="stable")[:candidates]]
    return np.union1d(split_values(values, mass, candidates), split_values(values, mass, len(values))[jumps])


def _places(cells: CellSums, edges: Floats, values: Floats, steps: int, spacing: str) -> Floats:
    """Where each cell lies, from 0 to 1, on the scale along which steps are even."""
    if spacing == "quantile":
        # A heavy tie cannot be split, so it must not use up the knots.
        mass = np.minimum(cells.weights, cells.weights.sum() / steps)
        return (mass.cumsum() - mass / 2) / mass.sum()
    firsts = values[np.append(0, np.searchsorted(values, edges))]
    return (firsts - values[0]) / (np.ptp(values) or 1.0)


def _grid(axes: list[tuple[Floats, Floats]], n: int, settings: Settings) -> tuple[Floats, ...]:
    """The cells of several arguments."""
    if settings.prior != "fixed" or settings.projection != "l2":
        raise DataError(f'With {len(axes)} arguments, only prior="fixed" and projection="l2" are defined.')

    def work(bins: int) -> int:
        return surface_steps([min(len(values), bins) for values, _ in axes])

    varying = sum(len(values) > 1 for values, _ in axes)
    bins = settings.n_steps or math.ceil(3 * n ** (1 / (varying + 2)))
    while settings.n_steps is None and bins > 2 and work(bins) > min(SURFACE_STEPS, 100 * n):
        bins -= 1
    if work(bins) > SURFACE_STEPS:
        remedy = "Use fewer arguments" if bins == 2 else "Lower n_steps"
        raise DataError(f"{bins} steps on each of {varying} arguments are too many to project. {remedy}.")
    return tuple(_cut(values, mass, bins, settings.spacing) for values, mass in axes)
