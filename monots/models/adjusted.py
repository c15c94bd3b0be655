"""What the papers' two models share: a monotone mean of the adjusted series, with noise around it."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from monots.arrays import Floats
from monots.distributions.families import Distribution
from monots.errors import FitError
from monots.estimators.posterior_draws import PosteriorDraws
from monots.estimators.projection import fit_posterior
from monots.features.offsets import Adjustment, Offsets, fit_offsets
from monots.features.terms import Feature, TermInputs
from monots.models.directions import WORDS, Directions, choose_signs, linear_pilot
from monots.models.holidays import HolidayModel
from monots.models.noise import NoiseFamily, count_dispersion
from monots.models.noise.families import NegativeBinomialNoise, StudentNoise
from monots.models.shape import MonotoneFitted
from monots.models.simulator import PATHS, Process
from monots.timeline import History

Means = Callable[[Floats], Floats]

LEAST_FREEDOM = 3
NORMAL_FREEDOM = 30  # past it, Student's t is as good as normal


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The regression behind a fit: the periods whose features and adjusted value are all known."""

    offsets: Offsets
    counts: bool
    features: tuple[Feature, ...]
    signs: tuple[int, ...]
    X: Floats
    y: Floats
    scale: Floats
    weights: Floats | None  # the offsets of counts: an average is then the sum of y over the sum of those
    series: Floats  # every adjusted value, with features or without
    variance_ratio: float  # the variance of y over that of a linear fit's residuals

    @property
    def increasing(self) -> list[bool]:
        return [sign > 0 for sign in self.signs]

    def posterior(self, prior: str = "fixed") -> PosteriorDraws:
        """Draws of the mean from the projection posterior, one for each path."""
        if len(self.y) < 2:
            raise FitError("The posterior needs at least 2 periods whose value and features are all known.")
        family = "poisson" if self.counts else "normal"
        return fit_posterior(
            self.X, self.y, self.weights, self.increasing, n_draws=PATHS, prior=prior, family=family
        )


def training_sample(
    model: HolidayModel,
    history: History,
    counts: bool,
    features: Sequence[Feature],
    directions: Directions,
    numeric: bool = False,
) -> TrainingSet:
    """The features of the adjusted series. ``numeric`` covariates are offsets too, if asked."""
    offsets = fit_offsets(history, model.season, counts, model.holidays, numeric)
    adjustment = offsets.over(history, len(history))
    X, y = _design(history, adjustment, features)
    rows = (~np.isnan(sum(X.T, y))).nonzero()[0]
    if not len(rows):
        raise FitError(
            f"{model} needs at least one period whose value and features are all known, and "
            f"{history.name!r} has none. Use fewer or shorter lags."
        )
    X, target, scale = X.T.take(rows, axis=1).T, y[rows], adjustment.scale[rows]
    weights = scale if counts and (scale != 1).any() else None
    slopes, variance_ratio = linear_pilot(X, target, weights)
    signs = choose_signs(directions, features, slopes)
    return TrainingSet(offsets, counts, tuple(features), signs, X, target, scale, weights, y, variance_ratio)


def _design(history: History, adjustment: Adjustment, features: Sequence[Feature]) -> tuple[Floats, Floats]:
    y = adjustment.remove(history.y)
    return TermInputs(history, adjustment.bridge(y)).matrix(features), y


@dataclass(frozen=True)
class ConstantNoise:
    """A family with one variance parameter for the whole adjusted series."""

    family: NoiseFamily
    variance: float

    def around(self, mean: Floats, scale: float) -> Distribution:
        widening = (scale or 1e-12) ** 2 if isinstance(self.family, StudentNoise) else 1.0
        return self.family.distribution(scale * mean, widening * self.variance)

    def __str__(self) -> str:
        if isinstance(self.family, StudentNoise):
            return f"{self.family.description}, scale {self.variance**0.5:.3g}"
        return f"negative binomial, dispersion {self.variance:.3g}" if self.variance else "Poisson"


