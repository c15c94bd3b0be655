"""The projection posterior as a scikit-learn regressor."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from monots.arrays import Floats
from monots.estimators.posterior_settings import Settings, check_count
from monots.estimators.projection import fit_sampler
from monots.estimators.samplers import MOST_HEIGHTS, generator
from monots.estimators.validation import validated


class ProjectionPosterior(RegressorMixin, BaseEstimator):
    """Bayesian monotone regression: draw a step function from a conjugate posterior, then project it.

    The method of Chakraborty and Ghosal, "Convergence Rates for Bayesian Estimation and Testing in Monotone
    Regression". A parameter left at None is set from a pilot isotonic fit, so that results follow any shift
    or scaling of ``y``.

    Parameters
    ----------
    prior : {"fixed", "random_knots", "adaptive"}, default "fixed"
        The paper's Types 1, 2 and 3: fixed steps, random knots, or a random number of even steps.
        Several arguments need ``"fixed"``.
    increasing : bool, or one for each column, default True
    family : {"normal", "poisson"}, default "normal"
        ``"poisson"`` takes counts, or rates with exposure as the weight, and allows for overdispersion.
    projection : {"l2", "l1"}, default "l2"
        The distance in which each draw moves to the nearest monotone function.
    sigma : {"plugin", "inverse_gamma"} or float, default "plugin"
        The errors' standard deviation: estimated, given a prior, or known.
    n_steps : int, optional
        The number of steps on each argument; the most of them, where that number has a prior.
    step_rate : float, optional
        The rate of a Poisson prior on the number of steps. Random knots have one only if it is given.
    spacing : {"quantile", "equal"}, default "quantile"
        Steps of equal weight, or of equal width as in the paper.
    prior_mean, prior_variance : float, optional
        A height's prior mean, and its prior variance over sigma squared: the paper's zeta and lambda squared.
    sigma_prior : (float, float), optional
        The inverse-gamma shape and scale.
    correct_ends : bool, default True
        Undo the projection's spikes at the ends of the range, where the paper's bands cover too seldom.
    n_draws : int, default 1000
        The draws behind `predict` and `interval`.
    random_state : int, Generator, RandomState or None, default 0

    Attributes
    ----------
    draws_ : PosteriorDraws
        The monotone draws: ``heights`` on the cells between ``cuts``, and each draw's ``sigma``.

    Examples
    --------
    >>> X = np.linspace(0, 1, 200)[:, None]
    >>> y = X[:, 0] + np.random.default_rng(0).normal(0, 0.2, 200)
    >>> lower, upper = ProjectionPosterior().fit(X, y).interval([[0.5]], 0.95)
    >>> bool(lower[0] < 0.5 < upper[0])
    True
    """

    def __init__(
        self,
        prior: str = "fixed",
        *,
        increasing: bool | Sequence[bool] = True,
        family: str = "normal",
        projection: str = "l2",
        sigma: str | float = "plugin",
        n_steps: int | None = None,
        step_rate: float | None = None,
        spacing: str = "quantile",
        prior_mean: float | None = None,
        prior_variance: float | None = None,
        sigma_prior: tuple[float, float] | None = None,
        correct_ends: bool = True,
        n_draws: int = 1000,
        random_state: Any = 0,
    ) -> None:
        self.prior = prior
        self.increasing = increasing
        self.family = family
        self.projection = projection
        self.sigma = sigma
        self.n_steps = n_steps
        self.step_rate = step_rate
        self.spacing = spacing
        self.prior_mean = prior_mean
        self.prior_variance = prior_variance
        self.sigma_prior = sigma_prior
        self.correct_ends = correct_ends
        self.n_draws = n_draws
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Draw from the posterior.

        Parameters
        ----------
        X : array or DataFrame of shape (n, d)
        y : array of shape (n,)
        sample_weight : array of shape (n,), optional
            Relative precisions, whose scale does not matter; for counts, exposures. A zero drops its row.

        Returns
        -------
        self
        """
        settings = Settings(**{field.name: getattr(self, field.name) for field in fields(Settings)})
        X, y = validated(self, X, y, y_numeric=True)
        rng = generator(self.random_state)
        self._sampler = fit_sampler(X, y, sample_weight, self.increasing, settings)
        self.draws_ = self._sampler.draw(self.n_draws, rng)
        self._spare_seed = int(rng.integers(2**63))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """The posterior mean.

        Parameters
        ----------
        X : array or DataFrame of shape (m, d)

        Returns
        -------
        ndarray of shape (m,)
        """
        points = self._points(X)
        return self.draws_.mean(points)

    def interval(self, X: ArrayLike, level: float = 0.95) -> tuple[Floats, Floats]:
        """A pointwise credible band for the regression function (not for new observations).

        Parameters
        ----------
        X : array or DataFrame of shape (m, d)
        level : float, default 0.95
            Between 0 and 1.

        Returns
        -------
        lower, upper : ndarray of shape (m,)
        """
        points = self._points(X)
        return self.draws_.interval(points, level)

    def sample(self, X: ArrayLike, n_samples: int = 1000) -> Floats:
        """Draws of the regression function. The same call on other rows gives the same functions.

        Parameters
        ----------
        X : array or DataFrame of shape (m, d)
        n_samples : int, default 1000
            May be more than ``n_draws``.

        Returns
        -------
        ndarray of shape (n_samples, m)
        """
        points = self._points(X)
        check_count("n_samples", n_samples, 1, MOST_HEIGHTS)
        extra = n_samples - len(self.draws_.heights)
        if extra <= 0:
            return self.draws_.sample(points, n_samples)
        more = self._sampler.draw(extra, generator(self._spare_seed))
        return np.concatenate([self.draws_.sample(points), more.sample(points)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # scikit-learn's ten features leave two steps for each
        return tags

    def _points(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "draws_")
        return validated(self, X, reset=False)
