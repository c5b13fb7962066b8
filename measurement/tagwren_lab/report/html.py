"""Self-contained HTML pages: no script, and nothing fetched from elsewhere."""

import base64
import functools
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from tagwren.io import VERSION, FileKind, Output, StrPath, units
from tagwren.io.plotting import render

PAGE_FILE = FileKind("a page that Tagwren wrote", rb"<footer>Made by Tagwren")


def _data_url(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()


def _percent(fraction: float, digits: int = 1) -> str:
    return f"{fraction:.{digits}%}"


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "data_url": _data_url,
        "percent": _percent,
        "si": units.format_si,
        "size": units.format_size,
    }
    return environment


def write_page(path: StrPath, template: str, *, title: str, **context: object) -> None:
    """Fills `templates/TEMPLATE.html`, which extends `base.html`. Every value is escaped."""
    page = _environment().get_template(template.removesuffix(".html") + ".html")
    Output.of(path).write(page.render(title=title, version=VERSION, **context), PAGE_FILE)
