"""Sums of arrays that come out the same, to the last bit, in whatever order and groups they are added."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from numpy.typing import ArrayLike

from monots.arrays import Floats, Ints

DIGIT_BITS = 32  # which leaves an int64 room for the carries of two billion terms


@dataclass
class ExactSums:
    """A sum for each key, in fixed point, since adding floats rounds differently in each order.

    ``digits[key][place]`` counts units of ``2 ** (32 * place)``. Arrays of one key may differ in length: the
    shorter ones end in zeros.
    """

    terms: int = 0
    digits: dict[Hashable, dict[int, Ints]] = field(default_factory=dict)

    @classmethod
    def of(cls, arrays: Mapping[Hashable, ArrayLike]) -> "ExactSums":
        """One term; a ValueError unless all its numbers are finite."""
        return cls(1, {key: _digits(key, values) for key, values in arrays.items()})

    def add(self, other: "ExactSums") -> None:
        """Add ``other``, which is left as it is."""
        self.terms += other.terms
        for key, digits in other.digits.items():
            own = self.digits.setdefault(key, {})
            for place, digit in digits.items():
                own[place] = _padded_sum(own[place], digit) if place in own else digit

    def totals(self) -> dict[Hashable, Floats]:
        """The sums as floats, with the keys in an order of their own."""
        totals = {}
        for key in sorted(self.digits, key=repr):
            parts = (np.ldexp(digit, DIGIT_BITS * place) for place, digit in sorted(self.digits[key].items()))
            totals[key] = np.asarray(reduce(_padded_sum, parts))
        return totals


def _digits(key: Hashable, values: ArrayLike) -> dict[int, Ints]:
    if isinstance(values, np.ndarray) and values.dtype.kind in "biu" and 8 * values.itemsize <= DIGIT_BITS:
        return {0: values.astype(np.int64)}
    rest = np.array(values, dtype=np.float64)
    if not np.isfinite(rest).all():
        raise ValueError(f"the statistic {key!r} is not finite")
    digits = {}
    while largest := np.abs(rest).max(initial=0):
        place = (math.frexp(largest)[1] - 1) // DIGIT_BITS
        digit = np.trunc(np.ldexp(rest, -DIGIT_BITS * place))
        rest -= np.ldexp(digit, DIGIT_BITS * place)
        digits[place] = digit.astype(np.int64)
    return digits or {0: rest.astype(np.int64)}


def _padded_sum(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    if first.shape == second.shape:
        return first + second
    total = np.zeros([max(sizes) for sizes in zip(first.shape, second.shape, strict=True)], first.dtype)
    for term in (first, second):
        total[tuple(map(slice, term.shape))] += term
    return total
