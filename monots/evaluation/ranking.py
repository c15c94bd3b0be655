"""Summaries and comparisons of models, on the forecasts that all of them made."""

from itertools import accumulate, combinations

import numpy as np
import pandas as pd

from monots.arrays import Floats
from monots.errors import DataError
from monots.evaluation.significance import (
    CONFIDENCE,
    Inference,
    holm,
    mean_difference,
    mean_ratio,
    share_interval,
)
from monots.evaluation.table import SUMMARY_COVERAGES, ScoreTable

# Each summary score, and the score of single forecasts that it averages.
SCORES = {
    "wis": "wis",
    "crps": "crps",
    "log_score": "log_score",
    "mae": "absolute_error",
    "rmse": "squared_error",
    "mase": "scaled_error",
}
GROUPS = {"step": "step", "unique_id": "series", "cutoff": "cutoff"}
LIST_WIDTH = 60


def summarise(table: ScoreTable, by: str | None) -> pd.DataFrame:
    """Mean scores of each model, best first, overall or within each group."""
    if by is not None and by not in GROUPS:
        raise DataError(f'by must be "step", "unique_id", "cutoff" or None, not {by!r}.')
    keys = table.rows[GROUPS[by]] if by else np.zeros(len(table.rows))
    groups, labels = pd.factorize(keys, sort=True)

    def totals(values: np.ndarray) -> Floats:
        return np.array([np.bincount(groups, row, len(labels)) for row in values], dtype=float)

    counted = table.common & table.ranked[:, None]
    forecasts = totals(counted)
    columns = {}
    for name, source in (SCORES | {name: name for name in SUMMARY_COVERAGES}).items():
        losses = table.scores[source] if by == "unique_id" else table.losses(source)
        columns[name] = totals(np.where(counted, losses, 0)) / np.where(forecasts, forecasts, np.nan)
    columns["rmse"] **= 0.5
    errors, sizes = (totals(np.where(counted, term, 0)) for term in table.bias_terms)
    # Where every value was 0, the series' usual size stands in for theirs.
    columns["bias"] = errors / np.where(sizes, sizes, np.where(forecasts, forecasts, np.nan))
    columns["forecasts"] = forecasts.astype(np.int64)
    # A failure spoils every step of its origin, and counts once.
    steps = table.rows["step"].to_numpy()
    columns["failures"] = totals(table.failed & ((steps == steps[0]) | (by == "step"))).astype(np.int64)

    order = best_first(table)
    index = pd.Index(table.models, name="model")[order]
    if by:
        labels = table.ids[labels] if by == "unique_id" else labels
        index = pd.MultiIndex.from_product([index, labels], names=["model", by])
    summary = pd.DataFrame({name: values[order].ravel() for name, values in columns.items()}, index)
    if table.is_panel and not by:
        summary = summary.assign(**{name: rate[order] for name, rate in _win_rates(table).items()})
    return summary


def best_first(table: ScoreTable, score: str = "wis") -> np.ndarray:
    """The positions of the models by mean score, with any that could not be compared last."""
    totals = table.losses(SCORES[score])[:, table.common].sum(axis=1)
    return np.argsort(np.where(table.ranked, totals, np.nan), kind="stable")


def compare(table: ScoreTable, baseline: str, score: str, overlap: int) -> pd.DataFrame:
    """Skill of every other model against ``baseline``, best first."""
    if score not in SCORES:
        raise DataError(f"score must be one of {', '.join(SCORES)}, not {score!r}.")
    base = table.models.index(baseline)
    others = [model for model in best_first(table, score) if model != base]
    by_origin = _by_origin(table, score)
    estimates = [_skill(by_origin[model], by_origin[base], score, overlap) for model in others]
    skill, lower, upper, p_values = np.array(estimates, dtype=float).reshape(-1, 4).T
    contests, _ = table.totals(table.losses(SCORES[score]), "series" if table.is_panel else "origin")
    columns = {
        "baseline": baseline,
        "skill": skill,
        "lower": lower,
        "upper": upper,
        "p_value": holm(p_values),
        "p_unadjusted": p_values,
        "win_rate": [_win_share(contests[model], contests[base]) for model in others],
        "origins": by_origin.shape[1],
    }
    return pd.DataFrame(columns, pd.Index(table.models, name="model")[others])


def skill_as_in_verdict(table: ScoreTable, baseline: str, overlap: int) -> pd.DataFrame:
    """:func:`compare` by WIS with the verdict's p-values. ``by_luck``: the interval alone would mislead."""
    skill = compare(table, baseline, "wis", overlap)
    p_values = _pairwise_p_values(table, overlap)[table.models.index(baseline)]
    skill["p_value"] = pd.Series(p_values, table.models)[skill.index]
    return skill.assign(by_luck=(skill["lower"] * skill["upper"] > 0) & (skill["p_value"] >= 1 - CONFIDENCE))