def fit_noise(sample: TrainingSet, means: Floats, used: float, estimation_variance: float) -> ConstantNoise:
    """The noise around fitted means that took ``used`` degrees of freedom.

    ``estimation_variance`` is that of the fitted mean, to add to it, as a share of the noise's own.
    """
    y, scale = sample.y, sample.scale
    if len(y) - used < LEAST_FREEDOM:  # the fit leaves too few residuals, so take those of a constant
        y, used = sample.series[~np.isnan(sample.series)], 1
        means, scale = np.full(len(y), y.mean()), np.full(len(y), scale.mean())
    freedom = max(len(y) - used, 1)
    widening = (1 + estimation_variance) * len(y) / freedom
    if sample.counts:
        expected = means * scale
        dispersion = count_dispersion(np.rint(y * scale), expected)
        widened = dispersion and dispersion * widening + (widening - 1) / max(expected.sum() / len(y), 1)
        return ConstantNoise(NegativeBinomialNoise(), widened)
    variance = widening * float((y - means) @ (y - means)) / len(y)
    least = 1e-9 * (float(np.abs(y).max()) or 1)
    df = np.inf if freedom > NORMAL_FREEDOM else max(round(freedom), LEAST_FREEDOM)
    return ConstantNoise(StudentNoise(df), max(variance, least**2))


class AdjustedProcess(Process):
    def __init__(self, fitted: "AdjustedFitted", start: int, stop: int, means: Means) -> None:
        history = fitted.history
        self.features, self.noise, self.means = fitted.sample.features, fitted.noise, means
        self.adjustment = fitted.sample.offsets.over(history, stop)
        self.inputs = TermInputs(history, self.adjustment.bridge(self.adjustment.remove(history.y[:start])))

    def distribution(self, t: int) -> Distribution:
        mean = self.means(self.inputs.row(self.features, t)) + self.adjustment.shift[t]
        return self.noise.around(mean, self.adjustment.scale[t])

    def record(self, t: int, values: Any) -> None:
        self.inputs.write(self.adjustment.remove_at(t, values, self.inputs.y[t - 1]))


@dataclass(frozen=True, eq=False, repr=False)
class AdjustedFitted(MonotoneFitted):
    """A monotone function of features of the series, once its offsets are taken out."""

    sample: TrainingSet
    noise: ConstantNoise

    @abstractmethod
    def path_means(self) -> Means:
        """The function from each path's features to its adjusted mean."""

    @property
    @abstractmethod
    def posterior(self) -> PosteriorDraws:
        """The draws behind the credible bands."""

    def band_at(self, points: Floats, level: float) -> tuple[Floats, Floats]:
        # IsotonicAR's estimate is not the posterior's own mean, so the band may need to stretch to it.
        mean, (lower, upper) = self.mean_at(points), self.posterior.interval(points, level)
        return np.minimum(lower, mean), np.maximum(upper, mean)

    @property
    def directions(self) -> Mapping[str, int]:
        return {f.name: sign for f, sign in zip(self.sample.features, self.sample.signs, strict=True)}

    def design_arrays(self) -> tuple[Floats, Floats]:
        adjustment = self.sample.offsets.over(self.history, len(self.history))
        return _design(self.history, adjustment, self.sample.features)

    def with_effects(self, adjusted: Floats) -> Floats:
        adjustment = self.sample.offsets.over(self.history, len(self.history))
        return adjustment.scale * (adjusted + adjustment.shift)

    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        return AdjustedProcess(self, start, stop, self.path_means())

    def findings(self) -> dict[str, str]:
        shape = ", ".join(f"{WORDS[sign]} in {name}" for name, sign in self.directions.items())
        history, offsets = self.history, self.sample.offsets
        lines = {"mean": shape, "season": "none"} | {f"{column} effect": "none" for column in history.factors}
        if history.exposure is not None:
            lines["exposure"] = "the mean is proportional to it"
        return lines | offsets.findings(history) | {"noise": str(self.noise)}
