"""From a backtest to its page."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from monots import __version__
from monots.errors import DataError
from monots.evaluation import Backtest
from monots.execution.notices import recording
from monots.output import atomic_path, check_writable
from monots.plots.backtest import reach_in_words
from monots.plots.monotonicity import p_in_words
from monots.report import decision, figures, tables
from monots.timeline import is_counts


def write_report(bt: Backtest, path: str | os.PathLike[str]) -> Path:
    """Write a backtest as one HTML page, with no scripts and no links to other files.

    It opens with the verdict, the current forecast and the best model's record. The leaderboard, calibration,
    the fitted shape, the monotonicity tests, the failures and the settings follow. For the forecast and the
    shape, a model is fitted once more, to all the data. Those and the tests are of a panel's largest series.

    Parameters
    ----------
    bt : Backtest
    path : str or path
        A file that is already there is replaced only once the new one is whole.

    Returns
    -------
    pathlib.Path
        The file written.

    Examples
    --------
    >>> write_report(monots.backtest(y, h=7), "backtest.html")
    """
    if not isinstance(bt, Backtest):
        raise DataError(f"A report is made from the result of monots.backtest, not a {type(bt).__name__}.")
    destination = check_writable(path)
    with recording(None, []):  # the backtest has given its notices, and names are repeated outside the images
        page = _templates().get_template("report.html").render(_contents(bt))
    with atomic_path(destination) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
    return destination


def _contents(bt: Backtest) -> dict[str, Any]:
    board = tables.leaderboard(bt)
    scored = [row for row in board if row["forecasts"]]
    names, ranking = [row["model"] for row in scored], [row["model"] for row in board]
    forecasts, sizes = figures.forecasts(bt, names[0] if names else None)
    history, step = bt.history(sizes.index[0]), bt.settings["step"]
    baseline = next(row["model"] for row in board if row["is_baseline"])
    return {
        "version": __version__,
        "bt": bt,
        "panel": len(bt.ids) > 1,
        "example": sizes.index[0],
        "frequency": history.timeline.description,
        "counts": is_counts(history, "auto"),
        "in_phase": any(step and step % season == 0 for season in history.timeline.seasons),
        "reach": reach_in_words(bt),
        "additive": bool(is_counts(history, "auto") or (history.y == 0).any()),
        "outlooks": decision.current_forecasts(bt, names[0] if names else None, sizes),
        "record": decision.track_record(bt, names, baseline, sizes) if names else None,
        "board": board,
        "scored": scored,
        "series": tables.by_series(bt, names, sizes),
        "forecasts": forecasts,
        "scores": figures.scores(bt, names),
        "shape": figures.shape(bt, ranking, history),
        "tests": figures.tests(bt, history),
        "failures": tables.failures(bt),
        "notices": tables.notices(bt),
        "settings": tables.settings(bt, history),
        "models": tables.models(bt),
    }


def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("monots.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "percent": _percent, "count": _count, "p": p_in_words}
    return environment


def _number(value: float, beside: float | None = None) -> str:
    """Three figures or more, with the decimals of the number ``beside`` it so that a column lines up."""
    if not np.isfinite(value):
        return "–" if np.isnan(value) else "∞"
    size = abs(beside if beside and np.isfinite(beside) else value) or 1
    if not 1e-4 <= size < 1e12 or abs(value) >= 1e12:
        return f"{value:.3g}"
    return f"{value:z,.{max(2 - int(np.floor(np.log10(size))), 0)}f}".replace("-", "−")


def _percent(value: float, sign: str = "") -> str:
    if not np.isfinite(value):
        return "–" if np.isnan(value) else "∞" if value > 0 else "−∞"
    return f"{value:{sign}z,.{int(abs(value) < 0.0995 and bool(sign or value))}%}".replace("-", "−")


def _count(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' * (number != 1 and noun[-1:] not in 's')}".strip()
