"""One look for every plot, and the same bytes for the same data."""

import io
import warnings
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tagwren.io.files import StrPath, readable
from tagwren.io.output import FileKind, Output

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
PLOT_FILE = FileKind("a plot", rb"\A(\x89PNG|%PDF|<\?xml).*Matplotlib")
_NO_DATES: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def plain(text: str) -> str:
    """Escapes a user's text, since matplotlib reads `$` as the start of mathematics."""
    return readable(text).replace("$", r"\$")


def new_plot(
    title: str, x_label: str, y_label: str, size: tuple[float, float] = (7.0, 4.4)
) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    axes = figure.add_subplot()
    style(axes, title, x_label, y_label)
    return figure, axes


def style(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    axes.set_title(plain(title), loc="left", fontsize=11)
    axes.set(xlabel=plain(x_label), ylabel=plain(y_label), axisbelow=True)
    axes.set_prop_cycle(color=COLOURS)
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)


def render(figure: Figure, kind: str) -> bytes:
    """The figure as `png`, `svg` or `pdf`."""
    buffer = io.BytesIO()
    # TrueType, since publishers' checks refuse matplotlib's usual Type 3 fonts.
    settings = matplotlib.rc_context({"svg.hashsalt": "tagwren", "pdf.fonttype": 42})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # It is drawn as a box.
        figure.savefig(buffer, format=kind, metadata=_NO_DATES.get(kind))
    return buffer.getvalue()


def save_plot(figure: Figure, path: StrPath) -> None:
    suffix = Path(path).suffix.lstrip(".").lower()
    Output.of(path).write(render(figure, suffix if suffix in ("svg", "pdf") else "png"), PLOT_FILE)
