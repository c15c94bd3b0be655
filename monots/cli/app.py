"""The commands as they are typed. Each imports its work only when it is run."""

import atexit
import gc
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from monots import __version__
from monots.cli import options
from monots.cli.alarm_options import Alarms
from monots.cli.groups import register

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)


def main(args: Sequence[str] | None = None) -> None:
    """Run the command line, and exit with its status.

    Parameters
    ----------
    args : sequence of str, optional
        By default, those of the process.
    """
    if args is None:
        # Searching the libraries' objects for cycles, as they load and at exit, is a quarter of a small run.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # Leave as on Ctrl-C, so that workers are stopped and half-written files removed.
        signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    app(args, prog_name="monots")


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"monots {__version__}")
        raise typer.Exit


@app.callback(
    epilog="""\b
Examples:
  monots backtest us_births --horizon 7
  monots forecast cases.csv --horizon 4 --plot cases.png
  monots forecast orders.csv --freq D --horizon 14 --output next.csv
  monots monitor cases.csv --last 4
  monots forecast --help"""
)
def monots(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    """Forecast counts and continuous series by trend-aware monotone autoregression."""


@register(
    app,
    "monots backtest us_births --horizon 7",
    "monots backtest cases.csv --report cases.html",
    "monots backtest cases.csv --models isotonic,poisson,naive --lags 1,2",
    "monots backtest sales.csv --known price --window 365 --table forecasts",
)
def backtest(
    file: options.Source,
    forecasting: options.Forecasting,
    windows: options.Windows,
    scoring: options.Scoring,
    output: options.RunOutput,
    modelling: options.Modelling,
    reading: options.FileOptions,
) -> None:
    """Find out which model would have forecast best.

    Each model forecasts from past origins with only what was known then. By default they are AutoMonotone,
    IsotonicAR, GaussianAR, Naive and, for counts, PoissonAR and NegBinAR.
    """
    from monots.cli.backtest import run

    run(file, forecasting, windows, scoring, output, modelling, reading)


@register(
    app,
    "monots forecast us_births --horizon 14 --plot births.png",
    "monots forecast orders.csv --freq D --horizon 28 --total",
    "monots forecast sales.xlsx --id shop --known price --jobs -1 -o next.csv",
    'monots forecast simulated_cases --hub "wk inc case" -o submission.csv',
)
def forecast(
    file: options.Source,
    forecasting: options.Forecasting,
    extras: options.Extras,
    output: options.RunOutput,
    hub: options.Hub,
    modelling: options.Modelling,
    reading: options.FileOptions,
) -> None:
    """Forecast each series, with quantiles.

    The model is AutoMonotone unless another is named.
    """
    from monots.cli.forecast import run

    run(file, forecasting, extras, output, hub, modelling, reading)


@register(
    app,
    "monots monitor simulated_cases --last 4 --plot alarms.png",
    "monots monitor cases.csv --fdr 0.05 --table alarms -o alarms.csv",
    "monots monitor payments.csv --freq h --id route --direction down",
)
def monitor(
    file: options.Source,
    alarms: Alarms,
    output: options.RunOutput,
    modelling: options.Modelling,
    reading: options.FileOptions,
) -> None:
    """Check if the latest values are unusual, and rising.

    The series are ranked, the most unusual first.
    """
    from monots.cli.monitor import run

    run(file, alarms, output, modelling, reading)


@register(
    app,
    "monots test nile",
    "monots test co2 --against time --direction increasing --plot co2.png",
    "monots test sales.csv --value units --against price",
)
def test(
    file: options.Source,
    testing: options.Testing,
    output: options.RunOutput,
    modelling: options.Modelling,
    reading: options.FileOptions,
) -> None:
    """Test if a series is monotone in its lag, time or a covariate.

    The season and the exposure are taken out first.
    """
    from monots.cli.monotonicity import run

    run(file, testing, output, modelling, reading)


@register(
    app,
    "monots read cases.xlsx",
    "monots read orders.csv --freq D --tz Europe/Berlin --output daily.csv",
    "monots read ILINet.csv --id REGION --value ILITOTAL --weeks mmwr",
)
def read(file: options.Source, reading: options.FileOptions, output: options.Output) -> None:
    """Print a file as the tidy table that was understood."""
    from monots.cli.source import run

    run(file, reading, output)


@register(app, "monots datasets", "monots read nile --output nile.csv")
def datasets(output: options.Output) -> None:
    """List the bundled data sets, whose names stand for a file."""
    from monots.cli.output import Destinations
    from monots.datasets import list_datasets

    destinations, table = Destinations(output), list_datasets().reset_index()
    destinations.send(table[["name", "series", "description"]] if destinations.for_people else table)
