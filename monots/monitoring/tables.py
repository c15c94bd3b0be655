"""From the series' records to the ranked table of alarms, and to the table of current trends."""

import numpy as np
import pandas as pd
from scipy import special

from monots.arrays import Floats, Ints
from monots.evaluation.table import join
from monots.execution.outcome import Outcome
from monots.monitoring.alarms import AlarmTest
from monots.monitoring.findings import CLEAR, began_at
from monots.monitoring.job import SeriesRecords
from monots.monitoring.options import MonitorOptions

GROWTH_COLUMNS = {"growth": "slope", "growth_lower": "lower", "growth_upper": "upper"}
TYPES = {
    **dict.fromkeys(["y", "expected", "threshold", "p_value"], float),
    "alarm": bool,
    **dict.fromkeys(["prob_rising", *GROWTH_COLUMNS], float),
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
            "since": pd.Series(join([began_at(each.trends[-1], each.timeline) for each in results])).where(
                clear
            ),
            "finding": [each.finding(str(name)) for name, each in zip(outcome.ids, results, strict=True)],
        }
    )
    return frame.sort_values(["prob_rising", "growth"], ascending=False, kind="stable", ignore_index=True)
