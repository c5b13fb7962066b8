"""Label Studio's exports, JSON and JSON-MIN. `active import` chooses an answer in the same way."""

import unicodedata
from collections.abc import Iterator
from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes, as_name
from tagwren.corpus.exports import records
from tagwren.corpus.formats.format import DocumentFormat
from tagwren.corpus.marks.offsets import REPAIRED, find_quoted, require_quoted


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
        case {"data": {"text": str()}} | {"annotation_id": _, "annotator": _}:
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


def _text(data: dict[str, Any], values: list[Any], key: str | None) -> str:
    """The layout names the text's key, and no export holds the layout. So the spans must tell."""
    if isinstance(text := data.get(key or "text"), str):
        return text
    texts = [] if key else [text for text in data.values() if isinstance(text, str)]
    if not texts:
        raise ValueError(f'this task has no "{key or "text"}" (--word names the key of the text)')

    def fits(text: str) -> tuple[int, int, int]:
        found = (find_quoted(text, v["start"], v["end"], v.get("text")) for v in values)
        return sum(map(bool, found)), text.count(" "), len(text)

    return max(texts, key=fits)


def _example(record: Any, file: Document, notes: Notes) -> Example:
    try:
        return _answer(_as_task(record), file, notes)
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(
            "a task needs its data, and annotations whose results have a start, an end and labels"
        ) from error


def _answer(task: dict[str, Any], file: Document, notes: Notes) -> Example:
    annotation = chosen_annotation(task)
    regions = annotation["result"] if annotation else []
    spans = [region for region in regions if is_span(region)]
    values = [r["value"] for r in spans if file.label in (None, r.get("from_name"))]
    text = _text(task["data"], values, file.word)
    if not file.head.labelled:
        return Example(text)
    if not annotation:
        return Example(left_out="tasks with no annotation")
    if annotation.get("was_cancelled"):
        return Example(left_out="skipped tasks")
    if task["data"].get("unanswered"):
        return Example(left_out="tasks that a labelling project asked only in part")
    notes.left_out["a task's other annotations"] += len(task.get("annotations") or [0]) - 1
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


LABEL_STUDIO = DocumentFormat(records.matcher(_is_ours), records.reader(_example))
