"""The INGARCH recursion, with its derivatives."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel


@kernel
def feedback_means(
    values: Floats, regressors: Floats, lags: Ints, params: Floats, means: Floats, gradient: Floats
) -> None:
    """Fill ``means[t] = const + feedback * means[t - 1] + sum(slope * values[t - lag])``.

    ``params`` holds the mean and values before the first period, the constant, the feedback, and a slope for
    each lag. An unknown value counts as its own mean. ``values`` are divided by ``exp(regressors @ g)``,
    and each row of ``gradient`` receives the mean's derivatives in ``params`` and then in ``g``.
    """
    own, width = len(params), gradient.shape[1]
    initial, const, feedback = params[0], params[1], params[2]
    for t in range(len(values)):
        previous = means[t - 1] if t else initial
        mean = const + feedback * previous
        for j in range(width):
            gradient[t, j] = feedback * gradient[t - 1, j] if t else 0.0
        if t == 0:
            gradient[t, 0] = feedback
        gradient[t, 1] += 1.0
        gradient[t, 2] += previous
        for k in range(len(lags)):
            slope, then = params[3 + k], t - lags[k]
            if then < 0:
                value = initial
                gradient[t, 0] += slope
            elif np.isnan(values[then]):
                value = means[then]
                for j in range(width):
                    gradient[t, j] += slope * gradient[then, j]
            else:
                value = values[then]
                for j in range(own, width):
                    gradient[t, j] -= slope * value * regressors[then, j - own]
            mean += slope * value
            gradient[t, 3 + k] += value
        means[t] = mean
