"""The hyperrectangle estimator as a scikit-learn regressor."""

from collections.abc import Sequence
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from monots.arrays import Floats
from monots.estimators.boxes import fit_boxes
from monots.estimators.grid import Bins
from monots.estimators.validation import validated


class HyperrectangleRegressor(RegressorMixin, BaseEstimator):
    """Regression that is monotone in each argument, by max-min averages over boxes.

    The estimator of Fokianos, Leucht and Neumann (arXiv:1710.04813). It assumes neither additivity nor
    smoothness, and with one argument it is ordinary isotonic regression.

    Parameters
    ----------
    increasing : bool, or one for each column, default True
        The direction of the response in each argument.
    max_bins : "auto", int or None, or one of those for each column, default "auto"
        The most quantile bins on an axis. None is exact; ``"auto"`` takes about ``3 n ** (1 / (d + 2))``,
        and keeps a single argument exact.
    average : bool, default True
        With ``max_bins="auto"`` on all axes, average the bounds over shifted grids, each coarser than that
        and suited to the data. One argument, and arguments with few values, stay exact.

    Attributes
    ----------
    boxes_ : BoxFit
        The fit, with its (first) grid: ``edges``, and the ``weights`` and ``means`` of the cells.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1], [2, 1], [1, 2]], [3, 1, 6, 2, 5, 4]
    >>> HyperrectangleRegressor(max_bins=None).fit(X, y).bounds([[2, 0]])
    (array([4.25]), array([5.]))
    """

    def __init__(
        self,
        increasing: bool | Sequence[bool] = True,
        max_bins: Bins | Sequence[Bins] = "auto",
        average: bool = True,
    ) -> None:
        self.increasing = increasing
        self.max_bins = max_bins
        self.average = average

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the estimator.

        Parameters
        ----------
        X : array or DataFrame of shape (n, d)
        y : array of shape (n,)
        sample_weight : array of shape (n,), optional
            Non-negative. A zero drops its row, and a whole number acts as that many repeats.

        Returns
        -------
        self
        """
        X, y = validated(self, X, y, y_numeric=True)
        self.boxes_ = fit_boxes(X, y, sample_weight, self.increasing, self.max_bins, self.average)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The midpoint of the bounds.

        Parameters
        ----------
        X : array or DataFrame of shape (m, d)

        Returns
        -------
        ndarray of shape (m,)
        """
        check_is_fitted(self, "boxes_")
        return self.boxes_.predict(validated(self, X, reset=False))

    def bounds(self, X: ArrayLike) -> tuple[Floats, Floats]:
        """The max-min and min-max box averages. They bracket the estimate, and are no confidence band.

        Parameters
        ----------
        X : array or DataFrame of shape (m, d)

        Returns
        -------
        lower, upper : ndarray of shape (m,)
        """
        check_is_fitted(self, "boxes_")
        return self.boxes_.bounds(validated(self, X, reset=False))
