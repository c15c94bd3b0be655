"""Reading a plot back."""

import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.text import Text

NAMES = ["<script>x</script>", "=1+1", "$a_b$", "[red]", "../x", "NA", "06", r"$\broken{$", "_under"]


def counts(n=120, index=None, name="cases", mean=40):
    values = np.random.default_rng(n).poisson(mean * np.linspace(1, 1.5, n)).astype(float)
    return pd.Series(values, pd.date_range("2024-01-01", periods=n) if index is None else index, name=name)


def long_table(names, n=40):
    parts = [counts(n, name="y", mean=5 * size).rename_axis("ds") for size in range(1, len(names) + 1)]
    return pd.concat(parts, keys=names, names=["unique_id"]).reset_index()


def plain_texts(ax):
    """What the drawn figure shows just as it was typed."""
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.figure.findobj(Text) if not text.get_parse_math()]


def legend_of(ax):
    return [text.get_text() for text in (ax.get_legend() or ax.figure.legends[0]).get_texts()]


def bands(ax):
    return [each.get_paths()[0].vertices for each in ax.collections if isinstance(each, PolyCollection)]


def dots(ax):
    return np.asarray(next(each for each in ax.collections if isinstance(each, PathCollection)).get_offsets())


def lines(ax, colour):
    return [line for line in ax.lines if line.get_color() == colour]
