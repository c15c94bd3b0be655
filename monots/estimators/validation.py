"""scikit-learn's input checks, for the estimator classes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from monots.errors import DataError


def validated(estimator: BaseEstimator, *data: ArrayLike, **options: bool) -> Any:
    """The data as floats, with a refusal raised as a DataError."""
    try:
        return validate_data(estimator, *data, dtype=np.float64, **options)
    except ValueError as error:
        raise DataError(str(error)) from error
