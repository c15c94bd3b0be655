"""Read the files that people really have into the long table ``unique_id, ds, y``."""

from monots.reading.reader import Reading, count_events, read_series, read_table
from monots.timeline.partial import whole_periods

__all__ = ["Reading", "count_events", "read_series", "read_table", "whole_periods"]
