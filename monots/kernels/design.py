"""The columns of the default model's regression."""

import numpy as np

from monots.arrays import Floats, Ints
from monots.kernels.jit import in_place


@in_place
def fill_design(
    values: Floats,
    trace: Floats,
    information: Floats,
    rows: Ints,
    growths: int,
    lags: Ints,
    sources: Ints,
    residuals: Floats,
    out: Floats,
) -> None:
    """For the periods ``rows``, from the EWMAs in ``trace`` one period before, fill the rows of ``out``.

    They are each EWMA less the slowest, the first ``growths`` less the next, and for each lag the distance of
    the value then from the EWMAs at ``sources``. ``residuals`` is zeros, as long as the values and a lag.
    """
    ewmas = len(trace)
    for k in range(ewmas + growths):
        own, other = (trace[k], trace[ewmas - 1]) if k < ewmas else (trace[k - ewmas], trace[k - ewmas + 1])
        for i in range(len(rows)):
            before = np.uint64(rows[i] - 1)
            out[k, i] = own[before] - other[before]
    padding = len(residuals) - len(values)
    for j in range(len(sources)):
        level, padded = trace[sources[j]], residuals[padding:]
        for i in range(len(rows)):
            t = np.uint64(rows[i])
            padded[t] = (values[t] - level[np.uint64(rows[i] - 1)]) * information[t]
        for number in range(len(lags)):
            column, earlier = (
                out[ewmas + growths + number * len(sources) + j],
                residuals[padding - lags[number] :],
            )
            for i in range(len(rows)):
                column[i] = earlier[np.uint64(rows[i])]
