"""The projection posterior's settings, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from monots.errors import DataError

MOST_STEPS = 1024


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise DataError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_between(name: str, value: Any, low: float, high: float = np.inf) -> None:
    """Refuse anything but a number strictly between ``low`` and ``high``."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        span = (
            f" between {low:g} and {high:g}" if high < np.inf else f" above {low:g}" if low > -np.inf else ""
        )
        raise DataError(f"{name} must be a finite number{span}, not {value!r}.")


def check_count(name: str, value: Any, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise DataError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, bool | np.bool_):
        raise DataError(f"{name} must be True or False, not {value!r}.")


@dataclass(frozen=True)
class Settings:
    """See :class:`monots.ProjectionPosterior` for each one's meaning."""

    prior: str = "fixed"
    family: str = "normal"
    projection: str = "l2"
    sigma: str | float = "plugin"
    n_steps: int | None = None
    step_rate: float | None = None
    spacing: str = "quantile"
    prior_mean: float | None = None
    prior_variance: float | None = None
    sigma_prior: tuple[float, float] | None = None
    correct_ends: bool = True

    def __post_init__(self) -> None:
        check_choice("prior", self.prior, ("fixed", "random_knots", "adaptive"))
        check_choice("family", self.family, ("normal", "poisson"))
        check_choice("projection", self.projection, ("l2", "l1"))
        check_choice("spacing", self.spacing, ("quantile", "equal"))
        check_flag("correct_ends", self.correct_ends)
        if isinstance(self.sigma, str):
            check_choice("sigma, unless a number,", self.sigma, ("plugin", "inverse_gamma"))
        else:
            check_between("sigma", self.sigma, 0)
        if self.n_steps is not None:
            check_count("n_steps", self.n_steps, 1, MOST_STEPS)
        for name, low in (("step_rate", 0), ("prior_variance", 0), ("prior_mean", -np.inf)):
            if getattr(self, name) is not None:
                check_between(name, getattr(self, name), low)
        if self.sigma_prior is not None:
            if np.shape(self.sigma_prior) != (2,):
                raise DataError(f"sigma_prior must be a pair (shape, scale), not {self.sigma_prior!r}.")
            for part in self.sigma_prior:
                check_between("Each part of sigma_prior", part, 0)
        self._refuse_what_would_be_ignored()

    def _refuse_what_would_be_ignored(self) -> None:
        if self.sigma_prior is not None and self.sigma != "inverse_gamma":
            raise DataError('sigma_prior needs sigma="inverse_gamma".')
        if self.step_rate is not None and self.prior == "fixed":
            raise DataError('step_rate needs prior="adaptive" or prior="random_knots".')
        if self.spacing == "equal" and self.prior == "random_knots":
            raise DataError(
                'spacing="equal" does not apply to prior="random_knots", which places its own knots.'
            )
        if self.family == "poisson":
            if self.sigma != "plugin" or self.prior_variance is not None:
                raise DataError('sigma and prior_variance apply to family="normal" only.')
            if self.prior_mean is not None:
                check_between("For counts, prior_mean", self.prior_mean, 0)
