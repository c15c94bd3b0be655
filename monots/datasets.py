"""The bundled data sets. Their sources and terms are in the README beside the files."""

from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from monots.errors import DataError


class Dataset(NamedTuple):
    """One entry of the catalogue; ``frequency`` is a pandas alias."""

    frequency: str
    description: str
    source: str


CATALOGUE = {
    "us_births": Dataset("D", "Daily births in the United States", "US Social Security Administration"),
    "cholera_deaths": Dataset("D", "Daily deaths from cholera in England", "General Register Office (1852)"),
    "cd_purchases": Dataset("D", "Daily purchases by one cohort of online customers", "CDNOW, via Lifetimes"),
    "nyc_departures": Dataset(
        "D", "Daily flights from three New York airports", "US Bureau of Transportation Statistics"
    ),
    "co2": Dataset("MS", "Monthly mean CO2 at Mauna Loa, in ppm", "Keeling and Whorf (2004)"),
    "nile": Dataset("YS", "Annual flow of the Nile at Aswan, in 10^8 cubic metres", "Cobb (1978)"),
    "simulated_cases": Dataset("W-SAT", "Simulated weekly cases in six invented regions", "monots.simulate"),
}


def load_dataset(name: str) -> pd.Series | pd.DataFrame:
    """Load a bundled data set; no network is needed.

    Parameters
    ----------
    name : str
        One of the names in `list_datasets`.

    Returns
    -------
    pandas.Series or pandas.DataFrame
        A named Series on regular dates or, for a panel, a long table with columns ``unique_id, ds, y``.

    Examples
    --------
    >>> len(load_dataset("us_births"))
    5479
    """
    if not isinstance(name, str) or name not in CATALOGUE:
        raise DataError(f"There is no data set named {name!r}. The names are {', '.join(CATALOGUE)}.")
    with dataset_path(name).open("rb") as file:
        table = pd.read_csv(file, parse_dates=["ds"], date_format="%Y-%m-%d")
    if "unique_id" in table:
        return table
    dates = pd.DatetimeIndex(table["ds"], freq=CATALOGUE[name].frequency)
    return pd.Series(table["y"].to_numpy(copy=True), index=dates, name=name)


def dataset_path(name: str) -> Path:
    """Where a bundled data set is installed."""
    return Path(str(files("monots._data") / f"{name}.csv"))


def list_datasets() -> pd.DataFrame:
    """Describe the bundled data sets.

    Returns
    -------
    pandas.DataFrame
        Indexed by name, with columns ``description, frequency, series, periods, start, end, source``.
    """
    rows = []
    for name, entry in CATALOGUE.items():
        data = load_dataset(name)
        dates = data.index if isinstance(data, pd.Series) else pd.Index(data["ds"].unique())
        extent = (len(data) // len(dates), len(dates), dates.min(), dates.max())
        rows.append((name, entry.description, entry.frequency, *extent, entry.source))
    columns = ["name", "description", "frequency", "series", "periods", "start", "end", "source"]
    return pd.DataFrame(rows, columns=columns).set_index("name")
