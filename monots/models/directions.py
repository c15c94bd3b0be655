"""Whether the mean rises or falls with each feature."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.errors import DataError
from monots.features.tape import Feature, Past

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


def choose_signs(
    directions: Directions, features: Sequence[Feature], X: Floats, y: Floats, weights: Floats | None
) -> tuple[int, ...]:
    """Each feature's given sign, or else that of its slope in a linear regression on all of them."""
    checked = check_directions(directions)
    if isinstance(checked, int):
        return (checked,) * len(features)
    given = dict(checked or ())
    columns = [feature.column if isinstance(feature, Past) else feature.name for feature in features]
    names = [feature.name for feature in features]
    if strangers := given.keys() - {*names, *columns}:
        raise DataError(f"directions names {min(strangers)!r}, but the features are {names}.")
    return tuple(
        given.get(name) or given.get(column) or (1 if slope > -1e-9 else -1)
        for name, column, slope in zip(names, columns, _standard_slopes(X, y, weights), strict=True)
    )


def _standard_slopes(X: Floats, y: Floats, weights: Floats | None) -> Floats:
    rows = np.concatenate([X.T, y[None]])
    shares = np.full(len(y), 1 / len(y)) if weights is None else weights / weights.sum()
    rows -= rows[:, :1].copy()  # a constant becomes exactly 0
    rows -= (rows @ shares)[:, None]
    moments = (rows * shares) @ rows.T
    spreads = np.sqrt(moments.diagonal()) + 1e-150
    moments /= spreads[:, None] * spreads
    # The ridge keeps near copies of one feature from taking opposite signs by chance.
    moments.flat[:: len(moments) + 1] += 1 / len(y) ** 0.5
    return np.linalg.solve(moments[:-1, :-1], moments[:-1, -1])
