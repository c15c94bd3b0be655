"""Submissions to a forecast hub, in the hubverse's columns."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from monots.distributions.forecast import Forecast
from monots.distributions.levels import HUB_LEVELS, quantile_column
from monots.errors import DataError, Message, Option
from monots.evaluation import PanelForecast
from monots.evaluation.plan import check_whole

WEEK = pd.Timedelta(days=7)
NEEDS_WEEKS = Message(
    "Hub output needs weekly dates. Add the data up by week first, as with ", Option("freq", "W-SAT"), "."
)


def to_hub(
    forecast: Forecast | PanelForecast, target: str, reference_date: Any = None, samples: int = 0
) -> pd.DataFrame:
    """Lay out a weekly forecast as a submission to a hub such as FluSight.

    Parameters
    ----------
    forecast : Forecast or PanelForecast
        Of weeks that are dated by their last day. Each series' name is its location.
    target : str
        The hub's name for what is forecast, such as ``"wk inc flu hosp"``.
    reference_date : date or "YYYY-MM-DD", optional
        The date of horizon 0. By default a week after the last period of the data, which is the first step.
    samples : int
        How many paths to add for each location. The rows of a path share an ``output_type_id`` that no other
        location uses: paths are joint over horizons, and not over locations.

    Returns
    -------
    pandas.DataFrame
        ``reference_date, target, horizon, target_end_date, location, output_type, output_type_id, value``,
        with the 23 standard quantiles. Values of counts are whole numbers. With samples, ``output_type_id``
        is text.

    Examples
    --------
    >>> import monots
    >>> cases = monots.forecast(monots.load_dataset("simulated_cases"), h=4)
    >>> to_hub(cases, target="wk inc case")["horizon"].unique().tolist()
    [0, 1, 2, 3]
    """
    if not isinstance(forecast, Forecast | PanelForecast):
        raise DataError(f"Give the result of monots.forecast, not a {type(forecast).__name__}.")
    reference = check_submission(target, reference_date, samples)
    table = forecast.to_frame(HUB_LEVELS)
    ends = _week_ends(table["ds"])
    reference = ends.min() if reference is None else reference
    _require_weekly(forecast, ends, reference)
    tasks = pd.DataFrame(
        {
            "reference_date": reference.as_unit(ends.unit),
            "target": target,
            "horizon": (ends - reference) // WEEK,
            "target_end_date": ends,
            "location": table["unique_id"].astype(str).array,
        }
    )
    values = table[list(map(quantile_column, HUB_LEVELS))].to_numpy()
    quantiles = _rows(tasks, "quantile", np.tile(HUB_LEVELS, len(tasks)), values)
    if not samples:
        return quantiles
    series = [forecast] if isinstance(forecast, Forecast) else map(forecast.__getitem__, forecast)
    paths = np.stack([_some_paths(one, samples) for one in series])
    numbers = 1 + np.arange(len(paths) * samples).reshape(-1, 1, samples).repeat(paths.shape[1], axis=1)
    drawn = _rows(tasks, "sample", numbers.ravel(), paths.reshape(-1, samples).astype(values.dtype))
    return pd.concat([part.astype({"output_type_id": str}) for part in (quantiles, drawn)], ignore_index=True)


def check_submission(target: Any, reference_date: Any, samples: Any) -> pd.Timestamp | None:
    """Refuse what is wrong whatever the forecast, and return the reference date if there is one."""
    if not isinstance(target, str) or not target.strip():
        raise DataError(
            "Name what is forecast as the hub does, as in ", Option("target", "wk inc flu hosp"), "."
        )
    check_whole("samples", samples, 0)
    if reference_date is None:
        return None
    try:
        return pd.Timestamp(date.fromisoformat(str(reference_date)[:10]))
    except ValueError:
        raise DataError(
            Option("reference_date"), f" takes a date such as 2024-01-13, not {reference_date!r}."
        ) from None


def _week_ends(periods: Any) -> pd.DatetimeIndex:
    index = pd.Index(periods)
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp(how="end")
    if not isinstance(index, pd.DatetimeIndex):
        raise DataError(NEEDS_WEEKS)
    return index.tz_localize(None).normalize()


def _require_weekly(
    forecast: Forecast | PanelForecast, ends: pd.DatetimeIndex, reference: pd.Timestamp
) -> None:
    h = len(forecast) if isinstance(forecast, Forecast) else forecast.h
    dates = ends.to_numpy().reshape(-1, h)
    if h == 1:  # one step shows no spacing, but the history does
        observed = (forecast if isinstance(forecast, Forecast) else forecast[forecast.ids[0]]).observed
        if observed is not None:
            dates = np.append(_week_ends(observed.index[-1:]).to_numpy(), dates[0])
    if (np.diff(dates) != WEEK.to_timedelta64()).any():
        raise DataError(NEEDS_WEEKS)
    for end in ends[ends.day_of_week != reference.day_of_week][:1]:
        raise DataError(
            f"The reference date, {reference:%A %Y-%m-%d}, is not a whole number of weeks from the "
            f"forecast for {end:%A %Y-%m-%d}. Date every week by the same weekday as ",
            Option("reference_date"),
            ".",
        )


def _some_paths(forecast: Forecast, samples: int) -> np.ndarray:
    count = forecast.draws.shape[1]
    if samples > count:
        raise DataError(f"A forecast holds {count:,} paths, so ", Option("samples", samples), " is too many.")
    # Paths may be stored in the order of their first step.
    return forecast.draws[:, np.random.default_rng(0).choice(count, samples, replace=False)]


def _rows(tasks: pd.DataFrame, kind: str, ids: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """A row for each of ``values``, which has a row for each task."""
    rows = tasks.take(np.arange(len(tasks)).repeat(values.shape[1])).reset_index(drop=True)
    return rows.assign(output_type=kind, output_type_id=ids, value=values.ravel())
