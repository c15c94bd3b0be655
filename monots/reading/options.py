"""The options of a reading, checked once."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from monots.errors import DataError, Option
from monots.timeline.bins import Bins, parse_bins
from monots.timeline.prepare import AGGREGATES, MISSING, check_option

CHOICES = {
    "aggregate": AGGREGATES,
    "missing": MISSING,
    "date_order": ("dmy", "mdy", "ymd"),
    "decimal": (".", ","),
    "weeks": ("iso", "mmwr"),
    "layout": ("long", "wide", "dates", "events"),
}
Names = Hashable | Iterable[Hashable]


@dataclass(frozen=True)
class Options:
    """The keywords of :func:`monots.read_series`, with each list of columns as a tuple of text."""

    time: tuple[str, ...] = ()
    value: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    as_of: tuple[str, ...] = ()
    na_values: tuple[str, ...] = ()
    freq: Bins | None = None
    tz: Any = None
    end: Any = None
    cumulative: bool = False
    aggregate: str | None = None
    missing: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    date_order: str | None = None
    date_format: str | None = None
    decimal: str | None = None
    weeks: str | None = None
    layout: str | None = None
    hub_locations: tuple[str, ...] | None = None  # for a hub: its locations, or () if they are not known

    def __post_init__(self) -> None:
        for name in ("time", "value", "id", "covariates", "groups", "as_of", "na_values"):
            object.__setattr__(self, name, _texts(getattr(self, name)))
        if len(self.as_of) > 1:
            raise DataError(Option("as_of"), f" names one column, not {len(self.as_of)}.")
        for name, allowed in CHOICES.items():
            given = getattr(self, name)
            given = given.lower() if isinstance(given, str) else given
            check_option(name, given, allowed)
            object.__setattr__(self, name, given)
        if self.freq is not None and not isinstance(self.freq, Bins):
            object.__setattr__(self, "freq", parse_bins(self.freq))
        if isinstance(self.tz, str):
            object.__setattr__(self, "tz", _zone(self.tz))


def _texts(names: Any) -> tuple[str, ...]:
    if names is None:
        return ()
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (str(names),)
    return tuple(dict.fromkeys(map(str, names)))


def _zone(name: str) -> str:
    name = "UTC" if name.lower() == "utc" else name
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise DataError(
            Option("tz", name), " is not a time zone. Give a name such as 'Europe/Berlin'."
        ) from None
    return name
