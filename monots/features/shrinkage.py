"""The spike-and-slab prior: an effect is none, or comes from a heavy-tailed slab.

So weak evidence is shrunk to nothing, and strong evidence is believed at its full size.
"""

import numpy as np
from scipy import special

from monots import constants
from monots.arrays import Floats


def slab(z: Floats, information: Floats) -> tuple[Floats, Floats]:
    """The log Bayes factor of an effect against none, and the share of its estimate that the slab keeps.

    ``z`` is the estimate over its standard error, and ``information`` is the variance of one period's noise
    over that of the estimate.
    """
    ratios = constants.SLAB_SCALES[:, None] ** 2 * information
    kept, half_square = ratios / (1 + ratios), 0.5 * z * z
    terms = constants.SLAB_WEIGHTS[:, None] * np.exp((kept - kept[-1]) * half_square) / np.sqrt(1 + ratios)
    total = terms.sum(axis=0)
    return np.log(total) + kept[-1] * half_square, (terms * kept).sum(axis=0) / total


def posterior_share(z: Floats, information: Floats, log_odds: Floats) -> Floats:
    """The posterior mean of an effect over its estimate."""
    evidence, kept = slab(z, information)
    return special.expit(evidence + log_odds) * kept
