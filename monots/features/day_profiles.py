"""The days of a season with many periods in each, and the week that they make."""

from typing import NamedTuple

import numpy as np

from monots import constants
from monots.arrays import Floats, Ints
from monots.features.calendar_effects import CalendarEffect
from monots.features.phases import Grouping, phase_table
from monots.timeline import Timeline


class DayProfiles(NamedTuple):
    """A ``day`` is so many periods, and a ``week`` so many days; 1 if the season knows of none.

    ``usual`` is the season's effect, and ``ticks`` count periods by the wall clock, which may skip or repeat
    an hour. Both run on for a week past the periods that were asked for.
    """

    day: int
    week: int
    usual: Floats
    ticks: Ints

    @classmethod
    def of(cls, layer: CalendarEffect, timeline: Timeline, stop: int) -> "DayProfiles | None":
        """From the shortest season, if it has days."""
        periods = sorted({grouping.period for grouping in layer.tables})
        if not periods or periods[0] < constants.SHORTEST_DAY or periods[0] % 1 or layer.name == "year":
            return None
        day, weekends = int(periods[0]), any(grouping.kind == "kind of day" for grouping in layer.tables)
        week = round(periods[-1] / day) if len(periods) > 1 else 7 if weekends else 1
        phases = phase_table(timeline, stop + 7 * day)
        usual = sum(
            (table[phases[each].phase] for each, table in layer.tables.items()), np.zeros(phases.stop)
        )
        steps = (np.diff(phases[Grouping("cycle", periods[0])].phase) + day // 4) % day - day // 4
        return cls(day, week if week <= 7 else 1, usual, np.append(0, steps.cumsum()))
