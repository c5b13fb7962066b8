"""Rasa's training data in JSON, under the key `rasa_nlu_data`."""

from tagwren.corpus.document import Document
from tagwren.corpus.documents import rasa
from tagwren.corpus.example import Example, as_list, as_name
from tagwren.corpus.formats.format import DocumentFormat, Match

_EXAMPLES = ("common_examples", "intent_examples", "entity_examples")


def _match(file: Document) -> Match:
    found = isinstance(file.outline, dict) and "rasa_nlu_data" in file.outline
    return Match.CERTAIN if found else Match.NONE


def _add(file: Document, data: rasa.Data) -> None:
    with file.checking():
        match file.json:
            case {"rasa_nlu_data": dict(lists)}:
                pass
            case _:
                raise ValueError('this should be like {"rasa_nlu_data": {"common_examples": […]}}')
        for key, items in lists.items():
            for number, item in enumerate(as_list(items, key), 1):
                where = f"record {number} of {key}"
                if key in _EXAMPLES:
                    data.examples.append(file.example(where, _example, data, item))
                    continue
                with file.checking(where):
                    _add_other(data, key, item)


def _add_other(data: rasa.Data, key: str, item: object) -> None:
    match key, item:
        case "entity_synonyms", {"value": value, "synonyms": list(entries)}:
            section, title = "synonym", as_name(value, "the value")
        case "lookup_tables", {"name": name, "elements": list(entries)}:
            section, title = "lookup", as_name(name, "the table's name")
        case "lookup_tables", {"elements": str()}:
            data.notes.left_out[rasa.OUTSIDE_TABLES] += 1
            return
        case "entity_synonyms", _:
            raise ValueError('this needs a "value" and a list of "synonyms"')
        case "lookup_tables", _:
            raise ValueError('this needs a "name" and a list of "elements"')
        case _:
            data.notes.left_out["regexes" if key == "regex_features" else key[:40]] += 1
            return
    for entry in entries:
        data.add_item(section, title, entry)


def _example(data: rasa.Data, record: object) -> Example:
    if not isinstance(record, dict) or not isinstance(record.get("text"), str):
        raise ValueError('an example needs a "text"')
    intent = as_name(record["intent"], "the intent") if record.get("intent") else None
    example = Example(record["text"], intent=intent, by_offsets=True)
    for entity in as_list(record.get("entities"), '"entities"'):
        match entity:
            case {"start": int(start), "end": int(end)}:
                example.marks.append(data.mark(entity, start, end))
            case _:
                raise ValueError('an entity needs whole numbers for "start" and "end"')
    return example


RASA_JSON = DocumentFormat(_match, rasa.reader(_add), joins=True, has_intents=True)
