"""Tables in the columns of Nixtla's libraries."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from monots.distributions.forecast import Forecast
from monots.distributions.levels import central_levels, quantile_column
from monots.errors import DataError, notice
from monots.evaluation import Backtest, PanelForecast


def to_nixtla(result: Backtest | Forecast | PanelForecast, level: ArrayLike | None = 95) -> pd.DataFrame:
    """Lay out a backtest as Nixtla's ``cross_validation`` does, or a forecast as its ``forecast`` does.

    A backtest keeps the rows that its own summary scores: those with a known value that every compared model
    forecast. So utilsforecast compares the models on equal terms.

    Parameters
    ----------
    result : Backtest, Forecast or PanelForecast
    level : float, sequence of float or None
        Central intervals in percent, as in Nixtla. A backtest holds 10, 20, ... 90, 95 and 98, and any other
        whose two quantiles were among its ``levels``.

    Returns
    -------
    pandas.DataFrame
        ``unique_id`` and ``ds``; ``cutoff`` and ``y`` for a backtest; and for each model ``M`` its mean under
        that name, ``M-lo-95`` and ``M-hi-95``.

    Examples
    --------
    >>> import monots
    >>> list(to_nixtla(monots.backtest(monots.load_dataset("nile"), monots.Naive())))
    ['unique_id', 'ds', 'cutoff', 'y', 'Naive', 'Naive-lo-95', 'Naive-hi-95']
    """
    if not isinstance(result, Backtest | Forecast | PanelForecast):
        raise DataError(f"Give a backtest or a forecast, not a {type(result).__name__}.")
    ends = _interval_ends(level)
    table = result.to_frame(list(ends.values()) or 0.5)
    if isinstance(result, Backtest):
        keys, blocks = ["unique_id", "ds", "cutoff", "y"], _scored_blocks(result, table)
    else:
        keys, blocks = ["unique_id", "ds"], {result.model: table}
    sources = {"": "mean"} | {suffix: quantile_column(end) for suffix, end in ends.items()}
    wide = next(iter(blocks.values()))[keys].reset_index(drop=True)
    for model, block in blocks.items():
        for suffix, column in sources.items():
            if model + suffix in wide:
                raise DataError(f"The column {model + suffix!r} is taken. Give that model another name.")
            wide[model + suffix] = block[column].to_numpy(np.float64)
    periods = [key for key in keys if isinstance(wide[key].dtype, pd.PeriodDtype)]
    return wide.assign(**{key: wide[key].dt.to_timestamp() for key in periods})


def _interval_ends(level: ArrayLike | None) -> dict[str, float]:
    """The quantile behind each column's suffix, from the lowest up."""
    try:
        percents = np.asarray(() if level is None else level, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        raise DataError(f"level must be percents, such as [80, 95], not {level!r}.") from None
    ends = {}
    for percent in percents:
        if not 1 <= percent < 100:
            hint = f" Did you mean {100 * percent:g}?" if 0 < percent < 1 else ""
            raise DataError(f"level is in percent, from 1 to below 100, not {percent:g}.{hint}")
        ends[f"-lo-{percent:g}"], ends[f"-hi-{percent:g}"] = central_levels(percent / 100)
    return dict(sorted(ends.items(), key=lambda end: end[1]))


def _scored_blocks(backtest: Backtest, table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of each compared model, which line up with those of the others."""
    scored = backtest.summary()["forecasts"]
    blocks = {model: table[table["model"] == model] for model in backtest.models if scored[model]}
    if not blocks:
        raise DataError("No forecast of this backtest could be scored; see .failures.")
    if table["failed"].any():
        notice("Forecasts that one model failed to make are left out for every model; see .failures.")
    unusable = [(block["failed"] | block["y"].isna()).to_numpy() for block in blocks.values()]
    return {model: block[~np.any(unusable, axis=0)] for model, block in blocks.items()}
