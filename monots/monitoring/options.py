"""What a user asks of the monitor."""

from dataclasses import dataclass
from numbers import Real

from monots.errors import DataError, Option
from monots.features.holiday import holiday_calendar
from monots.features.periods import Season, check_season

# The last two of each are the words and signs that the models and the tests of monotonicity take.
SIGNS = {
    **dict.fromkeys(("up", "increasing", 1), (1,)),
    **dict.fromkeys(("down", "decreasing", -1), (-1,)),
    "both": (1, -1),
}


@dataclass(frozen=True)
class MonitorOptions:
    """As in :func:`monots.monitor`."""

    alpha: float = 0.01
    direction: str | int = "up"
    fdr: float | None = None
    season: Season = "auto"
    family: str = "auto"
    holidays: str | None = None

    def __post_init__(self) -> None:
        for name in ("alpha", "fdr")[: 1 + (self.fdr is not None)]:
            if not isinstance(rate := getattr(self, name), Real) or not 0 < float(rate) < 0.5:
                raise DataError(Option(name), f" must be above 0 and below 0.5, such as 0.05, not {rate!r}.")
        if isinstance(self.direction, bool) or self.direction not in list(SIGNS):
            raise DataError(Option("direction"), f' must be "up", "down" or "both", not {self.direction!r}.')
        if self.family not in ("auto", "count", "continuous"):
            raise DataError(
                Option("family"), f' must be "auto", "count" or "continuous", not {self.family!r}.'
            )
        check_season(self.season)
        if self.holidays is not None:
            holiday_calendar(self.holidays)

    @property
    def signs(self) -> tuple[int, ...]:
        return SIGNS[self.direction]
