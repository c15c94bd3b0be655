"""The door: pandas objects come in, and arrays on a regular calendar go out."""

from monots.timeline.base import Timeline
from monots.timeline.door import prepare
from monots.timeline.history import History, is_counts
from monots.timeline.inference import infer_timeline
from monots.timeline.later import extend, with_future

__all__ = ["History", "Timeline", "extend", "infer_timeline", "is_counts", "prepare", "with_future"]
