"""The option that every built-in model has for public holidays."""

from dataclasses import dataclass

from monots.features.holiday import holiday_calendar
from monots.models.base import BaseModel


@dataclass(frozen=True, repr=False, kw_only=True)
class HolidayModel(BaseModel):
    """A model that takes the public holidays of a place out of the series, as offsets."""

    holidays: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.holidays is not None:
            holiday_calendar(self.holidays)
