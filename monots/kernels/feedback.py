"""The INGARCH recursion, with its derivatives."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import kernel

FIRST_VALUES = 8


@kernel
def feedback_means(
    values: Floats, regressors: Floats, lags: Ints, params: Floats, means: Floats, gradient: Floats
) -> None:
    """Fill ``means[t] = const + feedback * means[t - 1] + sum(slope * values[t - lag])``.

    ``params`` holds the constant, the feedback, and a slope for each lag. The first mean is the average of
    the first known values, and stands in for all before it. An unknown value counts as its own mean.
    ``values`` are divided by ``exp(regressors @ g)``, and each row of ``gradient`` receives the mean's
    derivatives in ``params`` and then in ``g``.
    """
    own, width = len(params), gradient.shape[1]
    const, feedback = params[0], params[1]
    seen, means[0] = 0, 0.0
    for j in range(width):
        gradient[0, j] = 0.0
    for t in range(len(values)):
        if not np.isnan(values[t]):
            seen += 1
            means[0] += (values[t] - means[0]) / seen
            for j in range(own, width):
                gradient[0, j] -= (values[t] * regressors[t, j - own] + gradient[0, j]) / seen
            if seen == FIRST_VALUES:
                break
    for t in range(1 if len(lags) else 0, len(values)):  # without lags, even the first mean is the constant
        before = max(t - 1, 0)
        mean = const + feedback * means[before]
        for j in range(width):
            gradient[t, j] = feedback * gradient[before, j]
        gradient[t, 0] += 1.0
        gradient[t, 1] += means[before]
        for k in range(len(lags)):
            slope, then = params[2 + k], max(t - lags[k], 0)
            if t < lags[k] or np.isnan(values[then]):
                value = means[then]
                for j in range(width):
                    gradient[t, j] += slope * gradient[then, j]
            else:
                value = values[then]
                for j in range(own, width):
                    gradient[t, j] -= slope * value * regressors[then, j - own]
            mean += slope * value
            gradient[t, 2 + k] += value
        means[t] = mean
