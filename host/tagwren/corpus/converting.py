"""A corpus in one of the three formats that keep every token as it is."""

import logging
from pathlib import PurePath

from tagwren.corpus import writing
from tagwren.corpus.formats.conllu import SPAN_KEY
from tagwren.corpus.labelled import labels_of
from tagwren.corpus.sentence import Sentence
from tagwren.corpus.survey import Survey
from tagwren.io import TagwrenError
from tagwren.io.output import EMPTY_FILE
from tagwren.text.passage import Passage
from tagwren.text.spans import OUTSIDE

CONVERTED_FILE = EMPTY_FILE
"""A corpus that is there may be someone's only copy, so replacing it takes `--force`."""

_SUFFIXES = {".conllu": "conllu", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
_MISLEADING = (".csv", ".xlsx", ".xml", ".yaml", ".yml", ".gz", ".zip", ".ann", ".spacy")

_log = logging.getLogger(__name__)


def format_named(path: PurePath) -> str:
    if (suffix := path.suffix.lower()) in _MISLEADING:
        raise TagwrenError(
            f"A corpus cannot be written as {suffix}. End the name in .conllu, .tsv or .jsonl, or "
            "give --to."
        )
    return _SUFFIXES.get(suffix, "columns")


def converted(found: Survey, to: str) -> str:
    """CoNLL-U stays whole as CoNLL-U. Otherwise the tokens, labels and intents are written."""
    if to == "conllu" and found.conllu:
        return found.conllu
    sentences = found.sentences
    values = sum(value is not None for sentence in sentences for value in sentence.values)
    if values or found.names:
        _log.warning(f"Slots' values ({values:,}) and names ({found.names:,}) are not written.")
    if to == "jsonl":
        return "".join(map(_as_json_line, sentences))
    labels = sorted(labels_of(sentences))
    column = SPAN_KEY if labels == [OUTSIDE] else writing.conllu_column(labels, found.label or "")
    parts = []
    for sentence in sentences:
        parts.append(f"# intent = {sentence.intent}\n" if sentence.intent else "")
        if to == "conllu":
            parts.append(writing.as_conllu(Passage(list(sentence.tokens)), sentence.labels, column))
        else:
            parts.append(writing.format_columns(sentence.tokens, sentence.labels))
    return "".join(parts)


def _as_json_line(sentence: Sentence) -> str:
    intent = {"intent": sentence.intent} if sentence.intent else {}
    return writing.json_line({"tokens": sentence.tokens, "tags": sentence.labels} | intent)
