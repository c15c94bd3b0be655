"""Slow, literal versions of the posterior's formulas."""

import numpy as np
from scipy import optimize


def dense(steps, y, centre, spread, weights=None):
    """The paper's matrix forms: the heights' mean and variance over sigma**2, Q, and the log determinant."""
    weights = np.ones(len(y)) if weights is None else weights
    design = np.eye(steps.max() + 1)[steps] * np.sqrt(weights)[:, None]
    target = y * np.sqrt(weights)
    covariance = np.linalg.inv(design.T @ design + np.eye(design.shape[1]) / spread)
    mean = covariance @ (design.T @ target + centre / spread)
    marginal = spread * design @ design.T + np.eye(len(y))
    misses = target - centre * design.sum(axis=1)
    return (
        mean,
        np.diag(covariance),
        misses @ np.linalg.solve(marginal, misses),
        np.linalg.slogdet(marginal)[1],
    )


def log_marginal(steps, y, centre, spread, sigma, sigma_prior):
    *_, misfit, log_determinant = dense(steps, y, centre, spread)
    if sigma == "plugin":
        return -log_determinant / 2 - len(y) / 2 * np.log(misfit)
    if sigma == "inverse_gamma":
        return -log_determinant / 2 - (sigma_prior[0] + len(y) / 2) * np.log(sigma_prior[1] + misfit / 2)
    return -log_determinant / 2 - misfit / (2 * sigma**2)


def l1_distance(values, weights):
    """The weighted L1 distance to the monotone cone, as a linear programme in the fit and its misses."""
    size = len(values)
    eye = np.eye(size)
    rows = np.block([[eye, -eye], [-eye, -eye], [-np.diff(eye, axis=0), np.zeros((size - 1, size))]])
    limits = np.concatenate([values, -values, np.zeros(size - 1)])
    return optimize.linprog(np.append(np.zeros(size), weights), rows, limits, bounds=(None, None)).fun
