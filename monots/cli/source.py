"""From the FILE argument to a long table."""

from collections.abc import Sequence
from dataclasses import asdict
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import pandas as pd

from monots.cli.messages import say
from monots.cli.options import FileOptions, Modelling, Output, listed
from monots.cli.output import Destinations
from monots.datasets import CATALOGUE, load_dataset
from monots.errors import DataError
from monots.reading import read_table
from monots.reading.options import Options
from monots.reading.pipeline import read_covariates
from monots.timeline.partial import with_partial_column


def run(file: str, reading: FileOptions, output: Output) -> None:
    destinations = Destinations(output, file)
    destinations.send(with_partial_column(load(file, reading)), exact=True)


def load(file: str, reading: FileOptions, covariates: Sequence[str] = (), **more: Any) -> pd.DataFrame:
    """Read a file or a data set, and say what was understood."""
    given = asdict(reading)
    series = given.pop("series")
    for name in ("time", "value", "id", "groups", "na_values"):
        given[name] = listed(given[name])
    given["covariates"] = [*listed(reading.covariates), *covariates]
    found = read_table(_source(file), **given, **more)
    say(f"Read {'standard input' if file == '-' else file}: {found.description}")
    return _only(found.table, series) if series else found.table


def load_with_roles(
    file: str, reading: FileOptions, modelling: Modelling, **more: Any
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The table, and the keywords that tell ``forecast`` and ``backtest`` what its columns are."""
    known, past, exposure = listed(modelling.known), listed(modelling.past), modelling.exposure
    columns = [*known, *past, *filter(None, [exposure])]
    for name in listed(reading.covariates):
        if name not in columns:
            raise DataError(
                f"Say how {name!r} may be used: --known if its future values are known ahead, as a price's "
                "are, or --past if it is only seen along with the series."
            )
    roles: dict[str, Any] = {"known": known or None, "past": past or None, "exposure": exposure}
    if modelling.known_file is not None:
        roles["known"], columns = _known_table(modelling.known_file, known, reading), columns[len(known) :]
    if reading.as_of is not None:
        roles["as_of"] = "as_of"
    return load(file, reading, columns, **more), roles


def _known_table(file: str, columns: list[str], reading: FileOptions) -> pd.DataFrame:
    """Covariates by date, from a file that is taken to be written as the main one is."""
    spelling = ("encoding", "date_order", "decimal", "weeks", "tz")
    options: dict[str, Any] = {name: getattr(reading, name) for name in spelling}
    options |= {"na_values": listed(reading.na_values), "covariates": columns}
    try:
        table = read_covariates(file, Options(**options))
    except DataError as error:
        raise DataError(f"In {file}: ", error) from None
    say(f"Read {file}: {len(table):,} rows (known: {', '.join(table.columns)})")
    return table


def _source(file: str) -> Any:
    path = Path(file).expanduser()
    if file in CATALOGUE and not path.is_file():
        return load_dataset(file)
    if file != "-" and not path.exists():
        hint = _nearest(file, list(CATALOGUE)) or " `monots datasets` lists the data sets."
        raise DataError(f"There is no file or data set {file!r}.{hint}")
    return file


def _only(table: pd.DataFrame, series: list[str]) -> pd.DataFrame:
    names = table["unique_id"].unique().tolist()
    for name in series:
        if name not in names:
            hint = _nearest(name, names) or f" The first is {names[0]!r}."
            raise DataError(f"There is no series {name!r}.{hint}")
    return table[table["unique_id"].isin(series)].reset_index(drop=True)


def _nearest(name: str, names: list[str]) -> str:
    return "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, names, 1, 0.75))
