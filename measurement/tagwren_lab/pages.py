"""Self-contained HTML pages: no script, and nothing fetched from elsewhere."""

import base64
import functools
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from tagwren import __version__, units
from tagwren.files import StrPath, write_text
from tagwren.plotting import render

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _data_url(figure: "Figure") -> str:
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
    write_text(path, page.render(title=title, version=__version__, **context))
