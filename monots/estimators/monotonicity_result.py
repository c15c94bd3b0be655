"""What a test of monotonicity found."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from monots.arrays import Floats


def show(value: Any) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date() if value == value.normalize() else value)
    return (
        f"{value:,.0f}"
        if isinstance(value, float) and 1e4 <= abs(value) < 1e15
        else (f"{value:.6g}" if isinstance(value, float) else str(value))
    )


@dataclass(frozen=True, eq=False, repr=False)
class MonotonicityResult:
    """The outcome of :func:`monots.monotonicity_test`. It prints as a sentence.

    Attributes
    ----------
    reject : bool
        Whether the data contradict a monotone mean.
    probability : float
        The posterior probability that the mean is within ``threshold`` of a monotone function. The test
        rejects when it is below ``gamma``. It is not the probability of exact monotonicity.
    distance, threshold : float
        The posterior median (the ``gamma`` quantile) of the distance to the nearest monotone function, and
        the most that is tolerated. For ``"l1"`` both are in y's units.
    p_value : float or None
        None for ``"hellinger"``, and when the constant is given: neither is calibrated.
    violation : tuple or None
        The first and last x of the stretch where the mean most clearly goes the wrong way; None unless
        the test rejects.
    unresolved : tuple or None
        Where the test does not reject, the first and last x of a stretch that still goes steadily the wrong
        way. The test has no power against it, so the result is inconclusive.
    method : str
    increasing : bool
    sigma : float
        The noise level, allowing for autocorrelation.
    ar : ndarray
        The autoregressive coefficients of the errors.
    x, y : pandas.Index, ndarray
        The data.
    x_name, y_name : str
        Their names, where they came with one.
    edges : pandas.Index
        The J + 1 ends of the bins, in x's units.
    heights, projected, standard_errors : ndarray
        The J unconstrained bin means, the nearest monotone sequence, and the means' standard errors.
    """

    reject: bool
    probability: float
    distance: float
    threshold: float
    p_value: float | None
    violation: tuple[Any, Any] | None
    unresolved: tuple[Any, Any] | None
    method: str
    increasing: bool
    sigma: float
    ar: Floats
    x: pd.Index
    y: Floats
    x_name: str
    y_name: str
    edges: pd.Index
    heights: Floats
    projected: Floats
    standard_errors: Floats

    @property
    def evidence(self) -> str:
        """Such as ``"l1 test, p = 0.013"``."""
        return f"{self.method} test, " + (
            f"posterior probability {self.probability:.2f}"
            if self.p_value is None
            else f"p = {self.p_value:.3f}"
        )

    def __repr__(self) -> str:
        shape, wrong = ("increasing", "falls") if self.increasing else ("decreasing", "rises")
        evidence = self.evidence
        if self.unresolved:
            first, last = map(show, self.unresolved)
            return (
                f"The test has no power on {self.y_name} against {self.x_name}: it {wrong} steadily between "
                f"{first} and {last}, which the test cannot tell from autocorrelated noise, or is too coarse "
                f"to see ({evidence})."
            )
        if not self.reject:
            return (
                f"The data are consistent with {self.y_name} being {shape} or flat in {self.x_name}: "
                f"there is no clear sign that it {wrong} anywhere ({evidence})."
            )
        where = " between {} and {}".format(*map(show, self.violation)) if self.violation else " in places"
        return f"{self.y_name} is not {shape} in {self.x_name}: it {wrong}{where} ({evidence})."

    def plot(self, ax: Any = None) -> Any:
        """Draw the data, the bins' means and the nearest monotone fit, and return the axes."""
        from monots.plots import plot_monotonicity

        return plot_monotonicity(self, ax)
