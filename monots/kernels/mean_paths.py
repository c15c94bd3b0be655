"""The linear predictor run on with no noise, from many origins. Origins are the inner loops, to vectorise."""

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place


@in_place
def mean_paths(
    states: Floats,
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
    """``out`` takes each step (rows) from consecutive origins, up to the last. ``states`` are their EWMAs.

    ``gains`` and ``deterministic`` begin after the first origin. ``residuals`` end at the last, and reach a
    lag before the first. ``changes`` is workspace for each step's seasonal residuals.
    """
    for step in range(min(len(out), len(deterministic))):
        eta, origins = out[step], min(len(deterministic) - step, out.shape[1])
        terms = deterministic[step:]
        for i in range(origins):
            eta[i] = terms[i]
        for k in range(len(states)):
            for i in range(origins):
                eta[i] += weights[k] * states[k, i]
        for j in range(len(sources)):
            for row in range(len(lags)):
                back, slope = step - lags[row], seasonal[row, j]
                past = changes[back, j] if back >= 0 else residuals[j, back - len(deterministic) :]
                for i in range(origins):
                    eta[i] += slope * past[i]
        for j in range(len(sources)):
            level = states[sources[j]]
            for i in range(origins):
                changes[step, j, i] = eta[i] - level[i]
        for k in range(len(states)):
            gain = gains[k, step:]
            for i in range(origins):
                states[k, i] += gain[i] * (eta[i] - states[k, i])
