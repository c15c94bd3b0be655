"""Tests against a baseline that agree with a backtest's verdict."""

from itertools import combinations

import numpy as np
import pandas as pd

from monots.evaluation.result import Backtest
from monots.evaluation.significance import holm


def against_baseline(bt: Backtest, models: pd.Index, baseline: str) -> pd.Series:
    """P-values with the verdict's own adjustment, for every pair of models, so that the two agree."""
    against = {name: bt.compare(name)["p_unadjusted"] for name in models[:-1]}
    pairs = list(combinations(models, 2))
    adjusted = holm(np.array([against[first][second] for first, second in pairs]))
    others = {
        pair[pair[0] == baseline]: p for pair, p in zip(pairs, adjusted, strict=True) if baseline in pair
    }
    return pd.Series(others, dtype=float)
