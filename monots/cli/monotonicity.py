"""``monots test``."""

import re
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from monots.cli.messages import compiling_notice, with_flags
from monots.cli.models import parse_season
from monots.cli.options import FileOptions, Modelling, RunOutput, Testing, listed
from monots.cli.output import Destinations
from monots.cli.source import load_with_roles
from monots.diagnostics import ShapeTest, shape_tests
from monots.errors import DataError
from monots.estimators.monotonicity_result import MonotonicityResult
from monots.execution.local import LocalExecutor, check_jobs
from monots.execution.notices import announce
from monots.execution.outcome import Advance, Outcome, each_series
from monots.timeline import Panel, ReadOptions, Roles
from monots.timeline.records import written

MOST_PLOTS = 12
_FEATURE = re.compile(r"time|trend|(?:(?P<column>.+) )?lag[ _]?\d*")


@dataclass(frozen=True)
class ShapeJob:
    settings: dict[str, Any]

    def __call__(self, part: Panel, advance: Advance) -> Outcome[list[ShapeTest]]:
        return each_series(self._tests, part)

    def _tests(self, panel: Panel, position: int) -> list[ShapeTest]:
        return list(shape_tests(panel.history(position), **self.settings).values())


def run(file: str, testing: Testing, output: RunOutput, modelling: Modelling, reading: FileOptions) -> None:
    destinations = Destinations(output, file, modelling.known_file)
    check_jobs(modelling.jobs)
    settings = {
        "against": listed(testing.against) or None,
        "direction": testing.direction,
        "method": testing.method,
        "season": parse_season(modelling.season or "auto"),
    }
    table, roles = load_with_roles(file, reading, _with_columns(modelling, testing, reading))
    options = ReadOptions(reading.missing and reading.missing.lower(), None, None, modelling.incomplete)
    panel = Panel.of(table, Roles("unique_id", "ds", "y", **roles), options)
    executor = LocalExecutor(panel, modelling.jobs, None if len(panel) > 1 else False, "Testing")
    with compiling_notice():
        outcome = executor.map(ShapeJob(settings))
    outcome.require_results()
    announce(outcome.notices)
    destinations.attach_failures(outcome.failure_frame)

    tests = [(name, test) for name, found in zip(outcome.ids, outcome.results, strict=True) for test in found]
    results = [
        test.drawn(f"{name}, adjusted" if test.removed else str(name))
        for name, test in tests
        if test.result is not None
    ]
    if not results:
        raise DataError(str(tests[0][1]))
    destinations.attach_plot(lambda: _draw(results))
    rows = pd.DataFrame([_row(name, test) for name, test in tests])
    remarks = _in_words([test for _, test in tests], len(outcome.ids))
    destinations.send(_for_people(rows) if destinations.for_people else rows, remarks=remarks)


def _with_columns(modelling: Modelling, testing: Testing, reading: FileOptions) -> Modelling:
    """Have every column that is to be tested read, without its being named twice."""
    known, past = listed(modelling.known), listed(modelling.past)
    for name in (*listed(testing.against), *listed(reading.covariates)):
        feature = _FEATURE.fullmatch(name)
        column = feature["column"] if feature else name
        if column and name not in known + past and column not in known + past:
            (past if feature else known).append(column)
    return replace(modelling, known=known, past=past)


def _row(name: str, test: ShapeTest) -> dict[str, Any]:
    facts = ("reject", "p_value", "probability", "distance", "threshold")
    start, end = (
        map(written, test.result.violation) if test.result and test.result.violation else (None, None)
    )
    return {
        "unique_id": name,
        "against": test.against,
        "direction": test.direction,
        **{fact: getattr(test.result, fact, None) for fact in facts},
        "violation_start": start,
        "violation_end": end,
        "finding": with_flags(str(test)),
        "outcome": test.outcome,
    }


def _for_people(rows: pd.DataFrame) -> pd.DataFrame:
    evidence = "p_value" if rows["p_value"].notna().any() else "probability"
    shown = rows[["unique_id", "against", "direction"]].rename(columns={"unique_id": "series"})
    shown["monotone"] = rows["outcome"]
    shown[evidence.removesuffix("_value")] = (
        rows[evidence].map("{:.3f}".format, na_action="ignore").fillna("")
    )
    return shown


def _in_words(tests: list[ShapeTest], series: int) -> list[str]:
    if series == 1:
        paragraphs = [with_flags(str(test)) for test in tests]
    else:
        rejected = [test.result.reject for test in tests if test.result]
        paragraphs = [
            f"Rejected in {sum(rejected):,} of {len(rejected):,} tests, which are not adjusted for their "
            "number. --series NAME says where one series goes the wrong way."
        ]
        if powerless := sum(test.outcome == "no power" for test in tests):
            paragraphs.append(
                f"In {powerless:,} more, a series goes the wrong way, but the test has no power."
            )
    if removed := dict.fromkeys(part for test in tests for part in test.removed):
        paragraphs.append(f"Taken out first: {', '.join(removed)}.")
    return paragraphs


def _draw(results: list[MonotonicityResult]) -> Any:
    """A picture of each test or, of too many, those with the least sign of being monotone."""
    from monots.plots.style import grid_axes

    if len(results) > MOST_PLOTS:
        results = sorted(results, key=lambda result: result.probability)[:MOST_PLOTS]
    axes = grid_axes(len(results), 2, (6.8, 4.0))
    for ax, result in zip(axes, results, strict=True):
        result.plot(ax)
    return axes[0]
