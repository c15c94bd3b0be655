"""From a path, a stream or a DataFrame to a table of cells."""

import gzip
import io
import math
import os
import re
import sys
import zlib
from pathlib import Path
from typing import Any

import pandas as pd
from charset_normalizer import from_bytes

from monots import limits
from monots.errors import DataError, Option
from monots.reading.delimited import DelimitedText
from monots.reading.frames import read_frame, read_parquet
from monots.reading.options import Options
from monots.reading.table import CellTable
from monots.timeline.columns import as_pandas

_BEST_RATIO = 1032
_CHUNK = 2**20


def open_source(source: Any, options: Options) -> CellTable | DelimitedText:
    """Tell the kind of file by its first bytes, since names and extensions often mislead."""
    if isinstance(source := as_pandas(source), pd.Series):
        source = source.to_frame("y" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        return read_frame(source, options)
    data = _content(source)
    if isinstance(data, str):
        return DelimitedText(data, options)
    if data.startswith(b"\x1f\x8b"):
        data = _unzipped(data)
    if data.startswith(b"PAR1"):
        return read_parquet(data, options)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from monots.reading.workbook import read_workbook

        return read_workbook(data, options)
    return DelimitedText(_decoded(data, options.encoding), options)


def _content(source: Any) -> Any:
    if isinstance(source, str) and source == "-":
        source = getattr(sys.stdin, "buffer", sys.stdin)
    if hasattr(source, "read"):
        return _bounded(source)
    if not isinstance(source, str | os.PathLike):
        raise DataError(
            f"Give a path, '-', an open file or a DataFrame to read, not a {type(source).__name__}."
        )
    try:
        with Path(source).expanduser().open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            _require_modest(size)
            return _bounded(file, size)
    except OSError as error:
        raise DataError(f"Cannot read {os.fspath(source)[:200]!r}: {error.strerror}.") from None


def _bounded(file: Any, expected: int = 0) -> Any:
    chunks, size = [], 0
    while chunk := file.read(max(expected - size, _CHUNK)):
        chunks.append(chunk)
        size += len(chunk)
        _require_modest(size)
    return chunk.join(chunks)


def _require_modest(size: int) -> None:
    limits.require_within(size, limits.MAX_BYTES, "The data take at least {} bytes", "Split the file.")


def _unzipped(data: bytes) -> bytes:
    # The last four bytes state the size, modulo 4 GiB, unless the file is cut short.
    stated = min(int.from_bytes(data[-4:], "little"), _BEST_RATIO * len(data))
    advice = "Split it or, if it should be smaller, fetch it again."
    limits.require_within(stated, limits.MAX_BYTES, "The gzip file says it unpacks to {} bytes", advice)
    try:
        return _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)))
    except (OSError, EOFError, zlib.error) as error:
        raise DataError(f"The gzip file is damaged or cut short: {error}.") from None


def _decoded(data: bytes, encoding: str | None) -> str:
    if encoding:
        try:
            return data.decode(encoding)
        except (UnicodeError, LookupError) as error:
            raise DataError(
                "The file cannot be read with ", Option("encoding", encoding), f": {error}."
            ) from None
    # A table is not prose, so however untidy it looks is no reason to reject an encoding.
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=math.inf).best()
    if match is None or match.encoding == "cp1252":
        _require_no_damaged_utf8(data)
    if match is None:
        raise DataError(
            "The file is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with ",
            Option("encoding"),
            ", or save it as UTF-8.",
        )
    return str(match)


def _require_no_damaged_utf8(data: bytes) -> None:
    """Read as Windows-1252, UTF-8 with a stray byte would have every accent garbled."""
    text = data.decode(errors="replace")
    stray = text.count("\ufffd")
    accents = len(text) - len(text.encode("ascii", "ignore")) - stray
    # Other encodings form a UTF-8 character now and then by chance, but hardly a western letter.
    if stray and (accents > stray or re.search("[\xa0-\xff\ufeff]", text)):
        at = text.index("\ufffd")
        line, near = text.count("\n", 0, at) + 1, text[max(at - 20, 0) : at + 20]
        raise DataError(
            f"The file is UTF-8 except for a stray byte in line {line:,}, near {near!r} ({stray:,} in "
            "all). Mend it or, if the file is in another encoding, name that with ",
            Option("encoding"),
            ".",
        )
