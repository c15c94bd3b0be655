"""The command line. pandas and numba load only once a command runs, so that ``--help`` is quick."""

from monots.cli.app import main

__all__ = ["main"]
