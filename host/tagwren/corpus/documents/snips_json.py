"""A Snips NLU dataset in JSON: `intents` with their utterances, and `entities`."""

from collections.abc import Iterator, Sequence

from tagwren.corpus.document import Document
from tagwren.corpus.documents import snips
from tagwren.corpus.example import Example, Notes, as_list
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.slots import Name


def _match(file: Document) -> Match:
    match file.outline:
        case {"intents": dict(intents)} if any(map(_is_intent, intents.values())):
            return Match.CERTAIN
    return Match.NONE


def _is_intent(intent: object) -> bool:
    return isinstance(intent, dict) and isinstance(intent.get("utterances"), list)


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    examples = []
    entities: dict[str, list[Name]] = {}
    for file in files:
        with file.checking():
            top = file.json if isinstance(file.json, dict) else {}
            intents, defined = top.get("intents"), top.get("entities") or {}
            if not isinstance(intents, dict) or not isinstance(defined, dict):
                raise ValueError('this should be like {"intents": {…}, "entities": {…}}')
            for name, intent in intents.items():
                if not _is_intent(intent):
                    raise ValueError(f'the intent {name[:40]!r} needs a list of "utterances"')
                for number, utterance in enumerate(intent["utterances"], 1):
                    where = f"record {number} of {name[:40]}"
                    examples.append(file.example(where, snips.from_chunks, utterance, name))
        for name, entity in defined.items():
            with file.checking(f"the entity {name[:40]}"):
                entities.setdefault(" ".join(name.split()), []).extend(_names(entity))
    return snips.resolved(examples, entities, notes)


def _names(entity: object) -> Iterator[Name]:
    if not isinstance(entity, dict):
        raise ValueError('this should be like {"data": [{"value": "Oslo", "synonyms": []}]}')
    for entry in as_list(entity.get("data"), '"data"'):
        if not isinstance(entry, dict):
            raise ValueError('each of "data" should be like {"value": "Oslo", "synonyms": []}')
        forms = [entry.get("value"), *as_list(entry.get("synonyms"), '"synonyms"')]
        yield from snips.names_of(forms, bool(entity.get("use_synonyms", True)))


SNIPS_JSON = DocumentFormat(_match, _read, has_intents=True)
