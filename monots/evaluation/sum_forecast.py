"""The job that adds up a panel's forecasts."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import pandas as pd

from monots.distributions.forecast import Forecast
from monots.errors import DataError, PythonOnly
from monots.evaluation.forecasting import ForecastJob
from monots.evaluation.joint import Factors, Groups, Paths, groups_of_each
from monots.evaluation.summation import (
    Shape,
    add,
    history_terms,
    path_terms,
    sum_name,
    summed_forecast,
    summed_history,
)
from monots.execution.notices import reason_of, recording
from monots.execution.outcome import Advance, Failure, Outcome
from monots.execution.sums import ExactSums
from monots.protocol import one_thread
from monots.timeline import Panel, Timeline


class _Member(NamedTuple):
    """A series in the sum ``name``, with its forecast's shape and calendar, or the reason why it has none."""

    name: Any
    made: tuple[Shape, Timeline] | Failure


@dataclass(frozen=True, eq=False)
class SumJob:
    """Sums ``by`` some groups: all such sums or ``only`` some, of all series or those ``among`` some.

    ``kept`` paths need no second fit.
    """

    job: ForecastJob
    factors: Factors
    by: tuple[Hashable, ...]
    skip_failed: bool
    only: Collection[Any] | None = None
    among: Collection[Any] | None = None
    kept: Mapping[Any, Paths] = field(default_factory=dict)

    def __call__(self, part: Panel, advance: Advance) -> Outcome[_Member]:
        outcome: Outcome[_Member] = Outcome(part.ids)
        chosen = []
        with one_thread(), recording(None, []):  # the notices have been given once
            for position, (unique_id, groups) in enumerate(zip(part.ids, groups_of_each(part), strict=True)):
                name = sum_name(groups, self.by)
                if (self.only is None or name in self.only) and (
                    self.among is None or unique_id in self.among
                ):
                    chosen.append(position)
                    outcome.results.append(self._add(part, position, groups, name, outcome.sums))
        return replace(outcome, ids=part.ids[chosen])

    def forecasts(self, outcome: Outcome[_Member]) -> Outcome[Forecast]:
        """The sums, from the outcome over all their series."""
        members, made, failures = defaultdict(list), {}, []
        for member in outcome.in_order().results:
            members[member.name].append(member.made)
        for name, own in members.items():
            try:
                made[name] = self._forecast(name, own, outcome.sums.get(name, ExactSums()))
            except DataError as error:
                failures.append(Failure(name, reason_of(error), True))
        return Outcome(pd.Index(list(made)), list(made.values()), failures).in_order()

    def _add(
        self, part: Panel, position: int, groups: Groups, name: Any, sums: dict[Any, ExactSums]
    ) -> _Member:
        unique_id = part.ids[position]
        try:
            paths = self.kept.get(unique_id) or Paths.of(*self.job.fit(part, position), groups)
        except Exception as error:  # the model may be a user's
            return _Member(name, Failure(unique_id, reason_of(error), True))
        add(sums, name, path_terms(paths, self.factors, self.job.seed) | history_terms(paths.y))
        return _Member(name, (Shape.of(paths), paths.timeline))

    def _forecast(self, name: Any, members: list[Any], sums: ExactSums) -> Forecast:
        made = [each for each in members if not isinstance(each, Failure)]
        failed = [each for each in members if isinstance(each, Failure)]
        if failed and not (self.skip_failed and made):
            raise incomplete_sum(failed)
        (shapes, timelines), totals = zip(*made, strict=True), sums.totals()
        return summed_forecast(
            name, self.job.name, shapes, totals, summed_history(name, totals, timelines[0])
        )


def incomplete_sum(failed: list[Failure]) -> DataError:
    more = f" and {len(failed) - 1:,} more" * (len(failed) > 1)
    return DataError(
        f"The sum would lack {str(failed[0].unique_id)!r}{more}, which could not be forecast. ",
        failed[0].reason,
        PythonOnly(" To add up the other series, give skip_failed=True."),
    )