def verdict(table: ScoreTable, overlap: int) -> str:
    """Who won by WIS, and over whom the lead is clear."""
    order = [model for model in best_first(table) if table.ranked[model]]
    if not order:
        return "No forecast could be scored: every fit failed, or no later value is known."
    losses = _by_origin(table, "wis")
    origins = losses.shape[1]
    scope = f"{origins:,} origin{'s' * (origins != 1)}" + f" of {len(table.ids):,} series" * table.is_panel
    left_out = [name for name, ranked in zip(table.models, table.ranked, strict=True) if not ranked]
    aside = f" ({_listed(left_out)} failed too often to be compared)" if left_out else ""
    best, *rivals = (table.models[model] for model in order)
    if not rivals:
        return f"Only {best} was scored{aside}, over {scope}, so there is nothing to compare it with."

    # The winner was picked after the fact, so its lead must survive a correction for every pair of models.
    p_values = _pairwise_p_values(table, overlap)[order[0], order[1:]]
    beaten = [name for name, p in zip(rivals, p_values, strict=True) if p < 1 - CONFIDENCE]
    close = [name for name in rivals if name not in beaten]
    lead = 1 - mean_ratio(losses[order[0]], losses[order[1]], overlap).value
    margin = f"{lead:.{0 if lead >= 0.095 else 1}%} below" if lead >= 0.0005 else "level with"
    result = f"{best} had the lowest WIS over {scope}, {margin} that of {rivals[0]}{aside}"
    if not close:
        return f"{result}. Its lead is clear, even allowing for its being picked after the fact."
    if np.isnan(p_values).all():
        return (
            f"{result}. There is no clear difference: the origins are too few, or overlap too much, to tell."
        )
    if not beaten:
        return f"{result}. There is no clear difference between it and {_listed(close, 'or')}."
    return (
        f"{result}. It is clearly better than {_listed(beaten)}, "
        f"but there is no clear difference between it and {_listed(close, 'or')}."
    )


def _pairwise_p_values(table: ScoreTable, overlap: int) -> Floats:
    """Model by model, for equal WIS, with Holm's adjustment for every pair of those that are ranked."""
    losses, pairs = _by_origin(table, "wis"), list(combinations(np.flatnonzero(table.ranked), 2))
    adjusted = holm(np.array([mean_difference(losses[a], losses[b], overlap).p_value for a, b in pairs]))
    p_values = np.full((len(losses), len(losses)), np.nan)
    for (a, b), p in zip(pairs, adjusted, strict=True):
        p_values[a, b] = p_values[b, a] = p
    return p_values


def _by_origin(table: ScoreTable, score: str) -> Floats:
    """Losses pooled over steps and series, which move together, scaled to average to the summary's mean."""
    sums, sizes = table.totals(table.losses(SCORES[score]), "origin")
    return sums / sizes.mean() if len(sizes) else sums


def _skill(losses: Floats, baseline: Floats, score: str, overlap: int) -> Inference:
    if score == "log_score":
        # A log score has no natural zero, so the ratio is that of the probabilities given to what happened.
        estimate = mean_difference(losses, baseline, overlap)
        ratios = np.exp(np.minimum(estimate[:3], 700))
    else:
        estimate = mean_ratio(losses, baseline, overlap)
        ratios = np.array(estimate[:3]) ** (0.5 if score == "rmse" else 1)
    skill, upper, lower = 1 - ratios
    return Inference(skill, lower, upper, estimate.p_value)


def _win_share(losses: Floats, rival: Floats) -> float:
    """The share of contests won, a tie being half."""
    if not losses.size or not rival.size or np.isnan(losses).any() or np.isnan(rival).any():
        return np.nan
    return float(np.mean(np.where(np.isclose(losses, rival, rtol=1e-9, atol=0), 0.5, losses < rival)))


def _win_rates(table: ScoreTable) -> dict[str, Floats]:
    """How often each model has a lower WIS on a series than a rival does."""
    by_series, _ = table.totals(table.losses("wis"), "series")
    models = np.arange(len(table.models))
    rate = np.array([_win_share(by_series[m], by_series[table.ranked & (models != m)]) for m in models])
    lower, upper = share_interval(rate, by_series.shape[1])
    return {"win_rate": rate, "win_rate_lower": lower, "win_rate_upper": upper}


def _listed(names: list[str], conjunction: str = "and") -> str:
    """As many names as a sentence can carry, and a count of the rest."""
    shown = max(1, sum(width <= LIST_WIDTH for width in accumulate(len(name) + 2 for name in names)))
    if len(names) > shown + 1:
        names = [*names[:shown], f"{len(names) - shown} other models"]
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}" if len(names) > 1 else names[0]
