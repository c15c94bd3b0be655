"""Every option, declared once. A command takes whole groups, and its help has a section for each."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

Texts = list[str] | None
_LIST_COMMA = re.compile(r",(?![\d\s])")


def _option(metavar: str | None, text: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=text)


def listed(given: Texts) -> list[str]:
    """Repeated and comma-separated names. A comma in "Cases, total" or "per 100,000" separates nothing."""
    return [name for text in given or () for name in _LIST_COMMA.split(text) if name]


Source = Annotated[
    str,
    Argument(metavar="FILE", help="CSV, TSV, xlsx or Parquet; - for standard input; or a bundled data set."),
]


@dataclass(frozen=True)
class FileOptions:
    """Reading the file (columns are found if there is one sensible reading)"""

    time: Annotated[Texts, _option("COLUMNS", "The dates, or parts such as YEAR,WEEK.", "--time")] = None
    value: Annotated[Texts, _option("COLUMNS", "The values; several give a series each.", "--value")] = None
    id: Annotated[Texts, _option("COLUMNS", "What names the series.", "--id")] = None
    covariates: Annotated[Texts, _option("COLUMNS", "Further columns to keep.", "--covariates")] = None
    groups: Annotated[
        Texts, _option("COLUMNS", "What is fixed within a series, such as its store.", "--groups")
    ] = None
    as_of: Annotated[
        str | None, _option("COLUMN", "When each row was published, or each event reported: gives nowcasts.")
    ] = None
    series: Annotated[Texts, _option("NAME", "Keep only this series. Repeat it for more.")] = None
    freq: Annotated[str | None, _option("PERIOD", "Count events, or coarsen, by h, D, W-SAT, M, ...")] = None
    tz: Annotated[str | None, _option("ZONE", "The time zone whose clock cuts the periods.")] = None
    end: Annotated[str | None, _option("DATE", "When a log or its reports end. By default, at the last.")] = (
        None
    )
    cumulative: Annotated[bool, _option(None, "The values are running totals.", "--cumulative")] = False
    aggregate: Annotated[
        str | None,
        _option("HOW", "Combine the rows of a period: sum, mean, median, min, max, first or last."),
    ] = None
    missing: Annotated[str | None, _option("zero|unknown", "What a period with no row means.")] = None
    na_values: Annotated[Texts, _option("MARK", "Another mark for a missing value. Repeat it for more.")] = (
        None
    )
    encoding: Annotated[str | None, _option("NAME", "Unless it is UTF-8, UTF-16 or Windows-1252.")] = None
    sheet: Annotated[str | None, _option("NAME", "A sheet's name, or its position from 1.")] = None
    date_order: Annotated[str | None, _option("dmy|mdy|ymd", "How to read 01/02/2024.")] = None
    date_format: Annotated[str | None, _option("FORMAT", "A strptime format, such as %d%b%Y.")] = None
    decimal: Annotated[str | None, _option(".|,", "The decimal mark: how to read 1.234.")] = None
    weeks: Annotated[str | None, _option("iso|mmwr", "What week numbers count.")] = None
    layout: Annotated[
        str | None,
        _option(
            "KIND", "long, wide (a column a series), dates (a column a date) or events (a row an event)."
        ),
    ] = None


@dataclass(frozen=True)
class Modelling:
    """Covariates, season and processes"""

    known: Annotated[
        Texts, _option("COLUMNS", "Covariates known ahead. Rows with no value give their future.")
    ] = None
    known_file: Annotated[
        str | None, _option("FILE", "Take what is known ahead from this table, by date, for every series.")
    ] = None
    past: Annotated[Texts, _option("COLUMNS", "Covariates seen along with the series, used only lagged.")] = (
        None
    )
    exposure: Annotated[
        str | None, _option("COLUMN", "What the series is proportional to, such as a population.")
    ] = None
    incomplete: Annotated[int, _option("N", "The last N periods are still being reported.")] = 0
    season: Annotated[
        str | None, _option("PERIODS", "Such as 12 or 7,365.25; or none. By default, from the calendar.")
    ] = None
    jobs: Annotated[
        int, _option("N", "Processes that share the series; -1 is one a core.", "--jobs", "-j")
    ] = 1


@dataclass(frozen=True)
class Forecasting:
    """Models"""

    horizon: Annotated[int, _option("N", "How many periods ahead.", "--horizon", "-h")] = 4
    model: Annotated[
        Texts,
        _option(
            "NAME",
            "AutoMonotone, IsotonicAR, BayesIsotonicAR, GaussianAR, PoissonAR, NegBinAR, INGARCH or Naive; "
            """the start of one; or with arguments, "PoissonAR(link=identity)". A backtest takes several.""",
            "--model",
            "--models",
            "-m",
        ),
    ] = None
    lags: Annotated[str | None, _option("LAGS", "A list such as 1,7. One number N means 1 to N.")] = None
    trend: Annotated[bool | None, _option(None, "Whether time is a feature.", "--trend/--no-trend")] = None
    family: Annotated[
        str | None, _option("KIND", "count or continuous. By default, whole numbers from 0 up are counts.")
    ] = None
    holidays: Annotated[str | None, _option("COUNTRY", "Learn its public holidays; such as US.")] = None
    pool: Annotated[
        bool | None,
        _option(None, "Whether the series learn from each other. By default they do.", "--pool/--no-pool"),
    ] = None
    direction: Annotated[
        Texts, _option("COLUMN=WAY", "A covariate's effect, as in price=decreasing. Repeat it for more.")
    ] = None
    levels: Annotated[Texts, _option("LEVELS", "The quantiles to give, such as 0.05,0.5,0.95.")] = None
    seed: Annotated[int, _option("N", "Changes the simulated paths.")] = 0
    sum: Annotated[
        bool, _option(None, "Add up the series: all of them or, with --groups, those of each group.", "--sum")
    ] = False


@dataclass(frozen=True)
class Extras:
    """More from the forecast"""

    above: Annotated[float | None, _option("VALUE", "Add the probability of exceeding this.")] = None
    total: Annotated[bool, _option(None, "Forecast the sum over the horizon.", "--total")] = False
    nowcast: Annotated[
        bool, _option(None, "Add estimates of the unknown or incomplete periods at the end.", "--nowcast")
    ] = False
    explain: Annotated[
        bool, _option(None, "Add the base and the factors whose product is each mean.", "--explain")
    ] = False


@dataclass(frozen=True)
class Hub:
    """Forecast hubs"""

    hub: Annotated[
        str | None, _option("TARGET", 'Write a submission for a target, such as "wk inc flu hosp".')
    ] = None
    reference_date: Annotated[
        str | None, _option("DATE", "The date of horizon 0. By default, a week after the data end.")
    ] = None
    samples: Annotated[int, _option("N", "Add N paths for each location, joint over horizons.")] = 0
    hub_config: Annotated[
        str | None,
        _option("JSON", "The hub's tasks.json, to follow and check against.", "--hub-config", "--config"),
    ] = None
    hub_total: Annotated[
        str | None, _option("LOCATION", "Forecast this location, such as US, as the sum of the others.")
    ] = None


@dataclass(frozen=True)
class Windows:
    """Origins and windows"""

    origins: Annotated[int | None, _option("N", "How many past forecasts. By default, up to 50.")] = None
    cutoff: Annotated[
        Texts, _option("DATES", "Instead, the last period to train on for each.", "--cutoff", "--cutoffs")
    ] = None
    step: Annotated[int | None, _option("N", "Periods between origins. By default, up to the horizon.")] = (
        None
    )
    window: Annotated[int | None, _option("N", "Train on the last N periods, not on all.")] = None
    refit: Annotated[int, _option("N", "Fit at every Nth origin and update in between; 0 fits once.")] = 1
    gap: Annotated[int, _option("N", "Periods after each cutoff that arrive too late to use or score.")] = 0


@dataclass(frozen=True)
class Scoring:
    """Results"""

    table: Annotated[
        str, _option("KIND", "The scores of models, or by steps, series or cutoffs; forecasts; or nixtla.")
    ] = "models"
    baseline: Annotated[
        str | None, _option("NAME", "The model to measure skill against; Naive by default.")
    ] = None
    report: Annotated[str | None, _option("FILE", "Write a report as one HTML page.")] = None


@dataclass(frozen=True)
class Testing:
    """The test"""

    against: Annotated[
        Texts, _option("FEATURES", 'lag, "lag 7", time or a column. By default lag, time and the covariates.')
    ] = None
    direction: Annotated[
        str | None, _option("WAY", "increasing or decreasing. By default, the way the data go on the whole.")
    ] = None
    method: Annotated[str, _option("l1|hellinger", "The distance from the monotone functions.")] = "l1"


@dataclass(frozen=True)
class Output:
    """Output"""

    output: Annotated[
        str | None, _option("FILE", "Write the table as .csv, .json or .parquet.", "--output", "-o")
    ] = None
    format: Annotated[
        str | None, _option("KIND", "table, csv, json or parquet. By default a table, or CSV when piped.")
    ] = None


@dataclass(frozen=True)
class RunOutput(Output):
    """Output"""

    plot: Annotated[str | None, _option("FILE", "Draw the result as .png, .svg or .pdf.")] = None
    failures: Annotated[str | None, _option("FILE", "Write every failure, with its reason.")] = None
