"""What is said on standard error: notices and errors as plain lines, in the command line's own terms."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from typing import Any

import typer

from monots.cli import options
from monots.errors import DataError, DataNotice, FitError

_FLAGS = {
    field.name: "--" + field.name.replace("_", "-")
    for group in vars(options).values()
    if is_dataclass(group)
    for field in fields(group)
} | {"h": "--horizon", "target": "--hub"}
# Quoted text and a model with its arguments are matched first, and kept as they are.
_KEYWORD = re.compile(
    r"""(?<![\w=])(?:'[^']*'|"[^"]*")|\b[A-Z]\w+\((?:[^()]|\([^()]*\))*\)"""
    r"""|\b(?P<name>[a-z_]+)=(?P<value>'[^']*'|"[^"]*"|True|\d+)?"""
)
_PYTHON_ONLY = re.compile(r"; see \.(?:notices|failures)| of monots\.read_series|monots\.count_events, or ")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Text with its control characters spelled out, so that no name can move the cursor or forge a line."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def say(text: str) -> None:
    """Write a line to standard error. If nobody reads it, the work goes on."""
    with suppress(BrokenPipeError):
        print(printable(text), file=sys.stderr, flush=True)


def with_flags(message: str) -> str:
    """A message of the library, with ``missing="zero"`` as ``--missing zero``."""

    def flag(match: re.Match[str]) -> str:
        if match["name"] not in _FLAGS:
            return match[0]
        value = match["value"] or "True"
        value = value[1:-1] if re.fullmatch(r"""['"][\w/-]+['"]""", value) else value
        return _FLAGS[match["name"]] + f" {value}" * (value != "True")

    return _KEYWORD.sub(flag, _PYTHON_ONLY.sub("", message))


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
