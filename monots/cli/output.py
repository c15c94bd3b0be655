"""Where results go. Every path is checked before the work, and no file is replaced until all are written."""

import io
import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
import typer

from monots.cli.formats import aligned, write_csv, write_json
from monots.cli.messages import printable, say, with_flags
from monots.cli.options import Output
from monots.datasets import CATALOGUE, dataset_path
from monots.errors import DataError
from monots.output import atomic_path, check_writable, file_identity

FORMATS = ("table", "csv", "json", "parquet")
SUFFIXES = {"": "csv", ".csv": "csv", ".json": "json", ".parquet": "parquet"}
PICTURES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
SCREEN_ROWS = 30
LISTED_FAILURES = 20

Writer = Callable[[Path], object]


class Destinations:
    """The destinations of one command, none of which may be one of its ``inputs``."""

    def __init__(self, output: Output, *inputs: str | None, report: str | None = None) -> None:
        given = {"output": None if output.output == "-" else output.output, "report": report}
        given |= {name: getattr(output, name, None) for name in ("plot", "failures")}
        self.paths = {name: check_writable(path) for name, path in given.items() if path is not None}
        _refuse_clashes(self.paths, inputs)
        self.format = _format(self.paths.get("output"), output.format)
        self._failure_format = _format(self.paths.get("failures"), None)
        self._most_rows = None if output.format else SCREEN_ROWS
        self._writers: dict[str, Writer] = {}
        if (plot := self.paths.get("plot")) and plot.suffix.lower() not in PICTURES:
            raise DataError(f"The name of a plot must end in {', '.join(PICTURES)}, unlike {plot}.")

    @property
    def for_people(self) -> bool:
        """Whether the table is to be read as it is, rather than by a program."""
        return self.format == "table"

    def attach(self, name: str, write: Writer) -> None:
        """Have a file written along with the table, if its option was given."""
        if name in self.paths:
            self._writers[name] = write

    def attach_plot(self, draw: Callable[[], Any]) -> None:
        self.attach("plot", partial(_save_plot, draw))

    def attach_failures(self, failures: pd.DataFrame) -> None:
        """List what failed: a line for each series, or each model on a series, with the first reason."""
        self.attach("failures", partial(_write_file, failures, self._failure_format, False))
        cases = failures.assign(model=failures.get("model")).groupby(["unique_id", "model"], dropna=False)
        # A list of the first reason is not turned into plain text.
        firsts = cases["reason"].agg([lambda reasons: [reasons.iloc[0]], "size"])
        for (series, model), ([reason], count) in firsts.head(LISTED_FAILURES).iterrows():
            where = "" if pd.isna(model) else f" by {model} at {count:,} origin{'s' * (count > 1)}"
            say(f"Failed: {series!r}{where}: {with_flags(reason)}")
        if (more := len(firsts) - LISTED_FAILURES) > 0:
            say(f"Failed: {more:,} more; --failures FILE lists them all.")

    def send(
        self, table: pd.DataFrame, *, title: str = "", remarks: Sequence[str] = (), exact: bool = False
    ) -> None:
        """Write the files, and print the table unless it is one of them.

        People also get the ``title`` above, the ``remarks`` below, and rounded numbers unless ``exact``.
        """
        self.attach("output", partial(_write_file, table, self.format, exact))
        with ExitStack() as drafts:
            for name, write in self._writers.items():
                write(drafts.enter_context(atomic_path(self.paths[name])))
        if self._writers:
            say(f"Wrote {', '.join(str(self.paths[name]) for name in self._writers)}")
        if "output" in self.paths:
            return
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(
                encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace"
            )
        if self.for_people:
            header, *rows = aligned(table, self._most_rows, exact)
            heading = ["", printable(title), ""] if title else []
            width = min(shutil.get_terminal_size().columns, 100)
            below = [f"\n{textwrap.fill(printable(remark), width)}" for remark in remarks if remark]
            typer.echo("\n".join([*heading, typer.style(header, bold=True), *rows, *below]))
        else:
            _write_text(_for_screen(table) if sys.stdout.isatty() else table, self.format, exact, sys.stdout)


def _refuse_clashes(paths: dict[str, Path], inputs: Sequence[str | None]) -> None:
    taken = {}
    if "output" not in paths:
        with suppress(OSError):  # standard output may have no descriptor
            taken[file_identity(sys.stdout.fileno())] = "the table on standard output"
    for source in filter(None, inputs):
        with suppress(OSError):  # reading will say what is wrong
            taken[file_identity(_file_of(source))] = "the input"
    for name, path in paths.items():
        if (identity := file_identity(path)) is None:
            continue
        if identity in taken:
            raise DataError(f"--{name} would overwrite {taken[identity]}, {path}. Choose another name.")
        taken[identity] = f"the file of --{name}"


def _file_of(source: str) -> Path | int:
    if source == "-":
        return sys.stdin.fileno()
    path = Path(source).expanduser()
    return dataset_path(source) if source in CATALOGUE and not path.is_file() else path


def _format(path: Path | None, asked: str | None) -> str:
    if asked is not None and asked.lower() not in FORMATS:
        raise DataError(f"--format must be one of {', '.join(FORMATS)}, not {asked!r}.")
    usual = SUFFIXES.get(path.suffix.lower()) if path else "table" if sys.stdout.isatty() else "csv"
    kind = asked.lower() if asked else usual
    if kind is None:
        raise DataError(f"The name of a table must end in .csv, .json or .parquet, unlike {path}.")
    if kind == "parquet" and path is None:
        raise DataError("Parquet is not text. Name a file for it with --output.")
    if kind == "parquet" and not find_spec("pyarrow"):
        raise DataError('Parquet needs pyarrow: pip install "monots[pyarrow]"')
    return kind


def _write_file(table: pd.DataFrame, kind: str, exact: bool, path: Path) -> None:
    if kind == "parquet":
        path.write_bytes(table.to_parquet(index=False))
        return
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        _write_text(table, kind, exact, file)


def _write_text(table: pd.DataFrame, kind: str, exact: bool, file: TextIO) -> None:
    if kind == "table":
        file.writelines(f"{line}\n" for line in aligned(table, None, exact))
    else:
        (write_csv if kind == "csv" else write_json)(table, file)


def _for_screen(table: pd.DataFrame) -> pd.DataFrame:
    return table.map(lambda cell: printable(cell) if isinstance(cell, str) else cell).rename(
        columns=printable
    )


def _save_plot(draw: Callable[[], Any], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    figure = draw().figure
    figure.savefig(path, dpi=150)
    pyplot.close(figure)
