"""What the exports in JSON share: they are a list of records, or a record on each line."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes, as_name
from tagwren.corpus.formats.format import Match
from tagwren.corpus.formats.jsonl import has_tokens, parse_value, read_spans
from tagwren.corpus.marks.sentences import OVERLAPS, sentence_bounds, sentences, without_overlaps
from tagwren.corpus.sentence import LONG_SENTENCE_TOKENS

Make = Callable[[Any, Document, Notes], Example]
"""Gives a record's example, or raises ValueError."""
Unpack = Callable[[Any], Iterable[tuple[str, Any]]]
"""Gives the records that a record holds, each with the words that say which it is."""

_RECORDS_TO_JUDGE = 200
_ITEM_START = re.compile(r"[^\s,]")


def _is_list(value: object) -> bool:
    """A list that starts with text is one of spaCy's pairs, and so one record."""
    return isinstance(value, list) and not any(isinstance(first, str) for first in value[:1])


def first_records(file: Document) -> list[Any]:
    if file.outline is not None:
        return file.outline[:_RECORDS_TO_JUDGE] if _is_list(file.outline) else [file.outline]
    found = []
    for line in [line for line in file.head.lines if line.strip()][:_RECORDS_TO_JUDGE]:
        with suppress(ValueError):
            found.append(parse_value(line))
    return found


def matcher(is_ours: Callable[[Any, Document], bool]) -> Callable[[Document], Match]:
    def match(file: Document) -> Match:
        # A list of tokens is plain JSON Lines, whatever other keys are beside it.
        others = (r for r in first_records(file) if not (isinstance(r, dict) and has_tokens(r)))
        found = any(is_ours(record, file) for record in others)
        return Match.CERTAIN if found else Match.NONE

    return match


def _listed(text: str) -> Iterator[tuple[str, Any]]:
    """The items of a valid JSON list, each with the line where it starts."""
    decoder, end, counted, line = json.JSONDecoder(strict=False), text.index("[") + 1, 0, 1
    for number in itertools.count(1):
        if not (start := _ITEM_START.search(text, end)) or start[0] == "]":
            return
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        record, end = decoder.raw_decode(text, start.start())
        yield f"line {line}, record {number}", record


def _records(file: Document) -> Iterator[tuple[str, Any]]:
    """Each record with its place. A line that is not JSON gives its error."""
    if file.outline is not None:
        yield from _listed(file.text()) if _is_list(file.outline) else [("line 1", file.outline)]
        return
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            try:
                yield f"line {number}", parse_value(line)
            except ValueError as error:
                yield f"line {number}", error


def _examples(file: Document, make: Make, unpack: Unpack, notes: Notes) -> Iterator[Example]:
    def example(record: Any) -> Example:
        if isinstance(record, ValueError):
            raise record
        return make(record, file, notes)

    for where, record in _records(file):
        for within, part in unpack(record):
            yield file.example(where + within, example, part)


def _learnable(found: Iterable[Example], file: Document, notes: Notes) -> Iterator[Example]:
    """A record is one sentence, unless it is as long as a document."""
    for example in found:
        text = example.text
        if all(0 <= mark.start < mark.end <= len(text) for mark in example.marks):
            example.marks, dropped = without_overlaps(example.marks)
            notes.left_out[OVERLAPS] += dropped
            is_document = len(text.split()) > LONG_SENTENCE_TOKENS
            if is_document and not (example.rows or file.head.intents):
                yield from sentences(example, sentence_bounds(text, example.marks))
                continue
        yield example


def reader(
    make: Make, unpack: Unpack = lambda record: [("", record)]
) -> Callable[[Sequence[Document], Notes], Iterator[Example]]:
    def read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
        for file in files:
            yield from _learnable(_examples(file, make, unpack, notes), file, notes)

    return read


def only_intent(names: Sequence[object], file: Document, notes: Notes) -> str | None:
    """The one category of a record. Several are a fault only for a model with intents."""
    if len(names) < 2:
        return as_name(names[0], "the intent") if names else None
    if file.head.intents and file.head.labelled:
        raise ValueError(f"this has {len(names)} categories, and a command has one intent")
    notes.left_out["categories of records that have several"] += len(names)
    return None


def marks_of(text: str, items: Iterable[Any], file: Document, notes: Notes) -> list[Mark]:
    repairs: list[str] = []
    try:
        spans = read_spans(text, list(items), repairs)
    except ValueError:
        if file.head.labelled:
            raise
        return []  # Tagging needs no spans.
    notes.remarks.update(repairs)
    return [Mark(*span) for span in spans]
