"""What a model is. The driver knows this file, and no model."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self, cast, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.errors import DataError
from monots.stages import Stages
from monots.timeline import History, extend, prepare, with_future


class _OneThread:
    """Holds linear algebra to one thread while any thread is inside.

    How BLAS rounds depends on its number of threads, so results would otherwise vary with the machine and
    with ``n_jobs``; and on matrices this small, more threads are no faster.
    """

    def __init__(self) -> None:
        self._lock, self._inside = threading.Lock(), 0

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


_ONE_THREAD = _OneThread()


def one_thread() -> _OneThread:
    """The context in which models are fitted and run."""
    return _ONE_THREAD


class Fitted(Protocol):
    """A model with its parameters, at the end of a series."""

    def forecast(self, h: int, *, known: Any = None, exposure: Any = None, seed: int = 0) -> Forecast: ...

    def update(self, y: Any, *, known: Any = None, past: Any = None, exposure: Any = None) -> "Fitted": ...


@runtime_checkable
class Model(Protocol):
    """A description that can be fitted. Any object with this method can be forecast with and backtested."""

    def fit(self, y: Any, *, known: Any = None, past: Any = None, exposure: Any = None) -> Fitted: ...


@dataclass(frozen=True, eq=False, repr=False)
class ArrayFitted(ABC):
    """A fitted model that works on a :class:`History`, behind the pandas methods of :class:`Fitted`.

    Its other fields are parameters alone, so that swapping ``history`` is all that an update takes.
    """

    history: History

    @abstractmethod
    def forecast_history(self, h: int, seed: int) -> Forecast:
        """Forecast from ``history``, whose covariates cover the horizon."""

    def forecast_in_stages(self, h: int, seed: int) -> Stages[Forecast]:
        """The same, with pauses in which a panel may turn to its other series."""
        yield
        return self.forecast_history(h, seed)

    def residuals(self) -> Floats | None:
        """Each period's value less its one-step mean, NaN where unknown; None if the model has none at hand.

        They show how the errors of a panel's series move together.
        """
        return None

    def on(self, history: History) -> Self:
        """The same parameters on a history with the same first period."""
        return replace(self, history=history)

    def forecast(self, h: int, *, known: Any = None, exposure: Any = None, seed: int = 0) -> Forecast:
        """Forecast the periods after the last one seen.

        Parameters
        ----------
        h : int
            How many periods.
        known, exposure : DataFrame or Series, optional
            Their future values, unless those were given to ``fit`` already.
        seed : int
            Changes the simulated paths.

        Returns
        -------
        Forecast
        """
        history = with_future(self.history, h, known=known, exposure=exposure)
        with one_thread():
            return self.on(history).forecast_history(h, seed)

    def update(self, y: Any, *, known: Any = None, past: Any = None, exposure: Any = None) -> Self:
        """Append newer periods and keep the parameters.

        Parameters
        ----------
        y : Series or array
            The new values.
        known, past, exposure : DataFrame or Series, optional
            The covariates of those periods.

        Returns
        -------
        Fitted
            A new object; this one is unchanged.
        """
        return self.on(extend(self.history, y, known=known, past=past, exposure=exposure))


class ArrayModel(ABC):
    """A model that works on a :class:`History`, behind the pandas method of :class:`Model`.

    It fits a whole panel at one origin in ``pooling_rounds`` rounds and a last map, and by default in that
    map alone::

        for _ in range(model.pooling_rounds):
            model = model.pooled(sum(model.statistics(history) for history in panel))
        fitted = [model.fit_history(history) for history in panel]

    A round in which fewer than two series give statistics ends the pooling, so a lone series is never
    pooled.
    """

    @abstractmethod
    def fit_history(self, history: History) -> ArrayFitted:
        """Learn everything from the first ``len(history)`` periods, and from what has been pooled."""

    def fit_in_stages(self, history: History) -> Stages[ArrayFitted]:
        """The same, with pauses in which a panel may turn to its other series."""
        yield
        return self.fit_history(history)

    @property
    def pooling_rounds(self) -> int:
        """How many sums over the panel come before the fit. Dask needs to know before it sees any data."""
        return 0

    def statistics(self, history: History) -> Mapping[Hashable, ArrayLike]:
        """What one series adds to the panel's sums, such as a Gram matrix; nothing, if it is empty.

        ``history`` ends at its last known value up to the origin, which may be long before the others'.
        Keys are text, numbers or tuples of them, and series may give different ones. Arrays under one key
        are padded with zeros to the longest. A series that raises, or gives a number that is not finite, is
        left out of the sums with a notice, and is still fitted.
        """
        return {}

    def pooled(self, totals: Mapping[Hashable, Floats]) -> "ArrayModel":
        """The model that has learned from those sums. It is sent to every worker, so keep it small."""
        return self

    def fit(
        self, y: Any, *, known: Any = None, past: Any = None, exposure: Any = None, **reading: Any
    ) -> Any:
        """Fit the model to one series.

        Parameters
        ----------
        y : Series, list or array
        known : DataFrame or Series, optional
            Covariates that are known ahead, such as a price. They may run into the future.
        past : DataFrame or Series, optional
            Covariates that are observed along with ``y``, and enter only lagged.
        exposure : Series or float, optional
            What ``y`` is proportional to, such as a population.
        **reading
            ``missing``, ``aggregate`` and ``freq``, as in :func:`monots.forecast`.

        Returns
        -------
        Fitted
            A separate object; the model itself never changes.
        """
        history = prepare(y, known=known, past=past, exposure=exposure, **reading)
        with one_thread():
            return self.fit_history(history)


@dataclass(frozen=True, eq=False, repr=False)
class _PandasFitted(ArrayFitted):
    """A user's fitted model, which is handed pandas objects and nothing from beyond the origin."""

    inner: Fitted
    model: "_PandasModel"

    def on(self, history: History) -> Self:
        seen = len(self.history)
        if not np.array_equal(history.y[:seen], self.history.y, equal_nan=True):  # an update cannot revise
            return cast(Self, self.model.fit_history(history))
        if len(history) == seen:
            return replace(self, history=history)
        y, covariates = _periods(history, seen, len(history))
        return replace(self, history=history, inner=self.inner.update(y, **covariates))

    def forecast_history(self, h: int, seed: int) -> Forecast:
        n = len(self.history)
        _, covariates = _periods(replace(self.history, past={}), n, n + h)
        forecast = self.inner.forecast(h, **covariates, seed=seed)
        if not isinstance(forecast, Forecast) or len(forecast) != h:
            raise DataError(f"A model must return a Forecast of {h} periods; see Forecast.from_paths.")
        labels = self.history.timeline.labels(n, n + h)
        nowcast, name = forecast.nowcast, name_of(self.model.inner)
        if nowcast is not None and nowcast.counts:
            nowcast = nowcast._at_least([self.history.floor(t) for t in range(n - len(nowcast), n)])
        about = {"index": labels, "name": self.history.name, "model": name}
        return replace(forecast, **about, nowcast=nowcast, _history=self.history)


