"""Self-contained HTML pages: no script, and nothing fetched from elsewhere."""

import base64
from pathlib import Path

import jinja2
from matplotlib.figure import Figure

from tagwren.io import VERSION, FileKind, Output, StrPath
from tagwren.io.plotting import render

PAGE_FILE = FileKind("a page that Tagwren wrote", rb"<footer>Made by Tagwren")


def _data_url(figure: Figure) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(render(figure, "svg")).decode()


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["data_url"] = _data_url


def write_page(path: StrPath, template: str, *, title: str, **context: object) -> None:
    """Fills `templates/TEMPLATE.html`, which extends `base.html`. Every value is escaped."""
    page = _ENVIRONMENT.get_template(f"{template}.html")
    Output.of(path).write(page.render(title=title, version=VERSION, **context), PAGE_FILE)
