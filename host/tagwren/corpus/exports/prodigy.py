"""Prodigy's `db-out`: JSON Lines in which each task has an `answer`."""

from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes, as_list
from tagwren.corpus.exports import records
from tagwren.corpus.formats import jsonl
from tagwren.corpus.formats.format import DocumentFormat
from tagwren.corpus.marks.labelling import UNKNOWN


def _is_ours(record: Any, file: Document) -> bool:
    """Text to be tagged is left to `jsonl`, since a rejected task is still text."""
    match record:
        case {"text": str(), "answer": "accept" | "reject" | "ignore"}:
            return file.head.labelled
    return False


def _example(record: Any, file: Document, notes: Notes) -> Example:
    if not isinstance(record, dict) or (text := jsonl.text_in(record, file.word)) is None:
        raise ValueError('a task needs a "text"')
    if refused := jsonl.not_accepted(record):
        return Example(left_out=refused)
    spans = jsonl.spans_in(record)
    if spans is None and "answer" not in record:
        return Example(left_out="tasks with no answer")
    # Merged tasks keep an answer with each span.
    accepted = [s for s in spans or [] if not (isinstance(s, dict) and jsonl.not_accepted(s))]
    notes.left_out["spans that were not accepted"] += len(spans or []) - len(accepted)
    marks = records.marks_of(text, accepted, file, notes)
    if record.get("_is_binary") or record.get("_view_id") == "ner":
        notes.remarks["yes-or-no tasks label only their own span"] += 1
        marks += _gaps(marks, len(text))
    relations = as_list(record.get("relations"), '"relations"')
    notes.left_out["relations"] += len(relations)
    chosen = as_list(record.get("accept"), '"accept"')
    intent = records.only_intent(chosen, file, notes) or jsonl.intent_in(record, file.label)
    return Example(text, marks, intent, by_offsets=True)


def _gaps(marks: list[Mark], length: int) -> list[Mark]:
    starts, ends = [0, *(mark.end for mark in marks)], [*(mark.start for mark in marks), length]
    return [Mark(a, b, UNKNOWN) for a, b in zip(starts, ends, strict=True) if a < b]


PRODIGY = DocumentFormat(records.matcher(_is_ours), records.reader(_example), refines=("jsonl",))
