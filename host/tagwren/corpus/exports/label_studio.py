"""Label Studio's exports, JSON and JSON-MIN. `active import` chooses an answer in the same way."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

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


def choices(regions: Any) -> list[str]:
    """Those of the control named `intent` or, in another layout, of every control."""
    made = [region for region in regions if region.get("type") == "choices"]
    ours = [region for region in made if region.get("from_name") == "intent"]
    names = (name for region in ours or made for name in region["value"]["choices"])
    return [unicodedata.normalize("NFC", name) for name in names]


def _is_ours(record: Any, file: Document) -> bool:
    match record:
        case {"data": dict()} if {"annotations", "completions", "predictions"} & record.keys():
            return True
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


def _choose_text_and_control(file: Document) -> None:
    """The layout names them, and no export holds the layout. So the first tasks must tell."""
    fits, lengths, controls = Counter[str](), Counter[str](), set[str]()
    for record in records.first_records(file):
        with suppress(*_NOT_AS_EXPORTED):
            task = _as_task(record)
            spans = list(filter(is_span, (chosen_annotation(task) or {}).get("result", [])))
            controls.update(str(span["from_name"]) for span in spans if "from_name" in span)
            for key, text in task["data"].items():
                if isinstance(text, str):
                    lengths[key] += len(text.split())
                    for value in (span["value"] for span in spans if "text" in span["value"]):
                        found = find_quoted(text, value["start"], value["end"], value["text"])
                        fits[key] += found is not None
    if not file.word:
        file.word = max(lengths, key=lambda k: (fits[k], k == "text", lengths[k]), default="text")
        if file.word != "text":
            _log.info(f"{file.name}: the text is under {shorten(file.word)}; --word changes that.")
    if file.label and controls and file.label not in controls:
        raise TagwrenError(
            f"{file.name} has no control {shorten(file.label)}. Give --label one of "
            f"{', '.join(sorted(controls))}, or leave it out."
        )


def _example(record: Any, file: Document, notes: Notes) -> Example:
    try:
        return _answer(_as_task(record), file, notes)
    except _NOT_AS_EXPORTED as error:
        raise ValueError(
            "a task needs its data, and annotations whose results have a start, an end and labels"
        ) from error


def _answer(task: dict[str, Any], file: Document, notes: Notes) -> Example:
    annotation = chosen_annotation(task)
    regions = annotation["result"] if annotation else []
    spans = [region for region in regions if is_span(region)]
    values = [r["value"] for r in spans if file.label in (None, r.get("from_name"))]
    if not isinstance(text := task["data"].get(file.word), str):
        raise ValueError(f'this task has no "{file.word}" (--word names the key of the text)')
    if not file.head.labelled:
        return Example(text)
    if not annotation:
        return Example(left_out="tasks with no annotation")
    if annotation.get("was_cancelled"):
        return Example(left_out="skipped tasks")
    if task["data"].get("unanswered"):  # Written by `active export`, by the project's own tokens.
        return Example(left_out="tasks that a labelling project asked only in part")
    notes.left_out["a task's other annotations"] += len(task.get("annotations", [])[1:])
    notes.left_out["spans of other controls"] += len(spans) - len(values)
    others = (r["type"] for r in regions if not is_span(r) and r["type"] != "choices")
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
        _choose_text_and_control(file)
    return records.reader(_example)(files, notes)


LABEL_STUDIO = DocumentFormat(records.matcher(_is_ours), _read)
