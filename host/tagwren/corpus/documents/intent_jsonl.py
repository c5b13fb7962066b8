"""JSON Lines with an utterance and its intent on each line. Its slots are spans, or marks."""

from contextlib import suppress

from tagwren.corpus.document import Document
from tagwren.corpus.documents import rasa
from tagwren.corpus.example import Example
from tagwren.corpus.formats import jsonl
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.parts import part_named


def _match(file: Document) -> Match:
    """Text to be tagged is left to `jsonl`, which reads a line at a time."""
    for line in file.head.lines[:20] if file.head.intents and file.head.labelled else []:
        with suppress(ValueError):
            record = jsonl.parse_line(line)
            found = jsonl.text_in(record, file.word) is not None and not jsonl.has_tokens(record)
            return Match.CERTAIN if found else Match.NONE
    return Match.NONE


def _add(file: Document, data: rasa.Data) -> None:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            data.examples.append(file.example(f"line {number}", _example, file, data, line))


def _example(file: Document, data: rasa.Data, line: str) -> Example:
    record = jsonl.parse_line(line)
    if refused := jsonl.not_accepted(record):
        return Example(left_out=refused)
    text, spans = jsonl.text_in(record, file.word), jsonl.spans_in(record, "slots")
    if text is None:
        raise ValueError('this needs a "text", as the other lines have')
    intent = jsonl.intent_in(record, file.label)
    has_marks = not spans and rasa.MARK.search(text)
    example = data.parse(text, intent) if has_marks else Example(text, intent=intent)
    example.by_offsets = not has_marks
    for item in spans or []:
        start, end, kind = jsonl.as_span(item)
        more = item if isinstance(item, dict) else {}
        example.marks.append(data.mark(more | {"entity": kind}, start, end))
    example.part = part_named(str(record.get("split") or record.get("partition") or ""))
    unread = (k for k, v in record.items() if isinstance(v, list | dict) and v and v is not spans)
    data.notes.left_out.update(f"`{key[:40]}` keys" for key in unread if key != "intent")
    return example


INTENT_JSONL = DocumentFormat(_match, rasa.reader(_add), refines=("jsonl",), has_intents=True)
