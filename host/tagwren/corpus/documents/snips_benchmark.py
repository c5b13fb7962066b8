"""The files of Snips' benchmark: an intent's name, and its utterances in chunks."""

from collections.abc import Iterator, Sequence

from tagwren.corpus.document import Document
from tagwren.corpus.documents import snips
from tagwren.corpus.example import Example, Notes, as_list
from tagwren.corpus.formats.format import DocumentFormat, Match


def _match(file: Document) -> Match:
    lists = file.outline.values() if isinstance(file.outline, dict) else []
    for utterances in lists:
        match utterances:
            case [{"data": [{"text": _}, *_]}, *_] | [*_, {"data": [{"text": _}, *_]}]:
                return Match.CERTAIN
    return Match.NONE


def _read(files: Sequence[Document], notes: Notes) -> Iterator[Example]:
    names = {file.path.name for file in files}
    for file in files:
        # Upstream, `train_X.json` is a sample that stands beside `train_X_full.json`.
        if file.part and file.path.name.replace(".json", "_full.json") in names - {file.path.name}:
            notes.left_out["training files that have a full version"] += 1
            continue
        if file.part and file.path.name.startswith("validate_"):
            file.part = "test"
        with file.checking():
            if not isinstance(file.json, dict):
                raise ValueError('this should be like {"PlayMusic": [{"data": […]}]}')
            for intent, utterances in file.json.items():
                for number, utterance in enumerate(as_list(utterances, repr(intent[:40])), 1):
                    where = f"record {number} of {intent[:40]}"
                    yield file.example(where, snips.from_chunks, utterance, intent)


SNIPS_BENCHMARK = DocumentFormat(_match, _read, has_intents=True)
