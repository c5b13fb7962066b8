"""doccano's exports. Its keys for the text and the spans have changed between versions."""

from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Mark, Notes, as_name
from tagwren.corpus.exports import records
from tagwren.corpus.formats.format import DocumentFormat
from tagwren.corpus.formats.jsonl import has_tokens
from tagwren.corpus.marks.offsets import in_characters
from tagwren.text.spans import Span

_LABEL_KEYS = ("entities", "annotations", "label", "labels", "cats")
_OWN_KEYS = ("Comments", "comments", "annotation_approver", "cats")
_NOT_LEARNED = {"relations": "relations", "Comments": "comments", "comments": "comments"}


def _lists(record: dict[str, Any], file: Document) -> list[list[Any]]:
    is_asked = isinstance(record.get(file.label or ""), list)
    keys = [file.label or ""] if is_asked else _LABEL_KEYS
    return [record[key] for key in keys if isinstance(record.get(key), list)]


def _is_ours(record: Any, file: Document) -> bool:
    """With no key of doccano's own, a record with a `text` is plain JSON Lines."""
    if not isinstance(record, dict) or has_tokens(record) or not (lists := _lists(record, file)):
        return False
    if not isinstance(record.get("text"), str):
        return isinstance(record.get("data"), str)
    has_own_key = file.head.labelled and any(key in record for key in _OWN_KEYS)
    items = [item for items in lists for item in items if isinstance(item, dict)]
    return has_own_key or any("start_offset" in item for item in items)


def _example(record: Any, file: Document, notes: Notes) -> Example:
    keys = (file.word, "text", "data") if isinstance(record, dict) else ()
    text = next((record[key] for key in keys if isinstance(record.get(key), str)), None)
    if text is None:
        raise ValueError('this needs a "text" or a "data", as in {"text": "in Oslo", "label": []}')
    if file.head.labelled and not _lists(record, file):
        return Example(left_out="records with no list of labels")
    spans: list[Span] = []
    categories = []
    for item in (item for items in _lists(record, file) for item in items):
        match item:
            case (
                [int(start), int(end), kind]
                | {"start_offset": int(start), "end_offset": int(end), "label_name": kind}
                | {"start_offset": int(start), "end_offset": int(end), "label": kind}
                | {"start": int(start), "end": int(end), "label": kind}
            ):
                spans.append(Span(start, end, as_name(kind, "a span's label")))
            case str(name):
                categories.append(name)
            case {"label": name} if not {"start_offset", "start"} & item.keys():
                categories.append(item.get("label_name", name))
            case _:
                raise ValueError(
                    'a span should be like [3, 7, "LOC"], or have "start_offset", "end_offset" '
                    'and "label"'
                )
    for key, what in _NOT_LEARNED.items():
        notes.left_out[what] += len(record[key]) if isinstance(record.get(key), list) else 0
    repairs: list[str] = []
    marks = [Mark(*span) for span in in_characters(text, spans, repairs)]
    notes.remarks.update(repairs)
    intent = records.only_intent(list(dict.fromkeys(map(str, categories))), file, notes)
    return Example(text, marks, intent, by_offsets=True)


DOCCANO = DocumentFormat(records.matcher(_is_ours), records.reader(_example), refines=("jsonl",))
