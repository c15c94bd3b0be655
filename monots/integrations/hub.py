"""Submissions to a forecast hub, in the hubverse's columns."""

import re
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.distributions.forecast import Forecast
from monots.distributions.levels import HUB_LEVELS, check_levels
from monots.errors import DataError, Option, notice
from monots.evaluation import PanelForecast
from monots.integrations.hub_config import HubTask, load_config
from monots.integrations.hub_weeks import WEEK, Weeks
from monots.limits import check_whole

COLUMNS = ("reference_date", "target", "horizon", "target_end_date", "location")
NATIONS = ("US",)  # the totals of hubs whose other locations are numbered
LOOK_BACK = 12  # weeks before the first step that a horizon may reach
_NOT_WEEKLY_VALUES = re.compile(r"\b(peak|cum|cumulative|change|onset|day|daily|month|monthly)\b")


def to_hub(
    forecast: Forecast | PanelForecast,
    target: str,
    reference_date: Any = None,
    samples: int = 0,
    *,
    config: Any = None,
    total: str | None = None,
) -> pd.DataFrame:
    """Lay out a weekly forecast as a submission to a hub such as FluSight.

    Parameters
    ----------
    forecast : Forecast or PanelForecast
        Of weeks that are dated by their last day, or ISO weeks by their Monday. Each series' name is its
        location. A nowcast gives horizon -1.
    target : str
        The hub's name for what is forecast, such as ``"wk inc flu hosp"``.
    reference_date : date or "YYYY-MM-DD", optional
        The date of horizon 0. By default a week after the last period of the data, which is the first step;
        or that last week itself, if its versions show it to be under way.
    samples : int
        How many paths to add for each location. The rows of a path share an ``output_type_id``.
    config : path or dict, optional
        The hub's ``tasks.json``. It sets the columns, their types, the levels and the bounds, and a target,
        location, date or horizon that it does not list is refused.
    total : str, optional
        A location, such as ``"US"``, to forecast as the sum of all the others. With ``config``, ``"US"`` is
        added by default if it is the only one of the hub's locations that is lacking.

    Returns
    -------
    pandas.DataFrame
        ``reference_date, target, horizon, target_end_date, location, output_type, output_type_id, value``.
        Without ``config`` it has the 23 standard quantiles, ``output_type_id`` as text and ``value`` as
        floats.

    Examples
    --------
    >>> import monots
    >>> cases = monots.forecast(monots.load_dataset("simulated_cases"), h=4)
    >>> to_hub(cases, target="wk inc case")["horizon"].unique().tolist()
    [0, 1, 2, 3]
    """
    if not isinstance(forecast, Forecast | PanelForecast):
        raise DataError(f"Give the result of monots.forecast, not a {type(forecast).__name__}.")
    reference, tasks = check_submission(target, reference_date, samples, config)
    dates = [reference] if reference else [day for task in tasks for day in task.allowed("reference_date")]
    weekday = pd.Timestamp(dates[0]).day_of_week if dates else None
    series = {forecast.name: forecast} if isinstance(forecast, Forecast) else forecast
    weeks = {str(name): Weeks.of(series[name], LOOK_BACK, weekday) for name in series}
    reference = reference or min(each.current for each in weeks.values())
    task = _round_of(tasks, reference)
    weeks = _by_location(weeks, task, total, forecast)

    is_late = any(each.late for each in weeks.values())
    parts = [
        _rows(location, number, each, _chosen(location, each, reference, is_late, task), samples, task)
        for number, (location, each) in enumerate(weeks.items())
    ]
    rows = pd.concat([pd.DataFrame(part[kind]) for kind in parts[0] for part in parts], ignore_index=True)
    rows = rows.assign(target=target, horizon=(rows["target_end_date"] - reference) // WEEK)
    rows["reference_date"] = rows["target_end_date"] - WEEK * rows["horizon"]
    rows = rows[[*COLUMNS, "output_type", "output_type_id", "value"]]
    return (
        rows.astype({"horizon": np.int32, "output_type_id": str}) if task is None else _in_schema(rows, task)
    )


def check_submission(
    target: Any, reference_date: Any, samples: Any, config: Any
) -> tuple[pd.Timestamp | None, list[HubTask]]:
    """Refuse what is wrong whatever the forecast. Returns any reference date, and the target's tasks."""
    if not isinstance(target, str) or not target.strip():
        raise DataError(
            "Name what is forecast as the hub does, as in ", Option("target", "wk inc flu hosp"), "."
        )
    check_whole("samples", samples, 0)
    tasks = [] if config is None else HubTask.for_target(load_config(config), target)
    if _NOT_WEEKLY_VALUES.search(target.lower().replace("_", " ")):
        raise DataError(f"monots forecasts each week's own value, and {target!r} names something else.")
    if reference_date is None:
        return None, tasks
    try:
        return pd.Timestamp(date.fromisoformat(str(reference_date)[:10])), tasks
    except ValueError:
        raise DataError(
            Option("reference_date"), f" takes a date such as 2024-01-13, not {reference_date!r}."
        ) from None


def _round_of(tasks: list[HubTask], reference: pd.Timestamp) -> HubTask | None:
    """The task of the round with that reference date; None without a configuration."""
    day = f"{reference:%Y-%m-%d}"
    for task in tasks:
        if day in (task.allowed("reference_date") or [day]):
            return task
    if not tasks:
        return None
    days = pd.DatetimeIndex([each for task in tasks for each in task.allowed("reference_date")])
    raise DataError(
        f"The hub has no round for {reference:%A %Y-%m-%d}; the nearest is "
        f"{days[abs(days - reference).argmin()]:%A %Y-%m-%d}. Give it in ",
        Option("reference_date"),
        ", or forecast from the data that a round had.",
    )


def _by_location(
    weeks: dict[str, Weeks], task: HubTask | None, total: str | None, forecast: Forecast | PanelForecast
) -> dict[str, Weeks]:
    """Under the hub's own codes, and with the total."""
    known = [] if task is None else list(map(str, task.allowed("location")))
    codes = {code.lstrip("0"): code for code in known}  # read as numbers, they lose their zeros
    named = {name if name in known else codes.get(name, name): each for name, each in weeks.items()}
    if len(named) < len(weeks):
        raise DataError("Two series have the same location, with and without a leading zero.")
    lacking = [code for code in known if code not in named]
    if total is None and len(lacking) == 1 and lacking[0] in NATIONS and len(known) > 2:
        total = lacking[0]
    if total is not None:
        for name, reason in forecast.failures.to_numpy()[:1] if isinstance(forecast, PanelForecast) else ():
            raise DataError(f"The total would lack {str(name)!r}. ", reason)
        if not (parts := {name: each for name, each in named.items() if name != str(total)}):
            raise DataError(f"There are no other series to add up as {total!r}.")
        if left_out := [code for code in lacking if code != str(total)]:
            notice(f"The total lacks {len(left_out):,} of the hub's locations, first {left_out[0]!r}.")
        named = parts | {str(total): Weeks.total(parts)}
    if task is not None and known:
        for name in [name for name in named if name not in known][:1]:
            some = ", ".join(known[:4]) + ", ..." * (len(known) > 4)
            raise DataError(
                f"The hub has no location {name!r}; it has {some}. Name each series by its code, as with ",
                Option("id", "location"),
                ", and leave out the others.",
            )
        for code in [code for code in task.required("location") if str(code) not in named][:1]:
            raise DataError(f"The hub requires the location {code!r}, which has no forecast.")
    elif task is not None and len(named) > 1:
        raise DataError(f"The hub has no locations, so it takes one series, not {len(named):,}.")
    return named


def _chosen(
    location: str, weeks: Weeks, reference: pd.Timestamp, is_late: bool, task: HubTask | None
) -> np.ndarray:
    """The rows of the weeks to submit: those ahead, and earlier ones that the hub has a horizon for."""
    horizons = weeks.horizons(reference)
    allowed, required = (task.allowed("horizon"), task.required("horizon")) if task else ([], [])
    ahead = np.arange(len(horizons)) >= len(horizons) - weeks.h
    earlier = np.isin(horizons, (allowed or [-1, *range(LOOK_BACK)]) if is_late else required)
    chosen = ahead | (earlier & ~np.isnan(weeks.draws[:, 0]))
    if allowed:
        chosen &= horizons >= min(allowed)  # on the way from older data
        most = max(allowed) - horizons[-weeks.h] + 1
        if most < 1:
            raise DataError(f"{location!r} has data beyond the last horizon of {reference:%Y-%m-%d}.")
        wrong = [f"has no horizon {x}" for x in np.setdiff1d(horizons[chosen], allowed)]
        wrong += [f"requires the horizon {x}" for x in np.setdiff1d(required, horizons[chosen])]
        if wrong or not chosen.any():
            fault = next(iter(wrong), f"starts at horizon {min(allowed)}")
            raise DataError(
                f"The hub {fault}. For {location!r}, horizon {max(allowed)} takes ",
                Option("h", int(most)),
                ".",
            )
    if task and (days := task.allowed("target_end_date")):
        for day in weeks.ends[chosen].strftime("%Y-%m-%d").difference(days)[:1]:
            raise DataError(f"The hub takes no forecast of the week that ends on {day}.")
    return np.flatnonzero(chosen)


def _rows(
    location: str, number: int, weeks: Weeks, chosen: np.ndarray, samples: int, task: HubTask | None
) -> dict[str, dict[str, Any]]:
    """The columns of one location, for each output type."""
    forecast = Forecast.from_paths(weeks.ends[chosen], weeks.draws[chosen], counts=weeks.counts)
    made: dict[str, tuple[list[Any], Floats]] = {}
    if task is None or "quantile" in task.outputs:
        levels = check_levels(task.levels if task else HUB_LEVELS)
        made["quantile"] = levels.tolist(), forecast.quantile_array(levels)
    points = {
        "median": forecast.quantile_array(np.array([0.5])),
        "mean": forecast.draws.mean(axis=1)[:, None],
    }
    for kind, values in points.items():
        if task and kind in task.outputs and (task.requires(kind) or "quantile" not in task.outputs):
            made[kind] = [None], values
    if samples := _how_many(samples, task):
        # Paths are joint over locations too, and share their numbers where the hub asks for that.
        apart = task is None or "location" in task.sampling.get("compound_taskid_set", ["location"])
        first = 1 + apart * number * samples
        made["sample"] = list(range(first, first + samples)), _some_paths(forecast, samples)
    rows = {}
    for kind, (ids, values) in made.items():
        least, most, whole = task.limits(kind) if task else (-np.inf if weeks.is_signed else 0, np.inf, False)
        if (points["median"] > most).all() or (weeks.is_signed and (points["median"] < least).all()):
            raise DataError(
                f"The hub takes values from {least:g} to {most:g}, and {location!r} is forecast at about "
                f"{points['median'][-1, 0]:g}. Check the target, and the unit of the data."
            )
        rows[kind] = {
            "target_end_date": forecast.index.repeat(len(ids)),
            "location": location,
            "output_type": kind,
            "output_type_id": np.tile(np.array(ids, dtype=object), len(forecast)),
            "value": (values.round() if whole else values).clip(least, most).ravel() + 0.0,
        }
    return rows


def _how_many(samples: int, task: HubTask | None) -> int:
    if task is None:
        return samples
    fewest, most = (task.sampling.get(f"{end}_samples_per_task", samples) for end in ("min", "max"))
    if not samples:
        return fewest if task.requires("sample") or list(task.outputs) == ["sample"] else 0
    if "sample" not in task.outputs:
        raise DataError("The hub takes no samples of this target, so leave out ", Option("samples"), ".")
    if not fewest <= samples <= most:
        span = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        raise DataError(f"The hub takes {span} samples, not ", Option("samples", samples), ".")
    return samples


def _some_paths(forecast: Forecast, samples: int) -> Floats:
    count = forecast.draws.shape[1]
    if samples > count:
        raise DataError(f"A forecast holds {count:,} paths, so ", Option("samples", samples), " is too many.")
    # Paths may be stored in the order of their first step.
    return forecast.draws[:, np.random.default_rng(0).choice(count, samples, replace=False)]


def _in_schema(rows: pd.DataFrame, task: HubTask) -> pd.DataFrame:
    """With the hub's columns, names and types."""
    columns: dict[str, Any] = {}
    for usual, name in task.columns.items():
        values = task.required(usual) or task.allowed(usual)
        if usual not in COLUMNS and len(values) > 1:
            raise DataError(f"The hub tells forecasts apart by {name!r} too, which monots cannot fill in.")
        columns[name] = rows[usual] if values and usual in COLUMNS else next(iter(values), None)
    table, types = pd.DataFrame(columns, rows.index).join(rows.iloc[:, -3:]), task.column_types
    return pd.DataFrame({name: _typed(column, types[str(name)]) for name, column in table.items()})


def _typed(column: pd.Series, kind: str) -> pd.Series:
    if kind == "Date":
        return pd.to_datetime(column).dt.date
    if kind == "character":
        return column.astype(str).astype(object).where(column.notna(), None)
    return pd.to_numeric(column).astype(
        np.float64 if kind == "double" else "Int32" if column.hasnans else np.int32
    )


def hub_locations(tasks: list[HubTask]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(code) for task in tasks for code in task.allowed("location")))
