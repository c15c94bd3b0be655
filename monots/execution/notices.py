"""Warnings and errors of many small jobs, kept as data so that they survive workers and are told once."""

import inspect
import re
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, NamedTuple

import pandas as pd

from monots.errors import DataError, FitError, Message, PythonOnly

MOST_KINDS_TOLD = 10
_PARTICULARS = re.compile(r"'[^']*'|\d[\d.,:/ -]*")
# The warnings module has one state for the whole process, which threads must take turns with.
_RECORDING = threading.RLock()


class Notice(NamedTuple):
    unique_id: Any
    message: str
    category: type[Warning]


@contextmanager
def catching() -> Iterator[list[warnings.WarningMessage]]:
    """A list that takes the warnings of a block, which are then not given."""
    with _RECORDING, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


@contextmanager
def recording(unique_id: Any, notices: list[Notice]) -> Iterator[None]:
    """Append the warnings of a block to ``notices``, one of each kind, instead of giving them."""
    with catching() as caught:
        try:
            yield
        finally:
            notices.extend(as_notices(unique_id, caught))


def as_notices(unique_id: Any, caught: list[warnings.WarningMessage]) -> list[Notice]:
    """One of each kind."""
    return one_of_each(Notice(unique_id, str(warning.message), warning.category) for warning in caught)


def one_of_each(notices: Iterable[Notice]) -> list[Notice]:
    """The first notice of each kind, where a kind differs only in names and numbers."""
    return [alike[0] for alike in _by_kind(notices)]


def announce(notices: Iterable[Notice], warn: Callable[..., None] = warnings.warn) -> None:
    """Give one warning for each kind of notice, with the number of other series that it concerns."""
    for alike in _by_kind(notices)[:MOST_KINDS_TOLD]:
        first, others = alike[0], len({notice.unique_id for notice in alike}) - 1
        more = [f" The same goes for {others:,} more series", PythonOnly("; see .notices"), "."] * bool(
            others
        )
        with _RECORDING:
            warn(Message(first.message, *more), first.category, stacklevel=_callers_level())


def notice_frame(notices: Iterable[Notice]) -> pd.DataFrame:
    return pd.DataFrame([notice[:2] for notice in notices], columns=["unique_id", "message"])


def reason_of(error: Exception) -> str:
    """Why a job failed, in one text; an error that monots did not raise is named by its class."""
    return str(error) if isinstance(error, DataError | FitError) else f"{type(error).__name__}: {error}"


def _callers_level() -> int:
    """The ``stacklevel`` of the user's own call."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return sum(1 for _ in takewhile(lambda frame: frame.f_globals["__name__"].startswith("monots."), frames))


def _by_kind(notices: Iterable[Notice]) -> list[list[Notice]]:
    kinds: dict[str, list[Notice]] = {}
    for notice in notices:
        kinds.setdefault(_PARTICULARS.sub("", notice.message), []).append(notice)
    return list(kinds.values())
