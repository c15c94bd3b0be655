"""From a series or a frame to a :class:`Panel`: arrays on a regular calendar."""

from monots.timeline.base import Timeline
from monots.timeline.frequency import infer_timeline
from monots.timeline.history import History, is_counts
from monots.timeline.panel import Panel
from monots.timeline.prepare import prepare
from monots.timeline.reader import ReadOptions
from monots.timeline.roles import Roles
from monots.timeline.update import extend, with_future

__all__ = [
    "History",
    "Panel",
    "ReadOptions",
    "Roles",
    "Timeline",
    "extend",
    "infer_timeline",
    "is_counts",
    "prepare",
    "with_future",
]
