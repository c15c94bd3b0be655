"""``monots forecast``."""

import re
from typing import Any

import pandas as pd

import monots
from monots.cli.messages import compiling_notice
from monots.cli.models import parse_models, run_settings, with_settings
from monots.cli.options import Extras, FileOptions, Forecasting, Hub, Modelling, RunOutput
from monots.cli.output import Destinations
from monots.cli.source import load_with_roles
from monots.distributions.forecast import Forecast
from monots.errors import DataError, notice
from monots.evaluation import PanelForecast
from monots.integrations.hub import check_submission, hub_locations, to_hub
from monots.timeline.records import written

SCREEN_LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)


def run(
    file: str,
    forecasting: Forecasting,
    extras: Extras,
    output: RunOutput,
    hub: Hub,
    modelling: Modelling,
    reading: FileOptions,
) -> None:
    destinations = Destinations(output, file, modelling.known_file, hub.hub_config)
    _check_choices(forecasting, extras, hub)
    reference, locations = None, None
    if hub.hub is not None:
        reference, tasks = check_submission(hub.hub, hub.reference_date, hub.samples, hub.hub_config)
        locations = hub_locations(tasks)
    settings = run_settings(forecasting, modelling, reading)
    models = with_settings(parse_models(forecasting.model or ["AutoMonotone"]), forecasting, modelling)
    if len(models) > 1:
        raise DataError("A forecast takes one model. `monots backtest` compares several.")
    (model,) = models.values()
    table, roles = load_with_roles(file, reading, modelling, hub_locations=locations)
    if reference is not None and reading.as_of and not reading.end:
        table = _before_round(table, reference)
    if not (isinstance(roles["known"], list) or modelling.exposure or extras.nowcast):
        _point_out_empty_end(table)
    if isinstance(roles["known"], list) and table["y"][table["ds"] == table["ds"].max()].notna().all():
        raise DataError(
            f"--known needs values for the periods after {written(table['ds'].max())}. End a table with a "
            "row for each, with the value empty; or, for a log of events too, give them in a --known-file."
        )
    with compiling_notice():
        data = {"y": table} if settings["groups"] else _as_series_if_one(table)
        result = monots.forecast(**data, model=model, **roles, **settings)
        if forecasting.sum and isinstance(result, PanelForecast):
            result = result.sum(settings["groups"])

    is_panel = isinstance(result, PanelForecast)
    destinations.attach_failures(
        result.failures if is_panel else pd.DataFrame(columns=["unique_id", "reason"])
    )
    destinations.attach_plot(result.plot)
    if hub.hub is not None:
        rows = to_hub(
            result, hub.hub, hub.reference_date, hub.samples, config=hub.hub_config, total=hub.hub_total
        )
        dates = {str(name): column.dt.date for name, column in rows.items() if column.dtype.kind == "M"}
        destinations.send(rows.assign(**dates), exact=True)  # hubs take dates in Parquet, and not times
        return
    levels = SCREEN_LEVELS if destinations.for_people and not forecasting.levels else settings["levels"]
    result = result.total() if extras.total else result
    if extras == Extras(total=extras.total):
        rows = result.to_frame(levels)
    else:
        each = map(result.__getitem__, result) if is_panel else [result]
        rows = pd.concat([_with_extras(one, levels, extras) for one in each], ignore_index=True)
    what = f"the total of {settings['h']:,} periods" if extras.total else "each period"
    title = f"Forecast by {result.model}: the mean and quantiles of {what}"
    destinations.send(_headed(rows, extras, is_panel) if destinations.for_people else rows, title=title)


def _check_choices(forecasting: Forecasting, extras: Extras, hub: Hub) -> None:
    if extras.total and extras.nowcast:
        raise DataError("--total sums the horizon alone, so it cannot go with --nowcast.")
    if extras.explain and (extras.total or forecasting.sum):
        raise DataError("--explain is for single series and periods, so it cannot go with --total or --sum.")
    if hub.hub is None and hub != Hub():
        raise DataError(
            "--reference-date, --samples, --hub-config and --hub-total go with --hub, as in "
            '--hub "wk inc flu hosp".'
        )
    if hub.hub is not None and (forecasting.levels or extras != Extras()):
        raise DataError(
            "A hub sets its own rows: leave out --levels, --above, --total, --nowcast and --explain."
        )


def _before_round(versions: pd.DataFrame, reference: pd.Timestamp) -> pd.DataFrame:
    """A round's submission cannot have seen what came out on its reference date or later."""
    if versions["as_of"].dtype.kind != "M":
        return versions
    is_later = versions["as_of"].dt.tz_localize(None) >= reference
    if is_later.all():
        raise DataError(f"Nothing was published before the reference date, {written(reference)}.")
    if is_later.any():
        notice(f"The versions from {written(reference)} on are left out; --end sets another last day.")
    return versions[~is_later]


def _point_out_empty_end(table: pd.DataFrame) -> None:
    last_value, last_row = table["ds"][table["y"].notna()].max(), table["ds"].max()
    if last_value < last_row:
        notice(
            f"The rows after {written(last_value)} have no value, and the forecast starts after the last of "
            f"them, {written(last_row)}. --nowcast estimates them; with --known they are the future."
        )


def _as_series_if_one(table: pd.DataFrame) -> dict[str, Any]:
    """A lone series keeps its paths, so that a plot or a total needs no second fit."""
    name = table["unique_id"].iloc[0]
    if name != table["unique_id"].iloc[-1] or name in table.columns.drop("y"):
        return {"y": table}
    return {"y": table.drop(columns="unique_id").rename(columns={"y": name}), "time": "ds", "value": name}


def _with_extras(forecast: Forecast, levels: Any, extras: Extras) -> pd.DataFrame:
    parts = [forecast]
    if extras.nowcast and forecast.nowcast is not None:
        parts.insert(0, forecast.nowcast)
    rows = pd.concat([part.to_frame(levels) for part in parts]).assign(unique_id=forecast.name)
    if extras.above is not None:
        rows["prob_above"] = pd.concat([part.prob_above(extras.above) for part in parts]).to_numpy()
    if extras.nowcast:
        rows["nowcast"] = [part is forecast.nowcast for part in parts for _ in part.index]
    if extras.explain:
        factors = forecast.explain().rename(columns=lambda name: name + " (factor)" * (name in rows))
        rows = rows.join(factors, on="ds")
    return rows


def _headed(rows: pd.DataFrame, extras: Extras, is_panel: bool) -> pd.DataFrame:
    headings = {
        name: f"{100 * float(name[1:]):g}%" for name in rows if re.fullmatch(r"q0\.\d+|q[\d.]+e-\d+", name)
    }
    headings |= {"unique_id": "series", "ds": "up to" if extras.total else "period"}
    if extras.above is not None:
        headings["prob_above"] = f"above {extras.above:.12g}"
        rows = rows.assign(prob_above=rows["prob_above"].map("{:.1%}".format))
    if extras.nowcast:
        headings["nowcast"] = ""
        rows = rows.assign(nowcast=rows["nowcast"].map({True: "nowcast", False: ""}))
    return (rows if is_panel else rows.drop(columns="unique_id")).rename(columns=headings)
