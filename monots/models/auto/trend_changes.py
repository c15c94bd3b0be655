"""A trend may change, on the time scale of the history that shows it."""

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.distributions.strata import noise_quantiles, shuffled
from monots.kernels import regimes as k
from monots.kernels.mean_paths import mean_paths
from monots.models.auto.inputs import Inputs
from monots.models.auto.posterior import SOURCES, Predictor, ewma_weights
from monots.models.auto.regimes import Regimes


def trend_changes(
    inputs: Inputs, predictor: Predictor, regimes: Regimes, rng: np.random.Generator, size: int
) -> Floats:
    """What each path (columns) adds to each period's effect: the slope is damped, and takes a random walk."""
    moves = _trend(inputs, predictor, regimes)
    steps = np.arange(len(moves))
    ages = steps / (len(inputs.rows) + 2 * steps) * _unsteadiness(regimes)
    normals = shuffled(rng, noise_quantiles(np.inf, size))
    changes = np.outer(constants.TREND_CHANGE_SD * np.sqrt(ages) * moves, normals)
    changes += (moves / (1 + constants.TREND_DAMPING * ages) - moves)[:, None]
    return changes


def _unsteadiness(regimes: Regimes) -> float:
    """Near 1 where the slopes between blocks of the history differ, and least where they agree."""
    values, domain = regimes.cleaned[regimes.inputs.rows], regimes.inputs.domain
    blocks, least = constants.TREND_BLOCKS, constants.STEADY_TREND
    if len(values) < blocks:
        return 1.0
    means = values[len(values) % blocks :].reshape(blocks, -1).mean(axis=1)
    shares = []
    for levels in [means, np.log(np.maximum(means, 0) + domain.small)][: 1 + domain.proportional]:
        slopes = levels[1:] - levels[:-1]
        common = slopes.sum() ** 2 / len(slopes)
        scatter = max(slopes @ slopes - common, 0.0)
        shares.append(scatter / (scatter + least * common + 1e-300))
    return float(least + (1 - least) * min(shares))


def _trend(inputs: Inputs, predictor: Predictor, regimes: Regimes) -> Floats:
    """How far the dynamics move the level after the first step, as an effect, with no noise and no season."""
    start, link, coefficients = inputs.start, predictor.link, predictor.coefficients
    weights = regimes.hypotheses[:, k.WEIGHT]
    state = weights @ regimes.hypotheses[:, : k.FORMER] / weights.sum()
    drift = coefficients[predictor.seasonal_rows.stop :][:2] @ inputs.deterministic[:2, start:]
    nothing, eta = np.empty((0, 0)), np.empty((len(drift), 1))
    mean_paths(
        state[: k.EWMAS, None], inputs.gains[start:].T.copy(), ewma_weights(coefficients), drift,
        nothing, SOURCES[:0], SOURCES[:0], nothing, nothing[None], eta,
    )  # fmt: skip
    level, proportional = eta[:, 0], inputs.domain.proportional
    # This run knows nothing of the paths' limits, and may explode.
    widest = constants.WIDEST_TREND if proportional else np.ptp(inputs.adjusted[inputs.rows])
    with np.errstate(all="ignore"):
        if proportional and link.power:
            level = np.log(k.link_means(link, level) + inputs.domain.small)
        return np.fmax(np.fmin(level - level[0], widest), -widest) * state[k.MULTIPLIER]
