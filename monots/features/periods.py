"""Which seasonal periods a model should consider."""

from collections.abc import Sequence
from numbers import Real
from typing import Literal

from monots.errors import DataError
from monots.timeline import Timeline

Season = Literal["auto"] | float | Sequence[float] | None


def check_season(season: Season) -> Literal["auto"] | tuple[float, ...]:
    """``"auto"``, or the given periods in increasing order; none for ``None`` and 1."""
    if isinstance(season, str) and season == "auto":
        return "auto"
    periods: list = [] if season is None else list(season) if hasattr(season, "__iter__") else [season]
    if not all(
        isinstance(p, Real) and not isinstance(p, bool) and (p == 1 or 2 <= float(p) <= 1e7) for p in periods
    ):
        raise DataError(f'season must be "auto", None, or one or more periods of at least 2, not {season!r}.')
    return tuple(sorted({float(period) for period in periods if period > 1}))


def seasonal_periods(season: Season, timeline: Timeline) -> tuple[float, ...]:
    """The periods in steps, shortest first: the calendar's own for ``"auto"``."""
    checked = check_season(season)
    return timeline.seasons if checked == "auto" else checked
