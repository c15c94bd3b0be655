"""Ask whether some times lie on a regular calendar."""

import pandas as pd

from monots.arrays import Ints
from monots.errors import DataError
from monots.timeline import Timeline
from monots.timeline.frequency import place


def calendar_of(times: pd.Index, missing: str | None = None) -> tuple[Timeline, Ints] | None:
    """The calendar and each time's position on it, if there is one."""
    try:
        return place(times, missing=missing)
    except DataError:
        return None


def coverage(times: pd.Index) -> float:
    """The share of their calendar that distinct times fill; 0 if they have none."""
    found = calendar_of(times)
    return len(times) / (int(found[1].max()) + 1) if found else 0
