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

from monots.plots.style import one_axes

DPI = 200  # twice the page's pixels, to stay sharp on dense screens and on paper
THIRD, HALF, FULL = (2.5, 1.7), (4.0, 3.3), (8.4, 3.0)

Size = tuple[float, float]
Draw = Callable[[Axes], object]


@dataclass(frozen=True)
class Picture:
    """``narrow`` stands in for a full-width image on a phone, where its text would be too small."""

    caption: str
    source: str
    narrow: str | None
    width: int
    height: int


def picture(draw: Draw, size: Size = HALF, caption: str | None = None) -> Picture:
    """Draw a plot. Its title becomes the caption, as text that any script can be written in."""
    source, title = _render(draw, size)
    narrow = _render(draw, HALF)[0] if size == FULL else None
    return Picture(
        title if caption is None else caption, source, narrow, *(round(DPI * side) for side in size)
    )


def _render(draw: Draw, size: Size) -> tuple[str, str]:
    figure = Figure(size, DPI, facecolor="white", layout="constrained")
    canvas, ax = FigureCanvasAgg(figure), one_axes(figure.add_subplot(facecolor="white"))
    draw(ax)
    title = ax.get_title().replace("\n", " ")
    ax.set_title("")
    canvas.draw()
    file = BytesIO()  # a palette makes it a third of the size
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.quantize(256, Image.Quantize.MAXCOVERAGE).save(file, "png")
    return f"data:image/png;base64,{b64encode(file.getvalue()).decode()}", title
