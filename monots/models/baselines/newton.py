"""Newton's method with step halving, for likelihoods on which plain IRLS leaves the parameter space."""

from collections.abc import Callable

import numpy as np

from monots.arrays import Floats

MOST_STEPS = 100
LEAST_RIDGE = 1e-9


def minimise(
    loss: Callable[[Floats], float],
    slopes: Callable[[Floats], tuple[Floats, Floats]],
    start: Floats,
    limits: tuple[Floats, Floats] | None = None,
) -> tuple[Floats, float]:
    """The parameters with the least deviance, and that deviance.

    ``loss`` is the deviance, and not finite outside the parameter space. ``slopes`` gives the score and the
    information, and is only ever called at the point that ``loss`` saw last. ``limits`` is a matrix and a
    vector, which keep ``matrix @ parameters >= vector``.
    """
    point, value, ridge = start, loss(start), LEAST_RIDGE
    for _ in range(MOST_STEPS):
        score, information = slopes(point)
        unit = np.sqrt(information.diagonal())
        unit[unit == 0] = 1.0
        scaled = information / unit / unit[:, None]
        scaled.flat[:: len(unit) + 1] += ridge
        step = np.linalg.solve(scaled, score / unit) / unit
        if limits is not None and ((slack := limits[0] @ (point + step) - limits[1]) < 0).any():
            step += _least_correction(scaled, limits[0] / unit, -slack) / unit
        for halvings in range(30):
            if (lower := loss(trial := point + step / 2**halvings)) <= value + 1e-9:
                break
        else:
            break
        point, value, gain = trial, lower, value - lower
        if gain < 1e-4 + 1e-8 * value:
            break
        # A step that had to be cut went too far along a ridge of the likelihood, so damp the next.
        ridge = min(max(ridge, 1e-6) * 4**halvings, 1.0) if halvings > 1 else max(ridge / 10, LEAST_RIDGE)
    return point, value


def _least_correction(metric: Floats, matrix: Floats, needed: Floats) -> Floats:
    """The shortest ``x`` in a metric that has ``matrix @ x >= needed``, through its dual problem."""
    from scipy.optimize import nnls

    root = np.linalg.cholesky(metric)
    whitened = np.linalg.solve(root, matrix.T)
    lengths = np.linalg.norm(whitened, axis=0)
    distance = (needed / lengths).max()
    dual = np.vstack([whitened / lengths, needed / lengths / distance])
    target = np.r_[np.zeros(len(metric)), 1.0]
    residual = dual @ nnls(dual, target, maxiter=1000)[0] - target
    return np.linalg.solve(root.T, -distance * residual[:-1] / residual[-1])
