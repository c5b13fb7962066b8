"""CLINC's JSON: for each part, pairs of a sentence and its intent."""

from collections.abc import Iterator, Sequence

from tagwren.corpus.document import Document
from tagwren.corpus.example import Example, Notes, as_list, as_name
from tagwren.corpus.formats.format import DocumentFormat, Match
from tagwren.corpus.parts import part_named


def _match(file: Document) -> Match:
    for key, pairs in file.outline.items() if isinstance(file.outline, dict) else []:
        match pairs:
            case [[str(), str()], *_] | [*_, [str(), str()]] if part_named(key):
                return Match.CERTAIN
    return Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    for file in files:
        with file.checking():
            if not isinstance(file.json, dict):
                raise ValueError('this should be like {"train": [["hello", "greeting"]]}')
            for key, pairs in file.json.items():
                if not (part := part_named(key)):
                    notes.left_out[key[:40]] += len(pairs) if isinstance(pairs, list) else 1
                    continue
                for number, pair in enumerate(as_list(pairs, key), 1):
                    example = file.example(f"record {number} of {key}", _example, pair, key)
                    example.part = part
                    yield example


def _example(pair: object, key: str) -> Example:
    match pair:
        case [str(text), intent]:
            name = "oos" if key.startswith("oos_") else as_name(intent, "the intent")
            return Example(text, intent=name)
    raise ValueError('this should be a sentence and its intent, like ["hello", "greeting"]')


CLINC = DocumentFormat(_match, _read, has_intents=True)
