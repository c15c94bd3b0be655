"""What is said on standard error: notices and errors as plain lines, in the command line's own terms."""

import os
import re
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from typing import Any

import typer

from monots.cli import options
from monots.errors import DataError, DataNotice, FitError, Message, Option, PythonOnly

_FLAGS = {
    field.name: "--" + field.name.replace("_", "-")
    for group in vars(options).values()
    if is_dataclass(group)
    for field in fields(group)
} | {"h": "--horizon", "target": "--hub", "config": "--hub-config"}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that no name can move the cursor or forge a line."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str) -> None:
    """Write a line to standard error. If nobody reads it, the work goes on."""
    with suppress(BrokenPipeError):
        print(printable(text), file=sys.stderr, flush=True)


def with_flags(message: str) -> str:
    """A message of the library, with the option ``missing="zero"`` as ``--missing zero``."""
    parts = (part for part in Message(message).parts if not isinstance(part, PythonOnly))
    return "".join(_as_flag(part) if isinstance(part, Option) else part for part in parts)


def _as_flag(option: Option) -> str:
    if option.name not in _FLAGS:
        return str(option)
    if option.value is None or option.value is True:
        return _FLAGS[option.name]
    value = str(option.value)
    # A lone mark, as in --decimal ',', would be lost in the sentence.
    return f"{_FLAGS[option.name]} {shlex.quote(value) if value.strip('.,') else repr(value)}"


@contextmanager
def plain_messages() -> Iterator[None]:
    """Show each warning once, as a line. End on bad input with a line too, and on a closed pipe with none."""
    shown: set[str] = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if (text := str(message)) not in shown:
            shown.add(text)
            say(f"Note: {with_flags(text)}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", DataNotice)
        warnings.filterwarnings("ignore", r"[\d,]+ series failed", DataNotice)  # the commands list them
        warnings.showwarning = show
        try:
            yield
            sys.stdout.flush()
        except BrokenPipeError:
            # Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (DataError, FitError, OSError) as error:
            say(f"Error: {with_flags(str(error))}")
            raise typer.Exit(1) from None


@contextmanager
def compiling_notice() -> Iterator[None]:
    """Explain the wait, once, if a kernel has to be compiled."""
    from numba.core import event

    class Announcer(event.Listener):
        told = False

        def on_start(self, started: Any) -> None:
            if not self.told:
                self.told = True
                later = (
                    "Later runs reuse them."
                    if started.data["dispatcher"].stats.cache_path
                    else "To keep them for later runs, set NUMBA_CACHE_DIR to a writable folder."
                )
                say(f"Compiling numerical routines, which takes some seconds. {later}")

        def on_end(self, ended: Any) -> None:
            """The next line of output shows that it is over."""

    with event.install_listener("numba:compile", Announcer()):
        yield
