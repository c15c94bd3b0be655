"""What a panel hands to each of its series."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from monots.features.shared_calendar import PanelCalendar
from monots.features.shared_responses import SharedSlope, Slope
from monots.models.auto.direct import DirectModel
from monots.models.auto.priors import Priors


@dataclass(frozen=True, eq=False)
class PanelPrior:
    """From so many ``series``, whose index has those seasonal ``periods``."""

    series: int
    calendar: PanelCalendar
    periods: tuple[float, ...]
    slopes: Mapping[Slope, SharedSlope] = field(default_factory=dict)
    dynamics: Priors = field(default_factory=Priors)
    direct: DirectModel | None = None
