"""YAML of no kind that we know. It is refused, so that its keys are never taken for sentences."""

import re
from collections.abc import Iterator, Sequence

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Notes
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.io import TagwrenError

_KEY = re.compile(r"""(?: *- +| *)["']?([^\W\d][\w./-]*)["']?:(?: +(.*))?$""")
_OPENS_BLOCK = re.compile(r"([|>][-+]?)? *(#.*)?|\[.*\]")
_HEADINGS = {"version", "nlu", "intent", "examples"}
"""Keys that `markup` skips."""


def _keys(file: Document) -> list[str]:
    """The keys in the head, if it is laid out as YAML is."""
    lines = [line for line in file.head.content if not re.match(r"\s*#|---|\.\.\.|%", line)]
    if not lines or not _KEY.match(lines[0]):
        return []
    if not all(line.startswith((" ", "- ")) or _KEY.match(line) for line in lines):
        return []
    keys = [found for found in map(_KEY.match, lines) if found]
    # Notes like `Shopping:` above a list are valid YAML, but are text to whoever wants them tagged.
    if not file.head.labelled and sum(key[1][0].islower() for key in keys) < 2:
        return []
    nested = any(_OPENS_BLOCK.fullmatch(key[2] or "") for key in keys)
    return [key[1] for key in keys] if nested else []


def text_to_judge(file: Document) -> str:
    """All of what looks like YAML, since the key that tells its kind may come last."""
    return file.text() if _keys(file) else "\n".join(file.head.lines)


def _match(file: Document) -> Match:
    return Match.CERTAIN if set(_keys(file)) - _HEADINGS else Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    raise TagwrenError(
        f"{files[0].name} is YAML, but not Rasa's, with the key `nlu`, nor Snips', with `type: "
        "intent`. Give the file of examples; if this is not YAML, give --format text or markup."
    )


OTHER_YAML = DocumentFormat(_match, _read)