@dataclass(frozen=True)
class _PandasModel(ArrayModel):
    inner: Model

    def fit_history(self, history: History) -> ArrayFitted:
        y, covariates = _periods(history, 0, len(history))
        return _PandasFitted(history, self.inner.fit(y, **covariates), self)


def _periods(history: History, start: int, stop: int) -> tuple[Any, dict[str, Any]]:
    """Copies of those periods of ``y``, and of the covariates that the series has."""
    y, *others = (None if x is None else x.iloc[start:stop].copy() for x in history.to_pandas())
    covariates = zip(("known", "past", "exposure"), others, strict=True)
    return y, {role: values for role, values in covariates if values is not None}


def name_of(model: object) -> str:
    """What a model is called in tables: its ``name`` if it has one, and otherwise its class."""
    name = getattr(model, "name", None)
    return name if isinstance(name, str) and name else type(model).__name__


def as_array_model(model: Model) -> ArrayModel:
    """Any model as one that takes a :class:`History`, so that dates are resolved once for all origins."""
    if isinstance(model, type):
        raise DataError(f"Give a model, not its class: {model.__name__}().")
    # A subclass that overrides ``fit`` expects it to be called.
    if isinstance(model, ArrayModel) and type(model).fit is ArrayModel.fit:
        return model
    if not isinstance(model, Model):
        raise DataError(f"{model!r} is not a model: it has no fit method. Try monots.AutoMonotone().")
    return _PandasModel(model)
