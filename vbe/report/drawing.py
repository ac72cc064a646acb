"""Plots as SVG for pages, and as PDF or PNG sheets for papers."""

import io
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from vbe.report.plots import Plot

PANEL_INCHES = (3.3, 2.6)
LEGEND_INCHES = 0.3
_INK = "#010203"  # black on paper; in a page it is swapped for the text's colour, light or dark
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), _INK),
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 0.9,
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.4,
    "legend.labelspacing": 0.3,
    "text.parse_math": False,  # names are the user's text
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}
_DRAWING = threading.Lock()  # Matplotlib's settings are shared by all threads


def svg(plot: Plot, inches: tuple[float, float] = PANEL_INCHES) -> str:
    """An element to put straight into a page."""
    buffer = io.StringIO()
    (width, height), left, bottom = inches, 0.6, 0.47 + LEGEND_INCHES
    height += LEGEND_INCHES
    with _figure((width, height)) as figure:  # placed by hand, as a layout engine draws everything twice
        box = left / width, bottom / height, 1 - (left + 0.1) / width, 1 - (bottom + 0.08) / height
        plot.draw(figure.add_axes(box))
        bare = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", transparent=True, metadata=bare, dpi=150)
    text = buffer.getvalue()
    return text[text.index("<svg") :].replace(_INK, "currentColor").replace("'DejaVu Sans', ", "")


def sheet(plots: Sequence[Plot], file_format: str) -> bytes:
    """The plots as one grid."""
    rows = [list(row) for _, row in groupby(plots, key=lambda plot: plot.row)]
    width, buffer = max(map(len, rows)), io.BytesIO()
    with _figure((width * PANEL_INCHES[0], len(rows) * (PANEL_INCHES[1] + LEGEND_INCHES + 0.2))) as figure:
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(len(rows), width)
        for y, row in enumerate(rows):
            for x, plot in enumerate(row):
                plot.draw(figure.add_subplot(grid[y, x], title=plot.title))
        figure.savefig(buffer, format=file_format, dpi=200)
    return buffer.getvalue()


@contextmanager
def _figure(inches: tuple[float, float]) -> Iterator[Figure]:
    with _DRAWING, rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a letter that the font lacks is drawn as a box
        yield Figure(figsize=inches)
