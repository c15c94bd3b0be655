"""Work that pauses between its stages, so that several series can take each stage in turn.

A whole fit runs more code than a processor's caches hold. One stage does not, so it is quicker for the next
series than for the first.
"""

from collections.abc import Generator
from typing import TypeVar

Result = TypeVar("Result")
Stages = Generator[None, None, Result]


def finish(stages: Stages[Result]) -> Result:
    """The result, with no pauses."""
    while True:
        try:
            next(stages)
        except StopIteration as end:
            return end.value
