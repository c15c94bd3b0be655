"""``monots backtest``."""

from typing import Any

import pandas as pd

from monots import api
from monots.cli.messages import compiling_notice, say
from monots.cli.models import full_name, numbers, parse_models, run_settings, with_settings
from monots.cli.options import FileOptions, Forecasting, Modelling, RunOutput, Scoring, Windows
from monots.cli.output import Destinations
from monots.cli.source import load_with_roles
from monots.errors import DataError, FitError
from monots.evaluation import Backtest
from monots.evaluation.result import skill_as_in_verdict
from monots.integrations.nixtla import to_nixtla
from monots.timeline.history import not_counts

BREAKDOWNS = {"steps": "step", "series": "unique_id", "cutoffs": "cutoff"}
TABLES = ("models", *BREAKDOWNS, "forecasts", "nixtla")
NIXTLA_LEVELS = (50, 80, 90, 95)
HEADINGS = {"unique_id": "series", "wis": "WIS", "mae": "MAE", "coverage_90": "in 90%", "p_value": "p"}


def run(
    file: str,
    forecasting: Forecasting,
    windows: Windows,
    scoring: Scoring,
    output: RunOutput,
    modelling: Modelling,
    reading: FileOptions,
) -> None:
    destinations = Destinations(output, file, modelling.known_file, report=scoring.report)
    if scoring.table not in TABLES:
        raise DataError(f"--table must be one of {', '.join(TABLES)}, not {scoring.table!r}.")
    settings = run_settings(forecasting, modelling, reading)
    models = forecasting.model and parse_models(forecasting.model)
    table, roles = load_with_roles(file, reading, modelling)
    counts = forecasting.family != "continuous" and not not_counts(table["y"].to_numpy()).any()
    models = with_settings(models or api.default_models(counts), forecasting, modelling)
    baseline = scoring.baseline and full_name(scoring.baseline, models)
    settings["sum"] = forecasting.sum and (settings["groups"] or True)
    with compiling_notice():
        result = api.backtest(table, models, **_origins(windows, table["ds"]), **roles, **settings)
        destinations.attach_failures(result.failures)
        if not result.summary()["forecasts"].any():
            raise FitError("No forecast could be scored.")
        destinations.attach_plot(result.plot)
        destinations.attach("report", result.report)
        rows, key = _table(result, scoring.table, baseline), ""
        if destinations.for_people and scoring.table == "models":
            tests = skill_as_in_verdict(result, baseline)[["p_value", "by_luck"]]
            rows = rows.drop(columns="p_value").join(tests, on="model")
        if destinations.for_people and scoring.table in ("models", *BREAKDOWNS):
            rows, key = _for_people(rows), _key(result, rows)
        destinations.send(rows, title=_title(result), remarks=[key, result.verdict()])
    if not destinations.for_people or "output" in destinations.paths:
        say(result.verdict())


def _origins(windows: Windows, periods: pd.Series) -> dict[str, Any]:
    origins: Any = windows.origins
    if windows.cutoff:
        if origins is not None or windows.step is not None:
            raise DataError("--cutoff lists the origins, so leave out --origins and --step.")
        if periods.dtype.kind in "iu":
            origins = numbers(windows.cutoff, "--cutoff", int)
        else:
            origins = [cutoff.strip() for cutoff in ",".join(windows.cutoff).split(",")]
    return {"origins": origins} | {
        name: getattr(windows, name) for name in ("step", "window", "refit", "gap")
    }


def _table(result: Backtest, kind: str, baseline: str | None) -> pd.DataFrame:
    if kind == "forecasts":
        return result.to_frame()
    if kind == "nixtla":
        return to_nixtla(result, NIXTLA_LEVELS)
    if kind in BREAKDOWNS:
        return result.summary(BREAKDOWNS[kind]).reset_index()
    skill = result.compare(baseline)[["baseline", "skill", "lower", "upper", "p_value"]]
    skill = skill.rename(columns={"lower": "skill_lower", "upper": "skill_upper"})
    return result.summary().join(skill).reset_index()


def _title(result: Backtest) -> str:
    given = result.settings
    first, last = given["cutoffs"][[0, -1]].astype(str)
    origins = f"{given['origins']:,} origins, {first} to {last}" if first != last else f"one origin, {last}"
    return f"Backtest up to {given['h'] + given['gap']:,} ahead, from {origins}"


def _for_people(scores: pd.DataFrame) -> pd.DataFrame:
    """The columns that decide, which fit 80 characters."""
    shown = scores.filter(["model", *BREAKDOWNS.values(), "wis", "mae"])
    shown = shown.assign(
        coverage_90=_texts(scores["coverage_90"], ".0%"), bias=_texts(scores["bias"], "+z.0%")
    )
    if "skill" in scores and scores["skill"].notna().any():
        lower, upper = (_texts(scores[f"skill_{end}"], "+z.0%") for end in ("lower", "upper"))
        shown["skill"] = _texts(scores["skill"], "+z.1%")
        if scores["p_value"].notna().any():
            intervals = (lower + " to " + upper).where(lower != "", "")
            shown["95% interval"] = intervals.mask(scores["by_luck"].eq(True), "could be luck")
            shown["p_value"] = _texts(scores["p_value"], ".3f").replace("0.000", "<0.001")
    if scores["failures"].any():
        shown["failures"] = scores["failures"]
    return shown.rename(columns=HEADINGS)


def _texts(values: pd.Series, form: str) -> pd.Series:
    return pd.Series(["" if pd.isna(value) else format(value, form) for value in values], values.index)


def _key(result: Backtest, scores: pd.DataFrame) -> str:
    scaled = len(result.ids) > 1 and "unique_id" not in scores
    key = "WIS scores the whole forecast and MAE its median"
    key += ", in units of each series' typical change" * scaled
    key += '; lower is better. "in 90%" is how often the 90% interval held.'
    key += " Bias is how far the means add up above or below the values."
    if "skill" in scores and scores["skill"].notna().any():
        key += f" Skill is the share of {scores['baseline'].dropna().iloc[0]}'s WIS that is saved."
    return key
