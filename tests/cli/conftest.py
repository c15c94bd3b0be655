import io
import shlex
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from monots.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        assert self.status == 0, self.err
        text = dict.fromkeys(["unique_id", "location"], str)
        return pd.read_csv(io.StringIO(self.out), dtype=text, keep_default_na=False, na_values=[""])


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line, stdin=b"", terminal=False):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stop:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            patch.setattr(sys.stdout, "isatty", lambda: terminal)
            patch.setenv("COLUMNS", "80")
            main(shlex.split(line))
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def weekly(tmp_path):
    """Write ``weekly.csv`` with 60 weeks of counts for each name, and return its table."""

    def write(*names):
        dates, rng = pd.date_range("2023-01-07", periods=60, freq="W-SAT"), np.random.default_rng(0)
        parts = [
            pd.DataFrame({"unique_id": name, "ds": dates, "y": rng.poisson(20 * (n + 1), 60)})
            for n, name in enumerate(names)
        ]
        table = pd.concat(parts, ignore_index=True)
        table.to_csv(tmp_path / "weekly.csv", index=False)
        return table

    return write
