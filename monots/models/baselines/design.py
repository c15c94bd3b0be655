"""The regression matrix that all candidate fits of one series share."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from monots.arrays import Bools, Floats
from monots.features.fourier import Harmonic, Phase
from monots.features.terms import Feature, TermInputs

Terms = tuple[Feature, ...]

COLLINEAR = 1e-10  # the share of its variance that a column must add to those before it


class Columns(dict[Feature, Floats]):
    """Each feature's values over the training periods, computed on first use."""

    def __init__(self, inputs: TermInputs) -> None:
        self.inputs = inputs
        self.positions = np.arange(inputs.start)

    def __missing__(self, feature: Feature) -> Floats:
        self[feature] = values = feature.at(self.inputs, self.positions)
        return values

    def complete(self, features: Iterable[Feature], rows: Bools) -> Bools:
        """Those of ``rows`` on which every feature is known."""
        for feature in features:
            if not isinstance(feature, Harmonic | Phase):
                rows = rows & ~np.isnan(self[feature])
        return rows


class Design:
    """Features on chosen rows, standardised so that a level of 1e9 is as well conditioned as one of 1."""

    def __init__(self, columns: Columns, features: Sequence[Feature], rows: Bools) -> None:
        self._columns = columns
        self.rows, self.size = rows, int(rows.sum())
        self._place = {feature: place for place, feature in enumerate(features, start=1)}
        values = np.ones((len(features) + 1, self.size))
        for feature, place in self._place.items():
            values[place] = columns[feature][rows]
        self._centre = values.mean(axis=1)
        self._centre[0] = 0.0
        values -= self._centre[:, None]
        spread = np.sqrt(np.einsum("ij,ij->i", values, values) / self.size)
        # A column that varies by rounding error alone becomes zero, and so is never independent.
        self._spread = np.where(spread > 1e-13 * np.abs(self._centre), spread, np.inf)
        values /= self._spread[:, None]
        self._values = values
        self._gram = values @ values.T / self.size

    def independent(self, features: Terms, most: int) -> Terms:
        """The first ``most`` features that are neither constant nor a combination of earlier ones."""
        gram = self.gram(features)[1:, 1:]
        with suppress(np.linalg.LinAlgError):
            if (np.linalg.cholesky(gram).diagonal() ** 2 > COLLINEAR).all():
                return features[:most]
        kept = []
        for j, feature in enumerate(features):
            if gram[j, j] > COLLINEAR:
                kept.append(feature)
                gram = gram - np.outer(gram[j], gram[j] / gram[j, j])
        return tuple(kept[:most])

    def matrix(self, features: Terms) -> Floats:
        """A column of ones, and then a column for each feature."""
        return self._values.take(self._places(features), axis=0).T

    def gram(self, features: Terms) -> Floats:
        """The mean products of the columns of :meth:`matrix`."""
        places = self._places(features)
        return self._gram.take(places, axis=0).take(places, axis=1)

    def everywhere(self, features: Terms) -> Floats:
        """The features alone, standardised alike, in every period; NaN where one is unknown."""
        values = np.empty((len(self.rows), len(features)))
        for column, feature in zip(values.T, features, strict=True):
            place = self._place[feature]
            column[:] = (self._columns[feature] - self._centre[place]) / self._spread[place]
        return values

    def in_own_units(self, features: Terms, coefficients: Floats) -> Floats:
        """The constant and slopes of :meth:`matrix`, restated for the features as they are."""
        places = self._places(features)
        restated = coefficients / self._spread[places]
        restated[0] -= restated @ self._centre[places]
        return restated

    def _places(self, features: Terms) -> list[int]:
        return [0, *map(self._place.__getitem__, features)]
