"""What a job gives for some series: results, failures, notices and sums, all of which join over parts."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
import pandas as pd

from monots.errors import DataError, DataNotice, FitError, Message, PythonOnly
from monots.execution.notices import Notice, as_notices, catching, reason_of
from monots.execution.sums import ExactSums
from monots.stages import Stages
from monots.timeline import Panel

Result = TypeVar("Result")
Other = TypeVar("Other")
Advance = Callable[[float], None]

LARGEST_PART = 64  # series: enough to hide the cost of sending them, few enough to hold at once


class Failure(NamedTuple):
    unique_id: Any
    reason: str
    bad_input: bool


@dataclass
class Outcome(Generic[Result]):
    """The results of the series ``ids``, what went wrong with the others, and the ``sums`` over all."""

    ids: pd.Index
    results: list[Result] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)
    sums: dict[Any, ExactSums] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: "Iterable[Outcome[Result]]") -> "Outcome[Result]":
        """Of at least one part. Sums are added as the parts come, so that only one of each is held."""
        whole, ids = cls(pd.Index([])), []
        for part in parts:
            ids.append(part.ids)
            whole.results += part.results
            whole.failures += part.failures
            whole.notices += part.notices
            for key, sums in part.sums.items():
                whole.sums.setdefault(key, ExactSums()).add(sums)
        return replace(whole, ids=ids[0].append(ids[1:]))

    def map(self, function: Callable[[Result], Other]) -> "Outcome[Other]":
        """The same with each result put through a function."""
        return Outcome(self.ids, list(map(function, self.results)), self.failures, self.notices, self.sums)

    def in_order(self) -> "Outcome[Result]":
        """Sorted by id, as one run over the whole panel would have it."""

        def order(ids: Any) -> np.ndarray:
            return np.argsort(pd.factorize(pd.Index(ids), sort=True)[0], kind="stable")

        return Outcome(
            self.ids.take(order(self.ids)),
            [self.results[i] for i in order(self.ids)],
            [self.failures[i] for i in order([failure.unique_id for failure in self.failures])],
            [self.notices[i] for i in order([notice.unique_id for notice in self.notices])],
            self.sums,
        )

    def require_results(self) -> None:
        """Where every series failed, there are no others to carry on for."""
        if not self.results:
            first, total = self.failures[0], len(self.failures)
            parts = [first.reason] if total == 1 else [f"All {total:,} series failed. ", self._example]
            raise (DataError if first.bad_input else FitError)(*parts)

    @property
    def all_notices(self) -> list[Notice]:
        """A notice about the series that failed, and then the gathered ones."""
        if not self.failures:
            return self.notices
        failed = f"{len(self.failures):,} series failed"
        message = Message(failed, PythonOnly("; see .failures"), ". ", self._example)
        return [Notice(None, message, DataNotice), *self.notices]

    @property
    def failure_frame(self) -> pd.DataFrame:
        return with_reasons([failure[:2] for failure in self.failures], ["unique_id"])

    @property
    def _example(self) -> Message:
        return Message(f"The reason for {str(self.failures[0].unique_id)!r}: ", self.failures[0].reason)


def with_reasons(rows: list[tuple[Any, ...]], keys: list[str]) -> pd.DataFrame:
    """Rows that end in a reason. Held as objects, the reasons keep the options that they name."""
    reasons = pd.Series([row[-1] for row in rows], dtype=object)
    return pd.DataFrame([row[:-1] for row in rows], columns=keys).assign(reason=reasons)


class Job(Protocol):
    """Work on any part of a panel. It may tell ``advance`` what share of the part is done."""

    def __call__(self, part: Panel, advance: Advance) -> Outcome[Any]: ...


class Executor(Protocol):
    """Runs jobs on the parts of one panel. Under Dask, arguments and results are delayed."""

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """One call, on what earlier steps gave."""

    def map(self, job: Any) -> Any:
        """The :class:`Outcome` of a :class:`Job` over the whole panel."""


def each_series(work: Callable[[Panel, int], Result], panel: Panel) -> Outcome[Result]:
    """``work`` on the series at each position; one that fails is noted and does not stop the rest."""

    def at_once(panel: Panel, position: int) -> Stages[Result]:
        yield from ()
        return work(panel, position)

    return in_turns(at_once, panel, 1)


def in_turns(work: Callable[[Panel, int], Stages[Result]], panel: Panel, together: int) -> Outcome[Result]:
    """The same for work in stages, each of which so many series take in turn."""
    ids, results, failures, heard = list(panel.ids), {}, {}, defaultdict[int, list[Any]](list)
    with catching() as caught:
        for first in range(0, len(ids), together):
            waiting = deque((at, work(panel, at)) for at in range(len(ids))[first : first + together])
            while waiting:
                position, stages = waiting.popleft()
                try:
                    next(stages)
                    waiting.append((position, stages))
                except StopIteration as end:
                    results[position] = end.value
                except Exception as error:  # the model may be a user's
                    failures[position] = Failure(
                        ids[position], reason_of(error), isinstance(error, DataError)
                    )
                if caught:
                    heard[position] += caught
                    caught.clear()
    return Outcome(
        panel.ids.take(sorted(results)),
        [results[position] for position in sorted(results)],
        [failures[position] for position in sorted(failures)],
        [notice for position in sorted(heard) for notice in as_notices(ids[position], heard[position])],
    )


def unwatched(share: float) -> None:
    """The ``advance`` of a job that no progress bar follows."""
