"""The labelling layout that Label Studio needs beside a file of tasks."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from tagwren.active.selection.scheme import Scheme
from tagwren.io import FileKind, Output, TagwrenError

_log = logging.getLogger(__name__)


def format_layout(names: Sequence[str], intents: Sequence[str]) -> str:
    view = ElementTree.Element("View")
    if names:
        labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
        for name in names:
            ElementTree.SubElement(labels, "Label", value=name)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    if intents:
        one = {"choice": "single-radio", "required": "true", "showInline": "true"}
        choices = ElementTree.SubElement(
            view, "Choices", {"name": "intent", "toName": "text"} | one
        )
        for name in intents:
            ElementTree.SubElement(choices, "Choice", value=name)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def write_layout(tasks: Output, scheme: Scheme) -> Path | None:
    """Writes `batch.xml` for `batch.json`. A file of the user's own there is left as it is."""
    if tasks.is_stream:
        return None
    name = tasks.path.name if tasks.path.suffix.lower() == ".xml" else tasks.path.stem
    # --force was given for the tasks, not for a file that the user did not name.
    output = replace(tasks, path=tasks.path.with_name(f"{name}.xml"), force=False)
    try:
        output.write(
            format_layout(scheme.names, scheme.intents), FileKind("a layout", _is_unedited)
        )
    except TagwrenError:
        _log.warning("The layout is not written, since that would replace %s.", output)
        return None
    return output.path


def _is_unedited(path: Path) -> bool:
    try:
        text = path.read_text(encoding="utf-8")
        view = ElementTree.fromstring(text)
    except (OSError, UnicodeError, ElementTree.ParseError):
        return False
    values = ([one.get("value", "") for one in view.iter(tag)] for tag in ("Label", "Choice"))
    return text == format_layout(*values)
