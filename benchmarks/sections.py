"""Markdown tables, and scripts whose sections each print some."""

import argparse
from pathlib import Path


def show(table, digits):
    print(
        f"\n| {table.index.name or ''} | " + " | ".join(table.columns) + " |\n|---|" + "---|" * table.shape[1]
    )
    for name, row in table.iterrows():
        print(f"| {name} | " + " | ".join(f"{value:.{digits}f}" for value in row) + " |", flush=True)


def run_sections(description, *sections):
    """Call each on the folder of data that the command line names, or those after ``--only``."""
    named = {section.__name__: section for section in sections}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=named, nargs="+", default=list(named))
    options = parser.parse_args()
    for name in options.only:
        named[name](options.folder)
