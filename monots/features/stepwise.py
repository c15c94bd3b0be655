"""Stepwise selection, and shrinkage, under the spike-and-slab prior. Errors have unit variance."""

from collections.abc import Callable

import numpy as np

from monots import constants
from monots.arrays import Bools, Floats, Ints
from monots.features.shrinkage import posterior_share, slab

COLLINEAR = 1e-6  # a column with less than this share of its variance left adds nothing


def select(
    x: Floats,
    z: Floats,
    noise: float,
    log_odds: Floats,
    penalty: Callable[[Floats], Floats],
    families: Bools,
    quotas: Ints,
    most: int,
    signs: Floats,
) -> list[int]:
    """Add the row of ``x`` with the best posterior odds, or drop one that has lost them, until neither helps.

    Rows with infinite ``log_odds`` are always in. Each row of ``families`` marks some, of which no more
    than its quota are. ``penalty`` lowers the rows' log odds, given their estimates. A row is taken only
    with its sign in ``signs``, unless that is 0.
    """
    squares, target = np.einsum("ij,ij->i", x, x) + 1e-200, x @ z
    taken = np.flatnonzero(log_odds == np.inf).tolist()
    cross, barred = {i: x @ x[i] for i in taken}, np.zeros(len(x), bool)
    for _ in range(3 * most):
        gram = np.array([cross[i] for i in taken])
        inverse = np.linalg.inv(gram[:, taken] + np.diag(COLLINEAR * squares[taken]))
        explained = inverse @ gram
        information = np.maximum(squares - (gram * explained).sum(axis=0), 0)
        score = target - target[taken] @ explained
        full = families[:, taken].sum(axis=1) >= quotas
        closed = barred | families[full].any(axis=0) | (information < 10 * COLLINEAR * squares)
        information[taken] = 1 / inverse.diagonal()
        score[taken] = inverse @ target[taken] * information[taken]
        z_scores = score / np.sqrt(information + 1e-200)
        odds = slab(z_scores, information * noise)[0] + log_odds - penalty(score / (information + 1e-200))
        # The data must speak, not the prior.
        odds[
            ((np.abs(z_scores) < constants.LEAST_Z) & (log_odds < np.inf)) | (z_scores * signs < 0)
        ] = -np.inf
        if odds[worst := taken[int(odds[taken].argmin())]] < 0:
            taken.remove(worst)
            barred[worst] = True
            continue
        odds[taken], odds[closed] = -np.inf, -np.inf
        if odds[best := int(odds.argmax())] <= 0 or len(taken) >= most:
            break
        taken.append(best)
        cross[best] = x @ x[best]
    return sorted(taken)


def shrink(x: Floats, z: Floats, noise: float, log_odds: Floats) -> tuple[Floats, Floats]:
    """Posterior means and standard errors, by a ridge that shrinks each as the prior would given the rest."""
    gram, target = x @ x.T, x @ z
    least = COLLINEAR * gram.diagonal() + 1e-200
    ridge = least
    for _ in range(3):
        covariance = np.linalg.inv(gram + np.diag(ridge))
        means, variances = covariance @ target, covariance.diagonal()
        information = np.maximum(1 / variances - ridge, least)
        share = posterior_share(means / variances / np.sqrt(information), information * noise, log_odds)
        ridge = least + np.where(log_odds == np.inf, 0.0, information * (1 / np.maximum(share, 1e-3) - 1))
    covariance = np.linalg.inv(gram + np.diag(ridge))
    return covariance @ target, np.sqrt(covariance.diagonal())
