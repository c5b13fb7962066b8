"""doccano's exports. Its keys for the text and the spans have changed between versions."""

from typing import Any

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Notes
from tagwren.corpus.exports import records
from tagwren.corpus.formats.format import DocumentFormat

_LABEL_KEYS = ("entities", "annotations", "label", "labels", "spans", "cats")
_OWN_KEYS = ("Comments", "comments", "cats")
_NOT_LEARNED = {"relations": "relations", "Comments": "comments", "comments": "comments"}


def _lists(record: dict[str, Any], file: Document) -> list[list[Any]]:
    is_asked = isinstance(record.get(file.label or ""), list)
    keys = [file.label or ""] if is_asked else _LABEL_KEYS
    return [record[key] for key in keys if isinstance(record.get(key), list)]


def _is_ours(record: Any, file: Document) -> bool:
    """With no sign of doccano, a record with a `text` is plain JSON Lines."""
    if not isinstance(record, dict) or not (lists := _lists(record, file)) or "intent" in record:
        return False
    if not isinstance(record.get("text"), str):
        return isinstance(record.get("data"), str)
    if any(isinstance(item, dict) and "start_offset" in item for items in lists for item in items):
        return True
    has_own_key = any(isinstance(record.get(key), list) for key in _OWN_KEYS)
    is_bare_export = record.keys() in ({"id", "text", "label"}, {"id", "text", "labels", "meta"})
    return file.head.labelled and (has_own_key or is_bare_export)


def _example(record: Any, file: Document, notes: Notes) -> Example:
    keys = (file.word, "text", "data") if isinstance(record, dict) else ()
    text = next((record[key] for key in keys if isinstance(record.get(key), str)), None)
    if text is None:
        raise ValueError('this needs a "text" or a "data", as in {"text": "in Oslo", "label": []}')
    if file.head.labelled and not _lists(record, file):
        return Example(left_out="records with no list of labels")
    spans, categories = [], []
    for item in (item for items in _lists(record, file) for item in items):
        match item:
            case str(name):
                categories.append(name)
            case {"label": name} if not {"start_offset", "start"} & item.keys():
                categories.append(str(item.get("label_name", name)))
            case [start, end, int(number)]:
                spans.append([start, end, str(number)])
            case _:
                spans.append(item)
    for key, what in _NOT_LEARNED.items():
        if isinstance(record.get(key), list):
            notes.left_out[what] += len(record[key])
    intent = records.only_intent(list(dict.fromkeys(categories)), file, notes)
    return Example(text, records.marks_of(text, spans, file, notes), intent, by_offsets=True)


DOCCANO = DocumentFormat(records.matcher(_is_ours), records.reader(_example), refines=("jsonl",))
