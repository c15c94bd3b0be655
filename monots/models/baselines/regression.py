"""What the regression baselines share: their options, the choice of terms, and the fitted equation."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from monots.arrays import Bools, Floats, Ints
from monots.errors import DataError, FitError, Option
from monots.features.fourier import Harmonic, Phase
from monots.features.lags import check_lags
from monots.features.offsets import Offsets
from monots.features.periods import seasonal_periods
from monots.features.terms import Feature, Known, Lag, TermInputs
from monots.models.base import BaseFitted
from monots.models.baselines.design import Columns, Design, Terms
from monots.models.baselines.selection import TermSearch, lag_terms
from monots.models.holidays import HolidayModel
from monots.timeline import History

MOST_LAGS = 400


class Likelihood(ABC):
    """One kind of regression on one series. It is ``nested`` if leaving out terms never lowers the misfit."""

    nested = False

    @abstractmethod
    def misfit(self, design: Design, terms: Terms) -> float:
        """Minus twice the log likelihood of a fit, up to a constant and with its scale profiled out."""


@dataclass(frozen=True, repr=False)
class Autoregression(HolidayModel):
    """A regression on lags, a trend, covariates and seasonal terms."""

    lags: Literal["auto"] | int | Sequence[int] = "auto"
    trend: Literal["auto"] | bool = "auto"

    depths: ClassVar[tuple[int, ...]] = (1, 2, 3, 4, 6, 8)
    seasonal_widths: ClassVar[tuple[int, ...]] = (1, 2)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._given_lags()
        if not isinstance(self.trend, bool | np.bool_) and self.trend != "auto":
            raise DataError(f'trend must be "auto", True or False, not {self.trend!r}.')

    def choose(self, columns: Columns, rows: Bools, likelihood: Likelihood) -> tuple[Design, Terms]:
        """The terms with the lowest BIC, and their design on every row that they can use."""
        search = self._search(columns, rows)
        design = Design(columns, search.features, search.rows)
        n, required = design.size, len(self._given_lags() or ()) + (self.trend is True)
        most = min(max((n - 1) // 2, required), max(n - 2, 0))

        misfits: dict[frozenset[Feature], float] = {}

        def bic(terms: Terms, best: float) -> float:
            terms = design.independent(terms, most)
            # The last factor keeps a short series from being fitted to its noise.
            k = len(terms) + 1
            penalty, chosen = k * np.log(n) * n / max(n - k, 1), frozenset(terms)
            if chosen not in misfits:
                if likelihood.nested and any(m + penalty > best and chosen < s for s, m in misfits.items()):
                    return np.inf  # a fit with more terms has shown that this one cannot win
                misfits[chosen] = likelihood.misfit(design, terms)
            return misfits[chosen] + penalty

        terms = design.independent(search.best(bic), most)
        rows = columns.complete(terms, rows)
        return (design if rows.sum() == n else Design(columns, terms, rows)), terms

    def _search(self, columns: Columns, rows: Bools) -> TermSearch:
        history, search, given = columns.inputs.history, TermSearch(columns, rows), self._given_lags()
        periods = seasonal_periods(self.season, history.timeline)
        if given is not None:
            search.fix(lag_terms(given))
            if given and search.rows.sum() < len(given) + 2:
                raise FitError(
                    f"{self} needs {len(given) + 2} periods that have a value and all its lags, and "
                    f"{history.name!r} has {search.rows.sum()}. Use fewer lags, or ",
                    Option("lags", "auto"),
                    ".",
                )
        else:
            search.offer_lags(self.depths, periods)
        search.add_trend(self.trend)
        search.add_covariates()
        search.offer_harmonics(periods)
        if given is None:
            search.offer_seasonal_lags(periods, self.seasonal_widths)
            search.offer_older_covariates()
        return search

    def _given_lags(self) -> tuple[int, ...] | None:
        automatic = isinstance(self.lags, str) and self.lags == "auto"
        return None if automatic else check_lags(self.lags, "lags", MOST_LAGS)


@dataclass(frozen=True, eq=False, repr=False)
class FittedRegression(BaseFitted):
    """A constant and a slope for each term; ``offsets`` has the exposure and the holidays."""

    terms: Terms
    coefficients: Floats
    offsets: Offsets

    @property
    def params(self) -> pd.Series:
        """The estimates by name: ``const``, a slope for each term, and those of the noise."""
        names = ["const", *(term.name for term in self.terms), *self.extra_params()]
        return pd.Series([*self.coefficients, *self.extra_params().values()], names, name="params")

    @abstractmethod
    def extra_params(self) -> dict[str, float]:
        """The parameters that are not slopes."""

    def linear_predictor(self, z: Floats) -> Floats:
        """The equation in each period, for a series that is ``z`` on the scale of the lags."""
        inputs, positions = TermInputs(self.history, z), np.arange(len(z))
        columns = [np.ones(len(z)), *(term.at(inputs, positions) for term in self.terms)]
        return self.coefficients @ columns

    @property
    def memory(self) -> int:
        return max((term.periods for term in self.terms if isinstance(term, Lag)), default=1)

    def findings(self) -> dict[str, str]:
        seasonal = [term for term in self.terms if isinstance(term, Harmonic | Phase)]
        hidden = {term.name for term in seasonal}
        lines = {str(name): f"{value:.4g}" for name, value in self.params.items() if name not in hidden}
        for period, count in Counter(term.period for term in seasonal).items():
            lines[f"season of {period:g}"] = f"{count} terms"
        used = {
            term.name if isinstance(term, Known) else getattr(term, "column", None) for term in self.terms
        }
        history = self.history
        if unused := [name for name in (*history.known, *history.factors, *history.past) if name not in used]:
            lines["not used"] = ", ".join(unused)
        return lines | self.offsets.findings(history)


class Equation:
    """A fitted equation while paths are simulated; all that no path changes is summed beforehand."""

    def __init__(self, fitted: FittedRegression, inputs: TermInputs, stop: int) -> None:
        self.inputs = inputs
        self.lags: list[tuple[Lag, float]] = []
        positions = np.arange(inputs.start, stop)
        self._fixed = np.full(len(positions), fitted.coefficients[0])
        for term, slope in zip(fitted.terms, fitted.coefficients[1:], strict=True):
            if isinstance(term, Lag):
                self.lags.append((term, slope))
            else:
                self._fixed += slope * carried(term, inputs, positions)

    def at(self, t: int) -> Any:
        value = self._fixed[t - self.inputs.start]
        for lag, slope in self.lags:
            value = value + slope * lag.at(self.inputs, t)
        return value


def carried(term: Feature, inputs: TermInputs, positions: Ints) -> Floats:
    """A term that does not depend on ``y``, with its last known value where it is unknown."""
    values = term.at(inputs, positions)
    for gap in np.flatnonzero(np.isnan(values)):
        values[gap] = term.at(inputs, int(positions[gap]))
    return values


class Adjusted:
    """A series at its mean exposure and without its holidays, up to ``stop``.

    ``y`` and ``rates`` are unknown in periods that are closed, or nearly.
    """

    def __init__(self, history: History, offsets: Offsets, stop: int | None = None) -> None:
        adjustment = offsets.over(history, stop or len(history))
        self.scale, self.shift, self.quiet = adjustment.scale, adjustment.shift, adjustment.quiet
        self.rates = adjustment.remove(history.y)
        self.y = np.where(adjustment.quiet[: len(history)], np.nan, history.y)


def reach(observed: Floats, steps: Any) -> Any:
    """How many times its own range a series may stray beyond that range: enough for any straight line."""
    return 1 + 2 * steps / len(observed)
