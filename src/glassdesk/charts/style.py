"""The one look of every chart. Importing this loads Matplotlib, so it is done only to draw."""

import io
import threading

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from PIL import Image

BLUE, ORANGE, GREEN, RED = "#1f63b5", "#d1551b", "#17845a", "#c9372c"
INK, LABEL, GREY, GRID = "#22272e", "#555c66", "#8a919c", "#e6e8ec"
PURPLE = "#8250b5"
SERIES = (BLUE, ORANGE, "#0f8b8d", PURPLE, "#a67c00", "#c2407f", "#5b7f1f", LABEL)
PERCENT = "{:+,.6g}%"
DRAWING = threading.RLock()  # Matplotlib's fonts are shared, and a server draws in threads


def style_axes(axes: Axes, form: str, ticks: int) -> None:
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9, labelcolor=LABEL)
    axes.grid(axis="y", color=GRID)
    axes.set_axisbelow(True)
    axes.margins(x=0)
    axes.yaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: form.format(y) if y else "0"))
    # With their places fixed, Matplotlib does not measure every tick to place the axis labels.
    axes.xaxis.set_label_coords(0.5, -0.1)
    axes.yaxis.set_label_coords(-0.1, 0.5)


def png(figure: Figure, *, small: bool = False) -> bytes:
    """`small` takes a little longer, for a file that will be sent on."""
    canvas, file = FigureCanvasAgg(figure), io.BytesIO()
    canvas.draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba())  # type: ignore[no-untyped-call]
    image = Image.fromarray(pixels).convert("RGB")
    if small:
        image = image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image.save(file, "png", compress_level=6 if small else 1)
    return file.getvalue()
