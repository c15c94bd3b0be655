"""The monotone broken lines that stand for numeric covariates."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from monots import constants
from monots.arrays import Floats
from monots.estimators.bounded_qp import bounded_mode
from monots.features.responses import Response
from monots.features.terms import Known, Past


def straight_lines(
    features: list[Known] | list[Past], values: Floats, logs: bool
) -> Iterator[tuple[Response, float]]:
    """Lines that rise by 1 over a covariate's range, in it and in its logarithm, with prior shares."""
    values = values[~np.isnan(values)]
    if not len(values) or not np.ptp(values):
        return
    knots = np.unique(np.quantile(values, constants.KNOT_LEVELS, method="nearest"))
    shifts: list[float | None] = [None]
    if logs and knots[0] >= 0 and len(knots) > 2:
        shifts.append(float(values[values > 0].min()) * (1.0 if knots[0] == 0 else 1e-3))
    for shift in shifts:
        line = Response(features[0], knots, knots, shift)
        line = centred(replace(line, heights=line.scaled(knots) / np.ptp(line.scaled(knots))), values)
        yield from ((replace(line, feature=each), 1 / len(shifts) / len(features)) for each in features)


def segments(line: Response, values: Floats) -> list[Response]:
    """A line as the sum of its segments."""
    steps = np.diff(line.heights)[:, None] * np.tri(len(line.knots), k=-1).T[:-1]
    return [centred(replace(line, heights=heights), values) for heights in steps]


def bend(line: Response, ramps: list[Response], x: Floats, z: Floats) -> Response:
    """Give each segment a slope of its own, of the line's sign and near the overall one.

    ``x`` has a whitened row for each of the ``ramps``, and then the other terms; ``z`` is the response.
    """
    size, precision, target = len(ramps), x @ x.T, x @ z
    gram = precision[:size, :size].copy()
    precision += np.diag(1e-6 * precision.diagonal() + 1e-200)
    precision[:size, :size] += (np.eye(size) * (1 + 1e-6) - 1 / size) / constants.BEND_SD**2
    lowest = np.where(np.arange(len(x)) < size, 0.0, -np.inf)
    slopes = bounded_mode(precision, target, np.maximum(np.linalg.solve(precision, target), lowest), lowest)[
        :size
    ]
    # Bending changes the shape. The overall size is no larger than the prior has left it.
    along = float(gram.sum(axis=0) @ slopes / (gram.sum() + 1e-300))
    heights = slopes @ [ramp.heights for ramp in ramps] / max(along, 1) if along > 1e-3 else line.heights
    slope = (heights[-1] - heights[0]) / np.ptp(line.scaled(line.knots))
    return replace(line, heights=heights, slope=float(slope))


def with_closure(lines: list[Response], name: str, value: float, values: Floats) -> list[Response]:
    """A covariate's line gains an end that shuts the series. One that runs the other way is dropped."""
    feature, values = Known(name), values[~np.isnan(values) & (values != value)]
    knots = np.unique([values.min(), values.max()])
    line, low = Response(feature, knots, np.zeros(len(knots))), value < knots[0]
    line = next((each for each in lines if each.feature == feature and (each.direction > 0) == low), line)
    at = 0 if low else len(line.knots)
    closed = replace(
        line,
        knots=np.insert(line.knots, at, value),
        heights=np.insert(line.heights, at, constants.SHUT + line.heights.min()),
        shift=line.shift if value >= 0 else None,
        slope=0.0,
    )
    return [*(each for each in lines if each.feature != feature), closed]


def centred(line: Response, values: Floats) -> Response:
    """So that an unknown value has the average effect."""
    return replace(line, heights=line.heights - line(values[~np.isnan(values)]).mean())
