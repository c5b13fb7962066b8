"""MASSIVE and SLURP: JSON Lines whose text is marked like `wake me at [time : six am]`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes, as_name, joined
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.formats.jsonl import has_tokens, parse_line
from tagwren.corpus.parts import part_named
from tagwren.corpus.tables.table import shorten

MARK = re.compile(r"\[([^\[\]:]+):([^\[\]]*)\]")

# MASSIVE's held-out files have only `utt`.
_TEXT_KEYS = ("annot_utt", "sentence_annotation", "utt")


def _match(file: Document) -> Match:
    for line in [] if file.word else file.head.lines[:20]:
        with suppress(ValueError):
            record = parse_line(line)
            keys = _TEXT_KEYS if "locale" in record else _TEXT_KEYS[:2]
            if any(key in record for key in keys) and not has_tokens(record):
                return Match.CERTAIN
    return Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    for file in files:
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                yield file.example(f"line {number}", _example, line)


def _example(line: str) -> Example:
    record = parse_line(line)
    try:
        text = next((record[key] for key in _TEXT_KEYS if isinstance(record.get(key), str)), None)
        if text is None:
            raise ValueError('this needs an "annot_utt" or a "sentence_annotation"')
        intent = record.get("intent")
        example = parse(text, None if intent in (None, "") else as_name(intent, "the intent"))
    except ValueError as error:
        example = Example(fault=str(error))
    example.part = part_named(str(record.get("partition", "")))
    return example


def parse(text: str, intent: str | None) -> Example:
    pieces: list[str | tuple[str, Mark]] = []
    for index, part in enumerate(parts := MARK.split(text)):
        if index % 3 == 2:
            pieces.append((part.strip(), Mark(0, 0, as_name(parts[index - 1], "a slot's name"))))
        elif index % 3 == 0:
            if "[" in part or "]" in part:
                raise ValueError(f"near {shorten(part)}, write a slot like [time : six am]")
            pieces.append(part)
    return joined(pieces, intent)


MASSIVE = DocumentFormat(_match, _read, refines=("jsonl",), has_intents=True)
