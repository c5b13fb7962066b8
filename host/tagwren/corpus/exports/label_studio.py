"""Label Studio's exports, JSON and JSON-MIN. `active import` chooses an answer in the same way."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes, as_name
from tagwren.corpus.exports import records
from tagwren.corpus.formats.format import DocumentFormat
from tagwren.corpus.formats.jsonl import spans_in
from tagwren.corpus.marks.offsets import REPAIRED, find_quoted, require_quoted
from tagwren.corpus.tables.table import shorten
from tagwren.io import TagwrenError

_NOT_AS_EXPORTED = (KeyError, TypeError, AttributeError)

_log = logging.getLogger(__name__)


def chosen_annotation(task: Any) -> Any:
    """The ground truth or else the newest, if it has any. That is cancelled only if all are."""

    def precedence(annotation: Any) -> tuple[bool, bool, str]:
        when = annotation.get("updated_at") or annotation.get("created_at") or ""
        return not annotation.get("was_cancelled"), bool(annotation.get("ground_truth")), str(when)

    annotations = task.get("annotations") or task.get("completions") or []
    return max(reversed(annotations), key=precedence, default=None)


def is_span(region: Any) -> bool:
    """Relations, choices and comments may be listed with the spans."""
    return region.get("type", "labels") == "labels"


def _is_choice(region: Any) -> bool:
    """One with offsets is about a span, and not the whole text."""
    return region.get("type") == "choices" and "start" not in region["value"]


def choices(regions: Any) -> list[str]:
    """Those of the control named `intent` or, in another layout, of every control."""
    made = list(filter(_is_choice, regions))
    ours = [region for region in made if region.get("from_name") == "intent"]
    names = (name for region in ours or made for name in region["value"]["choices"])
    return [unicodedata.normalize("NFC", name) for name in names]


def _is_ours(record: Any, file: Document) -> bool:
    match record:
        case {"data": dict()} if {"annotations", "completions", "predictions"} & record.keys():
            return spans_in(record) is None
        case {"data": {"text": str()}} if "text" not in record:
            return True
        case {"annotation_id": _, "annotator": _} if spans_in(record) is None:
            return True
    return isinstance(record, dict) and any(_minimal_regions(record))


def _minimal_regions(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """JSON-MIN has a list of spans under each control's name, beside the task's data."""
    for control, values in record.items():
        for value in values if isinstance(values, list) else []:
            if isinstance(value, dict) and {"start", "end", "labels"} <= value.keys():
                yield {"from_name": control, "value": value}


def _as_task(record: dict[str, Any]) -> dict[str, Any]:
    if isinstance(record.get("data"), dict):
        return record
    regions = list(_minimal_regions(record))
    if isinstance(record.get("intent"), str):
        regions.append({"type": "choices", "value": {"choices": [record["intent"]]}})
    answered = regions or record.get("annotation_id")
    return {"data": record, "annotations": [{"result": regions}] if answered else []}


class _Layout(NamedTuple):
    """What the project's labelling layout says, which no export holds."""

    key: str
    """Of the text, in a task's data."""
    other_texts: set[str]
    """The names by which spans refer to a task's other texts."""


def _guess_layout(file: Document) -> _Layout:
    """The text is the one in which most of the first tasks' spans are found."""
    fits, lengths, controls = Counter[tuple[str, str]](), Counter[str](), set[str]()
    for record in records.first_records(file):
        with suppress(*_NOT_AS_EXPORTED):
            task = _as_task(record)
            spans = list(filter(is_span, (chosen_annotation(task) or {}).get("result", [])))
            controls.update(str(span["from_name"]) for span in spans if "from_name" in span)
            texts = {key: text for key, text in task["data"].items() if isinstance(text, str)}
            lengths.update({key: len(text.split()) for key, text in texts.items()})
            for span in (span for span in spans if _is_asked(span, file)):
                start, end, quoted = (span["value"].get(k) for k in ("start", "end", "text"))
                for key, text in texts.items():
                    fits[key, _target(span)] += bool(
                        quoted and find_quoted(text, start, end, quoted)
                    )
    if file.label and controls and file.label not in controls:
        raise TagwrenError(
            f"{file.name} has no control {shorten(file.label)}. Give --label one of "
            f"{', '.join(sorted(controls))}, or leave it out."
        )

    most = {target: max(fits[key, target] for key in lengths) for _, target in fits}

    def likelihood(key: str) -> tuple[int, bool, bool, int]:
        found = sum(count for target, count in most.items() if fits[key, target] == count)
        return found, key in most, key == "text", lengths[key]

    best = max(lengths, key=likelihood, default="text")
    if (key := file.word or best) != "text" and not file.word:
        _log.info(f"{file.name}: the text is under {shorten(key)}; --word changes that.")
    # A tie goes to the text that is read, unless spans name their texts by the data's keys.
    better = {target for target, count in most.items() if count > fits[key, target]}
    named = lengths.keys() - {key} if fits[key, key] else set()
    return _Layout(key, better | named)


def _target(span: Any) -> str:
    """JSON-MIN names only the control, which marks one text."""
    return str(span.get("to_name") or span.get("from_name"))


def _is_asked(span: Any, file: Document) -> bool:
    return file.label in (None, span.get("from_name"))


def _example(layout: _Layout, record: Any, file: Document, notes: Notes) -> Example:
    try:
        return _answer(_as_task(record), layout, file, notes)
    except _NOT_AS_EXPORTED as error:
        raise ValueError(
            "a task needs its data, and annotations whose results have a start, an end and labels"
        ) from error


def _answer(task: dict[str, Any], layout: _Layout, file: Document, notes: Notes) -> Example:
    annotation = chosen_annotation(task)
    regions = annotation["result"] if annotation else []
    spans = [region for region in regions if is_span(region)]
    ours = (s for s in spans if _is_asked(s, file) and _target(s) not in layout.other_texts)
    values = [span["value"] for span in ours]
    if not isinstance(text := task["data"].get(layout.key), str):
        raise ValueError(f'this task has no "{layout.key}" (--word names the key of the text)')
    if not file.head.labelled:
        return Example(text)
    if not annotation:
        return Example(left_out="tasks with no annotation")
    if annotation.get("was_cancelled"):
        return Example(left_out="skipped tasks")
    if task["data"].get("unanswered"):  # Written by `active export`, by the project's own tokens.
        return Example(left_out="tasks that a labelling project asked only in part")
    notes.left_out["a task's other annotations"] += len(task.get("annotations", [])[1:])
    notes.left_out["spans of other controls or texts"] += len(spans) - len(values)
    others = (r["type"] for r in regions if not is_span(r) and not _is_choice(r))
    notes.left_out.update(f"results of the type {kind!s:.40}" for kind in others)
    marks = []
    for value in values:
        offsets = require_quoted(text, value["start"], value["end"], value.get("text"))
        notes.remarks[REPAIRED] += offsets != (value["start"], value["end"])
        if not isinstance(value["labels"], list) or len(value["labels"]) != 1:
            raise ValueError(f"the span {offsets[0]} to {offsets[1]} needs exactly one label")
        marks.append(Mark(*offsets, as_name(value["labels"][0], "a span's label")))
    return Example(text, marks, records.only_intent(choices(regions), file, notes), by_offsets=True)


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    for file in files:
        yield from records.reader(partial(_example, _guess_layout(file)))([file], notes)


LABEL_STUDIO = DocumentFormat(records.matcher(_is_ours), _read)
