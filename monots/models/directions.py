"""Whether the mean rises or falls with each feature."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.errors import DataError
from monots.features.terms import Feature, Past
from monots.kernels.moments import ridge_slopes

Direction = str | int
Directions = Direction | Mapping[str, Direction] | tuple[tuple[str, Direction], ...] | None

WORDS = {1: "increasing", -1: "decreasing"}


def check_direction(direction: Any) -> int:
    for sign, word in WORDS.items():
        if np.isscalar(direction) and direction in (sign, word):
            return sign
    raise DataError(f'A direction is "increasing" (1) or "decreasing" (-1), not {direction!r}.')


def check_directions(directions: Directions) -> int | tuple[tuple[str, int], ...] | None:
    """None, one sign for all features, or hashable pairs of a name and a sign."""
    if directions is None or np.isscalar(directions):
        return None if directions is None else check_direction(directions)
    try:
        named = dict(directions)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise DataError(f'Give directions by name, as in {{"lag 1": 1}}, not {directions!r}.') from None
    return tuple((str(name), check_direction(direction)) for name, direction in named.items())


def choose_signs(directions: Directions, features: Sequence[Feature], slopes: Floats) -> tuple[int, ...]:
    """Each feature's given sign, or else that of its slope."""
    checked = check_directions(directions)
    if isinstance(checked, int):
        return (checked,) * len(features)
    signs = tuple(1 if slope > -1e-9 else -1 for slope in slopes.tolist())
    if not checked:
        return signs
    given, names = dict(checked), [feature.name for feature in features]
    columns = [feature.column if isinstance(feature, Past) else feature.name for feature in features]
    if strangers := given.keys() - {*names, *columns}:
        raise DataError(f"directions names {min(strangers)!r}, but the features are {names}.")
    return tuple(
        given.get(name) or given.get(column) or sign
        for name, column, sign in zip(names, columns, signs, strict=True)
    )


def linear_pilot(X: Floats, y: Floats, weights: Floats | None) -> tuple[Floats, float]:
    """A linear regression's standardised slopes, and the variance of ``y`` over that of its residuals."""
    rows = np.empty((X.shape[1] + 1, len(y)))
    rows[:-1], rows[-1] = X.T, y
    weights, slopes = np.ones(len(y)) if weights is None else weights, np.empty(X.shape[1])
    # The ridge keeps near copies of one feature from taking opposite signs by chance.
    left = ridge_slopes(rows, weights, len(y) ** -0.5, np.empty((len(rows), len(rows))), slopes)
    return slopes, 1 / max(left, 1e-9)
