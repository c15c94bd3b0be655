"""Files that are written whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from monots.errors import DataError


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The path with ``~`` expanded; a :class:`DataError` says why no file can be written there."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"Give the path of a file to write, not {path!r}.")
    given = Path(path).expanduser()
    folder = Path(os.path.realpath(given)).parent
    if given.is_dir():
        raise DataError(f"{given} is a folder. Give the name of a file to write.")
    if given.exists() and not os.access(given, os.W_OK):
        raise DataError(f"Cannot write {given}: the file is read-only.")
    if not _is_stream(given):
        if not folder.is_dir():
            raise DataError(f"Cannot write {given}: there is no folder {folder}.")
        if not os.access(folder, os.W_OK):
            raise DataError(f"Cannot write {given}: the folder {folder} is read-only.")
    return given


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, whose file takes the place of ``path`` only if the block succeeds.

    A symbolic link is followed. A file that is replaced keeps its permissions, and a new one gets the usual
    ones. A pipe or a device cannot be replaced, so it is written directly.

    Parameters
    ----------
    path : str or path

    Yields
    ------
    pathlib.Path
        With the same file name, so that writers which go by the extension still can.
    """
    given = check_writable(path)
    if _is_stream(given):
        yield given
        return
    target = given.resolve()
    with TemporaryDirectory(prefix=".monots-", dir=target.parent) as folder:
        draft = Path(folder, given.name)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()
