"""What monots raises and warns."""

import json
import warnings
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Option:
    """An option that a message names: ``missing="zero"`` in Python is ``--missing zero`` in a shell."""

    name: str
    value: Any = None

    def __str__(self) -> str:
        if isinstance(self.value, str):
            return f"{self.name}={json.dumps(self.value, ensure_ascii=False)}"
        return f"{self.name}={'' if self.value is None else self.value}"


class PythonOnly(str):
    """Words of a message that mean nothing on the command line, such as ``"; see .failures"``."""


class Message(str):
    """Text that keeps its parts, so that each interface can spell the options among them in its own way.

    A part is text, an :class:`Option`, or another message or error. An f-string keeps only the text.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: object) -> Self:
        items = [part if isinstance(part, str | Option) else str(part) for part in parts]
        flat = tuple(part for item in items for part in getattr(item, "parts", (item,)))
        message = super().__new__(cls, "".join(map(str, flat)))
        message.parts = flat
        return message

    def __str__(self) -> str:
        return self  # so str(error) keeps the parts too


class _WithOptions(Exception):
    """Takes the parts of a :class:`Message`."""

    def __init__(self, *parts: object) -> None:
        super().__init__(Message(*parts))

    @property
    def options(self) -> tuple[Option, ...]:
        """The options that the message names."""
        return tuple(part for part in Message(self).parts if isinstance(part, Option))


class DataError(_WithOptions, ValueError):
    """The input cannot be used as it stands; the message names the cause and what settles it."""


class FitError(_WithOptions, RuntimeError):
    """A model could not be fitted to input that is itself valid."""


class DataNotice(_WithOptions, UserWarning):
    """The input was read in a way that its owner should know about."""


def notice(*parts: object) -> None:
    warnings.warn(DataNotice(*parts), stacklevel=3)
