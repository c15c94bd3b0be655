"""Parse a whole column of timestamps at once, which is what makes long logs quick to read."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from monots.errors import DataError, Option

_ISO_STAMP = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?(\.\d+)?(Z| UTC|\+00:?00)?")


def parse_timestamps(cells: Any, sample: Sequence[str], date_format: str | None) -> pd.DatetimeIndex | None:
    """The cells by ``date_format`` or by the sample's usual ISO form; None if there is neither."""
    if date_format:
        try:
            return pd.to_datetime(cells, format=date_format, errors="coerce", utc="%z" in date_format)
        except (ValueError, re.error) as error:
            raise DataError(Option("date_format", date_format), f" cannot be used: {error}") from None
    forms = Counter(map(_iso_form, sample))
    form = max(forms, key=forms.__getitem__, default=None)
    if form is None:
        return None
    pattern, zone = form
    if zone:
        # pandas is several times slower once a format holds a zone.
        cut = -len(zone)
        cells = [cell[:cut] if cell.endswith(zone) else "" for cell in cells]
    stamps = pd.to_datetime(cells, format=pattern, errors="coerce", cache=False)
    return stamps.tz_localize("UTC") if zone else stamps


def _iso_form(text: str) -> tuple[str, str] | None:
    found = _ISO_STAMP.fullmatch(text)
    return found and (
        f"%Y-%m-%d{found[1]}%H:%M{':%S' * bool(found[2])}{'.%f' * bool(found[3])}",
        found[4] or "",
    )
