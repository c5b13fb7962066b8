"""Rasa's training data in YAML: intents, synonyms and lookup tables under the key `nlu`."""

import re
from collections.abc import Iterator
from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.documents import other_yaml, rasa
from tagwren.corpus.example import Example, Notes, as_list, as_name
from tagwren.corpus.formats.format import DocumentFormat, Match

_SECTIONS = ("intent", "synonym", "lookup", "regex")
_NLU = re.compile(r"""^ *["']?nlu["']? *: *(#.*|\[.*)?$""", re.MULTILINE)
_BARE_SECTION = re.compile(rf"^ *- +({'|'.join(_SECTIONS)}):.*\n +examples:", re.MULTILINE)
_DIALOGUE = re.compile(r"^(stories|rules|responses): *$", re.MULTILINE)
_VERSION = re.compile(r"^version:", re.MULTILINE)


def _match(file: Document) -> Match:
    text = other_yaml.text_to_judge(file)
    is_dialogue = _DIALOGUE.search(text) and _VERSION.search(text)
    found = _NLU.search(text) or _BARE_SECTION.search(text) or is_dialogue
    return Match.CERTAIN if found else Match.NONE


def _add(file: Document, data: rasa.Data) -> None:
    for top in file.yaml():
        for key, value in top.items() if isinstance(top, dict) else [("nlu", top)]:
            if key == "nlu":
                with file.checking(f"line {value.line}"):
                    for section in as_list(value, "`nlu`"):
                        _add_section(file, data, section)
            elif key != "version":
                data.notes.left_out[key[:40]] += 1 if isinstance(value, str) else len(value)


def _add_section(file: Document, data: rasa.Data, section: Any) -> None:
    with file.checking(f"line {section.line}"):
        kind = next((k for k in _SECTIONS if isinstance(section, dict) and k in section), None)
        if kind is None:
            raise ValueError(f"an item of `nlu` needs one of the keys {', '.join(_SECTIONS)}")
        title = as_name(section[kind], f"the {kind}'s name")
    _count_others(section, {kind, "examples"}, data.notes)
    for line, item in _items(section.get("examples", ""), data.notes):
        if kind == "intent":
            data.examples.append(file.example(f"line {line}", _example, data, item, title))
        else:
            with file.checking(f"line {line}"):
                data.add_item(kind, title, item)


def _count_others(fields: dict[str, Any], known: set[str], notes: Notes) -> None:
    notes.left_out.update(key[:40] for key in fields if key not in known)


def _items(examples: Any, notes: Notes) -> Iterator[tuple[int, Any]]:
    """The lines of a block, without their dashes, or the items of a list. None is a broken one."""
    if isinstance(examples, dict) or getattr(examples, "style", "") == ">":
        yield examples.line, None
    elif isinstance(examples, list):
        for item in examples:
            if isinstance(item, dict) and "text" in item:
                _count_others(item, {"text"}, notes)
                item = item["text"]
            yield item.line, item
    else:
        for index, line in enumerate(map(str.strip, examples.split("\n"))):
            if (item := line.removeprefix("-").strip()) and not re.match(r"#+(\s|$)", line):
                yield examples.line + index * (examples.style == "|"), item


def _example(data: rasa.Data, item: object, intent: str) -> Example:
    if not isinstance(item, str):
        raise ValueError("write `examples: |`, and under it each example on a line after a dash")
    return data.parse(item, intent)


RASA_YAML = DocumentFormat(
    _match, rasa.reader(_add), refines=("markup",), joins=True, has_intents=True
)
