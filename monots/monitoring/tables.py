"""From the series' records to the ranked table of alarms, and to the table of current trends."""

import numpy as np
import pandas as pd
from scipy import special

from monots.arrays import Floats, Ints
from monots.evaluation.table import join
from monots.execution.outcome import Outcome
from monots.monitoring.alarms import AlarmTest
from monots.monitoring.job import SeriesRecords
from monots.monitoring.options import MonitorOptions
from monots.monitoring.trend import LEVEL
from monots.timeline.indexes import label_text
from monots.timeline.scales import DAY_SECONDS, YEAR_DAYS

GROWTH_COLUMNS = {"growth": "slope", "growth_lower": "lower", "growth_upper": "upper"}
TYPES = {
    **dict.fromkeys(["y", "expected", "threshold", "p_value"], float),
    "alarm": bool,
    **dict.fromkeys(["prob_rising", *GROWTH_COLUMNS], float),
}
CLEAR = 0.9  # the probability from which a series is called rising or falling
SLOWEST = 200  # a longer doubling time is not told
UNITS = {
    "year": YEAR_DAYS * DAY_SECONDS,
    "quarter": YEAR_DAYS * DAY_SECONDS / 4,
    "month": YEAR_DAYS * DAY_SECONDS / 12,
    "week": 7 * DAY_SECONDS,
    "day": DAY_SECONDS,
}


def alarm_frame(outcome: Outcome[SeriesRecords], options: MonitorOptions) -> pd.DataFrame:
    """The series in order of their last p-value, each with its periods in order of time."""
    results, signs = outcome.results, options.signs
    records = np.concatenate([each.expectations for each in results])
    sizes, periods = np.array([len(each.index) for each in results]), join([each.index for each in results])
    judged = ~np.isnan(records["mean"])
    tests = [AlarmTest(records[judged], sign) for sign in signs]
    one_sided = np.array([test.p_values() for test in tests])
    p_values, thresholds, levels = np.full((3, len(records)), np.nan)
    p_values[judged] = np.minimum(len(signs) * one_sided.min(axis=0), 1)
    levels[judged] = (
        options.alpha
        if options.fdr is None
        else _step_up_levels(p_values[judged], pd.factorize(periods[judged])[0], options.fdr)
    )
    limits = [test.thresholds(levels[judged] / len(signs)) for test in tests]
    thresholds[judged] = np.choose(one_sided.argmin(axis=0), limits)
    frame = pd.DataFrame(
        {
            "unique_id": outcome.ids.repeat(sizes),
            "ds": periods,
            "y": records["y"],
            "expected": records["expected"],
            "threshold": thresholds,
            "p_value": p_values,
            "alarm": p_values <= levels,
            **_growth(np.concatenate([each.trends for each in results])),
        }
    )
    order = np.argsort(p_values[sizes.cumsum() - 1].repeat(sizes), kind="stable")
    return frame.take(order).reset_index(drop=True)


def _step_up_levels(p_values: Floats, periods: Ints, rate: float) -> Floats:
    """The level at which Benjamini and Hochberg's procedure tests each period's series."""
    groups = pd.Series(p_values).groupby(periods)
    ranks, sizes = groups.rank(method="max"), groups.transform("size")
    passed = ranks.where(p_values <= rate * ranks / sizes, 1)
    return (rate * passed.groupby(periods).transform("max") / sizes).to_numpy()


def _growth(trends: np.ndarray) -> dict[str, Floats]:
    shares = {
        name: special.expm1(np.where(trends["relative"], trends[field], np.nan))
        for name, field in GROWTH_COLUMNS.items()
    }
    return {"prob_rising": trends["rising"], **shares}


def trend_frame(outcome: Outcome[SeriesRecords]) -> pd.DataFrame:
    """A row for each series at its last period, the surest rise first."""
    results = outcome.results
    trends = np.concatenate([each.trends[-1:] for each in results])
    clear = np.abs(trends["rising"] - 0.5) > CLEAR - 0.5
    frame = pd.DataFrame(
        {
            "unique_id": outcome.ids,
            "ds": join([each.index[-1:] for each in results]),
            **_growth(trends),
            "doubling_time": np.log(2) / np.where(clear & trends["relative"], trends["slope"], np.nan),
            "since": pd.Series(join([each.began for each in results])).where(clear),
            "finding": [
                trend_sentence(str(name), each) for name, each in zip(outcome.ids, results, strict=True)
            ],
        }
    )
    return frame.sort_values(["prob_rising", "growth"], ascending=False, kind="stable", ignore_index=True)


def trend_sentence(name: str, series: SeriesRecords) -> str:
    """The last period's trend in words. Periods shorter than a day are told by the day."""
    trend, step = series.trends[-1], series.step_seconds or np.nan
    if np.isnan(trend["rising"]):
        return f"{name} has too few recent values to show a trend."
    periods = DAY_SECONDS / step if step < DAY_SECONDS and trend["by_day"] else 1
    unit = next((unit for unit, seconds in UNITS.items() if np.isclose(step * periods, seconds)), "period")
    lower, slope, upper = (periods * trend[field] for field in ("lower", "slope", "upper"))
    low, middle, high = (_change(each, trend["relative"]) for each in (lower, slope, upper))
    pace = f"{middle} a {unit} ({LEVEL:.0%} interval {low} to {high})"
    chance = max(trend["rising"], 1 - trend["rising"])
    if chance <= CLEAR:
        return f"{name} has no clear trend: {pace}, with probability {trend['rising']:.2f} that it is rising."
    way, verb = ("rising", "doubling") if slope > 0 else ("falling", "halving")
    sure = "over 0.99" if chance > 0.99 else f"{chance:.2f}"
    time = np.log(2) / abs(slope)
    doubling = f", {verb} every {time:,.{int(time < 10)}f} {unit}s" * bool(
        trend["relative"] and time < SLOWEST
    )
    since = label_text(series.began, 0) + " or earlier" * bool(trend["censored"])
    return f"{name} is {way} (probability {sure}): {pace}{doubling}, since {since}."


def _change(slope: float, relative: bool) -> str:
    if not relative:
        return f"{slope:+z.2g}" if abs(slope) < 100 else f"{slope:+,.0f}"
    percent = 100 * special.expm1(slope)
    return f"{percent:+z,.{0 if abs(percent) >= 10 else 1 if abs(percent) >= 0.2 else 2}f}%"
