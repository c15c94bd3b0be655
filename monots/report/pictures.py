"""Plots as images inside the page, drawn without pyplot."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from monots.plots.style import OWN, one_axes

DPI = 200  # twice the page's pixels, to stay sharp on dense screens and on paper
THIRD, LOW, HALF, FULL = (2.5, 1.7), (4.0, 2.6), (4.0, 3.3), (8.4, 3.0)

Size = tuple[float, float]
Draw = Callable[[Axes], object]


@dataclass(frozen=True)
class Bitmap:
    source: str
    width: int
    height: int


@dataclass(frozen=True)
class Picture:
    """``narrow`` stands in for a full-width image on a phone, where its text would be too small."""

    caption: str
    image: Bitmap
    narrow: Bitmap | None


def picture(draw: Draw, size: Size = HALF, caption: str | None = None) -> Picture:
    """Draw a plot. Its title becomes the caption, where the browser has fonts for every language."""
    image, title = _render(draw, size)
    narrow = _render(draw, HALF)[0] if size == FULL else None
    return Picture(title if caption is None else caption, image, narrow)


def _render(draw: Draw, size: Size) -> tuple[Bitmap, str]:
    figure = Figure(size, DPI, facecolor="white", layout="constrained", gid=OWN)
    canvas, ax = FigureCanvasAgg(figure), one_axes(figure.add_subplot(facecolor="white"))
    draw(ax)
    title = ax.get_title().replace("\n", " ")
    ax.set_title("")
    canvas.draw()
    file, image = BytesIO(), Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(file, "png")  # a palette makes the file much smaller
    return Bitmap(f"data:image/png;base64,{b64encode(file.getvalue()).decode()}", *image.size), title
