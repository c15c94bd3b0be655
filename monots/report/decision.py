"""What a decision needs: the best model's current forecast, and how far it could be trusted."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from monots.evaluation import Backtest
from monots.execution.notices import reason_of
from monots.models.nowcast import Nowcasting
from monots.monitoring.findings import CLEAR, CurrentTrend, current_trend
from monots.plots import plot_forecast
from monots.protocol import as_array_model, one_thread
from monots.report.pictures import FULL, picture
from monots.timeline import History, with_future
from monots.timeline.indexes import label_text

Row = dict[str, Any]

PHASES = ("rising", "level", "falling")
MOST_SERIES, MOST_TRENDS = 60, 2000  # from which the phases are counted
MOST_OUTLOOKS = 12  # series in a panel's table of forecasts
STRETCHES = 8  # the worst stretch is one such part of the periods
MOST_PERIODS = 31  # in the table of the forecast
LEVELS = (0.05, 0.5, 0.95)
NARROW, FEWEST_JUDGED = 0.8, 10  # a coverage that is pointed out, if it is of so many values


def current_forecasts(bt: Backtest, name: str | None, sizes: pd.Series) -> list[Row]:
    """Of the largest series, the first of them with its picture."""
    found = [_current_forecast(bt, name, bt.history(each)) for each in sizes.index[:MOST_OUTLOOKS]]
    if "forecast" in found[0]:
        found[0]["picture"] = picture(partial(plot_forecast, found[0]["forecast"]), FULL, "")
    return found


def _current_forecast(bt: Backtest, name: str | None, history: History) -> Row:
    """That model's forecast from the end of the data, or the reason for none; and the current trend."""
    # Late reports would pass for a fall.
    completed = (
        Nowcasting.of(next(iter(bt.models.values()))).completed(history) if history.reports else history
    )
    trend = CurrentTrend(np.nan, "") if np.isnan(completed.y).all() else current_trend(completed)
    found: Row = {"name": history.name, "trend": trend.sentence, "phase": _phase(trend.rising)}
    if name is None:
        return found | {"reason": "No model could be scored, so none is recommended."}
    window, h = bt.settings["window"] or len(history), bt.settings["h"]
    model = Nowcasting.of(bt.models[name]) if history.reports else as_array_model(bt.models[name])
    try:
        recent = history.window(max(len(history) - window, 0), len(history))
        with one_thread():
            forecast = model.fit_history(with_future(recent, h)).forecast_history(h, bt.settings["seed"])
    except Exception as error:  # most often, a known covariate has no future values
        return found | {"reason": f"{name} could not forecast beyond the data. {reason_of(error)}"}
    values = np.column_stack([forecast.mean_array, forecast.quantile_array(np.array(LEVELS))])
    total = forecast.total()
    (mean,), (lower, _, upper) = total.mean_array, total.quantile_array(np.array(LEVELS))[0]
    return (
        found
        | {
            "first": label_text(forecast.index, 0),
            "last": label_text(forecast.index, h - 1),
            "mean": mean,
            "lower": lower,
            "upper": upper,
            "scale": min(abs(mean), 10 * (upper - lower)),  # a narrow interval needs more figures
            "periods": [(label_text(forecast.index, i), *row) for i, row in enumerate(values[:MOST_PERIODS])],
            "forecast": forecast,
        }
    )


def track_record(bt: Backtest, models: list[str], baseline: str, sizes: pd.Series) -> Row:
    """The first model's errors on the forecasts that all of them made, beside the baseline's."""
    table = bt.to_frame(0.5)
    frames = {name: table[table["model"] == name].reset_index(drop=True) for name in models}
    common = np.logical_and.reduce([frame["absolute_error"].notna() for frame in frames.values()])
    rows, h = frames[models[0]][common], bt.settings["h"]
    rival = baseline if baseline in models[1:] else None
    ids = sizes.index[sizes.index.isin(rows["unique_id"])]
    most = int(np.clip(MOST_TRENDS // bt.settings["origins"], 1, MOST_SERIES))
    sampled = ids[np.unique(np.linspace(0, len(ids) - 1, min(most, len(ids))).astype(int))]
    by_phase = pd.concat(
        [_with_phases(bt.history(each), rows[rows["unique_id"] == each]) for each in sampled]
    )
    phases = {phase: _errors(by_phase[by_phase["phase"] == phase], h) for phase in PHASES}
    return {
        "overall": _errors(rows, h),
        "rival": rival,
        "rivals": _errors(frames[rival][common], h) if rival else None,
        "phases": phases,
        "worst": _worst_stretch(rows, h),
        "narrow": [
            p for p, row in phases.items() if row["values"] >= FEWEST_JUDGED and row["coverage"] < NARROW
        ],
        "sampled": len(sampled) if len(sampled) < len(ids) else None,
    }


def _with_phases(history: History, rows: pd.DataFrame) -> pd.DataFrame:
    """By the trend at each origin. What followed would not do: it picks out the misses by their outcome."""
    codes, cutoffs = pd.factorize(rows["cutoff"])
    stops = history.timeline.locate(pd.Index(cutoffs)).positions + 1
    first = int(np.isnan(history.y).argmin())
    phases = [_phase(current_trend(history.window(0, n)).rising if n > first else np.nan) for n in stops]
    return rows.assign(phase=np.array(phases)[codes])


def _phase(rising: float) -> str:
    return "rising" if rising > CLEAR else "falling" if rising < 1 - CLEAR else "level"


def _worst_stretch(rows: pd.DataFrame, h: int) -> Row | None:
    """The consecutive periods with the least coverage. A season's peak need not follow a rising origin."""
    by_period = rows.groupby("ds")["coverage_90"].agg(["sum", "size"])
    if (length := len(by_period) // STRETCHES) < 2 or len(rows) < STRETCHES * FEWEST_JUDGED:
        return None
    sums = by_period.rolling(length).sum()
    last = int(np.nanargmin(sums["sum"] / sums["size"]))
    periods = by_period.index[last + 1 - length : last + 1]
    span = {"first": label_text(periods, 0), "last": label_text(periods, -1)}
    return _errors(rows[rows["ds"].isin(periods)], h) | span


def _errors(rows: pd.DataFrame, h: int) -> Row:
    """As shares of what happened. Totals are those of the horizons whose every value is known."""
    horizons = rows.groupby(["unique_id", "cutoff"], observed=True)[["y", "mean"]].sum(min_count=h).dropna()
    size, total_size = (each["y"].abs().sum() or np.nan for each in (rows, horizons))
    return {
        "values": len(rows),
        "bias": (rows["mean"] - rows["y"]).sum() / size,
        "wape": rows["absolute_error"].sum() / size,
        "totals": (horizons["mean"] - horizons["y"]).abs().sum() / total_size,
        "coverage": rows["coverage_90"].mean(),
    }
