"""What the built-in models share."""

from abc import abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property
from html import escape
from typing import ClassVar, Literal, Self

import numpy as np

from monots.distributions.forecast import Forecast
from monots.distributions.mixtures import AtLeast
from monots.errors import DataError, FitError
from monots.features.periods import Season, check_season
from monots.limits import check_horizon
from monots.models.simulator import Process, first_simulated, random_generator, simulate_paths
from monots.protocol import ArrayFitted, ArrayModel, one_thread
from monots.stages import Stages, finish
from monots.timeline import History, is_counts

Family = Literal["auto", "count", "continuous"]

NEWS = 0.3  # the share of a forecast that a report must rule out


@dataclass(frozen=True, repr=False, kw_only=True)
class BaseModel(ArrayModel):
    """A frozen description. Subclasses are ``@dataclass(frozen=True, repr=False)``."""

    season: Season = "auto"
    family: Family = "auto"

    fewest_values: ClassVar[int] = 2

    def __post_init__(self) -> None:
        check_season(self.season)
        if self.family not in ("auto", "count", "continuous"):
            raise DataError(f'family must be "auto", "count" or "continuous", not {self.family!r}.')
        for field in fields(self):  # a list would leave the description mutable and unhashable
            if isinstance(value := getattr(self, field.name), list | range | np.ndarray):
                object.__setattr__(self, field.name, tuple(np.asarray(value, dtype=object).tolist()))

    @abstractmethod
    def estimate(self, history: History, counts: bool) -> "BaseFitted":
        """Learn the parameters from a history with enough known values."""

    def fit_history(self, history: History) -> "BaseFitted":
        counts = is_counts(history, self.family)
        values = int(np.count_nonzero(~np.isnan(history.y)))
        if values < self.fewest_values:
            raise FitError(
                f"{self} needs at least {self.fewest_values} values, and {history.name!r} has {values}."
            )
        return self.estimate(history, counts)

    @cached_property
    def name(self) -> str:
        """The class, with any argument that is not at its default."""
        changed = [
            f"{field.name}={value!r}"
            for field in sorted(fields(self), key=lambda field: field.kw_only is True)
            if (value := getattr(self, field.name)) != field.default
        ]
        return type(self).__name__ + (f"({', '.join(changed)})" if changed else "")

    def __repr__(self) -> str:
        return self.name if self.name.endswith(")") else f"{self.name}()"


class Summary(str):
    """Text that shows as it is at a prompt and in a notebook."""

    @classmethod
    def of(cls, title: str, lines: dict[str, str]) -> Self:
        width = max(map(len, lines))
        return cls(title + "".join(f"\n  {label:<{width}}  {text}" for label, text in lines.items()))

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self)}</pre>"


@dataclass(frozen=True, eq=False, repr=False)
class BaseFitted(ArrayFitted):
    """Subclasses are ``@dataclass(frozen=True, eq=False, repr=False)``, with their parameters as fields."""

    model: BaseModel
    counts: bool

    @property
    def memory(self) -> int:
        """The longest lag: unknown periods this close to the end are simulated along with the future."""
        return 1

    @property
    def earliest_origin(self) -> int:
        """The fewest periods of the history from which these parameters can forecast."""
        return int(np.isnan(self.history.y).argmin()) + self.memory + 1

    @abstractmethod
    def process(self, start: int, stop: int, rng: np.random.Generator) -> Process:
        """The state just before position ``start``, ready to run up to ``stop``."""

    def process_in_stages(self, start: int, stop: int, rng: np.random.Generator) -> Stages[Process]:
        yield
        return self.process(start, stop, rng)

    @abstractmethod
    def findings(self) -> dict[str, str]:
        """What was learned, as the labelled lines of the summary."""

    def on(self, history: History) -> Self:
        if self.counts and history.y is not self.history.y:
            is_counts(history, "count")
        return super().on(history)

    def forecast_history(self, h: int, seed: int) -> Forecast:
        return finish(self.forecast_in_stages(h, seed))

    def forecast_in_stages(self, h: int, seed: int) -> Stages[Forecast]:
        rng, start = random_generator(seed), first_simulated(self.history, self.memory)
        process = yield from self.process_in_stages(start, len(self.history) + h, rng)
        made = simulate_paths(process, self.history, start, h, rng, counts=self.counts, model=self.model.name)
        return made if made.nowcast is None else self._after_high_reports(made, made.nowcast, seed)

    def _after_high_reports(self, made: Forecast, nowcast: Forecast, seed: int) -> Forecast:
        """An incomplete count that is high already is news, which a model weighs only in its data."""
        high = [isinstance(step, AtLeast) and step.ruled_out > NEWS for step in nowcast.steps]
        if not any(high):
            return made
        y, start, known = self.history.y.copy(), len(self.history) - len(nowcast), high.index(True) + 1
        y[start : start + known] = nowcast.mean_array[:known].round()
        rest = self.on(replace(self.history, y=y)).forecast_history(len(made), seed)
        if rest.nowcast is not None:
            draws = np.vstack([nowcast.draws[:known], rest.nowcast.draws])
            nowcast = replace(nowcast, draws=draws, steps=[*nowcast.steps[:known], *rest.nowcast.steps])
        return replace(rest, nowcast=nowcast, _history=self.history)

    def in_sample(self, last: int = 100, seed: int = 0) -> Forecast:
        """The one-step distribution of each of the last periods, given the values before it.

        The parameters were fitted to those periods too, so this checks a fit; a backtest measures accuracy.

        Parameters
        ----------
        last : int
            How many periods, at most.
        seed : int
            Changes the draws.

        Returns
        -------
        Forecast
            Each period is forecast from its own origin, so the draws do not form paths.
        """
        check_horizon(last)
        n = len(self.history)
        origins = range(max(n - last, min(self.earliest_origin, n - 1)), n)
        with one_thread():
            parts = [self.on(self.history.window(0, t)).forecast_history(1, seed + t) for t in origins]
        draws, steps = np.vstack([part.draws for part in parts]), [part.steps[0] for part in parts]
        return Forecast(
            self.history.timeline.labels(origins.start, n),
            draws,
            steps,
            self.counts,
            self.history.name,
            self.model.name,
        )

    def summary(self) -> Summary:
        """What the model found, in a few lines of text.

        Returns
        -------
        str
        """
        history, timeline = self.history, self.history.timeline
        span = f"{timeline.name_of(0)} to {timeline.name_of(len(history) - 1)}"
        kind = "counts" if self.counts else "continuous"
        lines = {
            "data": f"{len(history):,} periods, {timeline.description}, {span}; {kind}",
            **self.findings(),
        }
        return Summary.of(f"{self.model.name} fitted to {history.name}", lines)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()
