"""Read the files that people really have into the long table ``unique_id, ds, y``."""

from monots.reading.partial import whole_periods
from monots.reading.reader import Reading, count_events, read_series, read_table

__all__ = ["Reading", "count_events", "read_series", "read_table", "whole_periods"]
