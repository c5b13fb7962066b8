"""The named template sets, and a user's own."""

import os
from pathlib import Path

from tagwren.io import TagwrenError
from tagwren.io.textfile import read_text
from tagwren.learn.learner import Learner, Templates
from tagwren.modelfile.templates import parse_templates

NAMED_SETS = ("paper", "rich")
_MAX_FILE_BYTES = 1 << 16


def resolve_templates(choice: str | os.PathLike[str], learner: type[Learner]) -> Templates:
    """`paper`, `rich`, the templates written out, or the name of a file that holds them."""
    text = os.fspath(choice)
    named = {"paper": learner.paper_templates, "rich": learner.rich_templates}
    if text.lower() in named:
        return parse_templates(named[text.lower()], learner.properties)
    if os.path.isfile(text) or (len(text) < 256 and Path(text).suffix):  # noqa: PTH113 (long text)
        source, written = f"{text}: ", read_text(text, limit=_MAX_FILE_BYTES)
    else:
        source, written = "", text
    try:
        return learner.adapt_templates(parse_templates(written, learner.properties))
    except TagwrenError as error:
        hint = "" if source else " The named sets are paper and rich."
        raise TagwrenError(f"{source}{error}{hint}") from error
