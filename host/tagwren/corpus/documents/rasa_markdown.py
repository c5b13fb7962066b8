"""Rasa's older training data: lists under headings like `## intent:greet`."""

import re

from tagwren.corpus.document import Document
from tagwren.corpus.documents import rasa
from tagwren.corpus.example import as_name
from tagwren.corpus.formats.format import DocumentFormat, Match

_SECTION = re.compile(r"\s*##\s*(intent|synonym|regex|lookup):(.*)")
_BULLET = re.compile(r"\s*[-*+]\s+")
_HEADING = re.compile(r"\s*#+(\s|$)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?--!?>", re.DOTALL)


def _match(file: Document) -> Match:
    found = any(map(_SECTION.match, file.head.lines)) and any(map(_BULLET.match, file.head.lines))
    return Match.CERTAIN if found else Match.NONE


def _add(file: Document, data: rasa.Data) -> None:
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), file.text())
    section, title = "intent", ""
    for number, line in enumerate(text.split("\n"), 1):
        where, bullet = f"line {number}", _BULLET.match(line)
        item = line[bullet.end() if bullet else 0 :].strip()
        with file.checking(where):
            if heading := _SECTION.match(line):
                section, title = heading[1], as_name(heading[2], f"the {heading[1]}'s name")
            elif not item or _HEADING.match(line):
                continue
            elif section == "intent":
                data.examples.append(file.example(where, data.parse, item, title or None))
            elif section == "lookup" and not bullet:
                data.notes.left_out[rasa.OUTSIDE_TABLES] += 1
            else:
                data.add_item(section, title, item)


RASA_MARKDOWN = DocumentFormat(
    _match, rasa.reader(_add), refines=("markup",), joins=True, has_intents=True
)
