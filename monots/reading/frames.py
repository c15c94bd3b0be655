"""Take the columns of a DataFrame or a Parquet file as they are typed."""

import io
import json
from typing import Any

import numpy as np
import pandas as pd

from monots import limits
from monots.errors import DataError
from monots.reading.options import Options
from monots.reading.table import CellColumn, CellTable, distinct_names
from monots.timeline.fields import cell_text, cells_of
from monots.timeline.partial import with_partial_column


def read_frame(frame: pd.DataFrame, options: Options) -> CellTable:
    """The columns, after any level of the index that has a name or holds times."""
    levels = [frame.index.get_level_values(i) for i in range(frame.index.nlevels)]
    named: list[tuple[Any, Any]] = [
        (level.name, level)
        for level in levels
        if (level.name is not None or level.dtype.kind not in "iu") and level.name not in frame.columns
    ]
    named += with_partial_column(frame).items()
    names = distinct_names([_name(name) for name, _ in named])
    columns = tuple(
        CellColumn(name, cells_of(values, options.decimal), options)
        for name, (_, values) in zip(names, named, strict=True)
    )
    return CellTable(columns, np.arange(len(frame)) + 1, options, decimal=".")


def read_parquet(data: bytes, options: Options) -> CellTable:
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise DataError("Reading Parquet needs pyarrow: pip install 'monots[pyarrow]'.") from None
    try:
        file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
        about = file.metadata
        unpacked = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
        limits.require_within(unpacked, limits.MAX_BYTES, "The file unpacks to {} bytes", "Split it.")
        cells = about.num_rows * about.num_columns
        limits.require_within(cells, limits.MAX_CELLS, "The file has {} cells", "Split it.")
        frame = file.read().to_pandas(date_as_object=False)
        frame.attrs = json.loads((about.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"The file cannot be read as Parquet: {error}") from None
    return read_frame(frame, options)


def _name(label: Any) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return " ".join(cell_text(p.start_time if isinstance(p, pd.Period) else p) for p in parts)
