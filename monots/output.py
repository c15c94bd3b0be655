"""Files that are written whole or not at all."""

import os
import shutil
import stat
import sys
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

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
    target = Path(os.path.realpath(given))
    # Not tempfile's folder: on Windows, a file made there keeps its owner-only ACL when it is moved out.
    folder = target.with_name(f".monots-{token_hex(8)}")
    draft = folder / given.name
    folder.mkdir()
    try:
        if target.exists():
            draft.touch(stat.S_IMODE(target.stat().st_mode) | 0o600)  # no more public than the old file
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def file_identity(file: Path | int) -> Hashable | None:
    """What all the names of a file share, whether or not it exists yet; None for a pipe or a device.

    ``file`` is a path, or the descriptor of an open file.
    """
    if isinstance(file, Path) and not file.exists():
        file = Path(os.path.realpath(file))  # as it will be written, even by way of a missing folder
        if not file.exists():
            folder = file.parent.stat()
            # Other systems' disks ignore case by default.
            return (
                folder.st_dev,
                folder.st_ino,
                file.name if sys.platform == "linux" else file.name.casefold(),
            )
    status = file.stat() if isinstance(file, Path) else os.fstat(file)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()
