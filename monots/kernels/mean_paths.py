"""The linear predictor run on with no noise, from many origins."""

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place


@in_place
def mean_paths(
    states: Floats,
    origins: Ints,
    gains: Floats,
    weights: Floats,
    deterministic: Floats,
    seasonal: Floats,
    lags: Ints,
    sources: Ints,
    residuals: Floats,
    changes: Floats,
    out: Floats,
) -> None:
    """``out`` takes each origin's (rows) steps, as far as ``gains`` reach. Its EWMAs in ``states`` move on.

    ``changes`` is workspace for the seasonal residuals of one origin's steps.
    """
    for row in range(len(origins)):
        origin, state = origins[row], states[row]
        for step in range(min(out.shape[1], len(gains) - 1 - origin)):
            t = origin + 1 + step
            eta = deterministic[t]
            for k in range(len(state)):
                eta += weights[k] * state[k]
            for j in range(len(sources)):
                for i in range(len(lags)):
                    back = t - lags[i]
                    eta += seasonal[i, j] * (
                        changes[j, step - lags[i]] if back > origin else residuals[j, max(back, 0)]
                    )
            for j in range(len(sources)):
                changes[j, step] = eta - state[sources[j]]
            for k in range(len(state)):
                state[k] += gains[t, k] * (eta - state[k])
            out[row, step] = eta
