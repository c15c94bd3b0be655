"""What only a real process shows."""

import os
import signal
import subprocess
import sys

import pytest
from numba import njit

from monots.cli.messages import compiling_notice

MONOTS = [sys.executable, "-m", "monots"]


def imported(*args):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *MONOTS[1:], *args], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-2000:]
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}


def test_help_loads_no_numerical_library():
    modules = imported("--help")
    assert "typer" in modules
    assert not modules & {"numpy", "pandas", "numba"}


def test_a_forecast_loads_only_what_it_needs():
    modules = imported("forecast", "nile")
    assert "pandas" in modules
    assert not modules & {"sklearn", "scipy.stats", "scipy.optimize", "statsmodels", "matplotlib", "joblib"}


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*MONOTS, "read", "us_births"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert run.returncode == 0
    assert [line.split()[0] for line in run.stderr.splitlines()] == ["Read"]


def test_a_redirected_input_is_not_overwritten(tmp_path):
    path = tmp_path / "in.csv"
    path.write_text("date,n\n2024-01-01,1\n2024-01-02,2\n")
    with path.open() as file:
        run = subprocess.run([*MONOTS, "read", "-", "-o", path], stdin=file, capture_output=True, text=True)
    assert run.returncode == 1
    assert "would overwrite the input" in run.stderr


def test_a_redirected_table_is_not_overwritten(tmp_path):
    path = tmp_path / "out.csv"
    with path.open("w") as file:
        line = [*MONOTS, "forecast", "nile", "--failures", path]
        run = subprocess.run(line, stdout=file, stderr=subprocess.PIPE, text=True)
    assert run.returncode == 1
    assert "would overwrite the table on standard output" in run.stderr


def test_sigterm_removes_half_written_files(tmp_path):
    script = """
import signal, monots.cli.output as module
from monots.cli import main
module.write_csv = lambda *_: signal.raise_signal(signal.SIGTERM)
main()
"""
    run = subprocess.run([sys.executable, "-c", script, "datasets", "-o", tmp_path / "out.csv"])
    assert run.returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_forecasts_are_the_same_without_the_compiler():
    script = """
import monots.api
for y in (monots.load_dataset("cd_purchases")[:60], [0] * 20, [2.5] * 20):
    for model in monots.api.default_models(max(y) % 1 == 0).values():
        print(monots.forecast(y, 2, model=model).mean.iloc[0])
"""
    means = [
        subprocess.check_output(
            [sys.executable, "-W", "error::RuntimeWarning", "-c", script],
            env=os.environ | {"NUMBA_DISABLE_JIT": off},
        )
        for off in "01"
    ]
    compiled, interpreted = ([float(mean) for mean in each.split()] for each in means)
    assert interpreted == pytest.approx(compiled, rel=1e-3, abs=1e-6)


def test_compiling_is_announced_once_and_only_when_it_happens(capsys):
    first, second = njit(lambda x: x), njit(lambda x: -x)
    for announcements in (1, 0):
        with compiling_notice():
            first(second(1))
        assert capsys.readouterr().err.count("Compiling") == announcements
