"""The door: pandas objects come in, and arrays on a regular calendar go out."""

from monots.timeline.base import Timeline
from monots.timeline.door import extend, prepare, with_future
from monots.timeline.history import History, is_counts
from monots.timeline.inference import infer_timeline

__all__ = ["History", "Timeline", "extend", "infer_timeline", "is_counts", "prepare", "with_future"]
