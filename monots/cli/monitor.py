"""``monots monitor``."""

import pandas as pd

from monots.cli.alarm_options import Alarms
from monots.cli.messages import compiling_notice
from monots.cli.models import parse_season
from monots.cli.options import FileOptions, Modelling, RunOutput
from monots.cli.output import Destinations
from monots.cli.source import load_with_roles
from monots.errors import DataError
from monots.monitoring.api import monitor
from monots.monitoring.findings import CLEAR
from monots.monitoring.options import MonitorOptions

TABLES = ("periods", "alarms", "trends")
KEY = "A value beyond the threshold raises an alarm. It is nearer after a run of unusual values."
TOLD_TRENDS = 3
HEADINGS = {"unique_id": "series", "ds": "period", "y": "value", "p_value": "p", "prob_rising": "P(rising)"}


def run(file: str, alarms: Alarms, output: RunOutput, modelling: Modelling, reading: FileOptions) -> None:
    destinations, kind = Destinations(output, file, modelling.known_file), alarms.table.lower()
    if kind not in TABLES:
        raise DataError(f"--table must be one of {', '.join(TABLES)}, not {alarms.table!r}.")
    season, family = parse_season(modelling.season or "auto"), (alarms.family or "auto").lower()
    options = MonitorOptions(
        alarms.alpha, alarms.direction.lower(), alarms.fdr, season, family, alarms.holidays
    )
    table, roles = load_with_roles(file, reading, modelling)
    with compiling_notice():
        result = monitor(
            table,
            alarms.last,
            **vars(options),
            **roles,
            incomplete=modelling.incomplete,
            missing=reading.missing and reading.missing.lower(),
            n_jobs=modelling.jobs,
        )
    destinations.attach_failures(result.failures)
    destinations.attach_plot(result.plot)
    rows = result.trends() if kind == "trends" else result.to_frame()
    if kind == "alarms":
        rows = rows[rows["alarm"]]
    if destinations.for_people:
        shown = _for_people(rows).rename(columns={"value": "early report"} if result.first_reports else {})
        key = KEY * (kind != "trends")
        destinations.send(shown, title=result.headline, remarks=[key, *_in_words(result.trends())])
    else:
        destinations.send(rows)


def _for_people(rows: pd.DataFrame) -> pd.DataFrame:
    shown = rows.drop(columns=["growth_lower", "growth_upper", "finding"], errors="ignore")
    formats = {
        "p_value": lambda p: "<0.0001" if p < 1e-4 else f"{p:.4f}",
        "alarm": lambda alarm: "ALARM" * alarm,
        "prob_rising": "{:.2f}".format,
        "growth": "{:+z.1%}".format,
    }
    for name in formats.keys() & set(shown):
        shown[name] = shown[name].map(formats[name], na_action="ignore").fillna("")
    return shown.rename(columns=HEADINGS)


def _in_words(trends: pd.DataFrame) -> list[str]:
    if len(trends) == 1:
        return list(trends["finding"])
    rising, falling = trends["prob_rising"] > CLEAR, trends["prob_rising"] < 1 - CLEAR
    count = f"{rising.sum():,} of {len(trends):,} series are rising, and {falling.sum():,} falling."
    return [f"{count} --table trends lists them.", *trends["finding"][rising][:TOLD_TRENDS]]
