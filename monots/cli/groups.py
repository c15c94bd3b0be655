"""Commands whose options come in groups: typer sees them flat, and the command gets one object a group."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any

import typer
from typer.core import TyperCommand

from monots.cli.messages import plain_messages

Command = Callable[..., None]


def register(app: typer.Typer, *examples: str) -> Callable[[Command], Command]:
    """Add a command. Each parameter that is annotated with a dataclass stands for that class's fields."""

    def add(command: Command) -> Command:
        parameters = inspect.signature(command).parameters
        groups: dict[str, Any] = {
            name: given.annotation for name, given in parameters.items() if is_dataclass(given.annotation)
        }
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        def flat(**values: Any) -> None:
            for name, group in groups.items():
                values[name] = group(**{field: values.pop(field) for field in members[name]})
            with plain_messages():
                command(**values)

        expanded = [
            each for name in parameters for each in members.get(name, {"": parameters[name]}).values()
        ]
        flat.__signature__ = inspect.Signature(expanded)  # type: ignore[attr-defined]
        flat.__annotations__ = {each.name: each.annotation for each in expanded}
        titles = {field: group.__doc__ for name, group in groups.items() for field in members[name]}
        epilog = "\n  ".join(["\b\nExamples:", *examples])
        app.command(command.__name__, cls=_in_sections(titles), help=command.__doc__, epilog=epilog)(flat)
        return command

    return add


def _in_sections(titles: dict[str, str]) -> type[TyperCommand]:
    class Sectioned(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            sections: dict[str, list[tuple[str, str]]] = {}
            for parameter in self.params:
                if record := parameter.get_help_record(ctx):
                    sections.setdefault(titles.get(str(parameter.name), "Input"), []).append(record)
            for title, records in sections.items():
                with formatter.section(title):
                    formatter.write_dl(records, col_max=26)

    return Sectioned
